"""Suggest one check or trigger for a rule. Every suggestion that byheart makes starts here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from byheart.enforce.candidate import EXAMPLES, Candidate
from byheart.enforce.directives import Directive, read_directives
from byheart.enforce.named_bans import from_named_ban
from byheart.enforce.orders import from_order
from byheart.enforce.triggers import trigger_for
from byheart.guard.compiling import compile_rule
from byheart.model.item import CHECKS, TRIGGERS, Item
from byheart.model.values import clean_fields

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_ADDABLE = (*CHECKS, *EXAMPLES, "except_commands")
"""The fields in which two candidates may differ, and still be joined into one."""


def lacks_check(item: Item) -> bool:
    """Return whether an item is a rule that judges no action."""
    has_check = item.action or any(getattr(item, name) for name in CHECKS)
    return item.kind == "rule" and not has_check


def suggest(rule: Item, table: Table) -> Candidate | None:
    """Return the best check for a rule that has none, or else a trigger, or None."""
    if not lacks_check(rule):
        return None
    directives = read_directives(rule.shown)
    checks = [_within(rule, check) for directive in directives for check in _checks(directive)]
    checks = [check for check in checks if _compiles(check, rule, table)]
    if checks:
        return _best(checks)
    has_delivery = rule.always or rule.standing or rule.paths or rule.skill or rule.agent
    if has_delivery or any(getattr(rule, name) for name in TRIGGERS):
        return None
    trigger = trigger_for(directives)
    return trigger if trigger and _compiles(trigger, rule, table) else None


def sure_check(rule: Item, table: Table) -> Candidate | None:
    """Return the check that a rule's words call for beyond doubt, or None."""
    candidate = suggest(rule, table)
    return candidate if candidate and candidate.is_check and candidate.is_sure else None


def _checks(directive: Directive) -> Iterator[Candidate]:
    """Yield the checks for one directive, each with the directive's proviso or hedge."""
    for candidate in from_named_ban(directive) if directive.is_ban else from_order(directive):
        if directive.action:
            candidate = candidate.adding({"action": directive.action})
        if directive.exception:
            doubt = f'The rule goes on to make an exception ("{directive.exception}").'
            candidate = candidate.doubting(doubt)
        yield candidate


def _within(rule: Item, candidate: Candidate) -> Candidate:
    """Return a candidate that keeps the scope and triggers that the rule already has."""
    for name in ("paths", "branches", "commands", "moments"):
        own = list(getattr(rule, name))
        if own and candidate.values(name) not in ([], own):
            if name != "paths" or any("/" in glob for glob in candidate.values(name)):
                candidate = candidate.doubting(f"The rule keeps its own `{name}`.")
            candidate = candidate.adding({name: []})
    if rule.except_paths and candidate.values("except_paths"):
        both = [*rule.except_paths, *candidate.values("except_paths")]
        candidate = candidate.adding({"except_paths": list(dict.fromkeys(both))})
    return candidate


def _compiles(candidate: Candidate, rule: Item, table: Table) -> bool:
    _, problems = clean_fields(candidate.fields)
    return not (problems or compile_rule(candidate.applied_to(rule), table)[1])


def _best(candidates: Sequence[Candidate]) -> Candidate:
    """Return the first of the surest and firmest candidates, joined with those that fit it."""

    def rank(candidate: Candidate) -> tuple[bool, bool]:
        return not candidate.is_sure, candidate.fields.get("action") == "warn"

    best, *others = sorted(candidates, key=rank)
    for other in others:
        if rank(other) == rank(best) and _conditions(other) == _conditions(best):
            joined = {
                name: list(dict.fromkeys([*best.values(name), *other.values(name)]))
                for name in _ADDABLE
            }
            best = best.adding(joined).doubting(*other.doubts)
    return best


def _conditions(candidate: Candidate) -> dict[str, list[str]]:
    """Return the fields that say where and how a candidate's checks hold."""
    return {name: candidate.values(name) for name in candidate.fields if name not in _ADDABLE}
