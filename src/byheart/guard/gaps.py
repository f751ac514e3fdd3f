"""Make up for the limits on reading an action, or report them, so that none hides a breach."""

from __future__ import annotations

import os

from byheart.guard.effects import Effects
from byheart.guard.listings import WatchedDisk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.snapshot import Snapshot

_LOOP_WORDS = ("for", "while", "-I")


def with_watched_files(effects: Effects, snapshots: list[Snapshot]) -> Effects | None:
    """Return the action read again, against the files that checks name. None if they name none."""
    globs = []
    for snapshot in set(snapshots):
        for rule in snapshot.rules(snapshot.cued_by("path", snapshot.cues("path"))):
            if rule.action_checks:
                globs += rule.named_globs
    if not globs:
        return None
    again = Effects(effects.book, effects.workspace, effects.action, effects.stated)
    again.read_line_against(WatchedDisk(effects.workspace, globs, effects.action.cwd))
    return again


def describe_gaps(readings: list[Effects]) -> str | None:
    """Return a sentence for the owner about the first limit that a reading reached, or None."""
    for effects in readings:
        if gaps := _gaps(effects):
            return f"Some rules may not have been checked against this action: {gaps[0]}."
    return None


def _gaps(effects: Effects) -> list[str]:
    gaps = [f"the text of {name} could not be read" for name in _unread_files(effects)]
    gaps += [gap for run in effects.runs for gap in run.step.gaps]
    if effects.left_names_out and _may_derive_names(effects):
        gaps.append("it goes through so many files that only those which rules name were all tried")
    return gaps


def _unread_files(effects: Effects) -> list[str]:
    """Return the names of the files whose text a check needed, and could not have."""
    paths = []
    for file in effects.files:
        write = file.write
        if not file.was_text_asked_for or (write and write.appended and not write.source):
            continue
        paths += [file.path, write.source] if write and write.source else [file.path]
    if not paths:
        return []
    from byheart.guard.texts import is_out_of_reach

    disk = effects.workspace
    return [os.path.basename(path) for path in paths if disk.isfile(path) and is_out_of_reach(path)]


def _may_derive_names(effects: Effects) -> bool:
    """Return whether the line may touch one file for the sake of another, or add text to it.

    Otherwise, trying the files that the rules name has found every breach.
    """
    edits_in_place = any(run.step.call.has("--in-place") for run in effects.runs)
    writes = any(file.how == "write" for file in effects.files)
    return edits_in_place or writes or not effects.words.isdisjoint(_LOOP_WORDS)
