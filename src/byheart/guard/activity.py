"""What a conversation has done that a later check looks back on: edits, reads and commands."""

from __future__ import annotations

from byheart.guard.result import ENDED, RUNNING, UNKNOWN
from byheart.guard.workspace import DELETED, RAN, Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from byheart.guard.effects import Effects, File, Run
    from byheart.guard.rule import Command

DECIDES = "decides"
"""The line can succeed only if this command does."""
HIDDEN = "hidden"
"""The line can succeed though this command fails, as `pytest | tail` can."""
DRY = "dry"
"""The command skips its work, as `pytest --version` does."""

UNREPORTED = "unreported"
"""The outcome of a run whose client has reported other ends, and nothing of this one. Claude Code
calls no hook for a command that its user refuses."""

_EDITING_PROGRAMS = ("sed", "perl", "git")
_SHOWING_PROGRAMS = "awk bat batcat cat get-content head less more nl sed tac tail".split()
_DRY_OPTIONS = (
    *("--version", "--dry-run", "--collect-only", "--co", "--fixtures", "--markers"),
    *("--setup-plan", "--list", "-list", "--listTests", "--list-tests", "--no-run", "--showConfig"),
)
_SHORT_DRY_OPTIONS = {"pytest": ("-h", "-V"), "make": ("-n",), "tsc": ("-h", "-v")}


def from_rows(rows: Iterable[Sequence[str]]) -> list[Activity]:
    """Return the stored edits, reads and runs in order, each run with the outcome of its call.

    A run stands where it started, so an edit that was made while it ran comes after it.
    """
    stored = [Activity(*row) for row in rows]
    reported_calls = {activity.call_id for activity in stored if activity.kind == ENDED}
    outcomes: dict[str, str] = {}
    for activity in reversed(stored):  # An id can be used again, so a run takes the next end.
        if activity.kind == ENDED and activity.outcome != RUNNING:
            outcomes[activity.call_id] = activity.outcome
        elif activity.kind == RAN and reported_calls:
            if activity.outcome == RUNNING and activity.call_id not in reported_calls:
                activity.outcome = UNREPORTED
            else:
                activity.outcome = outcomes.get(activity.call_id, RUNNING)
    return [activity for activity in stored if activity.kind != ENDED]


def activity_of(
    effects: Effects, commands: Sequence[Command], call_id: str, expects_result: bool = False
) -> list[Activity]:
    """Return an action's edits, its reads, and its runs of these commands, in order.

    With `expects_result`, a run counts as unfinished until its result is recorded.
    """
    activities = effects.activity_of_tool()
    outcome = RUNNING if expects_result else UNKNOWN
    for run in effects.runs:
        activities += activity_of_run(run, commands, call_id, outcome)
    return activities


def activity_of_run(
    run: Run, commands: Sequence[Command], call_id: str = "", outcome: str = UNKNOWN
) -> list[Activity]:
    """Return what one command of a line does to files, and which of these commands it is."""
    activities = []
    for file in run.files:
        if _is_edited_or_shown(run, file):
            activities.append(file.as_activity())
        elif file.how == "delete":
            activities.append(Activity(DELETED, file.path, file.place.root or ""))
    for command in commands:
        if run.matches(command):
            root, role = run.place.root or "", _role(run, command)
            activities.append(Activity(RAN, command["written"], root, call_id, outcome, role))
    return activities


def _is_edited_or_shown(run: Run, file: File) -> bool:
    """Return whether a command edits one of its files, or prints it for the agent to read."""
    step = run.step
    if file.how == "read":
        return step.program.lower() in _SHOWING_PROGRAMS and not step.writes
    # A log of a command's output, or a cleaned build folder, is no edit that needs testing.
    return file.is_shown or step.program in _EDITING_PROGRAMS


def _role(run: Run, command: Command) -> str:
    """Return what the outcome of its line says of a run. A rule may itself ask for a dry one."""
    step = run.step
    dry_options = {*_DRY_OPTIONS, *_SHORT_DRY_OPTIONS.get(step.program, ())}
    if dry_options.intersection(step.argv).difference(command["written"].split()):
        return DRY
    return DECIDES if step.decides_line else HIDDEN
