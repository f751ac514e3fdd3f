"""Find this project's rules that have no check, and what to offer for each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.config import is_bound
from byheart.core.items import find_writable, is_team_item
from byheart.enforce.code_patterns import NOT_IN_A_COMMENT
from byheart.enforce.suggesting import lacks_check, suggest
from byheart.jobs.consolidate.dismissals import Dismissals
from byheart.jobs.enforce.trial import Offer, ProjectTrial, in_order
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.item import Item, blocks, lane
from byheart.model.refusal import Refusal
from byheart.model.scope import slug
from byheart.verbs import hints

if TYPE_CHECKING:
    from byheart.verbs.store import Store

_SECONDS_OF_REPLAY = 6
"""Shared among all the candidates of a run."""


def project_rules(caller: Caller) -> list[Item]:
    """Return the rules in use of the caller's project, or the global ones outside any project.

    The team's are among them if the project writes to the team.
    """
    stores = [*caller.stores]
    if caller.replica and is_bound(caller, caller.project):
        stores.append(store_named(caller, TEAM))
    return _rules_in(caller, stores)


def team_rules_left_out(caller: Caller) -> list[Item]:
    """Return the team's rules for this project that lack a check, if it does not write there."""
    if not caller.replica or is_bound(caller, caller.project):
        return []
    return list(filter(lacks_check, _rules_in(caller, [store_named(caller, TEAM)])))


def _rules_in(caller: Caller, stores: Sequence[Store]) -> list[Item]:
    rules = []
    for store in stores:
        store.refresh()
        for path in sorted(store.index.paths()):
            try:
                rule = store.item(path) if path.startswith("rules/") else None
            except Refusal:  # `lint` reports a file that cannot be read.
                continue
            if rule and rule.enabled and rule.kind == "rule" and _is_this_projects(caller, rule):
                rules.append(rule)
    return rules


def _is_this_projects(caller: Caller, rule: Item) -> bool:
    """Return whether a rule is of the caller's project or, outside any, is global."""
    return rule.brain == REPO or slug(rule.project or "") == slug(caller.project or "")


def coverage(caller: Caller) -> dict[str, int]:
    """Count the project's rules that are enforced, shown at their moment, or only listed."""
    counts = {"enforced": 0, "shown": 0, "listed": 0}
    compiled = {rule.ref: rule for rule in caller.book.rules(caller.place)}
    for rule in project_rules(caller):
        as_run = compiled.get(ref(rule))
        if as_run and not as_run.enabled:  # None of its paths or branches could be read.
            continue
        if blocks(rule) and not (as_run and as_run.is_broken):
            counts["enforced"] += 1
        elif lane(rule) == "triggered":
            counts["shown"] += 1
        else:
            counts["listed"] += 1
    return counts


def rules_to_enforce(caller: Caller, ids: Sequence[str] = ()) -> list[Item]:
    """Return the rules that `ids` name, or else the project's that lack a check and got no "no"."""
    if ids:
        return list(dict.fromkeys(_rule_named(caller, id) for id in ids))
    refused = Dismissals(caller.personal.read(layout.DISMISSED))
    rules = filter(lacks_check, project_rules(caller))
    return [rule for rule in rules if not refused.has(question(rule), [ref(rule)])]


def _rule_named(caller: Caller, id: str) -> Item:
    if is_team_item(caller, id, None):
        store = store_named(caller, TEAM)
        store.refresh()
        _, path = caller.resolve(id, [store])
    else:
        store, path = find_writable(caller, id)
    rule = store.item(path)
    if rule.kind != "rule" or rule.retired:
        raise Refusal("not_a_rule", f"{id} is not a rule in use.", "`byheart rules` lists them.")
    if not lacks_check(rule):
        raise Refusal("has_check", f"{id} has a check already.", "Change it with `byheart revise`.")
    return rule


def question(rule: Item) -> str:
    """Return the name under which a "no" is remembered. It changes with the rule's words."""
    return f"enforce {layout.digest(rule.shown.encode())}"


def ref(rule: Item) -> str:
    """Return `brain:id`."""
    return f"{rule.brain}:{rule.id}"


def store_of(caller: Caller, rule: Item) -> Store:
    """Return the brain that holds a rule."""
    return store_named(caller, rule.brain)


def store_named(caller: Caller, name: str) -> Store:
    """Return a brain by its name. The team's replica is only for planning a write on."""
    if name == REPO:
        return caller.repo_store()
    if name == TEAM and caller.book.membership:
        from byheart.core.team.screening import replica_view

        return replica_view(caller) or caller.personal
    return caller.personal


def checkout_of(caller: Caller, rule: Item) -> str | None:
    """Return the root of the checkout that a rule is about, if the caller is in it."""
    return caller.place.root if _is_this_projects(caller, rule) and caller.sees_files else None


def root_to_try(caller: Caller, rule: Item) -> str | None:
    """Return the root of the caller's checkout if a rule holds there, as a global one does."""
    return checkout_of(caller, rule) if rule.project else caller.place.root


def count_with_candidates(caller: Caller, rules: Sequence[Item]) -> int:
    """Count the rules whose words suggest a check or a trigger. None is tried."""
    return sum(bool(suggest(rule, store_of(caller, rule).shell_table)) for rule in rules)


def offers_for(caller: Caller, rules: Sequence[Item]) -> list[Offer]:
    """Return a tried offer for each rule whose words suggest one: sure checks first."""
    suggested = []
    for rule in rules:
        store = store_of(caller, rule)
        if candidate := suggest(rule, store.shell_table, checkout_of(caller, rule)):
            suggested.append((store, rule, candidate))
    checks = sum(candidate.is_check for _, _, candidate in suggested)
    seconds = _SECONDS_OF_REPLAY / max(checks, 2)
    trials = {root: ProjectTrial(caller, root) for root in (caller.place.root, None)}
    offers = [
        trials[root_to_try(caller, rule)].offer(store, rule, candidate, seconds)
        for store, rule, candidate in suggested
    ]
    return in_order(offer for offer in offers if not offer.objections)


def in_short(effect: str) -> str:
    """Return a rule's effect without the parts that are the same in every offer."""
    short = re.sub(r" \(also [^)]*\)", "", effect)
    if NOT_IN_A_COMMENT in short:
        return f"{short.replace(NOT_IN_A_COMMENT, '')} Comment lines are passed over."
    return short


def as_entry(caller: Caller, offer: Offer) -> dict[str, Any]:
    """Return an offer as the JSON of `enforce` lists it."""
    rule, candidate = offer.rule, offer.candidate
    return {
        "id": rule.id,
        "brain": rule.brain,
        "text": rule.shown,
        "fields": dict(candidate.fields),
        "effect": hints.effect(candidate.applied_to(rule), store_of(caller, rule).shell_table),
        "source": candidate.source,
        "evidence": list(offer.evidence),
        "doubts": list(candidate.doubts),
    }
