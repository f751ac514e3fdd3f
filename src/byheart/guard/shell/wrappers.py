"""Finds the commands that another command starts: `sudo`, `npx`, `xargs`, `bash -c` and so on."""

from __future__ import annotations

from byheart.guard.shell.expansion import joined
from byheart.guard.shell.matching import asks_for_help, without_version
from byheart.guard.shell.output import listing
from byheart.guard.shell.step import SHELLS, Piped, Unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.step import Step

_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_WORTH_FINDING = ("rm", "rmdir", "unlink", "mv", "sed", "perl", "cat", "head", "tail")
_STDIN = "/dev/stdin"
_MAX_ITEMS = 100
_MAX_FILLED = 1_000_000


class Started:
    """A command that is started: by its arguments, or as a `line` with `argv` for `$1` on."""

    def __init__(
        self,
        argv: list[str],
        *,
        line: str | None = None,
        assigns: dict[str, str] | None = None,
        fed: bool = False,
    ) -> None:
        self.argv = argv
        self.line = line
        self.assigns = assigns or {}
        self.fed = fed
        """Whether its arguments come from the wrapper's input."""


def started_by(step: Step, stdin: str | None) -> list[Started]:
    call = step.call
    if asks_for_help(call) or call.has(*call.tool.get("unless", ())):
        return []
    if isinstance(call.argv[0], Unknown) and call.name.startswith("$"):
        return _under_variable(call.argv)
    if call.program in SHELLS:
        return _shell(call.argv, stdin)
    if call.program == "source":
        return _script(call.rest, stdin) if call.rest else []
    if call.program == "git" and (aliased := _git_alias(call)):
        return aliased
    if call.program == "find":
        return _find(step)
    if call.program == "xargs":
        return _xargs(step, stdin)
    if call.program == "parallel":
        return _parallel(call)
    started = [Started([], line=line) for line in call.values(*call.tool.get("lines", ()))]
    if stdin is not None and not started and _opens_shell(call):
        return [Started([], line=stdin)]
    if started or not call.rest:
        return started
    if call.is_listed("evals"):
        return [Started([], line=joined(call.rest))]
    if call.is_listed("evals_each"):
        return [Started([], line=line) for line in call.operands]
    if call.is_listed("recurses"):
        return [Started([call.argv[0], *call.rest[1:]])] if call.rest[1:] else []
    if call.values(*call.tool.get("starts", ())) and not call.is_listed("runs"):
        return [Started(call.rest, fed=True)]
    if call.is_listed("wraps"):
        return _wrapped(call)
    if call.is_listed("runs") or call.command == call.tool.get("implicit"):
        name, *arguments = call.rest
        if not isinstance(name, Unknown) and name[:1] not in "./":
            name = without_version(name)
        if call.command and arguments[:1] == ["--"]:
            del arguments[0]
        return [Started([name, *arguments])]
    return []


def _under_variable(argv: list[str]) -> list[Started]:
    """`$SUDO apt install` and `$PYTHON -m pip`, where the variable is set outside the line."""
    rest = argv[2:] if argv[1:2] == ["-m"] else argv[1:] if "SUDO" in argv[0].upper() else []
    return [Started(rest)] if rest else []


def _wrapped(call: Call) -> list[Started]:
    rest, assigns = call.rest[call.tool.get("skip", 0) :], {}
    if call.tool.get("after_dashes") and "--" in rest:
        rest = rest[rest.index("--") + 1 :]
    if len(rest) == 2 and rest[0] in call.tool.get("lines", ()):
        return [Started([], line=rest[1])]
    for index, word in enumerate(rest):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            assigns[name] = value
        elif word not in ("-", "--"):
            return [Started(rest[index:], assigns=assigns)]
    return []


def _shell(argv: list[str], stdin: str | None) -> list[Started]:
    letters, at = "", 1
    while at < len(argv) and argv[at][:1] in ("-", "+"):
        word = argv[at]
        at += 1
        if word in ("-", "--"):
            break
        if word in ("--version", "--help"):
            return []
        if word[:2] != "--":
            letters += word[1:] if word[0] == "-" else ""
        at += word in ("--rcfile", "--init-file") or (word[:2] != "--" and word[-1] in "oO")
    operands = argv[at:]
    if "n" in letters:
        return []
    if "c" in letters:
        return [Started(operands[2:], line=operands[0])] if operands else []
    return _script(operands if operands and "s" not in letters else [_STDIN, *operands], stdin)


def _script(argv: list[str], stdin: str | None) -> list[Started]:
    """A file that a shell is given to run, with its arguments."""
    file, *arguments = argv
    if file != _STDIN and not isinstance(file, Piped):
        return [Started(argv)]
    text = file.text if isinstance(file, Piped) else stdin
    return [] if text is None else [Started(arguments, line=text)]


def _opens_shell(call: Call) -> bool:
    as_root = call.program == "sudo" and call.has("--shell", "--login") and not call.rest
    return as_root or call.program == "su"


def _git_alias(call: Call) -> list[Started]:
    """`git -c alias.undo='reset --hard' undo`. Aliases in git's own config are out of sight."""
    for setting in call.values("-c"):
        name, _, meaning = setting.partition("=")
        if call.rest and not call.command and name == f"alias.{call.rest[0]}":
            line = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
            return [Started(call.rest[1:], line=f'{line} "$@"')]
    return []


def _find(step: Step) -> list[Started]:
    started = []
    command: list[str] | None = None
    for word in [*step.argv, ";"]:
        if command is None:
            command = [] if word in _FIND_ACTIONS else None
        elif word == ";" or (word == "+" and command[-1:] == ["{}"]):
            if command:
                started += _each(command, "{}", _found(step, command))
            command = None
        else:
            command.append(word)
    return started


def _found(find: Step, command: list[str]) -> list[str] | None:
    """What `find` would hand to a command. The disk is walked only where it tells much."""
    program = command[0].rpartition("/")[2]
    if program not in (*_WORTH_FINDING, "grep"):
        return None
    from byheart.guard.shell.find_command import found_by, picks_by_name

    if program == "grep" and not picks_by_name(find.argv):  # That is `grep -r`, which names none.
        return None
    return found_by(find) or None


def _xargs(step: Step, stdin: str | None) -> list[Started]:
    call, items = step.call, None
    if not call.rest:
        return []
    mark = ("".join(call.values("-I", "-i")[-1:]) or "{}") if call.has("-I", "-i") else ""
    if stdin is not None and not isinstance(stdin, Unknown):
        text = stdin.replace("\0", "\n")
        items = text.splitlines() if mark or call.has("-0") else text.split()
    elif [each.program for each in step.upstream] == ["find"]:
        items = _found(step.upstream[0], call.rest)
    elif names := listing(step.upstream):
        items = names.splitlines()
    if mark:
        return _each(call.rest, mark, items)
    return [Started(call.rest + (items or []), fed=True)]


def _each(command: list[str], mark: str, items: list[str] | None) -> list[Started]:
    """The command once for each item, which takes the place of `mark`."""
    if items and sum(map(len, items)) * sum(word.count(mark) for word in command) > _MAX_FILLED:
        items = None
    if not items or len(items) > _MAX_ITEMS:
        argv: list[str] = []
        for word in command:
            argv += items if items and word == mark else [Unknown(word) if mark in word else word]
        return [Started(argv, fed=True)]
    return [
        Started([type(word)(word.replace(mark, item)) for word in command], fed=True)
        for item in items
    ]


def _parallel(call: Call) -> list[Started]:
    cut = call.rest.index(":::") if ":::" in call.rest else len(call.rest)
    template, items = " ".join(call.rest[:cut]), call.rest[cut + 1 : cut + 1 + _MAX_ITEMS]
    if not template:
        return [Started([], line=item) for item in items]
    line = template.replace("{}", '"$1"') if "{}" in template else template + ' "$1"'
    return [Started([item], line=line, fed=True) for item in items or [Unknown("{}")]]
