"""Work out which files the commits of a shell line would take in."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from byheart.machine.places import is_within

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from byheart.guard.effects import Effects, Run

UNTRACKED = "??"


def commits_of(effects: Effects) -> list[Run]:
    """Return the commands of a line that make a commit."""
    commits = [run for run in effects.runs if "commit" in run.moments()]
    return [run for run in commits if not run.step.call.has("--dry-run")]


def changed_by(effects: Effects, commit: Run) -> list[str]:
    """Return every file that a commit would change. One that ends a merge has none of its own."""
    checkout = effects.workspace.checkout(commit.place.root)
    if checkout is None:  # The edits that are known stand in for git's status.
        written = [file.path for file in effects.files if file.how != "read"]
        adds = [run.step for run in effects.runs if run.step.call.command == "add"]
        added = [path for step in adds for path in step.paths(*step.call.operands)]
        return [*effects.workspace.edited(commit.place.root), *written, *added]
    if checkout.being_merged():
        return []
    paths = list(taken_in(effects, commit, checkout.status))
    is_amend = commit.step.call.has("--amend")
    return [*paths, *checkout.in_last_commit()] if paths and is_amend else paths


def taken_in(effects: Effects, commit: Run, status: Mapping[str, str]) -> dict[str, bool]:
    """Return each file that a commit would change, and whether it is taken as it is on disk.

    The others are taken as they are staged now. `status` is `Checkout.status` before the line.
    """
    changed = dict(status)
    staged = {path: False for path, letters in status.items() if letters[0] not in " ?"}
    for run in effects.runs:
        if run.place.root != commit.place.root:
            continue
        call = run.step.call
        command = call.command if run.step.program == "git" else ""
        if run is commit or "commit" in run.moments():
            tracked = [p for p in changed if changed[p] != UNTRACKED or p in staged]
            taken = _committed(run, staged, tracked if command else changed)
            if run is commit:
                return taken
            changed = {path: letters for path, letters in changed.items() if path not in taken}
            staged = {path: on_disk for path, on_disk in staged.items() if path not in taken}
        elif command in ("add", "stage"):
            staged |= dict.fromkeys(_added(run, changed), True)
        elif command == "reset" or (command == "restore" and call.has("--staged")):
            unstaged = _named(run, staged) if set(call.operands) - {"HEAD"} else list(staged)
            staged = {path: on_disk for path, on_disk in staged.items() if path not in unstaged}
        for file in run.files:
            if file.how != "read" and file.place.root == commit.place.root:
                changed.setdefault(file.path, UNTRACKED if effects.workspace.is_new(file) else " M")
                if command in ("rm", "mv"):
                    staged[file.path] = True
    return staged


def _added(run: Run, changed: Mapping[str, str]) -> list[str]:
    """Return the files that a `git add` stages."""
    call = run.step.call
    only_tracked = call.has("--update", "-u")
    paths = [path for path in changed if not (only_tracked and changed[path] == UNTRACKED)]
    if call.operands and not run.step.dynamic:
        return _named(run, paths)
    return paths if only_tracked or run.step.dynamic or call.has("--all", "-A") else []


def _committed(run: Run, staged: dict[str, bool], tracked: Collection[str]) -> dict[str, bool]:
    """Return what one commit takes in, in the form that `taken_in` returns."""
    call = run.step.call
    if run.step.program != "git" or call.has("--all"):
        return dict.fromkeys(tracked, True)
    if not call.operands:
        return staged
    named = dict.fromkeys(_named(run, tracked), True)
    return staged | named if call.has("--include", "-i") else named


def _named(run: Run, paths: Collection[str]) -> list[str]:
    """Return those of the paths that a git command's operands name, as files, folders or globs."""
    operands = run.step.call.operands
    if ":/" in operands:
        return list(paths)
    wanted = run.step.paths(*operands)
    return [p for p in paths if any(is_within(p, w) or fnmatchcase(p, w) for w in wanted)]
