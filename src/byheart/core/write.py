"""The one path that every write takes, through whichever door it came."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Protocol

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.guard.compiling import as_item
from byheart.machine import settings_files
from byheart.machine.new_rules import NewRules
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO
from byheart.model.changes import Actor, ChangeSet, Operation
from byheart.model.codec import read_item
from byheart.model.item import BINDING, Item
from byheart.model.refusal import Refusal, cause_and_fix, refuse_if_any
from byheart.model.scope import slug
from byheart.verbs import gate, hints, proposals
from byheart.verbs.approval import needs_owner
from byheart.verbs.field_aliases import translate
from byheart.verbs.remember import Remember
from byheart.verbs.table import Planner, plan

if TYPE_CHECKING:
    from byheart.verbs.store import Store


class Request(Protocol):
    """What a verb is asked to do, such as a `Remember` or a `Retire`."""

    @property
    def reason(self) -> str:
        """Why, for the ledger."""


@dataclass(frozen=True)
class TokenActor(Actor):
    """A program with a token. It meets an agent's gate, but its role stands for approval."""


class Rehearsed(Exception):
    """A rehearsal got as far as the write, which needs the owner for these reasons, if any."""

    def __init__(self, reasons: list[str]) -> None:
        self.reasons = reasons


def write(
    caller: Caller,
    request: Request,
    store: Store | None = None,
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
    _refuse_unless_writable(caller, store)
    propose = caller.screen(request) or propose

    def decide() -> tuple[ChangeSet, str]:
        """Return the changes, and why they must wait for the owner ('' if they need not)."""
        refusals = gate.with_secrets_first((), problems)
        try:
            planned = planner(store, request, caller.actor, _now())
        except Refusal as refusal:
            refusals.append(refusal)
        refusals += gate.of_reason(
            store, request.reason, caller.actor, caller.project, isinstance(request, Remember)
        )
        refuse_if_any(refusals)
        reasons = _reasons_for_approval(caller, store, planned)
        if caller.rehearsing:
            raise Rehearsed([] if propose else reasons)
        return planned, _why_it_waits(caller.actor, reasons, propose)

    def hold(planned: ChangeSet, cause: str) -> Written:
        """Store the write as a proposal, which is always kept in the personal brain."""
        extra = {"cause": cause, "repo": store.repository or "", **(about or {})}
        proposal = proposals.propose(caller.personal, request, planned, caller.actor, _now(), extra)
        operation = caller.personal.apply(proposal, caller.actor, _now())
        return _report(caller, caller.personal, proposal, operation, cause)

    if caller.rehearsing or not store.is_made:
        with store.planning():  # Plan first, so that a refusal leaves no new brain behind.
            planned, cause = decide()
        if not (cause and store.repository):
            _make(caller, store)
    if store.is_made:
        with store.writing():
            planned, cause = decide()
            if not cause:
                operation = store.apply(planned, caller.actor, _now())
                return _report(caller, store, planned, operation)
            if not store.repository:
                return hold(planned, cause)

    # A write to a repo brain has to wait, so it is the personal brain that must be locked.
    if not caller.personal.is_made:
        _make(caller, caller.personal)
    with caller.personal.writing():
        return hold(planned, cause)


def as_owner(caller: Caller, what: str) -> None:
    """Refuse an act that only a person may do, unless there is one to approve it."""
    caller.require_role("writer", what)
    if caller.actor.unattended or _cannot_get_approval(caller.actor):
        raise Refusal(
            "needs_owner",
            f"Only the owner can {what}, and nobody is watching this run.",
            "Leave it for the owner to do at a terminal.",
        )


def stored_fields(
    caller: Caller, given: Mapping[str, Any], brain: str
) -> tuple[dict[str, Any], list[Refusal]]:
    """Translate fields as a caller spelled them into those stored, and list what is wrong."""

    def is_folder(path: str) -> bool:
        root = caller.place.root or caller.cwd
        return caller.workspace().isdir(os.path.join(root, path.lstrip("/")))

    fields, problems = translate(given, caller.place.root or "", is_folder)
    if brain == REPO and fields.pop("project", None):
        message = "Items in a repo brain apply only in that repository."
        problems.append(Refusal("conflicting_scope", message, "Drop the scope."))
    return fields, problems


def _now() -> datetime:
    return datetime.now(UTC)


def _cannot_get_approval(actor: Actor) -> bool:
    """Return whether the actor can neither approve for the owner nor ask them."""
    return actor.remote and not isinstance(actor, TokenActor)


def _why_it_waits(actor: Actor, reasons: list[str], propose: bool | str) -> str:
    """Return why a write becomes a proposal, or '' if it goes ahead."""
    if actor.unattended:
        return "nobody was watching"
    if reasons and _cannot_get_approval(actor):
        return f"it {' and '.join(reasons)}"
    if propose is True:
        return "it was only proposed"
    return propose or ""


def _refuse_unless_writable(caller: Caller, store: Store) -> None:
    caller.refuse_if("newer_format", "unreadable_settings")
    caller.refuse_if_lost()
    root = store.location("")
    if not (store.repository and os.path.exists(root)):
        return
    if not caller.book.projects.locate(store.repository).trusted:
        message = f"The brain in {root} is not trusted yet."
        raise Refusal("untrusted", message, "Read its rules with `byheart trust`.")


def _make(caller: Caller, store: Store) -> None:
    """Make a brain. A repo brain that starts here is the owner's own, so it is trusted."""
    root = store.location("")
    if store.repository and not os.path.exists(root):
        place = caller.book.projects.locate(store.repository)
        settings_files.write_local("trusted", place.main or "", value=place.remote)
        place.repo_brain = root
        place.trusted = True
    store.make()


def _reasons_for_approval(caller: Caller, store: Store, planned: ChangeSet) -> list[str]:
    """Return why the changes need the owner's approval, where that is in question."""
    paths = [change.path for change in planned.changes]
    affects_rules = any(map(layout.affects_rules, paths))
    is_in_question = caller.rehearsing or _cannot_get_approval(caller.actor)
    if not (affects_rules and is_in_question):
        return []
    stores = {each.name: each for each in (*caller.stores, store)}
    blocking = [rule for each in stores.values() for rule in each.rules("blocking")]
    if (team_rules := caller.book.team) is not None:
        blocking += map(as_item, team_rules.marked("blocking"))
    mendable: set[str] = set()
    if caller.sees_files:
        mendable = NewRules(caller.settings.brain).mendable(store.location(""))
    return needs_owner(planned.changes, store.name, blocking, mendable)


def _report(
    caller: Caller, store: Store, planned: ChangeSet, operation: Operation, cause: str = ""
) -> Written:
    """Tell the hook of a write that has been applied, and return its outcome."""
    caller.note_project()
    data = next((change.after for change in planned.changes if change.path == planned.path), None)
    effect = ""
    notes: list[str] = []
    if cause:
        effect = f"It waits for the owner, because {cause}, and does nothing until then."
        notes = [f"The owner can run `byheart confirm {planned.id}`."]
    elif data and layout.is_item(planned.path) and not planned.path.startswith("archive/"):
        effect, notes = _describe_item(caller, store, planned, data)
    is_new_item = planned.verb in ("remember", "shelve", "propose")
    if caller.actor.remote and is_new_item and not planned.reason.strip():
        notes.append("The log does not say why. Send a `reason` with each write.")
    store.acknowledge_rules(planned, caller.actor)
    if caller.sees_files and caller.actor.agent and planned.verb == "remember":
        added = [change.path for change in planned.changes if change.before is None]
        if rules := [store.location(path) for path in added if path.startswith("rules/")]:
            NewRules(caller.settings.brain).add(rules)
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
        notes=(*planned.notes, *notes),
        warnings=caller.warnings(),
    )


def doubts_about(caller: Caller, store: Store, item: Item) -> list[Refusal]:
    """Return the ways in which a rule may not do what it seems to."""
    from byheart.verbs.doubts import doubts

    is_its_project = item.brain == REPO or (
        item.project and slug(item.project) == slug(caller.project or "")
    )
    root = caller.place.root if is_its_project else None
    return doubts(item, store.shell_table, caller.workspace(), root)


def _notes_on_results(caller: Caller) -> list[str]:
    """Return a note for each client whose hooks cannot tell how a command ended."""
    if not caller.sees_files:
        return ["Where a client's hooks report no results, a command counts once it has started."]
    from byheart.clients import installing  # Slow to import.

    reports = (installing.inspect(name, os.environ, sys.executable) for name in installing.NAMES)
    return [note for report in reports for note in report.notes]


def _describe_item(
    caller: Caller, store: Store, planned: ChangeSet, data: bytes
) -> tuple[str, list[str]]:
    """Return the stored item's effect and advice on it. Tell the owner of an agent's new rule."""
    try:
        item = read_item(planned.path, data, store.name)
        effect = hints.effect(item, store.shell_table)
    except Refusal:  # An undo can bring back a file that was broken by hand.
        return "", []
    advice = []
    if item.kind in BINDING:
        from byheart.verbs.doubts import upgrade_note

        advice += [cause_and_fix(doubt) for doubt in doubts_about(caller, store, item)]
        if store.name != PERSONAL and (note := upgrade_note(item)):
            advice.append(note)
    if item.pass_first or item.run_first:
        advice += _notes_on_results(caller)
    if planned.verb == "remember" and item.kind in BINDING:
        if not (item.falsifier or item.never_store):
            advice.append("Optional: --falsifier records what would make this rule obsolete.")
        if caller.actor.agent:
            notice = f"The agent added the rule {item.id}: {item.shown}"
            caller.tell_owner(f"{notice} (`byheart retire {item.id}` drops it.)")
    return effect, advice
