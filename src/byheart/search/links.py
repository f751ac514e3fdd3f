"""Which note a link means, worked out when asked, since a new file can change the answer."""

from __future__ import annotations

import json
import posixpath
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from byheart.model import layout
from byheart.model.scope import fold
from byheart.search.entry import link_target

Link = tuple[str, str, str]
"""The path of the note that it is in, its kind, and its target as written."""

_LINKS = "SELECT path, links.kind, target FROM links {} CROSS JOIN files ON files.id = links.file"


class Links(Protocol):
    """An index's table of links."""

    def named(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Each of these names with each path that has it."""

    def written_in(self, path: str) -> list[Link]: ...

    def naming(self, name: str) -> list[Link]:
        """Those whose target ends in this name."""

    def superseding(self) -> list[Link]:
        """The `supersedes` of live items."""


class SqliteLinks:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def named(self, names: Iterable[str]) -> list[tuple[str, str]]:
        query = "SELECT name, path FROM files WHERE name IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, (json.dumps(list(names)),)).fetchall()

    def written_in(self, path: str) -> list[Link]:
        query = f"{_LINKS.format('')} WHERE links.file = (SELECT id FROM files WHERE path = ?)"
        return self._db.execute(query, (path,)).fetchall()

    def naming(self, name: str) -> list[Link]:
        return self._db.execute(f"{_LINKS.format('')} WHERE links.name = ?", (name,)).fetchall()

    def superseding(self) -> list[Link]:
        declared = _LINKS.format("INDEXED BY supersessions")
        query = f"{declared} WHERE links.kind = 'supersedes' AND state = 'live'"
        return self._db.execute(query).fetchall()


def outgoing(table: Links, brain: str, path: str) -> set[str]:
    return {target for _, target in _resolved(table, brain, table.written_in(path))} - {path}


def incoming(table: Links, brain: str, path: str) -> set[str]:
    aliases = [_name(alias) for _, kind, alias in table.written_in(path) if kind == "alias"]
    own = fold(layout.stem(path))
    links = [
        link for name in {own, f"{fold(brain)}:{own}", *aliases} for link in table.naming(name)
    ]
    return {source for source, target in _resolved(table, brain, links) if target == path} - {path}


def supersessions(table: Links, brain: str) -> list[tuple[str, str]]:
    """Each live item that replaces another, with that other."""
    return list(_resolved(table, brain, table.superseding()))


def _name(target: str) -> str:
    return target.rpartition("/")[2]


def _resolved(table: Links, brain: str, written: Sequence[Link]) -> Iterator[tuple[str, str]]:
    """The two ends of each link that leads somewhere."""
    links = [(p, kind, to.removeprefix(f"{fold(brain)}:")) for p, kind, to in written]
    paths: dict[str, list[str]] = {}
    for name, path in table.named({_name(link[2]) for link in links}) if links else ():
        paths.setdefault(name, []).append(path)
    for link in links:
        if link[1] != "alias" and (found := _meant(table, link, paths.get(_name(link[2]), []))):
            yield link[0], found


def _meant(table: Links, link: Link, named: list[str]) -> str | None:
    """Its own folder first, then the nearest to the root; a name before an alias."""
    source, kind, target = link
    folder = fold(posixpath.dirname(source))
    beside = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
    paths = [
        path
        for path in named
        if link_target(path) == beside or f"/{link_target(path)}".endswith(f"/{target}")
    ]
    if not paths and kind == "wiki":
        paths = [path for path, *alias in table.naming(_name(target)) if alias == ["alias", target]]
    if kind not in ("wiki", "markdown"):
        paths = [path for path in paths if path != source]

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return link_target(path) != beside, path.startswith("archive/"), path.count("/"), path

    return min(paths, key=distance, default=None)
