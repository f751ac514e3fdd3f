"""Read old versions of a brain's files from git. Other machines' texts are only there."""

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

_MAX_PATH_ARGUMENTS = 50
_READ_AT_ONCE = 500


def texts(root: Path, files: Iterable[Touch], digests: Collection[str]) -> dict[str, bytes]:
    """Return those versions of the files that git has and `digests` names, by digest.

    Git still holds what was purged, so mentions of purged items are removed here.
    """
    paths = {
        digest: file.path
        for file in files
        for digest in (file.before, file.after)
        if digest and digest in digests
    }
    if not paths or not is_in_git(root):
        return {}
    by_digest: dict[str, bytes] = {}
    with suppress(Failure):
        for _, _, data in versions(Git(root), set(paths.values()), "--all"):
            if (digest := layout.digest(data)) in paths:
                by_digest[digest] = data
                if len(by_digest) == len(paths):
                    break
    if by_digest:
        for traces in _purges(root):
            for digest, data in by_digest.items():
                by_digest[digest] = traces.cleaned(paths[digest], data) or b""
    return by_digest


def _purges(root: Path) -> Iterator[Traces]:
    """Yield the traces of each purge that the brain has a tombstone for."""
    files = sorted(root.glob(f"{tombstones.FOLDER}/*.json"))
    if not files:
        return
    # A later item may have taken a purged id, and keeps the links to it.
    notes = {note.relative_to(root).as_posix(): b"" for note in root.rglob("*.md")}
    for file in files:
        tombstone = tombstones.decode(f"{tombstones.FOLDER}/{file.name}", file.read_bytes())
        yield Traces(tombstone, paths=set(), texts=(), files=notes)


def versions(git: Git, paths: Collection[str], *revisions: str) -> Iterator[tuple[str, str, bytes]]:
    """Yield the commit, path and bytes of each version of these files, newest first.

    With no paths, or very many, it yields the versions of every file.
    """
    log = ("log", "--full-history", "-m", "--raw", "--no-abbrev", "--no-renames", "--relative")
    pathspecs = sorted(paths) if 0 < len(paths) <= _MAX_PATH_ARGUMENTS else ["."]
    output = git.run(
        "--literal-pathspecs", *log, "-z", "--format=%x01%H", *revisions, "--", *pathspecs
    )
    writes = []
    commit = ""
    parts = iter(fields(output))
    for part in map(str.strip, parts):
        if part.startswith("\x01"):
            commit = part[1:]
        elif part.startswith(":"):  # ":old-mode new-mode old-blob new-blob status", then the path.
            writes.append((commit, next(parts), part.split()[3]))
    for start in range(0, len(writes), _READ_AT_ONCE):
        batch = writes[start : start + _READ_AT_ONCE]
        blobs = git.blobs(name for _, _, name in batch)
        yield from ((commit, path, blobs[name]) for commit, path, name in batch if name in blobs)


def is_in_git(root: Path) -> bool:
    """Return whether a folder is inside a git repository, without running git."""
    return any((folder / ".git").exists() for folder in (root, *root.resolve().parents))
