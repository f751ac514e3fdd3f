"""`pass_first`: stop the rule's commands or moments until one of these has passed since an edit."""

from __future__ import annotations

from byheart.guard import result
from byheart.guard.activity import DECIDES, DRY, HIDDEN, UNREPORTED, activity_of_run
from byheart.guard.rule import compile_command
from byheart.guard.verdict import Breach
from byheart.guard.workspace import DELETED, EDITED, RAN
from byheart.machine.places import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import Run
    from byheart.guard.rule import Command, Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.workspace import Activity

    class Awaited(Command):
        """A command, and the value of the field that holds it, alone or joined with `&&`."""

        value: str


STOPS = "going ahead before {} has passed"
NEEDS = ("commands", "moments")
NEEDS_FOR = "the commands or moments that must wait for it"
ON_COMMITS = False
SLOW = False
ONLY_DELAYS = True

_NOT_RUN = "files were edited since {} last passed; run it first"
_CAUSES = {
    result.FAILED: "the last run of {} failed; it must pass first",
    result.NOT_FOUND: "{} was not found; it must run and pass first",
    result.REFUSED: "{} was not allowed to run; it must run and pass first",
    result.RUNNING: "no result of {} has been reported; run it to its end, in the foreground",
    UNREPORTED: "no result of {} has been reported; it must run and pass first",
    DRY: "{} was run with an option that skips its work; run it in full",
    HIDDEN: (
        "the exit status of {} is hidden by what follows it; run it alone or joined with `&&`,"
        " and put `set -o pipefail;` before a pipe"
    ),
}


def compile(written: str, table: Table) -> list[Awaited]:
    """Compile each of the commands that `&&` joins, so that any spelling of it matches."""
    return [{**compile_command(part, table), "value": written} for part in written.split(" && ")]


def watches(rule: Rule, commands: Sequence[Command]) -> Watches:
    """Have each run of the commands recorded."""
    return {"recorded_commands": commands}


def describe(written: Sequence[str], table: Table) -> list[str]:
    """Say that any one of the commands will do."""
    return [STOPS.format(" or ".join(f"`{command}`" for command in written))]


def breaches(case: Case, commands: Sequence[Awaited]) -> Iterator[Breach]:
    """Yield a breach if a waiting command, or the moment, would be reached without a pass."""
    for run in case.triggering_runs():
        if any(map(run.matches, commands)):
            continue
        activities = [*case.workspace.activity(), *_earlier_in_line(case, commands, run)]
        # With no `paths`, a failure counts even if the edits were made where no call showed them.
        cause = _cause(case, commands, activities, run.place.root, needs_edit=bool(case.rule.paths))
        if cause:
            yield Breach(case.rule, "pass_first", cause)
            return
    if case.effects.moments.intersection(case.rule.moments) and case.holds_here():
        root = case.effects.place.root
        if cause := _cause(case, commands, case.workspace.activity(), root, needs_edit=True):
            yield Breach(case.rule, "pass_first", cause)


def near_miss(case: Case, commands: Sequence[Command]) -> str | None:
    """Say that the answer depends on which files a conversation has edited."""
    if case.rule.paths and any(case.triggering_runs()):
        return "it waits for a pass only after an edit in its paths"
    return None


def _earlier_in_line(case: Case, commands: Sequence[Command], waiting: Run) -> Iterator[Activity]:
    """Yield what the line does before the waiting command, as it stands when that one starts."""
    runs = case.effects.runs
    for run in runs[: runs.index(waiting)]:
        for activity in activity_of_run(run, commands, outcome=result.SUCCEEDED):
            if activity.kind == RAN and activity.role != DRY:
                activity.role = DECIDES if run.step in waiting.step.requires else HIDDEN
            elif activity.kind == DELETED and _will_delete_source(case, activity.subject):
                activity.kind = EDITED
            yield activity


def _cause(
    case: Case,
    commands: Sequence[Awaited],
    activities: Sequence[Activity],
    root: str | None,
    *,
    needs_edit: bool,
) -> str | None:
    """Return why none of the field's values has passed, or None. A joined one needs each part."""

    def cause_of(choices: Sequence[Command]) -> str | None:
        return _cause_of_choices(case, choices, activities, root, needs_edit=needs_edit)

    alone = [command for command in commands if command["written"] == command["value"]]
    causes = [cause_of(alone)] if alone else []
    for value in dict.fromkeys(command["value"] for command in commands if command not in alone):
        of_parts = (cause_of([part]) for part in commands if part["value"] == value)
        causes.append(next(filter(None, of_parts), None))
    return causes[0] if all(causes) else None


def _cause_of_choices(
    case: Case,
    commands: Sequence[Command],
    activities: Sequence[Activity],
    root: str | None,
    *,
    needs_edit: bool,
) -> str | None:
    """Return why a project lacks a pass after these activities, or None if it needs none.

    With `needs_edit`, a failure matters only once a file has been edited.
    """
    names = [command["written"] for command in commands]
    is_edited = False
    cause = None
    missing: list[str] | None = None
    for activity in activities:
        if activity.root != (root or ""):
            continue
        if activity.kind in (EDITED, DELETED) and not (is_edited and cause == _NOT_RUN):
            paths = [activity.subject]
            if activity.kind == DELETED:
                if missing is None:
                    missing = _missing_source(case, root)
                paths = [path for path in missing if is_within(path, activity.subject)]
            if any(case.covers(case.effects.file(path)) for path in paths):
                is_edited = True
                cause = _NOT_RUN
        elif activity.kind == RAN and activity.subject in names:
            flaw = _flaw(activity)
            is_new_failure = flaw == result.FAILED and (is_edited or not needs_edit)
            if flaw is None:
                cause = None
            elif cause or is_new_failure:  # A run that proves nothing leaves a pass standing.
                cause = _CAUSES[flaw]
    return cause and cause.format(" or ".join(f"`{name}`" for name in names)[:120])


def _will_delete_source(case: Case, path: str) -> bool:
    """Return whether what the line is about to delete is committed, unlike build output."""
    workspace = case.workspace
    return workspace.lexists(path) and workspace.is_committed(case.effects.file(path, "delete"))


def _missing_source(case: Case, root: str | None) -> list[str]:
    """Return the files that git tracks and that have been deleted since the last commit."""
    changed = case.workspace.uncommitted(root) if root else None
    return [path for path in changed or () if not case.workspace.lexists(path)]


def _flaw(run: Activity) -> str | None:
    """Return why a run is no pass, as a key of `_CAUSES`, or None if it is one."""
    if run.role == DRY:
        return DRY
    if run.outcome == result.UNKNOWN:  # With no result to go by, to have started is enough.
        return None
    if run.role == HIDDEN:
        return HIDDEN
    return None if run.outcome == result.SUCCEEDED else run.outcome
