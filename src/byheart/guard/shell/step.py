"""One command that a shell line runs, and what passes between it and other commands."""

from __future__ import annotations

from byheart.guard.shell.checkouts import Checkouts
from byheart.guard.shell.words import any_unknown, named_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.calls import Call
    from byheart.guard.shell.syntax import Command
    from byheart.machine.disk import Disk


class Step:
    """One program that is started. `sudo rm x` is two steps, one inside the other."""

    def __init__(self, call: Call, cwd: str, disk: Disk, assigns: dict[str, str]) -> None:
        self.call = call
        self.argv = call.argv
        self.program = call.program
        """The table's name for the program: `pip` for `.venv/bin/pip3`."""
        self.cwd = cwd
        self.unknown_cwd = ""
        """Where a `cd` that could not be followed went, as written. `cwd` is then a guess."""
        self.disk = disk
        self.home = disk.home()
        self.checkouts = Checkouts(disk)
        """The branch of each checkout when the step starts."""
        self.assigns = assigns
        """Variables that the line puts in the program's environment."""
        self.dynamic = any_unknown(call.argv)
        """Whether some argument is not known, or may be added by a wrapper such as `xargs`."""
        self.writes: list[Write] = []
        self.deletes: list[str] = []
        self.partly_deletes: list[str] = []
        """The folders among `deletes` that lose only what is listed beside them."""
        self.reads: list[str] = []
        self.only_loads = False
        """Whether what it reads goes into variables for a later command, and is never shown."""
        self.written: Command | None = None
        """The command as the line has it, unless a wrapper starts it."""
        self.is_guess = False
        """Whether what it does is likely and not sure, as for the program of `python -c`."""
        self.guesses_selection = False
        """Whether it is a `find` with a test, such as of age, that was taken to pass."""
        self.gaps: list[str] = []
        """A clause for each limit that kept some of the line from being followed."""
        self.outer: Step | None = None
        """The wrapper or runner that starts this one."""
        self.inner: list[Step] = []
        """The steps that this one starts."""
        self.upstream: list[Step] = []
        """The steps whose output this one is given, by a pipe or a substitution."""
        self.requires: tuple[Step, ...] = ()
        """The steps that have succeeded whenever this one starts, as in `pytest && git commit`."""
        self.decides_line = False
        """Whether the line can succeed only if this step runs and succeeds."""
        self.stdin = Input()

    def paths(self, *words: str) -> list[str]:
        """Return the absolute paths that these words name, seen from the step's folder."""
        return [path for word in words for path in named_paths(word, self.cwd, self.disk)]

    def has_guessed_files(self) -> bool:
        """Return whether its files come from a `find` that may not select them all."""
        return any(step.guesses_selection for step in (self, *self.outers(), *self.upstream))

    def outers(self) -> list[Step]:
        """Return the wrappers around the step, nearest first."""
        wrappers = []
        wrapper = self.outer
        while wrapper:
            wrappers.append(wrapper)
            wrapper = wrapper.outer
        return wrappers

    def __repr__(self) -> str:
        return f"Step({self.argv} in {self.cwd})"


class Input:
    """A command's standard input: the text if it is known, and the steps that printed it."""

    def __init__(
        self,
        text: str | None = None,
        steps: list[Step] | None = None,
        file: str | None = None,
        is_piped: bool = False,
    ) -> None:
        self.text = text
        self.steps = steps or []
        self.file = file
        """The absolute path of the file that it is redirected from."""
        self.is_piped = is_piped
        """Whether it comes through a pipe. `steps` may also be those of a substitution."""


class InnerCommand:
    """What a step starts: the command `argv`, or else a shell `line` with `argv` as `$1` on."""

    def __init__(
        self,
        argv: list[str],
        *,
        line: str | None = None,
        assigns: dict[str, str] | None = None,
        from_input: bool = False,
    ) -> None:
        self.argv = argv
        self.line = line
        self.assigns = assigns or {}
        """Variables that the wrapper sets for it, as `env` does."""
        self.from_input = from_input
        """Whether the wrapper supplies some of its arguments, as `xargs` does."""
