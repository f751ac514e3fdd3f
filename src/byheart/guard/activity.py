"""What a conversation has done that a later check looks back on: edits, and awaited commands."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.effects import Effects, File, Run
    from byheart.guard.rule import Command

EDITED = "edited"
RAN = "ran"

_EDITING_PROGRAMS = ("sed", "perl", "git")


class Activity:
    """One edit, or one run of a command that a rule waits for."""

    def __init__(self, kind: str, subject: str, root: str) -> None:
        self.kind = kind
        """`EDITED` or `RAN`."""
        self.subject = subject
        """The file's path, or the command as the rule spells it."""
        self.root = root
        """The root of the project that it happened in, or empty outside any."""

    def as_row(self) -> tuple[str, str, str]:
        """Return the form that is stored. `Activity(*row)` reads it back."""
        return self.kind, self.subject, self.root


def activity_of(effects: Effects, commands: Sequence[Command]) -> list[Activity]:
    """Return an action's edits, and its runs of these commands, in order."""
    activities = [_edit(file) for file in effects.files if file.step is None and file.how != "read"]
    for run in effects.runs:
        activities += activity_of_run(run, commands)
    return activities


def activity_of_run(run: Run, commands: Sequence[Command]) -> list[Activity]:
    """Return the edits of one command of a line, and which of these commands it is."""
    # A log of a command's output, or a cleaned build folder, is no edit that needs testing.
    is_editor = run.step.program in _EDITING_PROGRAMS
    activities = [
        _edit(file) for file in run.files if file.is_shown or (is_editor and file.how != "read")
    ]
    for command in commands:
        if run.matches(command):
            activities.append(Activity(RAN, command["written"], run.place.root or ""))
    return activities


def _edit(file: File) -> Activity:
    return Activity(EDITED, file.path, file.place.root or "")
