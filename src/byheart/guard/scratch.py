"""Tell the files that an agent keeps for itself from those that are its work."""

from __future__ import annotations

import os

from byheart.machine.places import is_inside
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.effects import Effects, File
    from byheart.guard.workspace import Workspace


def is_scratch(effects: Effects, file: File) -> bool:
    """Return whether a file is a device, a temporary file, a client's plan or memory, or a brain's.

    A project that is itself in the temporary folder has no temporary files.
    """
    workspace, path = effects.workspace, file.real_path
    is_device = file.path.startswith("/dev/") and not file.path.startswith("/dev/shm/")
    if is_device or REPO_BRAIN in path.split(os.sep):
        return True
    if workspace.brain and is_inside(path, workspace.realpath(workspace.brain)):
        return True
    if workspace.is_clients_own(file.path):
        return True
    # Deleting a temporary folder as a whole is a change to the folder above it.
    changed = os.path.dirname(path) if file.how == "delete" else path
    return is_temporary(workspace, changed) and not _is_of_project(effects, path)


def is_temporary(workspace: Workspace, real_path: str) -> bool:
    """Return whether a path is in a temporary folder, and not in a home folder inside that."""
    home = workspace.realpath(workspace.home())
    for folder in map(workspace.realpath, workspace.temporary_folders()):
        is_at_home = is_inside(home, folder) and is_inside(real_path, home)
        if is_inside(real_path, folder) and not is_at_home:
            return True
    return False


def _is_of_project(effects: Effects, real_path: str) -> bool:
    """Return whether a path is in the action's project or a worktree of it, or holds it."""
    project, workspace = effects.place, effects.workspace
    if not project.root:
        return workspace.place(real_path).root is not None
    root = workspace.realpath(project.root)
    overlaps = is_inside(real_path, root) or is_inside(root, real_path)
    return overlaps or workspace.place(real_path).main == project.main
