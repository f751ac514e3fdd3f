"""`keep_path`: stop an action that deletes or moves one of these paths."""

from __future__ import annotations

from byheart.guard.globs import by_written, compile_glob, first_match
from byheart.guard.verdict import Breach
from byheart.guard.walking import deleted_files, matching_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.workspace import Workspace

STOPS = "deleting or moving {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob. A plain name means that file at the project's root, and no other."""
    return compile_glob(written, anchored=True)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch the paths, and every delete, since a folder may hold them."""
    return {"changed_paths": globs, "deletes": True}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each kept file that would go."""
    for file in deleted_files(case, globs, one_per_folder=True):
        yield Breach(case.rule, "keep_path", f"it removes {file.name}", file.name, step=file.step)


def near_miss(case: Case, globs: Sequence[Glob]) -> str | None:
    """Say that the action names a kept path, but the project no longer has it."""
    root = case.effects.place.root
    if root and any(first_match(globs, file.names) for file in case.effects.files):
        for sentence in stale(case.rule, globs, case.workspace, root):
            return f"it is stale. {sentence}"
    return None


def stale(rule: Rule, globs: Sequence[Glob], workspace: Workspace, root: str) -> Iterator[str]:
    """Name each kept path that does not exist."""
    for written, choices in by_written(globs).items():
        if not any(matching_paths(workspace, choices, root)):
            yield f"It keeps {written}, which does not exist."
