"""Finds the commands that another command starts: `sudo`, `npx`, `bash -c` and so on."""

from __future__ import annotations

from byheart.guard.shell.calls import SHELLS, without_version
from byheart.guard.shell.step import InnerCommand
from byheart.guard.shell.words import Piped, Unknown, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step

_STDIN = "/dev/stdin"


def inner_commands(step: Step, stdin: str | None) -> list[InnerCommand]:
    """Return the commands that a step starts itself, and not those that they start in turn."""
    call = step.call
    if call.asks_for_help() or call.has_listed("unless"):
        return []
    if isinstance(call.argv[0], Unknown) and call.name.startswith("$"):
        return _of_unknown_program(call.argv)
    if call.program in SHELLS:
        return _of_shell(call.argv, stdin)
    if call.program == "source":
        return _of_script(call.rest, stdin) if call.rest else []
    if call.program == "git" and (aliased := _of_git_alias(call)):
        return aliased
    if call.program in ("find", "xargs", "parallel"):
        from byheart.guard.shell.item_wrappers import commands_for_items

        return commands_for_items(step, stdin)
    if call.program == "env" and call.values("--split-string"):  # Its words come before the rest.
        return [InnerCommand(call.rest[1:], line=f'env {call.rest[0]} "$@"')]
    if lines := call.listed_values("lines"):
        return [InnerCommand([], line=line) for line in lines]
    if stdin is not None and _opens_shell(call):
        return [InnerCommand([], line=stdin)]
    return _of_operands(call) if call.rest else []


def _of_operands(call: Call) -> list[InnerCommand]:
    """Return the commands in the operands, where the table says that they hold any."""
    if call.is_listed("evals"):
        return [InnerCommand([], line=joined(call.rest))]
    if call.is_listed("evals_each"):
        return [InnerCommand([], line=line) for line in call.operands]
    if call.is_listed("recurses"):
        after_name = call.rest[1:]
        return [InnerCommand([call.argv[0], *after_name])] if after_name else []
    if call.listed_values("starts") and not call.is_listed("runs"):
        return [InnerCommand(call.rest, from_input=True)]
    if call.is_listed("wraps"):
        return _of_wrapper(call)
    if call.is_listed("runs") or call.command == call.tool.get("implicit"):
        return _of_runner(call)
    return []


def _of_wrapper(call: Call) -> list[InnerCommand]:
    """Return the command after a wrapper such as `env`, with any `NAME=value` before it."""
    words = call.rest[call.tool.get("skip", 0) :]
    if call.tool.get("after_dashes") and "--" in words:
        words = words[words.index("--") + 1 :]
    if len(words) == 2 and words[0] in call.tool.get("lines", ()):  # flock FILE -c LINE
        return [InnerCommand([], line=words[1])]
    assigns = {}
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            assigns[name] = value
        elif word not in ("-", "--"):
            return [InnerCommand(words[index:], assigns=assigns)]
    return []


def _of_runner(call: Call) -> list[InnerCommand]:
    """Return the package or script that a runner such as `npx` starts."""
    name, *arguments = call.rest
    if not isinstance(name, Unknown) and name and name[0] not in "./":
        name = without_version(name)
    if call.command and arguments[:1] == ["--"]:
        del arguments[0]
    return [InnerCommand([name, *arguments])]


def _of_unknown_program(argv: list[str]) -> list[InnerCommand]:
    """Guess at `$PYTHON -m pip` and `$SUDO apt install`, whose variable is set outside the line."""
    words = []
    if argv[1:2] == ["-m"]:
        words = argv[2:]
    elif "SUDO" in argv[0].upper():
        words = argv[1:]
    return [InnerCommand(words)] if words else []


def _of_shell(argv: list[str], stdin: str | None) -> list[InnerCommand]:
    """Return what a shell runs: the line after `-c`, a script, or its input."""
    letters = ""
    position = 1
    while position < len(argv) and argv[position][:1] in ("-", "+"):
        option = argv[position]
        position += 1
        if option in ("-", "--"):
            break
        if option in ("--version", "--help"):
            return []
        is_long = option.startswith("--")
        if not is_long and option[0] == "-":
            letters += option[1:]
        takes_value = option in ("--rcfile", "--init-file") if is_long else option[-1] in "oO"
        if takes_value:
            position += 1
    operands = argv[position:]
    if "n" in letters:  # It only checks the syntax.
        return []
    if "c" in letters:  # The word after the line is `$0`.
        return [InnerCommand(operands[2:], line=operands[0])] if operands else []
    if "s" in letters or not operands:
        operands = [_STDIN, *operands]
    return _of_script(operands, stdin)


def _of_script(argv: list[str], stdin: str | None) -> list[InnerCommand]:
    """Return a file that a shell is given to run: as a line if its text is piped in."""
    file, *arguments = argv
    if isinstance(file, Piped):
        text = file.text
    elif file == _STDIN:
        text = stdin
    else:
        return [InnerCommand(argv)]
    return [] if text is None else [InnerCommand(arguments, line=text)]


def _opens_shell(call: Call) -> bool:
    """Return whether the call starts a shell that runs its input, as `sudo -s` does."""
    is_root_shell = call.program == "sudo" and call.has("--shell", "--login") and not call.rest
    return is_root_shell or call.program == "su"


def _of_git_alias(call: Call) -> list[InnerCommand]:
    """Return what `git -c alias.undo='reset --hard' undo` runs. Git's config is not read."""
    if call.command or not call.rest:
        return []
    for setting in call.values("-c"):
        name, _, meaning = setting.partition("=")
        if name == f"alias.{call.rest[0]}":
            line = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
            return [InnerCommand(call.rest[1:], line=f'{line} "$@"')]
    return []
