"""The writes that doors call: remember, revise, retire, restore, undo, exclude and allow.

A write goes to a brain on this machine or to the team. `team` is True or False where the caller
has said which, and None to go by the project. The team's code is imported only where it is needed.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from byheart.core import moving
from byheart.core.caller import Caller, LocalCaller
from byheart.core.config import is_bound
from byheart.core.refresh import refresh_replica
from byheart.core.results import Written
from byheart.core.write import as_owner, stored_fields, write
from byheart.formats.draft import PERSONAL as PERSONAL_TAG
from byheart.machine import places, signals
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.changes import ChangeSet
from byheart.model.refusal import Failure, Refusal
from byheart.model.scope import GLOBAL, fold
from byheart.model.values import checked_text, clean_fields
from byheart.stores.folder import Folder
from byheart.verbs.exclude import Exclude
from byheart.verbs.remember import Remember
from byheart.verbs.retire import Restore, Retire, RetireRules, retire_rules
from byheart.verbs.revise import Revise
from byheart.verbs.undo import Undo

if TYPE_CHECKING:
    from byheart.verbs.store import Store

_SECONDS_IN_UNIT = {"s": 1, "m": 60, "": 60, "h": 3600, "d": 86_400}
_LONGEST_WAIVER = 7 * 86_400
_GLOBAL_STAYS_PERSONAL = "It holds everywhere, so it stays personal. --team would share it."


def remember(
    caller: Caller,
    text: str,
    fields: Mapping[str, Any],
    *,
    id: str | None = None,
    reason: str = "",
    propose: bool = False,
    repo: bool = False,
    team: bool | None = None,
    opens: str | None = None,
) -> Written:
    """Add an item. `opens` is a new project or shelf that the owner has named for it."""
    team = caller.team_choice(team)
    refuse_repo_with_team(repo, team)
    project_decides = team is None and not repo and caller.book.membership is not None
    if team or (project_decides and _is_new_team_item(caller, fields)):
        from byheart.core.team import requests

        return requests.remember(
            caller, text, fields, id=id, reason=reason, propose=propose, opens=opens
        )

    store = caller.repo_store() if repo else caller.personal
    stored, problems = stored_fields(caller, fields, store.name)
    request = Remember(
        text=text, fields=stored, id=id, here=caller.project, opens=opens, reason=reason
    )
    written = write(caller, request, store, propose=propose, problems=problems)
    in_team_project = project_decides and is_bound(caller, caller.project)
    if in_team_project and _project_of(caller, fields) == GLOBAL:
        return replace(written, notes=(*written.notes, _GLOBAL_STAYS_PERSONAL))
    return written


def revise(
    caller: Caller,
    id: str,
    text: str | None,
    fields: Mapping[str, Any],
    *,
    unset: Sequence[str] = (),
    version: str | None = None,
    reason: str = "",
    propose: bool | str = False,
    repo: bool = False,
    team: bool | None = None,
    opens: str | None = None,
) -> Written:
    """Replace an item's text or fields. With `version`, refuse if it has changed since.

    With nothing to replace, `repo` or `team` moves a personal item there. `propose` may say why
    the write has to wait.
    """
    unset = [unset] if isinstance(unset, str) else list(unset)
    has_edits = bool(text is not None or fields or unset)
    if path := _path_to_move(caller, id, has_edits, repo, caller.team_choice(team)):
        brain = REPO if repo else TEAM
        return moving.move(
            caller, path, brain, version=version, reason=reason, propose=bool(propose)
        )
    if is_team_item(caller, id, team):
        from byheart.core.team import requests

        return requests.change(
            caller,
            "revise",
            id,
            fields,
            text=text,
            unset=unset,
            version=version,
            reason=reason,
            propose=bool(propose),
            opens=opens,
        )

    store, path = find_writable(caller, id)
    stored, problems = stored_fields(caller, fields, store.name)
    request = Revise(
        path=path,
        text=text,
        fields=stored,
        unset=unset,
        version=version,
        here=caller.project,
        opens=opens,
        reason=reason,
    )
    return write(caller, request, store, propose=propose, problems=problems)


def _path_to_move(
    caller: Caller, ref: str, has_edits: bool, repo: bool, team: bool | None
) -> str | None:
    """Return the path of the personal item that a `revise` moves, or None if it is no move."""
    refuse_repo_with_team(repo, team)
    if repo and has_edits:
        fix = "Move it with --repo alone. A change needs no --repo, wherever the item is."
        raise Refusal("usage", "An item cannot be moved and changed at once.", fix)
    if has_edits or not (repo or team):
        return None
    store, path = caller.resolve(ref, caller.folders())
    if store.name != PERSONAL:
        message = f"{ref} is in the {store.name} brain, and only a personal item can be moved."
        raise Refusal("usage", message, "To change it where it is, give new text or a field.")
    return path


def retire(
    caller: Caller, id: str, *, reason: str = "", propose: bool = False, team: bool | None = None
) -> Written:
    """Move an item to the archive."""
    if is_team_item(caller, id, team):
        from byheart.core.team import requests

        return requests.change(caller, "retire", id, reason=reason, propose=propose)
    store, path = find_writable(caller, id)
    return write(caller, Retire(path=path, reason=reason), store, propose=propose)


def retire_together(caller: Caller, rule_refs: Sequence[str], *, reason: str) -> list[Written]:
    """Retire rules of the caller's own brains, as one operation in each. None is proposed."""
    found = [find_writable(caller, ref) for ref in rule_refs]
    writes = []
    for store in caller.stores:
        if paths := [path for its_store, path in found if its_store.name == store.name]:
            request = RetireRules(paths=paths, reason=reason)
            writes.append(write(caller, request, store, planner=retire_rules))
    return writes


def restore(
    caller: Caller, id: str, *, reason: str = "", propose: bool = False, team: bool | None = None
) -> Written:
    """Bring a retired item back from the archive."""
    if is_team_item(caller, id, team, retired=True):
        from byheart.core.team import requests

        return requests.change(caller, "restore", id, reason=reason, propose=propose)
    store, path = find_writable(caller, id, retired=True)
    return write(caller, Restore(path=path, reason=reason), store, propose=propose)


def undo(
    caller: Caller,
    op: str | None,
    *,
    reason: str = "",
    propose: bool = False,
    team: bool | None = None,
) -> Written:
    """Reverse the operation `op`, or with None the caller's last write in any brain."""
    op = op and checked_text(op, "The operation").strip()
    team = caller.team_choice(team)
    if team or (team is None and caller.book.membership):
        from byheart.core.team import undoing

        if team or undoing.is_team_operation(caller, op):
            meant = op or undoing.last_operation(caller)
            if meant and moving.is_move(caller, meant):
                return moving.undo(caller, meant, reason=reason, propose=propose)
            return undoing.undo(caller, op, reason=reason, propose=propose)

    latest_store, latest_time, latest_op = None, "", ""
    for store in caller.stores:
        store.settle()
        operation = store.operation(op) if op else store.last_operation(caller.actor)
        if operation and operation.at > latest_time:
            latest_store, latest_time, latest_op = store, operation.at, operation.op
    if moving.is_move(caller, latest_op):
        return moving.undo(caller, latest_op, reason=reason, propose=propose)
    return write(caller, Undo(op=op, reason=reason), latest_store, propose=propose)


def purge_team_item(caller: Caller, id: str, reason: str = "") -> Written:
    """Destroy an item and its history on the team's server."""
    from byheart.core.team import requests

    purged = requests.purge(caller, id, reason)
    notes = moving.notes_on_purge(caller, TEAM, id.strip().removeprefix(f"{TEAM}:"))
    return replace(purged, notes=(*notes, *purged.notes))


def refuse_repo_with_team(repo: bool, team: bool | None) -> None:
    """Refuse a write that is meant for both the repository's brain and the team's."""
    if team and repo:
        raise Refusal("usage", "--repo and --team cannot be used together.", "Keep one of them.")


def is_team_item(caller: Caller, ref: str, team: bool | None, retired: bool = False) -> bool:
    """Return whether a write to this existing item goes to the team."""
    team = caller.team_choice(team)
    if team is not None or caller.book.membership is None:
        return bool(team)
    if ref.strip().startswith(f"{TEAM}:"):
        return True
    try:
        return _is_in_bound_project(caller, ref, retired)
    except Refusal as refusal:
        if not is_bound(caller, caller.project):
            return False
        if refusal.code == "ambiguous_id":
            raise

    # No brain here has it. It may be queued, or newer than the replica. Look before sending, as
    # a mistyped id must take no text to the server.
    from byheart.core.team import outbox

    if caller.rehearsing or any(each.id == ref.strip() for each in outbox.queued(caller.team())):
        return True
    refresh_replica(caller)
    return _is_in_bound_project(caller, ref, retired)


def _is_in_bound_project(caller: Caller, ref: str, retired: bool) -> bool:
    """Return whether the item is in the replica, and its project writes to the team."""
    brain, path = caller.resolve(ref, caller.folders(), retired=retired)
    return brain.name == TEAM and is_bound(caller, brain.item(path).project or caller.project)


def _is_new_team_item(caller: Caller, fields: Mapping[str, Any]) -> bool:
    """Return whether a new item belongs to a project of the team, and is not private."""
    cleaned, _ = clean_fields({"tags": fields.get("tags")})
    tags = cleaned.get("tags")
    is_tagged_personal = isinstance(tags, tuple) and PERSONAL_TAG in map(fold, tags)
    if fields.get("shelf") or is_tagged_personal:
        return False
    return is_bound(caller, _project_of(caller, fields))


def _project_of(caller: Caller, fields: Mapping[str, Any]) -> str:
    """Return the project that a new item names, or else the caller's, in lower case."""
    stored, _ = stored_fields(caller, fields, TEAM)
    return fold(str(stored.get("project") or caller.project or ""))


def find_writable(caller: Caller, ref: str, retired: bool = False) -> tuple[Store, str]:
    """Return an item's store and path. Refuse one that is in the replica or a linked brain."""
    caller.refuse_if_lost()
    for store in caller.stores:
        store.settle()
        store.index.refresh_for_write(store.excluded)
    try:
        return caller.resolve(ref, caller.stores, retired=retired)
    except Refusal as refusal:
        if refusal.code != "unknown_item" or not (caller.linked or caller.replica):
            raise
    brain, path = caller.resolve(ref, caller.folders())
    if brain.name == TEAM:
        id = layout.stem(path)
        fix = f"To change it for the whole team, name it as {TEAM}:{id}, or give a write --team."
        raise Refusal("team_item", f"{id} is in the team's brain.", fix)
    message = f"{path} is in the linked brain {brain.name}, which byheart never writes to."
    raise Refusal("read_only_brain", message, "Edit it yourself, or `exclude` it.")


def exclude(
    caller: LocalCaller,
    target: str,
    *,
    remove: bool = False,
    reason: str = "",
    propose: bool = False,
) -> Written:
    """Hide a file or folder from byheart, or with `remove` stop hiding it."""
    folder, path = _find_excludable(caller, target)
    request = Exclude(brain=folder.name, path=path, remove=remove, reason=reason)
    return write(caller, request, propose=propose)


def _find_excludable(caller: LocalCaller, target: str) -> tuple[Folder, str]:
    """Return the brain and the path in it that a path on disk, a path in a brain or an id names."""
    folders = caller.folders()
    checked_text(target, "The path")
    on_disk = os.path.normpath(os.path.join(caller.cwd, os.path.expanduser(target)))
    brain_name, _, after_name = target.partition(":")
    candidates = [(folder, places.inside(on_disk, str(folder.root))) for folder in folders]
    for folder in folders:
        in_brain = after_name if folder.name == brain_name else target
        candidates.append((folder, in_brain.strip("/")))
    for folder, path in candidates:
        if path is None or "\n" in path:
            continue
        if os.path.normpath(path) == ".":
            fix = "Name a file or folder in it. `byheart link --remove` drops a linked brain."
            raise Refusal("whole_brain", f"That is all of the {folder.name} brain.", fix)
        if path in folder.excluded or os.path.exists(folder.file(path)):
            return folder, os.path.normpath(path).replace(os.sep, "/")
    return caller.resolve(target, folders)


def allow(
    caller: LocalCaller, id: str | None, duration: str, reason: str = "", once: bool = False
) -> Written:
    """Let one rule's checks pass for a while, or with no id every rule's. `once` is one action."""
    as_owner(caller, "waive a rule")
    seconds = _parse_duration(duration)
    ref, path = signals.EVERY_RULE, "rules"
    if id is not None:
        brain_name, path = _find_rule(caller, id)
        ref = f"{brain_name}:{layout.stem(path)}"
    until = time.time() + seconds
    ends = datetime.fromtimestamp(until, UTC).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    effect = f"stops nothing until {ends}" if seconds else "applies again"
    if once and seconds:
        effect = f"lets one action through, until {ends}"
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
    if not signals.waive(caller.settings.brain, ref, until, once):
        message = f"{places.state()} cannot be written, so the rule still holds."
        raise Failure("read_only", message, "Make it writable and try again.")
    return written


def _parse_duration(duration: str) -> float:
    """Return the seconds in `90s`, `10m`, `2h` or `1d`. A bare number is minutes."""
    units = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?"
    match = re.fullmatch(rf"(\d{{1,7}}(?:\.\d+)?) ?({units}|)", duration.strip().lower())
    if match:
        number, unit = match.groups()
        seconds = float(number) * _SECONDS_IN_UNIT[unit[:1]]
        if seconds <= _LONGEST_WAIVER:
            return seconds
    message = f"{duration!r} is not a length of time of up to a week."
    raise Refusal("invalid_duration", message, "Write it as 90s, 10m, 2h or 1d.")


def _find_rule(caller: Caller, ref: str) -> tuple[str, str]:
    """Return the brain's name and the path of a rule in use.

    A team's rule can be waived here too, as that changes nothing on its server.
    """
    if caller.replica is None:
        store, path = find_writable(caller, ref)
        brain_name = store.name
    else:
        brain, path = caller.resolve(ref, [each for each in caller.folders() if not each.linked])
        brain_name = brain.name
    if not path.startswith("rules/"):
        raise Refusal("not_a_rule", f"{ref} is not a rule in use.", "`byheart rules` lists them.")
    return brain_name, path
