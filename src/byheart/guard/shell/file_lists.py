"""Predicts the names that come out of a pipe which starts by listing files."""

from __future__ import annotations

from byheart.guard.shell.find_command import names_printed
from byheart.guard.shell.searches import filtered, names_found

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_KEEPING_EVERY_NAME = ("sort", "uniq", "tee", "tr", "xargs")


def names_listed(steps: list[Step]) -> list[str]:
    """Return the names that the last of the steps prints, or none if they are not known."""
    first, *later = steps
    names = _names_from(first)
    for step in later:
        if step.program in ("grep", "rg") and step.outer:  # As in `xargs grep -l`.
            names = names_found(step)
        elif step.program in ("grep", "rg"):
            names = filtered(step, names)
        elif step.program not in _KEEPING_EVERY_NAME:
            return []
    return names


def _names_from(step: Step) -> list[str]:
    if step.program in ("find", "ls"):
        return names_printed(step)
    if step.program != "git" or step.call.command == "grep":
        return names_found(step)
    if "ls-files" not in step.argv or step.dynamic:
        return []
    arguments = step.argv[step.argv.index("ls-files") + 1 :]
    if all(word.startswith("-") for word in arguments):  # It is aimed at no file.
        return []
    listing = step.disk.ask_git(step.cwd, "ls-files", "-z", *arguments) or ""
    return [name for name in listing.split("\0") if name]
