"""Find the files that match a glob, in a project or in a folder that is about to be deleted."""

from __future__ import annotations

import os

from byheart.guard.globs import could_hold, first_match
from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.machine.disk import Disk

_SKIPPED_FOLDERS = (".git", "node_modules", ".venv", "__pycache__")
"""They are not the project's own, and are entered only by a glob that starts in one."""


def deleted_files(
    case: Case, globs: Sequence[Glob], *, one_per_folder: bool = False
) -> Iterator[File]:
    """Yield the matching files that exist and would be deleted, alone or with their folder."""
    workspace = case.workspace
    for file in case.effects.files:
        if file.how != "delete" or workspace.is_new(file):
            continue
        if first_match(globs, file.names) and case.covers(file):
            yield file
            continue
        is_folder = workspace.isdir(file.path) and not workspace.islink(file.path)
        is_only_thinned = file.step is not None and file.path in file.step.partly_deletes
        if not is_folder or is_only_thinned:
            continue
        for path in _matches_in_folder(case, globs, file):
            inner = case.effects.file(path, "delete", file.step)
            if case.covers(inner):
                yield inner
                if one_per_folder:
                    break


def _matches_in_folder(case: Case, globs: Sequence[Glob], folder: File) -> Iterator[str]:
    """Yield the paths in a folder that match, from the project's root or from the home folder."""
    effects, disk = case.effects, case.workspace
    project = effects.place.root or effects.action.cwd
    holds_project = places.is_inside(project, folder.path)
    yield from matching_paths(disk, globs, project if holds_project else folder.root, folder.path)
    at_home = [_without_tilde(glob) for glob in globs if glob["start"].startswith("~/")]
    yield from matching_paths(disk, at_home, disk.home(), folder.path)


def _without_tilde(glob: Glob) -> Glob:
    """Return a glob that starts with `~/` as one whose root is the home folder."""
    return {
        "written": glob["written"],
        "segments": glob["segments"][1:],
        "fragments": glob["fragments"][1:],
        "start": glob["start"].removeprefix("~/"),
    }


def matching_paths(
    disk: Disk, globs: Sequence[Glob], root: str, folder: str | None = None
) -> Iterator[str]:
    """Yield the paths that exist and match, in the project at `root` or in one folder of it.

    Only folders that could hold a match are entered, however many files they have.
    """
    folder = folder or root
    starts = {os.path.normpath(os.path.join(root, glob["start"])) for glob in globs}
    tops = {start for start in starts if places.is_inside(start, folder)}
    if any(places.is_inside(folder, start) for start in starts):
        tops.add(folder)
    queue = [top for top in sorted(tops) if disk.lexists(top)]
    yield from (top for top in queue if first_match(globs, [places.inside(top, root) or ""]))
    for path in queue:  # The queue grows as folders are entered.
        from_root = places.inside(path, root) or ""
        prefix = f"{from_root}/".lstrip("/")
        is_skipped = os.path.basename(path) in _SKIPPED_FOLDERS and path not in starts
        if is_skipped or disk.islink(path) or not any(could_hold(glob, prefix) for glob in globs):
            continue
        try:
            names = sorted(disk.listdir(path))
            subfolders = sorted(disk.subfolders(path))
        except OSError:  # What cannot be listed cannot be emptied either.
            continue
        yield from (os.path.join(path, n) for n in names if first_match(globs, [prefix + n]))
        queue += [os.path.join(path, name) for name in subfolders]


def paths_in(disk: Disk, folder: str) -> Iterator[str]:
    """Yield the paths under a folder, nearest first, less those that are no project's own."""
    queue = [folder]
    for parent in queue:
        try:
            names = sorted(set(disk.listdir(parent)).difference(_SKIPPED_FOLDERS))
            subfolders = set(disk.subfolders(parent))
        except OSError:
            continue
        yield from (os.path.join(parent, name) for name in names)
        queue += [os.path.join(parent, name) for name in names if name in subfolders]
