"""`forbid_command`: stop a shell line that runs one of these commands."""

from __future__ import annotations

from byheart.guard.rule import compile_command
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Command, Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "{}"
NEEDS = ()
ON_COMMITS = False
SLOW = False
_MOST_SPELLED_OUT = 3


def compile(written: str, table: Table) -> list[Command]:
    """Compile the command, so that any spelling of it matches."""
    return [compile_command(written, table)]


def watches(rule: Rule, commands: Sequence[Command]) -> Watches:
    """Watch for the commands themselves."""
    return {"commands": commands}


def breaches(case: Case, commands: Sequence[Command]) -> Iterator[Breach]:
    """Yield a breach for each forbidden command that the line runs."""
    for run in case.runs():
        for command in commands:
            if run.matches(command):
                detail = f"it runs `{command['written']}`"
                yield Breach(case.rule, "forbid_command", detail, step=run.step)


def describe(written: Sequence[str], table: Table) -> list[str]:
    """Name each command, with the other spellings that are stopped too, unless there are many."""
    from byheart.guard.shell.spellings import ANY_COMMAND, spellings

    if len(written) > _MOST_SPELLED_OUT:
        return [", ".join(f"`{command}`" for command in written)]
    phrases = []
    plain = []
    for command in written:
        others = spellings(command, table).rstrip(".")
        if others == ANY_COMMAND:
            plain.append(f"`{command}`")
        else:
            phrases.append(f"`{command}` ({others})")
    if plain:
        phrases.append(f"{', '.join(plain)} ({ANY_COMMAND})")
    return phrases
