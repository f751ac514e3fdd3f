"""Find the files that match a glob, in a project or in a folder that is about to be deleted."""

from __future__ import annotations

import os

from byheart.guard.globs import first_match
from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.machine.disk import Disk

_SKIPPED_FOLDERS = (".git", "node_modules", ".venv", "__pycache__")
"""They are not the project's own, and are entered only by a glob that starts at one."""
_MOST_FILES = 20_000


def deleted_files(case: Case, globs: Sequence[Glob]) -> Iterator[File]:
    """Yield the matching files that exist and would be deleted, alone or with their folder."""
    effects, workspace = case.effects, case.workspace
    for file in effects.files:
        if file.how != "delete" or workspace.is_new(file):
            continue
        if first_match(globs, file.names) and case.covers(file):
            yield file
        elif workspace.isdir(file.path) and not workspace.islink(file.path):
            project = effects.place.root or effects.action.cwd
            deletes_project = places.inside(project, file.path) is not None
            root = project if deletes_project else file.root
            for path in matching_paths(workspace, globs, root, file.path):
                inner = effects.file(path, "delete", file.step)
                if case.covers(inner):
                    yield inner


def matching_paths(
    disk: Disk, globs: Sequence[Glob], root: str, folder: str | None = None
) -> Iterator[str]:
    """Yield the paths that exist and match, in the project at `root` or in one folder of it."""
    folder = folder or root
    starts = {os.path.normpath(os.path.join(root, glob["start"])) for glob in globs}
    tops = {start for start in starts if places.inside(start, folder) is not None}
    if any(places.inside(folder, start) is not None for start in starts):
        tops.add(folder)
    queue = sorted(tops)
    for path in queue:
        if disk.lexists(path) and first_match(globs, [places.inside(path, root) or ""]):
            yield path
        is_skipped = os.path.basename(path) in _SKIPPED_FOLDERS and path not in starts
        if not is_skipped and len(queue) < _MOST_FILES and not disk.islink(path):
            try:
                queue += [os.path.join(path, name) for name in sorted(disk.listdir(path))]
            except OSError:
                continue
