"""`write_within`: stop a write or a delete outside these globs. `.` is the whole project."""

from __future__ import annotations

import os

from byheart.guard.globs import by_written, compile_glob, could_hold, first_match
from byheart.guard.rule import compile_command
from byheart.guard.scratch import is_scratch, is_temporary
from byheart.guard.verdict import Breach
from byheart.machine.places import inside, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import TypedDict

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Command, Rule, Watches
    from byheart.guard.shell.cues import Table

    class Allowed(TypedDict):
        """One written glob, compiled."""

        globs: list[Glob]
        mkdir: Command
        """The command that makes a folder, which a line does not list among its writes."""


STOPS = "writing outside {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False
SPARES_EXISTING_FILES = True

_WHOLE_PROJECT = (".", "./")
_VERBS = {"write": "writes", "delete": "deletes"}


def compile(written: str, table: Table) -> list[Allowed]:
    """Compile the glob. A plain name means that file or folder at the project's root."""
    globs = compile_glob(written, anchored=True)
    return [{"globs": globs, "mkdir": compile_command("mkdir", table)}]


def watches(rule: Rule, values: Sequence[Allowed]) -> Watches:
    """Watch every change, or only those that leave the project if all of it is allowed."""
    mkdir = [values[0]["mkdir"]]
    if _allows_whole_project(values):
        return {"commands": mkdir, "changes_outside": True}
    return {"commands": mkdir, "changes": True}


def breaches(case: Case, values: Sequence[Allowed]) -> Iterator[Breach]:
    """Yield a breach for each file outside the globs that would be made, written or deleted."""
    effects = case.effects
    globs = [glob for value in values for glob in value["globs"]]
    folders = list(_new_folders(case, values[0]["mkdir"]))
    for file in [*effects.files, *folders]:
        if file.how == "read":
            continue
        if case.covers_from_here(file):
            name = _name_in_project(case, file)
        elif file.place.main != effects.place.main and case.covers(file):
            name = file.name  # An agent from elsewhere reaches into the rule's project.
        else:
            continue
        is_folder = file in folders
        if _is_allowed(case, file, name, globs, is_folder) or is_scratch(effects, file):
            continue
        verb = "makes" if is_folder else _VERBS[file.how]
        detail = f"it {verb} {name or file.real_path}, outside {_places(list(by_written(globs)))}"
        yield Breach(case.rule, "write_within", detail, name)


def describe(written: Sequence[str], table: Table) -> list[str]:
    """Name the places that are allowed."""
    return [STOPS.format(_places(written))]


def judges_commits(rule: Rule) -> bool:
    """Judge commits, unless all that one can hold is allowed."""
    return not _allows_whole_project(rule.checks["write_within"])


def _allows_whole_project(values: Sequence[Allowed]) -> bool:
    return any(glob["written"] in _WHOLE_PROJECT for value in values for glob in value["globs"])


def _places(written: Sequence[str]) -> str:
    return " and ".join("the project" if g in _WHOLE_PROJECT else f"`{g}`" for g in written)


def _new_folders(case: Case, mkdir: Command) -> Iterator[File]:
    """Yield each folder that `mkdir` would make, unless the line adds a worktree in it."""
    effects = case.effects
    worktrees = []
    for step in (run.step for run in effects.runs):
        if step.program == "git" and step.call.command == "worktree add":
            worktrees += step.paths(*step.call.operands[:1])
    for run in effects.runs:
        if not run.matches(mkdir):
            continue
        for path in run.step.paths(*run.step.call.operands):
            holds_worktree = any(is_within(worktree, path) for worktree in worktrees)
            if not (holds_worktree or case.workspace.lexists(path)):
                yield effects.file(path, "write", run.step)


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


def _is_allowed(
    case: Case, file: File, name: str | None, globs: Sequence[Glob], is_folder: bool
) -> bool:
    """Return whether a glob matches. Only one from `~/` or `/` reaches outside the project."""
    if name is not None and _matches(globs, [name], is_folder):
        return True
    workspace = case.workspace
    names = []
    for path in (file.path, file.real_path):
        names.append(path.replace(os.sep, "/").lstrip("/"))
        if from_home := inside(path, workspace.home()):
            names.append(f"~/{from_home}")
    far_globs = [glob for glob in globs if glob["written"].startswith(("~/", "/"))]
    return _matches([glob for glob in far_globs if glob["start"]], names, is_folder)


def _matches(globs: Sequence[Glob], names: Sequence[str], is_folder: bool) -> bool:
    """Return whether a glob matches one of the names or, for a folder, could match inside it."""
    if is_folder and any(could_hold(glob, name) for glob in globs for name in names):
        return True
    return first_match(globs, names) is not None
