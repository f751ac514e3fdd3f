"""Resolve links between notes. It is done when asked, since a new file can change the answer."""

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
        """Return a name and a path for each note that has one of these names."""

    def written_in(self, path: str) -> list[Link]:
        """Return the links in a note, and its aliases."""

    def naming(self, name: str) -> list[Link]:
        """Return the links whose target ends in this name."""

    def superseding(self) -> list[Link]:
        """Return the `supersedes` links of live items."""


class SqliteLinks:
    """The `Links` of a SQLite index."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def named(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Return a name and a path for each note that has one of these names."""
        query = "SELECT name, path FROM files WHERE name IN (SELECT value FROM json_each(?))"
        return self._db.execute(query, (json.dumps(list(names)),)).fetchall()

    def written_in(self, path: str) -> list[Link]:
        """Return the links in a note, and its aliases."""
        query = f"{_LINKS.format('')} WHERE links.file = (SELECT id FROM files WHERE path = ?)"
        return self._db.execute(query, (path,)).fetchall()

    def naming(self, name: str) -> list[Link]:
        """Return the links whose target ends in this name."""
        return self._db.execute(f"{_LINKS.format('')} WHERE links.name = ?", (name,)).fetchall()

    def superseding(self) -> list[Link]:
        """Return the `supersedes` links of live items."""
        declared = _LINKS.format("INDEXED BY supersessions")
        query = f"{declared} WHERE links.kind = 'supersedes' AND state = 'live'"
        return self._db.execute(query).fetchall()


def outgoing(table: Links, brain: str, path: str) -> set[str]:
    """Return the paths of the notes that a note links to."""
    return {target for _, target in _resolved(table, brain, table.written_in(path))} - {path}


def incoming(table: Links, brain: str, path: str) -> set[str]:
    """Return the paths of the notes that link to a note, by its name or by an alias."""
    aliases = [_last_part(alias) for _, kind, alias in table.written_in(path) if kind == "alias"]
    own_name = fold(layout.stem(path))
    links = [
        link
        for name in {own_name, f"{fold(brain)}:{own_name}", *aliases}
        for link in table.naming(name)
    ]
    return {source for source, target in _resolved(table, brain, links) if target == path} - {path}


def supersessions(table: Links, brain: str) -> list[tuple[str, str]]:
    """Return the path of each live item that replaces another, with the path of that other."""
    return list(_resolved(table, brain, table.superseding()))


def _last_part(target: str) -> str:
    return target.rpartition("/")[2]


def _resolved(table: Links, brain: str, written: Sequence[Link]) -> Iterator[tuple[str, str]]:
    """Yield the source path and the target path of each link that leads to a note."""
    if not written:
        return
    own_prefix = f"{fold(brain)}:"
    links = [(source, kind, target.removeprefix(own_prefix)) for source, kind, target in written]
    paths_by_name: dict[str, list[str]] = {}
    for name, path in table.named({_last_part(target) for _, _, target in links}):
        paths_by_name.setdefault(name, []).append(path)
    for link in links:
        source, kind, target = link
        if kind == "alias":
            continue
        if target_path := _best_target(table, link, paths_by_name.get(_last_part(target), [])):
            yield source, target_path


def _best_target(table: Links, link: Link, named: list[str]) -> str | None:
    """Return the note that a link means, of those `named` like it, or None.

    A note beside the source wins, then one that is not archived, then the nearest to the root.
    Aliases count only if no name matches.
    """
    source, kind, target = link
    folder = fold(posixpath.dirname(source))
    beside = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
    paths = [
        path
        for path in named
        if link_target(path) == beside or f"/{link_target(path)}".endswith(f"/{target}")
    ]
    if not paths and kind == "wiki":
        paths = [
            path for path, *alias in table.naming(_last_part(target)) if alias == ["alias", target]
        ]
    if kind not in ("wiki", "markdown"):
        paths = [path for path in paths if path != source]

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return link_target(path) != beside, path.startswith("archive/"), path.count("/"), path

    return min(paths, key=distance, default=None)
