"""What a shell remembers from one command to the next, and the builtins that change it."""

from __future__ import annotations

from byheart.guard.shell.calls import SHELLS
from byheart.guard.shell.output import printf_output
from byheart.guard.shell.statuses import changed_options
from byheart.guard.shell.syntax import DECLARERS
from byheart.guard.shell.words import Unknown, absolute, joined, named_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import InnerCommand, Step
    from byheart.guard.shell.syntax import Node

MAX_ALTERNATIVES = 32
_DIGITS = "0123456789"


class ShellState:
    """The working folder, variables and functions of one shell process."""

    def __init__(self, cwd: str, home: str) -> None:
        self.cwd = cwd
        self.unknown_cwd = ""
        """Where a `cd` that could not be followed went, as written. `cwd` is then a guess."""
        self.folder_stack: list[str] = []
        """The folders that `popd` goes back to."""
        self.variables: dict[str, list[str]] = {"HOME": [home]} if home else {}
        """Each variable's values. Only an array has more than one."""
        self.alternatives: dict[str, list[list[str]]] = {}
        """Earlier values that a variable still has if some branch was not taken."""
        self.exported: set[str] = set()
        self.functions: dict[str, Node] = {}
        self.arguments: list[str] | None = None
        """`$1` and on, or None if they are not known."""
        self.options: frozenset[str] = frozenset()
        """What `set` has switched on, such as `pipefail`."""

    def copy(self) -> ShellState:
        """Return the state of a subshell, whose changes do not reach this one."""
        other = ShellState(self.cwd, "")
        other.unknown_cwd = self.unknown_cwd
        other.folder_stack = list(self.folder_stack)
        other.variables = dict(self.variables)
        other.alternatives = dict(self.alternatives)
        other.exported = set(self.exported)
        other.functions = dict(self.functions)
        other.arguments = self.arguments
        other.options = self.options
        return other

    def for_child(self, step: Step, inner: InnerCommand) -> ShellState:
        """Return the state of a process that the step starts, which gets only what is exported."""
        child = ShellState(step.cwd, step.home)
        child.unknown_cwd = step.unknown_cwd
        child.variables |= {name: [value] for name, value in step.assigns.items()}
        child.exported = set(step.assigns)
        child.functions = {
            name: body for name, body in self.functions.items() if name in self.exported
        }
        if inner.argv or not step.dynamic:
            child.arguments = inner.argv
        if step.program in SHELLS:
            child.options = changed_options(step.argv, frozenset())
        return child

    def assign(self, name: str, values: list[str]) -> None:
        """Set a variable, and forget its alternatives."""
        self.variables[name] = values
        self.alternatives.pop(name, None)

    def keep_alternatives(self, before: ShellState) -> None:
        """On leaving a branch, remember the values that it replaced."""
        for name, values in before.variables.items():
            if self.variables.get(name) is not values:
                earlier = [*before.alternatives.get(name, ()), *self.alternatives.get(name, ())]
                distinct = {tuple(choice): choice for choice in [*earlier, values]}
                self.alternatives[name] = list(distinct.values())[-MAX_ALTERNATIVES:]

    def lookup(self, name: str) -> list[str] | None:
        """Return the values of `$name`, `$1`, `$@` or `${name[1]}`, or None if not known."""
        if name in ("@", "*"):
            return self.arguments
        is_position = name.isascii() and name.isdigit() and name != "0" and len(name) < 4
        if is_position:
            return None if self.arguments is None else self.arguments[int(name) - 1 :][:1]
        if name == "PWD":
            return [self.cwd]
        name, _, index = name.removesuffix("]").partition("[")
        values = self.variables.get(name)
        if values is None or index in ("@", "*"):
            return values
        if not index:
            return values[:1]
        return values[int(index) :][:1] if index in _DIGITS else None

    def environment(self) -> dict[str, str]:
        """Return the exported variables."""
        return {name: "".join(self.variables.get(name, ())) for name in sorted(self.exported)}


def apply_builtin(step: Step, state: ShellState, stdin: str | None) -> None:
    """Change the state as the step would, if it is a builtin such as `cd` or `export`."""
    program, argv, call = step.program, step.argv, step.call
    if program in ("cd", "pushd", "popd"):
        _change_folder(step, state)
    elif program == "export" or (program in DECLARERS and call.has("-x")):
        state.exported.update(word.partition("=")[0] for word in call.operands)
    elif program == "unset":
        definitions = state.functions if call.has("-f") else state.variables
        for name in call.operands:
            state.exported.discard(name)
            definitions.pop(name, None)
    elif program == "read":
        _read_variables(call.operands, state, stdin)
    elif program == "printf" and argv[1:2] == ["-v"] and len(argv) > 3:
        name = argv[2]
        state.assign(name, [printf_output(argv[3:]) or Unknown("$" + name)])
    elif program == "shift" and state.arguments:
        has_count = bool(call.operands) and call.operands[0] in list(_DIGITS)
        count = int(call.operands[0]) if has_count else 1
        state.arguments = state.arguments[count:]
    elif program == "set" and argv[1:2] == ["--"]:
        state.arguments = argv[2:]
    elif program == "set":
        state.options = changed_options(argv, state.options)


def _read_variables(names: list[str], state: ShellState, stdin: str | None) -> None:
    """Follow `read`, which shares out one line of its input among the variables."""
    line = stdin.partition("\n")[0] if type(stdin) is str else ""  # A subclass is not known text.
    values = line.split(None, len(names) - 1)
    for index, name in enumerate(names):
        state.assign(name, [values[index] if index < len(values) else Unknown("$" + name)])


def unknown_folder(before: str, word: str) -> str:
    """Return `unknown_cwd` after a change of folder to `word`: empty if the new one is known."""
    if isinstance(word, Unknown) or word.startswith("~"):
        return word
    return f"{before}/{word}" if before and not word.startswith("/") else ""


def _change_folder(step: Step, state: ShellState) -> None:
    """Follow `cd`, `pushd` and `popd`. If the new folder is not known, the old one stands."""
    operands = step.call.operands
    before = state.cwd
    goes_back = not operands or operands == ["-"]
    state.unknown_cwd = "" if goes_back else unknown_folder(state.unknown_cwd, operands[0])
    if step.program == "popd":
        if state.folder_stack:
            state.cwd = state.folder_stack.pop()
    elif operands == ["-"]:
        state.cwd = absolute(joined(state.variables.get("OLDPWD", [before])), before)
    elif folders := named_paths(operands[0] if operands else step.home, before, step.disk):
        state.cwd = folders[0]
    if step.program == "pushd":
        state.folder_stack.append(before)
    state.variables["OLDPWD"] = [before]
