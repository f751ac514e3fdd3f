"""Work out which packages a command or a write adds to those that a project has declared."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from byheart.guard.dependencies.ecosystems import Ecosystem, ecosystems
from byheart.guard.dependencies.manifests import read_manifest
from byheart.guard.verdict import CannotRun
from byheart.guard.walking import paths_in
from byheart.machine.places import inside

if TYPE_CHECKING:
    from byheart.guard.effects import File, Run
    from byheart.guard.shell.step import Step
    from byheart.guard.workspace import Workspace

_INSTALLED_FOLDERS = frozenset({"node_modules", "vendor", "site-packages"})
_MANIFEST_FOLDERS = ("", "requirements")
"""Where the manifests of a folder are, from that folder."""


def added_by_run(run: Run, workspace: Workspace, globs: Collection[str]) -> list[str]:
    """Return the packages in `globs` that a command installs and the project has not declared."""
    step = run.step
    root = run.place.root or step.cwd
    for ecosystem in ecosystems():
        named = ecosystem.packages_in(_installed_specs(step, ecosystem))
        if packages := [name for name in named if ecosystem.is_among(name, globs)]:
            if _chooses_member(step, ecosystem):
                paths = paths_in(workspace, root)
            else:
                paths = _paths_around(workspace, step.cwd, root)
            return _undeclared(packages, ecosystem, workspace, paths, root)
    return []


def added_by_write(file: File, workspace: Workspace, globs: Collection[str]) -> list[str]:
    """Return the packages in `globs` that a write to a manifest declares for the first time.

    Raises `CannotRun` if it leaves a manifest that was in order unreadable.
    """
    if _INSTALLED_FOLDERS.intersection(file.name.split("/")):
        return []
    for ecosystem in ecosystems():
        if reader := ecosystem.reader_of(file.path):
            named = _new_in_manifest(file, ecosystem, reader)
            packages = [name for name in named if ecosystem.is_among(name, globs)]
            paths = _paths_around(workspace, os.path.dirname(file.path), file.root)
            other_paths = (path for path in paths if path != file.path)
            return _undeclared(packages, ecosystem, workspace, other_paths, file.root)
    return []


def _installed_specs(step: Step, ecosystem: Ecosystem) -> list[str]:
    """Return the arguments that say what a command installs, if it is one of the ecosystem's."""
    from byheart.guard.shell.words import Unknown

    call = step.call
    is_install = f"{call.program} {call.command}" in ecosystem.installs
    # With `--path` the package is a folder of this machine.
    if not is_install or call.asks_for_help() or call.has("--dry-run", "--path"):
        return []
    specs = []
    for position, spec in enumerate([*call.operands, *call.values("--editable")]):
        if position in call.maybe_values and (spec in ("true", "false") or spec[:1].isdigit()):
            continue  # It is the value of an option that the table lacks.
        if not isinstance(spec, Unknown):
            specs.append(spec)
        elif (known_start := spec.partition("$")[0]).endswith(("@", "=", ":")):
            specs.append(known_start)  # Only the version is in a variable.
    return specs


def _chooses_member(step: Step, ecosystem: Ecosystem) -> bool:
    """Return whether the command installs into a package of the workspace that it names."""
    is_handed_on = any(outer.call.command == "workspace" for outer in step.outers())
    return is_handed_on or step.call.has(*ecosystem.members)


def _new_in_manifest(file: File, ecosystem: Ecosystem, reader: str) -> set[str]:
    """Return the packages that a manifest has after a write, and did not name before."""
    text_before, text_after = file.before_and_after()
    before, after = read_manifest(reader, text_before), read_manifest(reader, text_after)
    if after is None:
        if before is not None and text_before.strip():
            raise CannotRun(f"{file.name} could not be parsed after the edit")
        return set()
    packages = ecosystem.packages_in(after.packages) - ecosystem.packages_in(after.others)
    if before is None:  # It is being repaired, as after a merge conflict.
        return packages - ecosystem.packages_in(
            spec for spec in after.packages if spec in text_before
        )
    return packages - ecosystem.packages_in([*before.packages, *before.others])


def _paths_around(workspace: Workspace, folder: str, root: str) -> Iterator[str]:
    """Yield the paths that may be manifests of a folder, or of one above it in its project."""
    while True:
        for name in _MANIFEST_FOLDERS:
            listed = os.path.normpath(os.path.join(folder, name))
            try:
                yield from [os.path.join(listed, entry) for entry in workspace.listdir(listed)]
            except OSError:
                continue
        if not inside(folder, root):  # It is empty at the root.
            return
        folder = os.path.dirname(folder)


def _undeclared(
    packages: list[str], ecosystem: Ecosystem, workspace: Workspace, paths: Iterator[str], root: str
) -> list[str]:
    """Return the packages that no manifest among these paths names, in order."""
    remaining = sorted(set(packages).difference(ecosystem.given))
    for path in paths:
        if not remaining:
            break
        reader = ecosystem.reader_of(path)
        declared = reader and read_manifest(reader, workspace.read_text(path, root) or "")
        if declared:
            known = ecosystem.packages_in([*declared.packages, *declared.others])
            remaining = [name for name in remaining if not ecosystem.is_among(name, known)]
    return remaining
