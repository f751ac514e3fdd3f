"""Where Gemini CLI keeps its memory of each project."""

from __future__ import annotations

import os

from byheart.clients.gemini import folder
from byheart.clients.loaded_files import read_settings
from byheart.machine.stash import read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ

SHARED_BY_WORKTREES = False
SETTING_FILE = ".gemini/settings.json"
SETTING_KEYS = ("context", "includeDirectories")
"""A link alone is not enough: Gemini CLI refuses to write through one."""
SETTING_IS_LIST = True


def default_folder(root: str, environ: Environ) -> str:
    """Return the memory of Gemini CLI when it starts in `root`, or the one that it would make."""
    base = folder(environ)
    names = read_settings(base, "projects.json").get("projects")
    if not isinstance(names, dict):
        names = {}
    name = names.get(os.path.normcase(root))
    if not isinstance(name, str):
        name = _new_project_name(base, root, list(names.values()))
    return os.path.join(base, "tmp", name, "memory")


def _new_project_name(base: str, root: str, taken: list[str]) -> str:
    """Return the name that a new project gets: its folder's, with a number if that is taken."""
    letters = (c if c.isascii() and c.isalnum() else " " for c in os.path.basename(root).lower())
    plain_name = "-".join("".join(letters).split()) or "project"
    name, number = plain_name, 0
    while name in taken or _is_marked_for_another(base, name, root):
        number += 1
        name = f"{plain_name}-{number}"
    return name


def _is_marked_for_another(base: str, name: str, root: str) -> bool:
    """Return whether a marker file says that the project of this name is somewhere else."""
    markers = (os.path.join(base, within, name, ".project_root") for within in ("tmp", "history"))
    return any(read_lines(marker) not in ([], [os.path.normcase(root)]) for marker in markers)


def current_folder(root: str, environ: Environ) -> str | None:
    """Return the default folder: no setting moves it."""
    return default_folder(root, environ)


def unread_lines(lines: list[str], index: str) -> list[str]:
    """Return no lines: Gemini CLI loads the whole of a MEMORY.md."""
    return []
