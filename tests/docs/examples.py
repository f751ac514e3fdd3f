"""Run the manual's `console` blocks, as a reader would type them.

`$ cat FILE` gives the project a file with the text that is shown. `laptop$ ...` runs on a second
machine. `...` in the output stands for any text.
"""

import re
import shlex
from dataclasses import dataclass

from tests.history.talk import DECISION, Talk
from tests.jobs.sync.machines import Machine
from tests.world import git, put

REMOTE = "git@example.com:me/brain.git"
"""The address that the manual syncs with. Here it leads to a local repository."""


@dataclass(frozen=True)
class Step:
    machine: str
    line: str
    shown: str

    def shows(self, output):
        parts = re.split(r"(?m)^\.\.\.\n|\.\.\.", self.shown)
        return re.fullmatch(".*".join(map(re.escape, parts)), output, re.DOTALL) is not None


def steps(block):
    parts = re.split(r"^(\w*)\$ (.*)\n", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]
    return [Step(*parts[start : start + 3]) for start in range(0, len(parts), 3)]


def words(line):
    """The words of a line's first command."""
    found = shlex.split(line, comments=True)
    return found[: next((n for n, w in enumerate(found) if w in (">", "|", "<", "&&")), None)]


class Reader:
    """Someone with two machines and an empty git remote."""

    def __init__(self, world, folder):
        remote = folder / "brain.git"
        git(folder, "init", "-q", "--bare", remote)
        self._machines = {"": world, "laptop": Machine(folder / "laptop", remote)}
        for machine in self._machines.values():
            put(machine.home / ".gitconfig", f'[url "{remote}"]\ninsteadOf = {REMOTE}\n')

    def leave_work_unfinished(self):
        talk = Talk(self._machines[""]).owner("Move the invoices to a database.").agent(DECISION)
        talk.wrote("db.py").ran("pytest tests/db", "1 failed", 1)

    def type(self, step):
        """Run one step, and return what it prints."""
        world = self._machines[step.machine]
        program, *arguments = words(step.line)
        if program == "cat":
            put(world.project / arguments[0], step.shown)
            return step.shown
        if program == "git":
            return git(world.project, *arguments)
        assert program == "byheart", step.line
        ran = world.run(*arguments)
        return ran.out + ran.err
