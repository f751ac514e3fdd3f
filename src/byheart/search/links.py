"""Which note a link means, worked out when asked, since a new file can change the answer."""

from __future__ import annotations

import posixpath
import sqlite3

from byheart.model import layout
from byheart.model.scope import fold
from byheart.search.database import column
from byheart.search.entry import link_target

_FROM_FILES = "FROM links JOIN files ON files.id = links.file"


def outgoing(db: sqlite3.Connection, brain: str, path: str) -> set[str]:
    written = db.execute(
        f"SELECT links.kind, target {_FROM_FILES} WHERE path = ? AND links.kind != 'alias'", (path,)
    ).fetchall()
    found = (_resolve(db, brain, path, kind, target) for kind, target in written)
    return {target for target in found if target and target != path}


def incoming(db: sqlite3.Connection, brain: str, path: str) -> set[str]:
    aliases = column(
        db, f"SELECT links.name {_FROM_FILES} WHERE path = ? AND links.kind = 'alias'", path
    )
    own = fold(layout.stem(path))
    query = f"SELECT path, links.kind, target {_FROM_FILES} WHERE links.name = ?"
    return {
        source
        for name in {own, f"{fold(brain)}:{own}", *aliases}
        for source, kind, target in db.execute(query, (name,)).fetchall()
        if kind != "alias" and source != path and _resolve(db, brain, source, kind, target) == path
    }


def supersessions(db: sqlite3.Connection, brain: str) -> list[tuple[str, str]]:
    """Each live item that replaces another, with that other."""
    declared = db.execute(
        "SELECT path, target FROM links INDEXED BY supersessions CROSS JOIN files"
        " ON files.id = links.file WHERE links.kind = 'supersedes' AND state = 'live'"
    ).fetchall()
    pairs = ((path, _resolve(db, brain, path, "supersedes", name)) for path, name in declared)
    return [(new, old) for new, old in pairs if old]


def _resolve(db: sqlite3.Connection, brain: str, source: str, kind: str, target: str) -> str | None:
    """Its own folder first, then the nearest to the root; a name before an alias."""
    target = target.removeprefix(f"{fold(brain)}:")
    folder, name = posixpath.dirname(source), target.rpartition("/")[2]
    beside = posixpath.normpath(posixpath.join(fold(folder), target)).lstrip("/")
    paths = [
        path
        for path in column(db, "SELECT path FROM files WHERE name = ?", name)
        if link_target(path) == beside or f"/{link_target(path)}".endswith(f"/{target}")
    ]
    if not paths and kind == "wiki":
        query = f"SELECT path {_FROM_FILES} WHERE links.name = ? AND links.kind = 'alias'"
        paths = column(db, f"{query} AND target = ?", name, target)
    if kind not in ("wiki", "markdown"):
        paths = [path for path in paths if path != source]

    def distance(path: str) -> tuple[bool, bool, int, str]:
        return link_target(path) != beside, path.startswith("archive/"), path.count("/"), path

    return min(paths, key=distance, default=None)
