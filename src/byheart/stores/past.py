"""The texts of other machines' operations, which only git has."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from byheart.machine.git import Git, fields
from byheart.model import layout
from byheart.model.changes import Touch
from byheart.model.refusal import Failure
from byheart.stores.purge import tombstones
from byheart.stores.purge.traces import Traces

_PATHS_ON_A_LINE = 50
_READ_AT_ONCE = 500


def texts(root: Path, files: Iterable[Touch], digests: Collection[str]) -> dict[str, bytes]:
    """By digest. Git never forgets, so mentions of purged items are taken out here."""
    paths = {d: f.path for f in files for d in (f.before, f.after) if d and d in digests}
    found: dict[str, bytes] = {}
    if not paths or not is_in_git(root):
        return found
    with suppress(Failure):
        for _, _, data in versions(Git(root), set(paths.values()), "--all"):
            if (digest := layout.digest(data)) in paths:
                found[digest] = data
                if len(found) == len(paths):
                    break
    for traces in _purges(root) if found else ():
        found = {d: traces.cleaned(paths[d], data) or b"" for d, data in found.items()}
    return found


def _purges(root: Path) -> Iterator[Traces]:
    files = sorted(root.glob(f"{tombstones.FOLDER}/*.json"))
    # A later item may have taken a purged id, and keeps the links to it.
    notes = {note.relative_to(root).as_posix(): b"" for note in files and root.rglob("*.md")}
    for file in files:
        tombstone = tombstones.decode(f"{tombstones.FOLDER}/{file.name}", file.read_bytes())
        yield Traces(tombstone, set(), (), notes)


def versions(git: Git, paths: Collection[str], *revisions: str) -> Iterator[tuple[str, str, bytes]]:
    """Each text that these files were given, newest first, after the commit and the path."""
    log = ("log", "--full-history", "-m", "--raw", "--no-abbrev", "--no-renames", "--relative")
    named = sorted(paths) if 0 < len(paths) <= _PATHS_ON_A_LINE else ["."]
    out = git.run("--literal-pathspecs", *log, "-z", "--format=%x01%H", *revisions, "--", *named)
    given, commit, parts = [], "", iter(fields(out))
    for part in map(str.strip, parts):
        if part.startswith("\x01"):
            commit = part[1:]
        elif part.startswith(":"):
            given.append((commit, next(parts), part.split()[3]))
    for start in range(0, len(given), _READ_AT_ONCE):
        batch = given[start : start + _READ_AT_ONCE]
        blobs = git.blobs(name for _, _, name in batch)
        yield from ((commit, path, blobs[name]) for commit, path, name in batch if name in blobs)


def is_in_git(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.resolve().parents))
