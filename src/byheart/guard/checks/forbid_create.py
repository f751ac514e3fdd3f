"""`forbid_create`: stop an action that makes a new file in these globs.

A glob that ends in `*/` is about folders: `packages/*/` stops a new package, and lets the ones
that exist have new files.
"""

from __future__ import annotations

import os

from byheart.guard.globs import compile_glob, first_match
from byheart.guard.rule import compile_command
from byheart.guard.scratch import is_scratch
from byheart.guard.verdict import Breach
from byheart.guard.walking import paths_in
from byheart.machine.places import inside, is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import TypedDict

    from byheart.guard.case import Case
    from byheart.guard.effects import File
    from byheart.guard.globs import Glob
    from byheart.guard.rule import Command, Rule, Watches
    from byheart.guard.shell.cues import Table

    class Forbidden(TypedDict):
        """One written glob, compiled."""

        globs: list[Glob]
        mkdir: Command | None
        """The command that makes a folder, if the glob is about folders."""


STOPS = "creating {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False
SPARES_EXISTING_FILES = True


def compile(written: str, table: Table) -> list[Forbidden]:
    """Compile the glob, as one of files or one of folders."""
    if not written.endswith("*/"):
        return [{"globs": compile_glob(written), "mkdir": None}]
    globs = compile_glob(written.removesuffix("/"))
    return [{"globs": globs, "mkdir": compile_command("mkdir", table)}]


def watches(rule: Rule, values: Sequence[Forbidden]) -> Watches:
    """Watch the globs, `mkdir`, and every move, since a folder brings its files along."""
    return {
        "changed_paths": [glob for value in values for glob in value["globs"]],
        "commands": [value["mkdir"] for value in values if value["mkdir"]],
        "moves": True,
    }


def breaches(case: Case, values: Sequence[Forbidden]) -> Iterator[Breach]:
    """Yield a breach for each file or folder in the globs that the action would make."""
    for value in values:
        globs = value["globs"]
        if value["mkdir"]:
            for folder in _folders_needed(case, value["mkdir"]):
                if _is_forbidden(case, folder, globs) and _is_new_folder(case, folder):
                    yield Breach(case.rule, "forbid_create", f"it creates {folder.name}/")
            continue
        for file, source in _arriving_files(case):
            if not _is_forbidden(case, file, globs) or _is_renamed(case, source, file, globs):
                continue
            if _is_new_file(case, file, source):
                yield Breach(case.rule, "forbid_create", f"it creates {file.name}", file.name)


def near_miss(case: Case, values: Sequence[Forbidden]) -> str | None:
    """Say that the file is in the globs, but is no new one."""
    for file in case.files("write"):
        is_in_globs = any(first_match(value["globs"], file.names) for value in values)
        if is_in_globs and not case.workspace.is_new(file):
            return f"{file.name} exists already"
    return None


def _arriving_files(case: Case) -> Iterator[tuple[File, str | None]]:
    """Yield each file that a write could make, with the path that it is copied or moved from."""
    for file in case.effects.files:
        write = file.write
        if write is None:
            continue
        is_edit = any(old for old, _, _ in write.edits) or (write.rewrite and not write.source)
        if write.source and case.workspace.isdir(write.source):
            for source in paths_in(case.workspace, write.source):
                if not case.workspace.isdir(source):
                    path = os.path.join(file.path, os.path.relpath(source, write.source))
                    yield case.effects.file(path, "write", file.step), source
        elif not is_edit:
            yield file, write.source


def _folders_needed(case: Case, mkdir: Command) -> Iterator[File]:
    """Yield each folder that the action makes or writes a file in, and those above it."""
    effects = case.effects
    needed = [(os.path.dirname(file.path), file.step) for file, _ in _arriving_files(case)]
    for run in effects.runs:
        if run.matches(mkdir):
            needed += [(path, run.step) for path in run.step.paths(*run.step.call.operands)]
    for path, step in dict.fromkeys(needed):
        root = effects.file(path).root
        while inside(path, root):  # It is empty at the root.
            yield effects.file(path, "write", step)
            path = os.path.dirname(path)


def _is_forbidden(case: Case, file: File, globs: Sequence[Glob]) -> bool:
    if not (first_match(globs, file.names) and case.covers(file)):
        return False
    return not is_scratch(case.effects, file)


def _is_renamed(case: Case, source: str | None, file: File, globs: Sequence[Glob]) -> bool:
    """Return whether the file is only moved, from a place in its project that the globs match."""
    deleted = [other.path for other in case.effects.files if other.how == "delete"]
    if source is None or not any(is_inside(source, path) for path in deleted):
        return False
    old = case.effects.file(source, "delete")
    return old.place.root == file.place.root and _is_forbidden(case, old, globs)


def _is_new_file(case: Case, file: File, source: str | None) -> bool:
    """Return whether a file is neither there nor committed. Putting one back creates nothing."""
    workspace = case.workspace
    is_absent = not workspace.lexists(file.path) if source else workspace.is_new(file)
    return is_absent and not workspace.is_committed(file)


def _is_new_folder(case: Case, folder: File) -> bool:
    return not (case.workspace.lexists(folder.path) or case.workspace.is_committed(folder))
