"""Walks a syntax tree as bash would run it, taking every branch, and notes each step."""

from __future__ import annotations

from byheart.guard.shell import syntax
from byheart.guard.shell.calls import Call
from byheart.guard.shell.expansion import Expander, Scope, joined
from byheart.guard.shell.files import copied, note_files, through, written
from byheart.guard.shell.output import formatted, gathered, listing, printed
from byheart.guard.shell.parser import parse
from byheart.guard.shell.step import SHELLS, Piped, Step, Unknown, absolute, globbed, paths
from byheart.guard.shell.syntax import Unparsed
from byheart.guard.shell.wrappers import Started, started_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.cues import Table
    from byheart.machine.disk import Disk

_MAX_NODES = 3_000
_MAX_DEPTH = 100
_MAX_TURNS = 64
_MAX_LISTINGS = 4
_DECLARERS = ("export", "local", "declare", "typeset", "readonly")
_FROM_LINE = ("<<", "<<-", "<<<")


class Input:
    """What a command is handed: the text if it is known, and the steps that made it."""

    def __init__(self, text: str | None = None, steps: list[Step] | None = None) -> None:
        self.text = text
        self.steps = steps or []


class Interpreter:
    """One reading of a line. Methods that run something return its output, or None if unknown."""

    def __init__(self, table: Table, disk: Disk, size: int = 0) -> None:
        self.steps: list[Step] = []
        self._table = table
        self._disk = disk
        self._words = Expander(self._substitute, size)
        self._room = _MAX_NODES
        self._depth = 0
        self._listings = 0
        self._outer: Step | None = None
        self._calling: list[str] = []

    def line(self, text: str, scope: Scope, given: Input) -> str | None:
        self._words.spend(len(text))
        try:
            tree = parse(text)
        except Unparsed:
            from byheart.guard.shell.loose import loose_commands

            tree = syntax.Series(list(loose_commands(text)))
        return self.node(tree, scope, given)

    def node(self, node: syntax.Node, scope: Scope, given: Input) -> str | None:
        self._descend()
        output = self._dispatch(node, scope, given)
        self._words.spend(len(output or "") // 16 + len(scope.variables))
        self._depth -= 1
        return output

    def _descend(self) -> None:
        self._room -= 1
        self._depth += 1
        if self._room < 0 or self._depth > _MAX_DEPTH:
            raise Unparsed

    def _dispatch(self, node: syntax.Node, scope: Scope, given: Input) -> str | None:
        match node:
            case syntax.Command():
                return self._with_each_program(node, scope, given)
            case syntax.Series():
                return gathered([self.node(item, scope, given) for item in node.items])
            case syntax.Pipeline():
                start = len(self.steps)
                for stage in node.stages:
                    text = self.node(stage, scope.copy(), given)
                    given = Input(text, self.steps[start:][-_MAX_TURNS:])
                return given.text
            case syntax.Branch():
                before = scope.copy()
                output = self.node(node.body, scope, given)
                scope.keep_rivals(before)
                return output
            case syntax.Subshell():
                return self.node(node.body, scope.copy(), given)
            case syntax.Redirected():
                cwd, targets = scope.cwd, self._targets(node.redirects, scope)
                output = self.node(node.body, scope, _redirected_input(targets, given))
                return _redirect(self._step([":"], scope, {}), targets, output, cwd)
            case syntax.For():
                return self._for(node, scope, given)
            case syntax.While():
                return self._while(node, scope, given)
            case syntax.Function():
                scope.functions[node.name] = node.body
            case syntax.Expansions():
                self._fields(node.words, scope)
        return ""

    def _fields(self, words: list[syntax.Word], scope: Scope) -> list[str]:
        return [field for word in words for field in self._words.fields(word, scope)]

    def _substitute(self, part: syntax.Substitution, scope: Scope) -> str | None:
        start = len(self.steps)
        output = self.node(part.body, scope.copy(), Input())
        output = self._listing(self.steps[start:]) if output is None else output
        return None if isinstance(part.body, syntax.Command) and not part.body.words else output

    def _listing(self, steps: list[Step]) -> str | None:
        self._listings += len(steps) == 1 and steps[0].program == "find"
        return listing(steps) if self._listings <= _MAX_LISTINGS else None

    def _for(self, node: syntax.For, scope: Scope, given: Input) -> str | None:
        fields = self._fields(node.values, scope)
        values = [name for field in fields for name in globbed(field, scope.cwd, self._disk)]
        if len(values) > _MAX_TURNS or not values:
            values[_MAX_TURNS:] = [Unknown("$" + node.name)]
        outputs = []
        for value in values:
            scope.assign(node.name, [value])
            outputs.append(self.node(node.body, scope, given))
        return gathered(outputs)

    def _while(self, node: syntax.While, scope: Scope, given: Input) -> str | None:
        """Go round once, or once for each known line that a `while read` is handed."""
        first = node.condition.words[:1] if isinstance(node.condition, syntax.Command) else []
        turns = [given]
        if first and syntax.literal(first[0]) == "read":
            text = self._listing(given.steps) if given.text is None else given.text
            lines = text.splitlines()[:_MAX_TURNS] if type(text) is str else []
            turns = [Input(line, given.steps) for line in lines] or turns
        outputs = []
        for turn in turns:
            self.node(node.condition, scope, turn)
            outputs.append(self.node(node.body, scope, Input(None, given.steps)))
        return gathered(outputs)

    def _with_each_program(self, node: syntax.Command, scope: Scope, given: Input) -> str | None:
        """Run a command, and again for each other value that a branch may have left in it."""
        for word in node.words[:8]:
            for part in word:
                if isinstance(part, syntax.Variable):
                    for values in scope.rivals.get(part.name, ()):
                        other = scope.copy()
                        other.variables[part.name] = values
                        other.rivals = {}
                        self.node(node, other, given)
        return self._command(node, scope, given)

    def _command(self, node: syntax.Command, scope: Scope, given: Input) -> str | None:
        start, cwd = len(self.steps), scope.cwd
        argv = self._fields(node.words, scope)
        targets = self._targets(node.redirects, scope)
        given = _redirected_input(targets, given)
        assigns = {}
        for assignment in node.assignments:
            values = self._assigned(assignment, scope)
            if argv and argv[0] not in _DECLARERS:
                assigns[assignment.name] = joined(values)
                continue
            scope.assign(assignment.name, values)
            if argv:
                argv.append(f"{assignment.name}={joined(values)}")
        if not argv and not targets:
            return ""
        given = Input(given.text, (given.steps + self.steps[start:])[-_MAX_TURNS:])
        step, output = self._start(argv or [":"], scope, given, assigns)
        return _redirect(step, targets, output, cwd)

    def _assigned(self, assignment: syntax.Assignment, scope: Scope) -> list[str]:
        before = scope.variables.get(assignment.name, []) if assignment.append else []
        if assignment.array:
            return before + self._fields(assignment.values, scope)
        return [joined([*before, self._words.text(assignment.values[0], scope)], "")]

    def _targets(
        self, redirects: list[syntax.Redirect], scope: Scope
    ) -> list[tuple[syntax.Redirect, str]]:
        return [
            (each, self._words.text(each.target, scope))
            if each.operator in _FROM_LINE
            else (each, joined(self._words.fields(each.target, scope)))
            for each in redirects
        ]

    def _step(self, argv: list[str], scope: Scope, assigns: dict[str, str]) -> Step:
        self._words.spend(20 * len(argv) + 20 * len(scope.exported))
        call, cwd = Call(argv, self._table), scope.cwd
        for flag in call.tool.get("chdir", ()):
            for folder in call.values(flag) if flag in call.leading else ():
                cwd = (paths(folder, cwd, self._disk) or [cwd])[0]
        step = Step(call, cwd, self._disk, scope.environment() | assigns)
        step.outer = self._outer
        if self._outer:
            self._outer.inner.append(step)
        self.steps.append(step)
        return step

    def _start(
        self,
        argv: list[str],
        scope: Scope,
        given: Input,
        assigns: dict[str, str],
        fed: bool = False,
    ) -> tuple[Step, str | None]:
        name = argv[0]
        direct = not self._outer or self._outer.program not in ("command", "builtin")
        if direct and name in scope.functions:
            return self._step([":"], scope, {}), self._function(argv, scope, given)
        step = self._step(argv, scope, assigns)
        step.upstream = given.steps
        step.dynamic |= fed
        note_files(step, given.text)
        if any(write.source for write in step.writes):
            earlier = self._writes()[: -len(step.writes)]
            step.writes = [each for write in step.writes for each in through(write, earlier)]
        if name == "eval":
            return step, self._within(step, Started([], line=joined(argv[1:])), scope, given)
        if name == "trap" and len(operands := step.call.operands) > 1:
            self._within(step, Started([], line=operands[0]), scope.copy(), Input())
            return step, ""
        self._builtin(step, scope, given)
        outputs = []
        for each in self._just_written(step) or started_by(step, given.text):
            inner = scope if name in ("command", "builtin", "time") else _child(step, scope, each)
            handed = Input(None, given.steps) if each.fed or each.line is given.text else given
            outputs.append(self._within(step, each, inner, handed))
        if outputs and step.program != "find":
            return step, gathered(outputs)
        return step, printed(step, given.text)

    def _writes(self) -> list[Write]:
        writes = [write for step in self.steps for write in step.writes]
        self._words.spend(len(self.steps) + 20 * len(writes))
        return writes

    def _just_written(self, step: Step) -> list[Started]:
        """A shell script that this very line wrote, and so shows the text of."""
        by_shell = step.outer is not None and step.outer.program in (*SHELLS, "source")
        if not (by_shell or "/" in step.argv[0]):
            return []
        path, text = absolute(step.argv[0], step.cwd), ""
        for write in (write for write in self._writes() if write.path == path):
            text = text + write.appended if write.appended is not None else write.content or ""
        first = text.partition("\n")[0].replace("/", " ").split()
        is_shell = by_shell or not text.startswith("#!") or not SHELLS.isdisjoint(first)
        return [Started(step.argv[1:], line=text)] if text and is_shell else []

    def _within(self, step: Step, started: Started, scope: Scope, given: Input) -> str | None:
        self._descend()
        outer, self._outer = self._outer, step
        if started.line is not None:
            output = self.line(started.line, scope, given)
        else:
            assigns = step.assigns | started.assigns
            fed = started.fed or step.dynamic
            _, output = self._start(started.argv, scope, given, assigns, fed)
        self._outer = outer
        self._depth -= 1
        return output

    def _function(self, argv: list[str], scope: Scope, given: Input) -> str | None:
        if self._calling.count(argv[0]) > 1:
            return None
        self._calling.append(argv[0])
        arguments, scope.arguments = scope.arguments, argv[1:]
        output = self.node(scope.functions[argv[0]], scope, given)
        scope.arguments = arguments
        self._calling.pop()
        return output

    def _builtin(self, step: Step, scope: Scope, given: Input) -> None:
        """Follow the commands that change the shell itself."""
        name, call = step.program, step.call
        if name in ("cd", "pushd", "popd"):
            _change_folder(step, scope)
        elif name == "export" or (name in _DECLARERS and call.has("-x")):
            scope.exported.update(word.partition("=")[0] for word in call.operands)
        elif name == "unset":
            for word in call.operands:
                scope.exported.discard(word)
                (scope.functions if call.has("-f") else scope.variables).pop(word, None)
        elif name == "read":
            line = given.text.partition("\n")[0] if type(given.text) is str else None
            values = line.split(None, len(call.operands) - 1) if line else []
            for index, word in enumerate(call.operands):
                scope.assign(word, values[index : index + 1] or [Unknown("$" + word)])
        elif name == "printf" and step.argv[1:2] == ["-v"] and len(step.argv) > 3:
            scope.assign(step.argv[2], [formatted(step.argv[3:]) or Unknown("$" + step.argv[2])])
        elif name == "shift" and scope.arguments:
            count = "".join(call.operands[:1])
            scope.arguments = scope.arguments[int(count) if count in list("0123456789") else 1 :]
        elif name == "set" and step.argv[1:2] == ["--"]:
            scope.arguments = step.argv[2:]


def _child(step: Step, scope: Scope, started: Started) -> Scope:
    """The scope of a process that the step starts."""
    child = Scope(step.cwd, step.home)
    child.variables |= {name: [value] for name, value in step.assigns.items()}
    child.exported = set(step.assigns)
    child.functions = {name: scope.functions[name] for name in scope.exported & {*scope.functions}}
    child.arguments = started.argv if started.argv or not step.dynamic else None
    return child


def _change_folder(step: Step, scope: Scope) -> None:
    """Follow `cd`, `pushd` and `popd`. A folder that is not known leaves the last one standing."""
    operands, before = step.call.operands, scope.cwd
    if step.program == "popd":
        scope.cwd = scope.folders.pop() if scope.folders else before
    elif operands == ["-"]:
        scope.cwd = absolute(joined(scope.variables.get("OLDPWD", [before])), before)
    else:
        scope.cwd = (paths(operands[0] if operands else step.home, before, step.disk) or [before])[
            0
        ]
    if step.program == "pushd":
        scope.folders.append(before)
    scope.variables["OLDPWD"] = [before]


def _redirected_input(targets: list[tuple[syntax.Redirect, str]], given: Input) -> Input:
    for redirect, target in targets:
        if redirect.operator[0] == "<" and redirect.descriptor in ("", "0"):
            text = joined([target, "\n"], "") if redirect.operator == "<<<" else target
            piped = target.text if isinstance(target, Piped) else None
            given = Input(text if redirect.operator in _FROM_LINE else piped)
    return given


def _redirect(
    step: Step, targets: list[tuple[syntax.Redirect, str]], output: str | None, cwd: str
) -> str | None:
    """Note the files that redirections touch, and give what is left of the output."""
    for redirect, target in targets:
        operator = redirect.operator
        takes_output = ">" in operator and operator != "<>" and redirect.descriptor in ("", "1")
        if operator in _FROM_LINE or (operator[-1] == "&" and not target.strip("-0123456789")):
            output = "" if takes_output and target != "1" else output
            continue
        for path in paths(target, cwd, step.disk):
            if operator[0] == "<":
                step.reads.append(path)
            if takes_output and step.program == "cat" and step.argv[1:] == ["/dev/null"]:
                step.writes.append(written(path, "", ">>" in operator))
            elif takes_output and (copy := copied(step, path, ">>" in operator)):
                step.writes.append(copy)
            elif ">" in operator:
                step.writes.append(
                    written(path, output if takes_output else None, ">>" in operator)
                )
        output = "" if takes_output else output
    return output
