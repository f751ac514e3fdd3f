"""What an action does that a later check looks back on: edits, and awaited commands."""

from __future__ import annotations

from byheart.guard.workspace import EDITED, RAN, Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.effects import Effects, File, Run
    from byheart.guard.rule import Command

_EDITING_PROGRAMS = ("sed", "perl", "git")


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
