"""What a command prints, where its arguments are enough to tell."""

from __future__ import annotations

import os

from byheart.guard.shell.expansion import joined
from byheart.guard.shell.scanner import unescape
from byheart.guard.shell.step import Partial, Piped, Unknown, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step
    from byheart.machine.disk import Disk

_SILENT = frozenset({":", "true", "false", "cd", "set", "export", "test", "[", "sleep", "read"})


def printed(step: Step, stdin: str | None) -> str | None:
    program, arguments, operands = step.program, step.argv[1:], step.call.operands
    if program == "echo":
        return _echo(arguments)
    if program == "printf":
        return formatted(arguments[1:] if arguments[:1] == ["--"] else arguments)
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return stdin
    if program == "cat" and len(arguments) == 1 and isinstance(arguments[0], Piped):
        return arguments[0].text
    if program in _SILENT:
        return ""
    if program == "pwd":
        return step.cwd + "\n"
    if program == "mktemp" and not operands and not step.call.has("-p", "--tmpdir"):
        return "/tmp/tmp.XXXXXXXXXX\n"
    if len(operands) == 1 and (program == "which" or step.argv[:2] == ["command", "-v"]):
        return Unknown(operands[0])
    if len(arguments) == 1 and not step.dynamic:
        if program == "realpath":
            return absolute(arguments[0], step.cwd)
        if program in ("dirname", "basename"):
            return os.path.split(arguments[0].rstrip("/"))[program == "basename"] or "."
    if program == "git" and arguments == ["rev-parse", "--show-toplevel"]:
        return _repository(step.cwd, step.disk)
    return None


def listing(steps: list[Step]) -> str | None:
    """The output of a lone `find` or `ls`. It walks the disk, so it is asked for apart."""
    if len(steps) != 1 or steps[0].program not in ("find", "ls"):
        return None
    from byheart.guard.shell.find_command import names_printed

    return "".join(f"{name}\n" for name in names_printed(steps[0])) or None


def gathered(outputs: list[str | None]) -> str | None:
    """The output of several commands in a row."""
    known = [output for output in outputs if output]
    if None not in outputs and not any(isinstance(output, Partial) for output in known):
        return joined(known, "")
    return Partial("".join(known)) if known else None


def _repository(folder: str, disk: Disk) -> str | None:
    while not disk.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def _echo(arguments: list[str]) -> str:
    letters, at = "", 0
    for word in arguments:
        if word[:1] != "-" or word == "-" or word[1:].strip("neE"):
            break
        letters, at = letters + word, at + 1
    text = joined(arguments[at:])
    return _like([text], (unescape(text) if "e" in letters else text) + "\n" * ("n" not in letters))


def formatted(arguments: list[str]) -> str | None:
    """What `printf` makes of a format and its values."""
    if not arguments or arguments[0] == "-v" or len(arguments[0]) * len(arguments) > 20_000_000:
        return None
    first, *pieces = unescape(arguments[0]).replace("%%", "\uffff").split("%")
    waiting, done = arguments[:0:-1], []
    while True:
        done.append(first)
        for piece in pieces:
            piece = piece.lstrip("-+ #.0123456789")
            value = waiting.pop() if waiting else ""
            done += [unescape(value) if piece[:1] == "b" else value, piece[1:]]
        if not (waiting and pieces):
            return _like(arguments, "".join(done).replace("\uffff", "%"))


def _like(words: list[str], text: str) -> str:
    return Unknown(text) if any(isinstance(word, Unknown) for word in words) else str(text)
