"""Checks on which files are touched."""

from __future__ import annotations

import os

from byheart.guard.globs import first_match
from byheart.guard.verdict import Breach
from byheart.machine import disk, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.effects import Case, File
    from byheart.guard.globs import Glob

_NOT_THE_PROJECTS = (".git", "node_modules", ".venv", "__pycache__")
_MOST_FILES = 20_000


def keep_path(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    for file in deleted(case, globs):
        yield Breach(case.rule, "keep_path", f"it removes {file.names[0]}", file.names[0])


def read_only(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    written = [file for file in case.files("write") if first_match(globs, file.names)]
    for file in (*written, *deleted(case, globs)):
        yield Breach(case.rule, "read_only", f"it changes {file.names[0]}", file.names[0])


def forbid_read(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    for file in case.files("read"):
        if first_match(globs, file.names):
            yield Breach(case.rule, "forbid_read", f"it reads {file.names[0]}", file.names[0])


def deleted(case: Case, globs: Sequence[Glob]) -> Iterator[File]:
    """The files matching these globs that exist and would go, with their folder or alone."""
    for file in case.scene.files:
        if file.how != "delete" or not (disk.lexists(file.path) or file.is_new is False):
            continue
        if first_match(globs, file.names) and case.covers(file):
            yield file
        elif disk.isdir(file.path) and not disk.islink(file.path):
            # Deleting a folder above the project takes the project with it.
            above = case.scene.place.root or case.scene.action.cwd
            root = above if places.inside(above, file.path) is not None else file.root
            for path in matching(globs, root, file.path):
                inner = case.scene.file(path, "delete", file.step)
                if case.covers(inner):
                    yield inner


def matching(globs: Sequence[Glob], root: str, folder: str | None = None) -> Iterator[str]:
    """What exists in a project, or in one folder of it, and matches."""
    folder = folder or root
    starts = {os.path.normpath(os.path.join(root, glob[3])) for glob in globs}
    pending = sorted(
        {start for start in starts if places.inside(start, folder) is not None}
        | {folder for start in starts if places.inside(folder, start) is not None}
    )
    for path in pending:
        if disk.lexists(path) and first_match(globs, [places.inside(path, root) or ""]):
            yield path
        is_own = os.path.basename(path) not in _NOT_THE_PROJECTS or path in starts
        if is_own and len(pending) < _MOST_FILES and not disk.islink(path):
            try:
                pending += [os.path.join(path, name) for name in sorted(disk.listdir(path))]
            except OSError:
                continue
