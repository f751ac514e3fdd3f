"""Work out which packages a command or a write adds to those that a project has declared."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from byheart.guard.dependencies.ecosystems import Ecosystem, ecosystems
from byheart.guard.dependencies.installs import read_install
from byheart.guard.dependencies.manifests import read_manifest
from byheart.guard.verdict import CannotRun
from byheart.guard.walking import paths_in
from byheart.machine.places import inside

if TYPE_CHECKING:
    from byheart.guard.effects import File, Run
    from byheart.guard.shell.step import Step
    from byheart.guard.workspace import Workspace

_INSTALLED_FOLDERS = frozenset({"node_modules", "vendor", "site-packages"})


def added_by_run(run: Run, workspace: Workspace, globs: Collection[str]) -> list[str]:
    """Return the packages in `globs` that a command installs and the project has not declared."""
    step = run.step
    install = read_install(step)
    if install is None:
        return []
    ecosystem = install.ecosystem
    root = run.place.root or step.cwd
    named = ecosystem.packages_in(install.specs)
    packages = [name for name in named if ecosystem.is_among(name, globs)]
    if _chooses_member(step, ecosystem):
        paths = paths_in(workspace, root)
    else:
        paths = _paths_around(ecosystem, workspace, install.folder, root)
    return _undeclared(packages, ecosystem, _manifests_at(paths, ecosystem, workspace, root))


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
            folder = os.path.dirname(file.path)
            if os.path.basename(folder) in ecosystem.folders and inside(folder, file.root):
                folder = os.path.dirname(folder)
            paths = _paths_around(ecosystem, workspace, folder, file.root)
            if ecosystem.is_shared(file.path):
                paths = chain(paths, paths_in(workspace, folder))
            other_paths = (path for path in paths if path != file.path)
            manifests = chain(
                _manifests_at(other_paths, ecosystem, workspace, file.root),
                workspace.replaced_texts(),  # It may have been moved here from one of these.
            )
            return _undeclared(packages, ecosystem, manifests)
    return []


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
        # A file may keep the parts of `group:artifact` apart.
        return packages - ecosystem.packages_in(
            spec for spec in after.packages if all(part in text_before for part in spec.split(":"))
        )
    return packages - ecosystem.packages_in([*before.packages, *before.others])


def _paths_around(
    ecosystem: Ecosystem, workspace: Workspace, folder: str, root: str
) -> Iterator[str]:
    """Yield the paths that may be manifests of a folder, or of one above it in its project."""
    while True:
        for name in ("", *ecosystem.folders):
            listed = os.path.normpath(os.path.join(folder, name))
            try:
                yield from [os.path.join(listed, entry) for entry in workspace.listdir(listed)]
            except OSError:
                continue
        if not inside(folder, root):  # It is empty at the root.
            return
        folder = os.path.dirname(folder)


def _manifests_at(
    paths: Iterator[str], ecosystem: Ecosystem, workspace: Workspace, root: str
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each of the ecosystem's manifests among these paths."""
    for path in paths:
        if ecosystem.reader_of(path):
            yield path, workspace.read_text(path, root) or ""


def _undeclared(
    packages: list[str], ecosystem: Ecosystem, files: Iterator[tuple[str, str]]
) -> list[str]:
    """Return, in order, the packages that no manifest among these paths and texts names."""
    remaining = sorted(set(packages).difference(ecosystem.given))
    while remaining and (file := next(files, None)):
        path, text = file
        reader = ecosystem.reader_of(path)
        if declared := reader and read_manifest(reader, text):
            known = ecosystem.packages_in([*declared.packages, *declared.others])
            remaining = [name for name in remaining if not ecosystem.is_among(name, known)]
    return remaining
