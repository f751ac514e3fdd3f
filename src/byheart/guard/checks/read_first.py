"""`read_first`: stop the rule's commands, moments or writes until these files have been read."""

from __future__ import annotations

from byheart.guard.globs import by_written, compile_glob, could_match, first_match
from byheart.guard.verdict import Breach
from byheart.guard.workspace import READ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.machine.projects import Place

STOPS = "going ahead before reading {}"
NEEDS = ("commands", "moments", "paths")
NEEDS_FOR = "the commands, moments or files that must wait for it"
ON_COMMITS = False
SLOW = False
ONLY_DELAYS = True


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob. A bare name is the file at the project's root."""
    return compile_glob(written, anchored=True)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch reads of the globs, so that a shell line that may be one is parsed and recorded."""
    return {"read_paths": globs}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach that names the unread files, if the action must wait for them.

    A read earlier in the same line does not count, since the agent has not seen its output yet.
    """
    place = next(_waiting_places(case, globs), None)
    if place is None:
        return
    unread = [
        f"`{written}`"
        for written, choices in by_written(globs).items()
        if not _has_read(case, choices, place)
    ]
    if unread:
        detail = f"read {', '.join(unread)} first, in a call of its own"
        yield Breach(case.rule, "read_first", detail)


def stops_example(rule: Rule, globs: Sequence[Glob], example: str) -> bool:
    """Return whether the example is the path of a file that must wait."""
    names = [example.strip().removeprefix("./")]
    return bool(first_match(rule.paths, names)) and not first_match(globs, names)


def expected_globs(globs: Sequence[Glob]) -> Sequence[Glob]:
    """Return the globs: there must be something to read."""
    return globs


def _waiting_places(case: Case, globs: Sequence[Glob]) -> Iterator[Place]:
    """Yield the checkout of each part of the action that must wait."""
    rule = case.rule
    for run in case.triggering_runs():
        yield run.place
    for file in case.files("write"):
        must_wait = rule.paths or file.moments().intersection(rule.moments)
        if must_wait and not first_match(globs, file.names):
            yield file.place
    if case.effects.moments.intersection(rule.moments) and case.holds_here():
        yield case.effects.place


def _has_read(case: Case, globs: Sequence[Glob], place: Place) -> bool:
    """Return whether a matching file has been read: in any of the project's worktrees, or none."""
    for activity in case.workspace.activity():
        # The `~` is for a glob from the home folder.
        spelled = f"~ {activity.subject}".lower()
        if activity.kind == READ and any(could_match(glob, spelled) for glob in globs):
            file = case.effects.file(activity.subject, "read")
            if file.place.main in (place.main, None) and first_match(globs, file.names):
                return True
    return False
