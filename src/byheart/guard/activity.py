"""The edits and test runs of an action, which `run_first` looks back on."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.effects import Activity, Effects, File, Run
    from byheart.guard.rule import Command


def deeds(scene: Effects, commands: Sequence[Command]) -> list[Activity]:
    done = [_edit(file) for file in scene.files if file.step is None and file.how != "read"]
    return done + [deed for run in scene.runs for deed in deeds_of(run, commands)]


def deeds_of(run: Run, commands: Sequence[Command]) -> list[Activity]:
    # A log of a command's output, or a cleaned build folder, is no edit that needs testing.
    edits = [
        _edit(file)
        for file in run.files
        if file.is_shown or (file.how != "read" and run.step.program in ("sed", "perl", "git"))
    ]
    return edits + [("ran", c[0], run.place.root or "") for c in commands if run.matches(c[1])]


def _edit(file: File) -> Activity:
    return "edited", file.path, file.place.root or ""
