"""`write_within`: stop a write or a delete outside these globs. `.` is the whole project."""

from __future__ import annotations

import os

from byheart.guard.globs import by_written, compile_glob, first_match
from byheart.guard.scratch import is_scratch, is_temporary
from byheart.guard.verdict import Breach
from byheart.machine.places import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "writing outside {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False
SPARES_EXISTING_FILES = True

_WHOLE_PROJECT = (".", "./")


def compile(written: str, table: Table) -> list[Glob]:
    """Compile the glob. A plain name means that file or folder at the project's root."""
    return compile_glob(written, anchored=True)


def watches(rule: Rule, globs: Sequence[Glob]) -> Watches:
    """Watch every change, or only those that leave the project if all of it is allowed."""
    return {"changes_outside": True} if _allows_whole_project(globs) else {"changes": True}


def breaches(case: Case, globs: Sequence[Glob]) -> Iterator[Breach]:
    """Yield a breach for each file outside the globs that would be written or deleted."""
    effects = case.effects
    for file in effects.files:
        if file.how == "read":
            continue
        if case.covers_from_here(file):
            name = _name_in_project(case, file)
        elif file.place.main != effects.place.main and case.covers(file):
            name = file.name  # An agent from elsewhere reaches into the rule's project.
        else:
            continue
        if _is_allowed(case, file, name, globs) or is_scratch(effects, file):
            continue
        verb = "deletes" if file.how == "delete" else "writes"
        allowed = ["the project" if g in _WHOLE_PROJECT else f"`{g}`" for g in by_written(globs)]
        detail = f"it {verb} {name or file.real_path}, outside {' and '.join(allowed)}"
        yield Breach(case.rule, "write_within", detail, name)


def judges_commits(rule: Rule) -> bool:
    """Judge commits, unless all that one can hold is allowed."""
    return not _allows_whole_project(rule.checks["write_within"])


def _allows_whole_project(globs: Sequence[Glob]) -> bool:
    return any(glob["written"] in _WHOLE_PROJECT for glob in globs)


def _name_in_project(case: Case, file: File) -> str | None:
    """Return a file's real path from the root of the agent's project, or None if it is outside."""
    workspace, here = case.workspace, case.effects.place
    cwd = workspace.realpath(case.effects.action.cwd)
    there = workspace.place(file.real_path)
    is_same_project = there.main == here.main
    # An agent that has stepped into the temporary folder has not left its project.
    is_away = not here.root and is_temporary(workspace, cwd)
    root = there.root if there.root and (is_same_project or is_away) else here.root
    return inside(file.real_path, workspace.realpath(root or cwd))


def _is_allowed(case: Case, file: File, name: str | None, globs: Sequence[Glob]) -> bool:
    """Return whether a glob matches. Only one from `~/` or `/` reaches outside the project."""
    if name is not None and first_match(globs, [name]):
        return True
    workspace = case.workspace
    names = []
    for path in (file.path, file.real_path):
        names.append(path.replace(os.sep, "/").lstrip("/"))
        if from_home := inside(path, workspace.home()):
            names.append(f"~/{from_home}")
    far_globs = [glob for glob in globs if glob["written"].startswith(("~/", "/"))]
    return first_match([glob for glob in far_globs if glob["start"]], names) is not None
