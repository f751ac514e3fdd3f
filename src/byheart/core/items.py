"""Turn what a caller gave for a write into its request, and send it down the write path."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import as_owner, write
from byheart.machine import disk, places, signals
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.changes import ChangeSet
from byheart.model.refusal import Failure, Refusal
from byheart.model.values import checked_text
from byheart.stores.folder import Folder
from byheart.stores.folder_store import FolderStore
from byheart.verbs.exclude import Exclude
from byheart.verbs.remember import Remember
from byheart.verbs.retire import Restore, Retire
from byheart.verbs.revise import Revise
from byheart.verbs.spellings import translate
from byheart.verbs.undo import Undo

_SECONDS = {"s": 1, "m": 60, "": 60, "h": 3600, "d": 86_400}
_LONGEST_WAIVER = 7 * 86_400


def stored_fields(
    caller: Caller, given: Mapping[str, Any], brain: str
) -> tuple[dict[str, Any], list[Refusal]]:
    def is_folder(path: str) -> bool:
        return disk.isdir(os.path.join(caller.place.root or caller.cwd, path.lstrip("/")))

    fields, problems = translate(given, caller.place.root or "", is_folder)
    if brain == REPO and fields.pop("project", None):
        message = "What is in a repo brain holds in that repository and nowhere else."
        problems.append(Refusal("conflicting_scope", message, "Drop the scope."))
    return fields, problems


def _target(caller: Caller, ref: str, retired: bool = False) -> tuple[FolderStore, str]:
    caller.refuse_if_lost()
    for store in caller.stores:
        store.settle()
        store.index.refresh_for_write(store.excluded)
    try:
        return caller.resolve(ref, caller.stores, retired=retired)
    except Refusal as refusal:
        if refusal.code != "unknown_item" or not (caller.linked or caller.replica):
            raise
    folder, path = caller.resolve(ref, caller.folders())
    if folder.name == TEAM:
        id = layout.stem(path)
        fix = f"To change it for the whole team, add --team or name it as {TEAM}:{id}."
        raise Refusal("team_item", f"{id} is in the team's brain.", fix)
    message = f"{path} is in the linked brain {folder.name}, which byheart never writes to."
    raise Refusal("read_only_brain", message, "Edit it yourself, or `exclude` it.")


def remember(
    caller: Caller,
    text: str,
    fields: Mapping[str, Any],
    *,
    id: str | None = None,
    reason: str = "",
    propose: bool = False,
    repo: bool = False,
    opens: str | None = None,
) -> Written:
    store = caller.repo_store() if repo else caller.personal
    given, problems = stored_fields(caller, fields, store.name)
    request = Remember(
        text=text, fields=given, id=id, here=caller.project, opens=opens, reason=reason
    )
    return write(caller, request, store, propose=propose, problems=problems)


def revise(
    caller: Caller,
    id: str,
    text: str | None,
    fields: Mapping[str, Any],
    *,
    unset: Sequence[str] = (),
    version: str | None = None,
    reason: str = "",
    propose: bool = False,
    opens: str | None = None,
) -> Written:
    store, path = _target(caller, id)
    given, problems = stored_fields(caller, fields, store.name)
    request = Revise(
        path=path,
        text=text,
        fields=given,
        unset=[unset] if isinstance(unset, str) else list(unset),
        version=version,
        here=caller.project,
        opens=opens,
        reason=reason,
    )
    return write(caller, request, store, propose=propose, problems=problems)


def retire(caller: Caller, id: str, *, reason: str = "", propose: bool = False) -> Written:
    store, path = _target(caller, id)
    return write(caller, Retire(path=path, reason=reason), store, propose=propose)


def restore(caller: Caller, id: str, *, reason: str = "", propose: bool = False) -> Written:
    store, path = _target(caller, id, retired=True)
    return write(caller, Restore(path=path, reason=reason), store, propose=propose)


def undo(caller: Caller, op: str | None, *, reason: str = "", propose: bool = False) -> Written:
    op, found = op and checked_text(op, "The operation").strip(), []
    for store in caller.stores:
        store.settle()
        if operation := store.operation(op) if op else store.last_operation(caller.actor):
            found.append((operation.at, store))
    latest = max(found, key=lambda pair: pair[0])[1] if found else None
    return write(caller, Undo(op=op, reason=reason), latest, propose=propose)


def exclude(
    caller: Caller, target: str, *, remove: bool = False, reason: str = "", propose: bool = False
) -> Written:
    folder, path = _excludable(caller, target)
    request = Exclude(brain=folder.name, path=path, remove=remove, reason=reason)
    return write(caller, request, propose=propose)


def _excludable(caller: Caller, target: str) -> tuple[Folder, str]:
    """From a path on disk, a path in a brain, or an id."""
    folders = caller.folders()
    checked_text(target, "The path")
    on_disk = os.path.normpath(os.path.join(caller.cwd, os.path.expanduser(target)))
    brain, _, rest = target.partition(":")
    tries = [(folder, places.inside(on_disk, str(folder.root))) for folder in folders]
    tries += [(f, (rest if f.name == brain else target).strip("/")) for f in folders]
    for folder, path in tries:
        if path is not None and os.path.normpath(path) == ".":
            fix = "Name a file or folder in it. `byheart link --remove` drops a linked brain."
            raise Refusal("whole_brain", f"That is all of the {folder.name} brain.", fix)
        if (
            path
            and "\n" not in path
            and (path in folder.excluded or os.path.exists(folder.file(path)))
        ):
            return folder, os.path.normpath(path).replace(os.sep, "/")
    return caller.resolve(target, folders)


def _rule(caller: Caller, ref: str) -> tuple[Folder, str]:
    """A team's rule can be let off here too, as that changes nothing on its server."""
    replica = caller.replica
    if replica is None:
        return _target(caller, ref)
    return caller.resolve(ref, [folder for folder in caller.folders() if not folder.linked])


def allow(caller: Caller, id: str | None, duration: str, reason: str = "") -> Written:
    """Let one rule's checks pass for a while, or every rule's."""
    as_owner(caller, "let a rule off")
    units = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?"
    match = re.fullmatch(rf"(\d{{1,7}}(?:\.\d+)?) ?({units}|)", duration.strip().lower())
    if not match or (seconds := float(match[1]) * _SECONDS[match[2][:1]]) > _LONGEST_WAIVER:
        message = f"{duration!r} is not a length of time of up to a week."
        raise Refusal("invalid_duration", message, "Write it as 90s, 10m, 2h or 1d.")
    ref, path = signals.EVERY_RULE, "rules"
    if id is not None:
        store, path = _rule(caller, id)
        if not path.startswith("rules/"):
            raise Refusal(
                "not_a_rule", f"{id} is not a rule in use.", "`byheart rules` lists them."
            )
        ref = f"{store.name}:{layout.stem(path)}"
    until = time.time() + seconds
    ends = datetime.fromtimestamp(until, UTC).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    effect = f"stops nothing until {ends}" if seconds else "applies again"
    planned = ChangeSet(
        verb="allow",
        id=layout.stem(path) or ref,
        kind="rule",
        path=path,
        changes=(),
        reason=f"{reason} (until {ends})".strip(),
        notes=(f"{id or 'Every rule'} {effect}.",),
    )
    written = write(caller, planned, planner=lambda *_: planned)
    if not signals.waive(caller.settings.brain, ref, until):
        message = f"{places.state()} cannot be written, so the rule still holds."
        raise Failure("read_only", message, "Make it writable and try again.")
    return written
