"""Predicts what a command prints, where its arguments are enough to tell.

Throughout, None stands for output that is not known.
"""

from __future__ import annotations

import os

from byheart.guard.shell.scanner import unescape
from byheart.guard.shell.words import Partial, Piped, Unknown, absolute, any_unknown, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.step import Step
    from byheart.machine.disk import Disk

TEMPORARY_NAME = "tmp.XXXXXXXXXX"
"""Stands for the name of whatever `mktemp` makes."""
_SILENT = frozenset({":", "true", "false", "cd", "set", "export", "test", "[", "sleep", "read"})
_ASKS_FOR_BRANCH = (
    *("branch --show-current", "rev-parse --abbrev-ref HEAD", "rev-parse --abbrev-ref @"),
    "symbolic-ref --short HEAD",
)
_MAX_PRINTF_LENGTH = 20_000_000
_LITERAL_PERCENT = "\uffff"
"""Stands in for `%%` while a format is split at its other percent signs."""


def step_output(step: Step, stdin: str | None) -> str | None:
    """Return what the step prints."""
    program, arguments, operands = step.program, step.argv[1:], step.call.operands
    if program == "echo":
        return _echo_output(arguments)
    if program == "printf":
        if _is_too_long_to_print(arguments):
            step.gaps.append("printf is given too much text to follow")
        return printf_output(arguments[1:] if arguments[:1] == ["--"] else arguments)
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return stdin
    if program == "cat" and len(arguments) == 1 and isinstance(arguments[0], Piped):
        return arguments[0].text
    if program in _SILENT:
        return ""
    if program == "pwd":
        return step.cwd + "\n"
    if program == "mktemp":
        return os.path.join(_mktemp_folder(step), TEMPORARY_NAME) + "\n"
    if len(operands) == 1 and (program == "which" or step.argv[:2] == ["command", "-v"]):
        return Unknown(operands[0])  # The program's name is known, and its folder is not.
    if len(arguments) == 1 and not step.dynamic:
        if program == "realpath":
            return absolute(arguments[0], step.cwd)
        if program == "dirname":
            return os.path.dirname(arguments[0].rstrip("/")) or "."
        if program == "basename":
            return os.path.basename(arguments[0].rstrip("/")) or "."
    return _git_output(step) if program == "git" else None


def listing_output(steps: list[Step]) -> str | None:
    """Return what the steps print, if they list files, as `find`, `ls` and `grep -l` do.

    This walks the disk, so `step_output` leaves it to callers that need the names.
    """
    if not steps or steps[0].program not in ("find", "ls", "grep", "rg", "git"):
        return None
    from byheart.guard.shell.file_lists import names_listed

    return "".join(f"{name}\n" for name in names_listed(steps)) or None


def file_text(path: str, writes: list[Write], disk: Disk) -> str | None:
    """Return what a file holds after these writes of the line."""
    text = disk.read_text(path, os.path.dirname(disk.realpath(path)))
    for write in writes:
        if write.path != path:
            continue
        shown = write.appended if write.content is None else write.content
        if shown is None or write.source:
            text = None
            continue
        # A write keeps a variable of unknown value as it was spelled, and unmarked.
        shown = Unknown(shown) if "$" in shown else shown
        text = joined([text or "", shown], "") if write.content is None else shown
    return text


def combined_output(outputs: list[str | None]) -> str | None:
    """Return the output of several commands in a row, as `Partial` if only some is known."""
    known = [output for output in outputs if output]
    has_gap = None in outputs or any(isinstance(output, Partial) for output in known)
    if not has_gap:
        return joined(known, "")
    return Partial("".join(known)) if known else None


def printf_output(arguments: list[str]) -> str | None:
    """Return what `printf` makes of a format and its values. Widths are ignored."""
    if not arguments or arguments[0] == "-v" or _is_too_long_to_print(arguments):
        return None
    template, *values = arguments
    start, *directives = unescape(template).replace("%%", _LITERAL_PERCENT).split("%")
    remaining = values[::-1]
    pieces = []
    while True:  # The format is used again for as long as values remain.
        pieces.append(start)
        for directive in directives:
            directive = directive.lstrip("-+ #.0123456789")
            letter, text_after = directive[:1], directive[1:]
            value = remaining.pop() if remaining else ""
            pieces += [unescape(value) if letter == "b" else value, text_after]
        if not remaining or not directives:
            break
    text = "".join(pieces).replace(_LITERAL_PERCENT, "%")
    return Unknown(text) if any_unknown(arguments) else str(text)


def _is_too_long_to_print(arguments: list[str]) -> bool:
    return bool(arguments) and len(arguments[0]) * len(arguments) > _MAX_PRINTF_LENGTH


def _echo_output(arguments: list[str]) -> str:
    options = []
    for word in arguments:
        is_option = len(word) > 1 and word[0] == "-" and not word[1:].strip("neE")
        if not is_option:
            break
        options.append(word)
    letters = "".join(options)
    words = arguments[len(options) :]
    text = " ".join(words)
    if "e" in letters:
        text = unescape(text)
    if "n" not in letters:
        text += "\n"
    return Unknown(text) if any_unknown(words) else str(text)


def _mktemp_folder(step: Step) -> str:
    """Return the folder in which `mktemp` makes its file, or `/tmp` if that is not known."""
    call = step.call
    folder = call.last_value("-p", "--tmpdir")
    if not folder and call.operands and not call.has("-t", "--tmpdir"):
        folder = os.path.dirname(call.operands[0]) or "."
    return absolute(folder, step.cwd) if folder and not step.dynamic else "/tmp"


def _git_output(step: Step) -> str | None:
    """Return what git prints when it is asked for the checkout's root or its branch."""
    call = step.call
    flags = [flag for flag in call.flags if flag not in ("-C", "--no-pager", "--quiet", "-q")]
    question = " ".join([*call.command.split(), *call.operands[:1], *flags, *call.operands[1:]])
    if question == "rev-parse --show-toplevel":
        return step.checkouts.root(step.cwd) or None
    if question in _ASKS_FOR_BRANCH:
        return step.checkouts.branch(step.cwd)
    return None
