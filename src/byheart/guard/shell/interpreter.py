"""Walks a syntax tree as bash would run it, taking every branch, and records each step."""

from __future__ import annotations

from byheart.guard.shell import statuses, syntax
from byheart.guard.shell.calls import SHELLS, Call, is_shell_script
from byheart.guard.shell.checkouts import Checkouts
from byheart.guard.shell.expansion import COST_OF_ITEM, Expander
from byheart.guard.shell.files import note_files, with_earlier_writes
from byheart.guard.shell.inline_source import given_code, language_of, script_word
from byheart.guard.shell.output import combined_output, file_text, listing_output, step_output
from byheart.guard.shell.parser import parse
from byheart.guard.shell.redirects import expand_targets, note_redirections, redirected_input
from byheart.guard.shell.state import MAX_ALTERNATIVES, ShellState, apply_builtin, unknown_folder
from byheart.guard.shell.step import InnerCommand, Input, Step
from byheart.guard.shell.syntax import DECLARERS, Unparsed
from byheart.guard.shell.words import Unknown, absolute, expand_glob, joined, named_paths
from byheart.guard.shell.wrappers import inner_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.compiled import Table
    from byheart.machine.disk import Disk

_MAX_NODES = 20_000
_MAX_DEPTH = 100
_MAX_NESTED_CALLS = 2
"""How often one function may be entered before it has returned."""
_MAX_FRESH_STARTS = 4
_MAX_SUBSTITUTED_FILE = 100_000
"""A longer file counts as unknown text, as a program's output does."""
_NO_COMMAND = ":"
"""The program of a step that only carries redirections."""
_RUN_IN_SAME_SHELL = ("command", "builtin", "time")
_LOAD_VARIABLES = (*DECLARERS, "env", "eval", "source", ".")
"""The programs that make variables of a substitution's output, as in `export $(cat .env)`."""
_HIDE_INNER_STATUS = ("find", "trap", "watch", "entr", "setsid", "tmux", "screen")
"""The programs that can succeed though a command that they start has failed, or not ended."""


def read_line(
    line: str, cwd: str, table: Table, disk: Disk, branch: str | None = None
) -> list[Step]:
    """Return every command that a bash line may run, in order.

    A line that passes a limit is also read by its words, so that size hides nothing. `branch` is
    taken to be checked out at its start, in place of the disk's.
    """
    interpreter = Interpreter(table, disk, branch, len(line))
    try:
        interpreter.run_line(line, ShellState(cwd, disk.home()), Input())
    except (Unparsed, RecursionError):
        interpreter.gaps.append("it is too large to follow, and was read by its words")
        return interpreter.finish(cwd) + read_words(line, cwd, table, disk, branch)
    interpreter.mark_deciding_steps()
    return interpreter.finish(cwd)


def read_words(
    line: str, cwd: str, table: Table, disk: Disk, branch: str | None = None
) -> list[Step]:
    """Return the commands of a line that is not bash, as far as its words show them."""
    from byheart.guard.shell.loose import loose_commands

    state = ShellState(cwd, disk.home())
    interpreters = [Interpreter(table, disk, branch)]
    for command in loose_commands(line, interpreters[0].gaps):
        try:
            interpreters[-1].run(command, state, Input())
        except (Unparsed, RecursionError):
            # One command that passes a limit must not hide those after it.
            interpreters[0].gaps.append("a command in it is too large to follow")
            if len(interpreters) == _MAX_FRESH_STARTS:
                break
            interpreters.append(Interpreter(table, disk, branch))
    interpreters[-1].mark_deciding_steps()
    return [step for interpreter in interpreters for step in interpreter.finish(cwd)]


class Interpreter:
    """One reading of a line, which leaves its result in `steps`.

    Each `run` method returns the output of what it ran, or None if that is not known, and raises
    `Unparsed` when a limit is passed.
    """

    def __init__(self, table: Table, disk: Disk, branch: str | None, line_length: int = 0) -> None:
        self.steps: list[Step] = []
        self._table = table
        self._disk = disk
        self._checkouts = Checkouts(disk, branch)
        self._expander = Expander(self._run_substitution, line_length)
        self._nodes_left = _MAX_NODES
        self._depth = 0
        self.gaps = self._expander.gaps
        """A clause for each limit that was reached."""
        self._outer: Step | None = None
        """The wrapper whose inner command is being run."""
        self._running_functions: list[str] = []
        self._has_just_switched = False
        """Whether the latest command switched to a branch that exists, and so did not fail."""
        self._loading: list[Step] = []
        """The steps that may put a file's text in variables, as `source .env` does."""
        self._assignments: list[tuple[str, list[syntax.Word], range]] = []
        """Each variable that is set, with its words and the positions of the steps in those."""
        self._status = statuses.AT_START
        """What the latest exit status proves."""
        self._exits = statuses.UNREACHABLE
        """The same for the status of the current shell, if it has exited by now."""
        self._is_tested = False
        """Whether a branch depends on what is being run, which `set -e` then leaves alone."""

    def mark_deciding_steps(self) -> None:
        """Mark the steps that must succeed for the line to. Call it once the whole line has run."""
        for step in self._status.merged(self._exits).if_zero or ():
            step.decides_line = True

    def finish(self, cwd: str) -> list[Step]:
        """Return the steps, of which the last carries the gaps of the whole line."""
        if not self.gaps and any(step.reads for step in self._loading):
            from byheart.guard.shell.env_files import mark_unseen_loads

            mark_unseen_loads(self._loading, self.steps, self._assignments)
        if self.gaps:
            if not self.steps:
                self.steps.append(Step(Call([_NO_COMMAND], self._table), cwd, self._disk, {}))
            self.steps[-1].gaps += self.gaps
        return self.steps

    def run_line(self, line: str, state: ShellState, stdin: Input) -> str | None:
        """Parse a line and run it. One that does not parse is split by its words."""
        self._expander.spend(len(line))
        try:
            tree = parse(line)
        except Unparsed:
            from byheart.guard.shell.loose import loose_commands

            self.gaps.append("it could not be parsed as bash, and was read by its words")
            tree = syntax.Series(list(loose_commands(line, self.gaps)))
        return self.run(tree, state, stdin)

    def run(self, node: syntax.Node, state: ShellState, stdin: Input) -> str | None:
        """Run one node of a syntax tree."""
        self._descend()
        output = self._run_by_kind(node, state, stdin)
        self._expander.spend(len(output or "") // 16 + len(state.variables))
        self._depth -= 1
        return output

    def _descend(self) -> None:
        self._nodes_left -= 1
        self._depth += 1
        if self._nodes_left < 0 or self._depth > _MAX_DEPTH:
            raise Unparsed

    # Compound commands

    def _run_by_kind(self, node: syntax.Node, state: ShellState, stdin: Input) -> str | None:
        match node:
            case syntax.Command():
                self._run_with_alternatives(node, state, stdin)
                return self._run_command(node, state, stdin)
            case syntax.Series():
                return self._run_series(node, state, stdin)
            case syntax.Pipeline():
                return self._run_pipeline(node, state, stdin)
            case syntax.Branch():
                return self._run_branch(node, state, stdin)
            case syntax.Negated():
                output = self.run(node.body, state, stdin)
                self._status = self._status.negated()
                return output
            case syntax.Subshell():
                before = self._status
                output = self._run_subshell(node.body, state, stdin)
                if node.in_background:
                    self._status = before.ignored()
                return output
            case syntax.Redirected():
                cwd = state.cwd
                redirections = expand_targets(node.redirects, self._expander, state)
                output = self.run(node.body, state, redirected_input(redirections, stdin, cwd))
                step = self._add_step([_NO_COMMAND], state, {})
                return note_redirections(step, redirections, output, cwd)
            case syntax.For():
                return self._run_for(node, state, stdin)
            case syntax.While():
                before = self._status
                output = self._run_while(node, state, stdin)
                self._status = before.ignored()
                return output
            case syntax.Function():
                state.functions[node.name] = node.body
            case syntax.Expansions():
                self._expander.arguments(node.words, state)
        self._status = self._status.ignored()
        return ""

    def _run_series(self, series: syntax.Series, state: ShellState, stdin: Input) -> str | None:
        """Run each item. After `set -e`, a failure that no branch tests ends the shell."""
        outputs = []
        was_tested = self._is_tested
        for item, following in zip(series.items, [*series.items[1:], None], strict=False):
            self._is_tested = was_tested or isinstance(following, syntax.Branch)
            outputs.append(self.run(item, state, stdin))
            can_end_shell = isinstance(item, syntax.Command | syntax.Pipeline | syntax.Subshell)
            if can_end_shell and "errexit" in state.options and not self._is_tested:
                self._exits = self._exits.merged(self._status.only_nonzero())
                self._status = self._status.only_zero()
        self._is_tested = was_tested
        return combined_output(outputs)

    def _run_pipeline(
        self, pipeline: syntax.Pipeline, state: ShellState, stdin: Input
    ) -> str | None:
        """Run each stage. The status is the last one's, or with `pipefail` that of any failure."""
        before = self._status.ignored()
        passed: list[Step] = []
        first_step = len(self.steps)
        for stage in pipeline.stages:
            self._status = before
            output = self._run_subshell(stage, state, stdin)
            passed += self._status.if_zero or ()
            upstream = self.steps[first_step:]
            self._expander.spend(len(upstream))
            stdin = Input(output, upstream, is_piped=True)
        if "pipefail" in state.options:
            self._status = before.with_success_of(*passed)
        return stdin.text

    def _run_branch(self, branch: syntax.Branch, state: ShellState, stdin: Input) -> str | None:
        """Take a branch, and then allow for its not having been taken."""
        state_before = state.copy()
        self._status, if_skipped = self._status.split_at(branch.opener)
        is_unused_fallback = branch.opener == "||" and self._has_just_switched
        checkouts = self._checkouts
        output = self.run(branch.body, state, stdin)
        if is_unused_fallback:  # As in `git checkout main || git checkout master`.
            self._checkouts = checkouts
            self._has_just_switched = True
        self._status = self._status.merged(if_skipped)
        state.keep_alternatives(state_before)
        return output

    def _run_subshell(self, body: syntax.Node, state: ShellState, stdin: Input) -> str | None:
        """Run something in a copy of the shell, which is all that an `exit` there ends."""
        outer_exits = self._exits
        self._exits = statuses.UNREACHABLE
        output = self.run(body, state.copy(), stdin)
        self._status = self._status.merged(self._exits)
        self._exits = outer_exits
        return output

    def _run_for(self, loop: syntax.For, state: ShellState, stdin: Input) -> str | None:
        """Go round once for each value. With none, go round once with an unknown one."""
        first_step = len(self.steps)
        words = self._expander.arguments(loop.values, state)
        self._assignments.append((loop.name, loop.values, range(first_step, len(self.steps))))
        values = [name for word in words for name in expand_glob(word, state.cwd, self._disk)]
        outputs = []
        for value in values or [Unknown("$" + loop.name)]:
            state.assign(loop.name, [value])
            outputs.append(self.run(loop.body, state, stdin))
        return combined_output(outputs)

    def _run_while(self, loop: syntax.While, state: ShellState, stdin: Input) -> str | None:
        """Go round once, or once for each known line that a `while read` is given."""
        turns = [stdin]
        words = loop.condition.words if isinstance(loop.condition, syntax.Command) else []
        if words and syntax.literal(words[0]) == "read":
            text = listing_output(stdin.steps) if stdin.text is None else stdin.text
            if text and type(text) is str:  # A subclass is not known text.
                turns = [Input(line, stdin.steps) for line in text.splitlines()]
        outputs = []
        for turn in turns:
            self.run(loop.condition, state, turn)
            outputs.append(self.run(loop.body, state, Input(None, stdin.steps)))
        return combined_output(outputs)

    def _run_substitution(self, part: syntax.Substitution, state: ShellState) -> str | None:
        first_step = len(self.steps)
        before = self._status
        output = self._run_subshell(part.body, state, Input())
        self._status = before
        steps = self.steps[first_step:]
        is_file_contents = isinstance(part.body, syntax.Command) and not part.body.words  # $(<a)
        if is_file_contents or (output is None and len(steps) == 1 and steps[0].program == "cat"):
            return self._printed_file(steps)
        return listing_output(steps) if output is None else output

    def _printed_file(self, steps: list[Step]) -> str | None:
        """Return the text that `$(cat FILE)` or `$(<FILE)` stands for."""
        if len(steps) != 1 or len(steps[0].reads) != 1 or steps[0].dynamic or steps[0].call.flags:
            return None
        text = file_text(steps[0].reads[0], self._writes_so_far(), self._disk)
        if text is not None and len(text) > _MAX_SUBSTITUTED_FILE:
            self.gaps.append("a file that it substitutes is too long to follow")
            return None
        return text

    # Simple commands

    def _run_with_alternatives(
        self, command: syntax.Command, state: ShellState, stdin: Input
    ) -> None:
        """Run a command with each other value that a branch may have left in its variables."""
        for word in command.words:
            for part in word:
                if not isinstance(part, syntax.Variable):
                    continue
                alternatives = state.alternatives.get(part.name, ())
                if len(alternatives) == MAX_ALTERNATIVES:
                    self.gaps.append(f"${part.name} may have too many values to try")
                for values in alternatives:
                    other = state.copy()
                    other.variables[part.name] = values
                    other.alternatives = {}
                    self.run(command, other, stdin)

    def _run_command(self, command: syntax.Command, state: ShellState, stdin: Input) -> str | None:
        """Expand a command's words, assignments and redirections, and run it."""
        first_step = len(self.steps)
        cwd = state.cwd
        argv = self._expander.arguments(command.words, state)
        redirections = expand_targets(command.redirects, self._expander, state)
        stdin = redirected_input(redirections, stdin, cwd)
        assigns = {}
        takes_variables = not argv or argv[0] in _LOAD_VARIABLES
        first_loading = first_step if takes_variables else len(self.steps)
        for assignment in command.assignments:
            start = len(self.steps)
            values = self._assigned_values(assignment, state)
            positions = range(start, len(self.steps))
            self._assignments.append((assignment.name, assignment.values, positions))
            if not argv:
                state.assign(assignment.name, values)
            elif argv[0] in DECLARERS:
                state.assign(assignment.name, values)
                argv.append(f"{assignment.name}={joined(values)}")
            else:
                assigns[assignment.name] = joined(values)
        self._loading += self.steps[first_loading:]
        if not argv and not redirections:
            self._status = self._status.ignored()
            return ""
        substituted = self.steps[first_step:]
        self._expander.spend(len(stdin.steps))
        upstream = substituted + stdin.steps
        stdin = Input(stdin.text, upstream, stdin.file, stdin.is_piped)
        step, output = self._start(argv or [_NO_COMMAND], state, stdin, assigns)
        step.written = command
        if step.program == "source":
            self._loading.append(step)
        return note_redirections(step, redirections, output, cwd)

    def _assigned_values(self, assignment: syntax.Assignment, state: ShellState) -> list[str]:
        before = state.variables.get(assignment.name, []) if assignment.append else []
        if assignment.array:
            return before + self._expander.arguments(assignment.values, state)
        return [joined([*before, self._expander.text(assignment.values[0], state)], "")]

    def _start(
        self,
        argv: list[str],
        state: ShellState,
        stdin: Input,
        assigns: dict[str, str],
        dynamic: bool = False,
    ) -> tuple[Step, str | None]:
        """Run a function or a program, and return its step and its output."""
        skips_functions = self._outer is not None and self._outer.program in ("command", "builtin")
        if argv[0] in state.functions and not skips_functions:
            step = self._add_step([_NO_COMMAND], state, {})
            return step, self._run_function(argv, state, stdin)
        if "push" in argv and any(word[:1] in ("+", ":") for word in argv):
            from byheart.guard.shell.pushes import separate_pushes

            *earlier_pushes, argv = separate_pushes(Call(argv, self._table)) or [argv]
            for push in earlier_pushes:
                self._start(push, state, stdin, assigns, dynamic)
        step = self._add_step(argv, state, assigns)
        self._has_just_switched = False
        step.upstream = stdin.steps
        step.stdin = stdin
        step.dynamic |= dynamic
        note_files(step, stdin.text)
        if any(write.source for write in step.writes):
            earlier = self._writes_so_far()[: -len(step.writes)]
            step.writes = with_earlier_writes(step.writes, earlier)
        if step.program in ("git", "gh"):
            from byheart.guard.shell.git_commands import add_implied_arguments, checkouts_after

            add_implied_arguments(step)
            self._checkouts = checkouts_after(step)
            self._has_just_switched = self._checkouts.is_sure_switch_from(step.checkouts, step.cwd)
        return step, self._run_for_status(step, state, stdin)

    def _run_for_status(self, step: Step, state: ShellState, stdin: Input) -> str | None:
        """Run a step, and work out what its exit status proves."""
        before = self._status
        outer_exits = self._exits
        step.requires = before.proven() or ()
        self._status = before.ignored()
        self._exits = statuses.UNREACHABLE
        output = self._run_program(step, state, stdin)
        of_inner_commands = self._status.merged(self._exits)
        self._exits = outer_exits
        if step.program == "exit":
            self._exits = self._exits.merged(statuses.status_of_exit(step, before))
            self._status = statuses.UNREACHABLE
        elif step.program in _HIDE_INNER_STATUS:
            self._status = before.ignored().with_success_of(step)
        else:
            self._status = of_inner_commands.with_success_of(step)
        return output

    def _add_step(self, argv: list[str], state: ShellState, assigns: dict[str, str]) -> Step:
        """Record a step, in the folder that the shell or an option such as `git -C` gives it."""
        self._expander.spend(COST_OF_ITEM * (len(argv) + len(state.exported)))
        call = Call(argv, self._table)
        cwd = state.cwd
        chdir_flags = [flag for flag in call.tool.get("chdir", ()) if flag in call.tool_flags]
        unknown_cwd = state.unknown_cwd
        for word in call.values(*chdir_flags):
            unknown_cwd = unknown_folder(unknown_cwd, word)
            if folders := named_paths(word, cwd, self._disk):
                cwd = folders[0]
        step = Step(call, cwd, self._disk, state.environment() | assigns)
        step.unknown_cwd = unknown_cwd
        step.checkouts = self._checkouts
        step.outer = self._outer
        step.is_guess = self._outer is not None and self._outer.is_guess
        if self._outer:
            self._outer.inner.append(step)
        self.steps.append(step)
        return step

    def _run_program(self, step: Step, state: ShellState, stdin: Input) -> str | None:
        """Follow what a step does to the shell, and run the commands that it starts."""
        name, operands = step.argv[0], step.call.operands
        if name == "eval":
            return self._run_inner(step, InnerCommand([], line=joined(step.argv[1:])), state, stdin)
        if name == "trap" and len(operands) > 1:
            self._run_inner(step, InnerCommand([], line=operands[0]), state.copy(), Input())
            return ""
        apply_builtin(step, state, stdin.text)
        outputs = []
        self._run_inline_program(step, state, stdin.text)
        for inner in self._script_written_earlier(step) or inner_commands(step, stdin.text):
            inner_state = state if name in _RUN_IN_SAME_SHELL else state.for_child(step, inner)
            is_input_used_up = inner.from_input or inner.line is stdin.text
            inner_stdin = Input(None, stdin.steps) if is_input_used_up else stdin
            outputs.append(self._run_inner(step, inner, inner_state, inner_stdin))
        if outputs and step.program != "find":
            return combined_output(outputs)
        return step_output(step, stdin.text)

    def _run_inner(
        self, outer: Step, inner: InnerCommand, state: ShellState, stdin: Input
    ) -> str | None:
        """Run a command that a wrapper starts."""
        self._descend()
        previous_outer = self._outer
        self._outer = outer
        if inner.line is not None:
            output = self.run_line(inner.line, state, stdin)
        else:
            assigns = outer.assigns | inner.assigns
            dynamic = inner.from_input or outer.dynamic
            _, output = self._start(inner.argv, state, stdin, assigns, dynamic)
        self._outer = previous_outer
        self._depth -= 1
        return output

    def _run_function(self, argv: list[str], state: ShellState, stdin: Input) -> str | None:
        name, *arguments = argv
        if self._running_functions.count(name) >= _MAX_NESTED_CALLS:
            self.gaps.append(f"the function {name} calls itself")
            return None
        self._running_functions.append(name)
        callers_arguments = state.arguments
        state.arguments = arguments
        output = self.run(state.functions[name], state, stdin)
        state.arguments = callers_arguments
        self._running_functions.pop()
        return output

    def _script_written_earlier(self, step: Step) -> list[InnerCommand]:
        """Return the shell script that the step runs, if this same line wrote its text."""
        is_given_to_shell = step.outer is not None and step.outer.program in (*SHELLS, "source")
        if not is_given_to_shell and "/" not in step.argv[0]:
            return []
        text = self._text_written(absolute(step.argv[0], step.cwd))
        names_other_language = text.startswith("#!") and not is_shell_script(text)
        if not text or (names_other_language and not is_given_to_shell):
            return []
        return [InnerCommand(step.argv[1:], line=text)]

    def _run_inline_program(self, step: Step, state: ShellState, stdin: str | None) -> None:
        """Add a step for a program that the line spells out, and run the commands that it runs."""
        language = language_of(step)
        if language is None:
            return
        code = given_code(step, language, stdin)
        if code is None and (script := script_word(step)):
            code = self._text_written(absolute(script, step.cwd))
        if not code:
            return
        from byheart.guard.shell.inline_programs import note_program

        self._expander.spend(len(code))
        program = self._add_step([_NO_COMMAND], state, step.assigns)
        program.cwd = step.cwd
        program.outer = step
        status = self._status  # The program's own status says nothing of what it runs.
        for inner in note_program(program, code, language, step.call.operands):
            self._run_inner(program, inner, state.for_child(program, inner), Input())
        self._status = status

    def _text_written(self, path: str) -> str:
        """Return the text that the line has so far put in a file."""
        text = ""
        for write in self._writes_so_far():
            if write.path == path and write.appended is not None:
                text += write.appended
            elif write.path == path:
                text = write.content or ""
        return text

    def _writes_so_far(self) -> list[Write]:
        writes = [write for step in self.steps for write in step.writes]
        self._expander.spend(len(self.steps) + COST_OF_ITEM * len(writes))
        return writes
