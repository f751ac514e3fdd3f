"""`run_first`: stop the rule's commands or moments until these have run since the last edit."""

from __future__ import annotations

from byheart.guard.activity import HIDDEN, UNREPORTED, activity_of_run
from byheart.guard.result import NOT_FOUND, REFUSED
from byheart.guard.rule import compile_command
from byheart.guard.verdict import Breach
from byheart.guard.workspace import EDITED, RAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import Run
    from byheart.guard.rule import Command, Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.workspace import Activity

STOPS = "going ahead before {} has run"
NEEDS = ("commands", "moments")
NEEDS_FOR = "the commands or moments that must wait for it"
ON_COMMITS = False
SLOW = False
ONLY_DELAYS = True


def compile(written: str, table: Table) -> list[Command]:
    """Compile the command, so that any spelling of it matches."""
    return [compile_command(written, table)]


def watches(rule: Rule, commands: Sequence[Command]) -> Watches:
    """Have each run of the commands recorded."""
    return {"recorded_commands": commands}


def breaches(case: Case, commands: Sequence[Command]) -> Iterator[Breach]:
    """Yield a breach for each command that has not run since the last edit."""
    waiting = list(case.triggering_runs())
    is_its_moment = case.effects.moments.intersection(case.rule.moments)
    if not (waiting or (is_its_moment and case.holds_here())):
        return
    for command in commands:
        if _is_overdue(case, command, waiting):
            detail = f"files were edited since `{command['written']}` last ran; run it first"
            yield Breach(case.rule, "run_first", detail)


def _has_started(run: Activity) -> bool:
    """Return whether a command started. If its status is hidden, what was not found is another."""
    was_not_found = run.outcome == NOT_FOUND and run.role != HIDDEN
    return not (run.outcome in (REFUSED, UNREPORTED) or was_not_found)


def _is_overdue(case: Case, command: Command, waiting: Sequence[Run]) -> bool:
    """Return whether edits are untested when a waiting command, or else the moment, is reached."""
    edited_roots: set[str] = set()

    def follow(activities: Sequence[Activity]) -> None:
        for activity in activities:
            is_its_run = activity.kind == RAN and activity.subject == command["written"]
            if is_its_run and _has_started(activity):
                edited_roots.discard(activity.root)
            is_first_edit = activity.kind == EDITED and activity.root not in edited_roots
            if is_first_edit and case.covers(case.effects.file(activity.subject)):
                edited_roots.add(activity.root)

    follow(case.workspace.activity())
    for run in case.effects.runs:  # In order, so that `pytest && git commit` is in time.
        if run in waiting and (run.place.root or "") in edited_roots and not run.matches(command):
            return True
        follow(activity_of_run(run, [command]))
    return not waiting and (case.effects.place.root or "") in edited_roots
