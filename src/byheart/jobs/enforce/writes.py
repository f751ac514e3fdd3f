"""The part that checks play in `remember` and `revise`: one is suggested, added or tried."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import stored_fields
from byheart.enforce.candidate import EXAMPLES, Candidate, Fields
from byheart.enforce.suggesting import lacks_check, suggest, sure_check
from byheart.jobs.enforce import offering
from byheart.jobs.enforce.trial import Offer, ProjectTrial
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.item import FIELDS, Item, blocks, checks_in
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, slug
from byheart.model.values import clean_fields
from byheart.verbs.gate import stored_text

if TYPE_CHECKING:
    from byheart.verbs.store import Store

NOT_ENFORCED = "It is only shown, and stops nothing."
"""How the note starts that speaks of the check which a rule lacks."""


def rule_written(caller: Caller, written: Written) -> Item | None:
    """Return the rule that a write has stored, or None if this machine does not have it yet."""
    try:
        rule = offering.store_named(caller, written.brain).item(written.path)
    except (Refusal, OSError):
        return None
    return rule if rule.version == written.version else None


def check_for_new_rule(caller: Caller, text: str, given: Mapping[str, Any], repo: bool) -> Fields:
    """Return the fields of the sure check for a rule that is about to be added, or none."""
    brain = REPO if repo else PERSONAL
    blank = Item(id="new", text=stored_text(text), brain=brain, project=caller.project)
    rule = _with_fields(caller, replace(blank, path="rules/new.md"), given)
    if caller.rehearsing:  # The hook has no time for a trial, which can only take the check away.
        check = sure_check(rule, caller.book.table, offering.checkout_of(caller, rule))
    else:
        check = next((offer.candidate for offer in offering.offers_for(caller, [rule])), None)
    if not (check and check.is_check and check.is_sure):
        return {}
    with_own_values = {
        name: list(dict.fromkeys([*getattr(rule, name), *check.values(name)]))
        for name in check.fields
        if FIELDS[name].is_list
    }
    return check.adding(with_own_values).fields


def stopped_by_new_check(caller: Caller, id: str, given: Mapping[str, Any]) -> str | None:
    """Name a prescribed command that these fields would stop, in a rule that blocks nothing yet.

    This is asked before an agent's write, since it cannot mend the owner's rule once that blocks.
    """
    try:
        brain, path = caller.resolve(id, caller.folders())
        rule = brain.item(path)
    except Refusal:  # The write says what is wrong.
        return None
    checked = _with_fields(caller, rule, given)
    if blocks(rule) or not blocks(checked):
        return None
    return _trial_for(caller, checked).prescription_stopped_by(checked)


def notes_on(caller: Caller, rule: Item, wants_check: bool) -> list[str]:
    """Return advice on a stored rule's check, or on the one that its words call for."""
    trial = _trial_for(caller, rule)
    if not lacks_check(rule):
        stopped = trial.prescription_stopped_by(rule) if caller.actor.agent else None
        return [f"It stops {stopped}. Narrow the check, or tell the owner."] if stopped else []
    store = offering.store_of(caller, rule)
    candidate = suggest(rule, store.shell_table, offering.checkout_of(caller, rule))
    if not (candidate and candidate.is_check):
        no_check = f"{NOT_ENFORCED} Its words call for no check that byheart can work out."
        return [no_check] if wants_check else []
    offer = trial.offer(store, rule, candidate, seconds=0)
    check = offer.candidate
    if check.doubts or wants_check:  # One that was wanted has failed on past conversations.
        return [] if offer.objections else [note_on_unsure(caller, offer)]
    untried = "" if trial.has_files else " This check was not tried on the project's files."
    if caller.actor.remote:
        how = f"To enforce it, revise it with {json.dumps(check.settings)}"
    else:
        how = f"To enforce it: {check.command_line(_name(caller, rule))}"
    return [f"{NOT_ENFORCED}{untried} {how}"]


def notes_on_reworded(caller: Caller, store: Store, rule: Item) -> list[str]:
    """Return a note if a rule's new words call for more values than its check has."""
    own = {name: getattr(rule, name) for name in checks_in(rule)}
    if not own:
        return []
    cleared: dict[str, Any] = dict.fromkeys([*own, *EXAMPLES], ())
    check = _trial_for(caller, rule).sure_check(store, replace(rule, version="", **cleared))
    wider = {
        name: list(dict.fromkeys([*values, *check.values(name)]))
        for name, values in own.items()
        if check and not set(values).issuperset(check.values(name))
    }
    if not wider:
        return []
    line = Candidate(wider).command_line(_name(caller, rule))
    return [f"{rule.id} now says more than its check stops. To add that: {line}"]


def note_on_unsure(caller: Caller, offer: Offer) -> str:
    """Return the note for a rule whose words call for a check that needs the owner's eye."""
    parts = [NOT_ENFORCED, "Its words call for a check, but not surely."]
    parts += offer.candidate.doubts[:1]
    if caller.sees_files:
        parts.append(f"`byheart enforce {_name(caller, offer.rule)}` asks about it.")
    return " ".join(parts)


def _name(caller: Caller, rule: Item) -> str:
    """Return what a command calls a rule."""
    return offering.ref(rule) if rule.brain == TEAM and caller.book.membership else rule.id


def _trial_for(caller: Caller, rule: Item) -> ProjectTrial:
    return ProjectTrial(caller, offering.root_to_try(caller, rule))


def _with_fields(caller: Caller, rule: Item, given: Mapping[str, Any]) -> Item:
    """Return a rule as it would be with those of a caller's fields that are valid."""
    fields: dict[str, Any] = clean_fields(stored_fields(caller, given, rule.brain)[0])[0]
    rule = replace(rule, **fields)
    return replace(rule, project=None) if slug(rule.project or "") == GLOBAL else rule
