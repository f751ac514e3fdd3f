"""Checks on the commands that a shell line runs."""

from __future__ import annotations

from byheart.guard.activity import deeds_of
from byheart.guard.texts import before_and_after
from byheart.guard.verdict import Breach
from byheart.machine import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.effects import Activity, Case
    from byheart.guard.rule import Command


def forbid_command(case: Case, commands: Sequence[Command]) -> Iterator[Breach]:
    for run in case.runs():
        for written, pattern in commands:
            if run.matches(pattern):
                yield Breach(case.rule, "forbid_command", f"it runs `{written}`")


def require(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    for run in case.triggering_runs():
        from byheart.guard.shell.reading import carries

        for literal in literals:
            if not carries(run.step, literal, case.scene.book.personal.table):
                yield Breach(case.rule, "require", f"the command lacks `{literal}`")
    for file in case.files("write") if case.rule.paths else ():
        is_new = not disk.lexists(file.path) if file.is_new is None else file.is_new
        for literal in literals if is_new and file.is_shown else ():
            parts = (each for each in case.scene.files if each.write and each.path == file.path)
            if not any(literal in before_and_after(part)[1] for part in parts):
                detail = f"the new file {file.names[0]} lacks `{literal}`"
                yield Breach(case.rule, "require", detail, file.names[0])


def run_first(case: Case, commands: Sequence[Command]) -> Iterator[Breach]:
    scene = case.scene
    waiting = list(case.triggering_runs())
    if not waiting and not (scene.moments.intersection(case.rule.moments) and case.holds_here()):
        return
    for command in commands:
        pending: set[str] = set()
        for deed in scene.earlier():
            _apply(case, deed, command[0], pending)
        for run in scene.runs:  # `pytest && git commit` runs them in time.
            if run in waiting and (run.place.root or "") in pending and not run.matches(command[1]):
                break
            for deed in deeds_of(run, [command]):
                _apply(case, deed, command[0], pending)
        else:
            if waiting or (scene.place.root or "") not in pending:
                continue
        detail = f"files were edited since `{command[0]}` last ran; run it first"
        yield Breach(case.rule, "run_first", detail)


def _apply(case: Case, deed: Activity, command: str, pending: set[str]) -> None:
    what, subject, root = deed
    if what == "ran" and subject == command:
        pending.discard(root)
    elif what == "edited" and root not in pending and case.covers(case.scene.file(subject)):
        pending.add(root)
