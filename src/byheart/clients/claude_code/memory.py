"""Where Claude Code keeps its memory of each project."""

from __future__ import annotations

import os

from byheart.clients.claude_code import folder
from byheart.clients.fields import home
from byheart.clients.loaded_files import MOST_INDEX_BYTES, MOST_INDEX_LINES, read_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ

SHARED_BY_WORKTREES = True
SETTING_FILE = ".claude/settings.local.json"
SETTING_KEYS = ("autoMemoryDirectory",)
"""A link alone is not enough: Claude Code asks before each write through one."""
SETTING_IS_LIST = False

_OFF_SWITCHES = ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_SIMPLE")
_LONGEST_NAME = 200


def default_folder(root: str, environ: Environ) -> str:
    """Return the folder that Claude Code names after the project's first checkout, at `root`."""
    # JavaScript counts a text in UTF-16 code units.
    units = memoryview(root.encode("utf-16", "surrogatepass")[2:]).cast("H").tolist()
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{_short_hash(units)}"
    return os.path.join(folder(environ), "projects", name, "memory")


def _short_hash(units: list[int]) -> str:
    """Return what Claude Code puts after a name that it cuts: a 32-bit hash, in base 36."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)  # The absolute value of a signed number.
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits


def current_folder(root: str, environ: Environ) -> str | None:
    """Return the folder that the settings choose for a project, or None if memory is off."""
    settings = read_settings(folder(environ), "settings.json")
    settings |= read_settings(root, ".claude", "settings.json")
    settings |= read_settings(root, SETTING_FILE)
    if settings.get("autoMemoryEnabled") is False:
        return None
    if any(environ.get(name, "").lower() not in ("", "0", "false") for name in _OFF_SWITCHES):
        return None
    chosen = settings.get(SETTING_KEYS[0])
    if isinstance(chosen, str) and chosen.startswith("~/"):
        return os.path.join(home(environ), chosen[2:])
    if isinstance(chosen, str) and os.path.isabs(chosen):
        return chosen
    return default_folder(root, environ)


def unread_lines(lines: list[str], index: str) -> list[str]:
    """Return the lines that lie past the point where Claude Code stops reading a MEMORY.md."""
    head = index.encode()[:MOST_INDEX_BYTES].decode(errors="ignore")
    loaded = "\n".join(head.split("\n")[:MOST_INDEX_LINES])
    return [line for line in lines if line not in loaded]
