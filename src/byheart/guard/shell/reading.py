"""Reads a shell line into the steps it would run, and compares them with rules."""

from __future__ import annotations

import os

from byheart.guard.shell.expansion import Scope
from byheart.guard.shell.interpreter import Input, Interpreter
from byheart.guard.shell.matching import carries, exempts, matches, moments
from byheart.guard.shell.step import Step
from byheart.guard.shell.syntax import Unparsed
from byheart.machine.disk import Disk, NoDisk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

__all__ = ["Step", "carries", "exempts", "matches", "moments", "read_line", "read_words"]

_MAX_FRESH_STARTS = 4


def read_line(line: str, cwd: str, table: Table, disk: Disk) -> list[Step]:
    """Every command that the line may run, in order. What cannot be followed is read by words."""
    run = Interpreter(table, disk, len(line))
    try:
        run.line(line, Scope(cwd, disk.home()), Input())
    except (Unparsed, RecursionError):
        return run.steps + read_words(line, cwd, table, disk)
    return run.steps


def read_words(line: str, cwd: str, table: Table, disk: Disk) -> list[Step]:
    """The commands of a line that is not bash, as far as its words show them."""
    from byheart.guard.shell.loose import loose_commands

    runs, scope = [Interpreter(table, disk)], Scope(cwd, disk.home())
    for command in loose_commands(line):
        try:
            runs[-1].node(command, scope, Input())
        except (Unparsed, RecursionError):
            # One command that passes a limit must not hide those after it.
            if len(runs) == _MAX_FRESH_STARTS:
                break
            runs.append(Interpreter(table, disk))
    return [step for run in runs for step in run.steps]


class _TildeHome(NoDisk):
    def home(self) -> str:
        return "~"


def built_words(line: str) -> list[str]:
    """The line's arguments once expanded, for the cues, which have no table at hand."""
    steps = read_line(line, os.devnull, {"names": {}}, _TildeHome())
    files = [path for step in steps for path in (*step.reads, *(w.path for w in step.writes))]
    return [word for step in steps for word in step.argv] + files
