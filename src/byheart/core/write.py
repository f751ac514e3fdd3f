"""The one path that every write takes, through whichever door it came."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from byheart.core.caller import Caller
from byheart.core.hosted import HostedCaller, TokenActor
from byheart.core.results import Written
from byheart.guard.compiling import as_item
from byheart.machine import disk, settings_files, signals
from byheart.machine.files import disk_failure
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO
from byheart.model.changes import Actor, ChangeSet, Operation
from byheart.model.codec import read_item
from byheart.model.item import BINDING
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.stores.folder_store import FolderStore
from byheart.verbs import gate, hints, proposals
from byheart.verbs.approval import needs_owner
from byheart.verbs.spellings import translate
from byheart.verbs.table import Planner, plan


class Rehearsed(Exception):
    """A rehearsal got as far as the write, which needs the owner for these reasons, if any."""

    def __init__(self, reasons: list[str]) -> None:
        self.reasons = reasons


def stored_fields(
    caller: Caller, given: Mapping[str, Any], brain: str
) -> tuple[dict[str, Any], list[Refusal]]:
    """Translate fields as a caller spelled them into those stored, and list what is wrong."""

    def is_folder(path: str) -> bool:
        return disk.isdir(os.path.join(caller.place.root or caller.cwd, path.lstrip("/")))

    fields, problems = translate(given, caller.place.root or "", is_folder)
    if brain == REPO and fields.pop("project", None):
        message = "What is in a repo brain holds in that repository and nowhere else."
        problems.append(Refusal("conflicting_scope", message, "Drop the scope."))
    return fields, problems


def write(
    caller: Caller,
    request: Any,
    store: FolderStore | None = None,
    *,
    propose: bool | str = False,
    planner: Planner = plan,
    about: Mapping[str, str] | None = None,
    problems: Sequence[Refusal] = (),
) -> Written:
    """Plan a request and apply it, or hold it as a proposal where it may not go ahead.

    `propose` may say why it has to wait, and `about` adds fields to the proposal. `problems` are
    those that the request is already known to have, to be listed with the gate's.
    """
    store = store or caller.personal
    _check_ready(caller, store)
    if isinstance(caller, HostedCaller):
        propose = caller.screen(request) or propose

    def decide() -> tuple[ChangeSet, str]:
        found = gate.with_secrets_first((), problems)
        try:
            planned = planner(store, request, caller.actor, _now())
        except Refusal as refusal:
            found.append(refusal)
        refuse_if_any(
            [*found, *gate.of_reason(store, request.reason, caller.actor, caller.project)]
        )
        reasons = _owners_reasons(caller, store, planned)
        if caller.rehearsing:
            raise Rehearsed([] if propose else reasons)
        if caller.actor.unattended:
            return planned, "nobody was watching"
        if reasons and _lacks_say(caller.actor):
            return planned, f"it {' and '.join(reasons)}"
        return planned, "it was only proposed" if propose is True else propose or ""

    def hold(planned: ChangeSet, cause: str) -> Written:
        repo = str(store.root.parent) if store.name == REPO else ""
        extra = {"cause": cause, "repo": repo, **(about or {})}
        held = proposals.propose(caller.personal, request, planned, caller.actor, _now(), extra)
        operation = caller.personal.apply(held, caller.actor, _now())
        return _written(caller, caller.personal, held, operation, cause)

    if caller.rehearsing or not store.is_made:
        planned, cause = _unlocked(store, decide)  # A refusal must not leave a new brain behind.
        if not (cause and store.name == REPO):
            _make(caller, store)
    if store.is_made:
        with store.writing():
            planned, cause = decide()
            if not cause:
                operation = store.apply(planned, caller.actor, _now())
                return _written(caller, store, planned, operation)
            if store.name != REPO:
                return hold(planned, cause)
    if not caller.personal.is_made:
        _make(caller, caller.personal)
    with caller.personal.writing():
        return hold(planned, cause)


def _now() -> datetime:
    return datetime.now(UTC)


def _lacks_say(actor: Actor) -> bool:
    """Whether it can neither agree for the owner nor ask them."""
    return actor.remote and not isinstance(actor, TokenActor)


def _unlocked(
    store: FolderStore, decide: Callable[[], tuple[ChangeSet, str]]
) -> tuple[ChangeSet, str]:
    try:
        store.index.refresh_for_write(store.excluded)
        return decide()
    except OSError as error:
        raise disk_failure(error, store.root) from error


def _check_ready(caller: Caller, store: FolderStore) -> None:
    caller.refuse_if("newer_format", "unreadable_settings")
    caller.refuse_if_lost()
    cloned = store.name == REPO and store.root.exists()
    if cloned and not caller.book.projects.locate(str(store.root.parent)).trusted:
        message = f"The brain in {store.root} is not trusted yet."
        raise Refusal("untrusted", message, "Read its rules with `byheart trust`.")


def _make(caller: Caller, store: FolderStore) -> None:
    if store.name == REPO and not store.root.exists():  # The owner's own needs no `trust`.
        place = caller.book.projects.locate(str(store.root.parent))
        settings_files.write_local("trusted", place.main or "", value=place.remote)
        place.repo_brain, place.trusted = str(store.root), True
    store.make()


def _owners_reasons(caller: Caller, store: FolderStore, planned: ChangeSet) -> list[str]:
    binding = any(c.path.startswith("rules/") or c.path == layout.EXCLUDED for c in planned.changes)
    if not (binding and (_lacks_say(caller.actor) or caller.rehearsing)):
        return []
    stores = {s.name: s for s in (*caller.stores, store)}.values()
    blocking = [rule for each in stores for rule in each.rules("blocking")]
    if (team := caller.book.team) is not None:
        blocking += map(as_item, team.marked("blocking"))
    return needs_owner(planned.changes, store.name, blocking)


def _written(
    caller: Caller, store: FolderStore, planned: ChangeSet, operation: Operation, cause: str = ""
) -> Written:
    caller.note_project()
    data = next((change.after for change in planned.changes if change.path == planned.path), None)
    effect, notes = "", list(planned.notes)
    if cause:
        effect = f"It waits for the owner, because {cause}, and does nothing until then."
        notes.append(f"The owner can run `byheart confirm {planned.id}`.")
    elif data and layout.is_item(planned.path) and not planned.path.startswith("archive/"):
        effect = _describe(caller, store, planned, data, notes)
    if not isinstance(caller, HostedCaller):
        _tell_the_hook(caller, store, planned)
    return Written(
        id=planned.id,
        kind=planned.kind,
        op=operation.op,
        seq=operation.seq,
        path=planned.path,
        status="proposed" if cause else "stored",
        brain=store.name,
        version=layout.digest(data) if data else None,
        effect=effect,
        notes=tuple(notes),
        warnings=caller.warnings(),
    )


def _describe(
    caller: Caller, store: FolderStore, planned: ChangeSet, data: bytes, notes: list[str]
) -> str:
    try:
        item = read_item(planned.path, data, store.name)
        effect = hints.effect(item, store.shell_table)
    except Refusal:  # An undo can bring back a file that was broken by hand.
        return ""
    if line := hints.suggestion(item, store.shell_table):
        notes.append(f"It asks and does not stop. To enforce it: {line}")
    if planned.verb == "remember" and item.kind in BINDING:
        if not (item.falsifier or item.never_store):
            notes.append("A --falsifier would say when this rule should go.")
        if caller.actor.agent and not isinstance(caller, HostedCaller):
            notice = f"The agent added the rule {item.id}: {item.shown}"
            signals.tell_user(
                caller.settings.brain, f"{notice} (`byheart retire {item.id}` drops it.)"
            )
    return effect


def _tell_the_hook(caller: Caller, store: FolderStore, planned: ChangeSet) -> None:
    """The hook announces rules that went unseen. An agent's removal is still announced."""
    ids = {layout.stem(c.path) for c in planned.changes if c.path.startswith("rules/")}
    if ids:
        watched = (
            store.compiled.rules() if store.name == REPO else store.compiled.marked("blocking")
        )
        versions = {rule.id: rule.version for rule in watched}
        seen = ids & versions.keys() if caller.actor.agent and store.name == PERSONAL else ids
        signals.acknowledge(os.fspath(store.root), versions, seen)


def as_owner(caller: Caller, what: str) -> None:
    """Refuse what only a person may do, where there is none."""
    if isinstance(caller, HostedCaller):
        caller.grant.needs("writer", what)
    if caller.actor.unattended or _lacks_say(caller.actor):
        raise Refusal(
            "needs_owner",
            f"Only the owner can {what}, and nobody is watching this run.",
            "Leave it for the owner to do at a terminal.",
        )
