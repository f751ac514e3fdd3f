"""Count the rules that can stop an action in one place, unpacking as few of them as can be."""

from __future__ import annotations

from byheart.machine.signals import EVERY_RULE
from byheart.model.scope import fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.machine.projects import Place
    from byheart.model.scope import Situation

_EVERYWHERE = ""
_NARROW = "?"
"""Stands for any scope that is more than a project. No project's slug is like it."""


def enforced_cues(rule: Rule) -> list[str]:
    """Return `PROJECT/ID` for a rule with which the hook can stop an action, and else nothing."""
    if not (rule.blocks and "hook" in rule.checked_by):
        return []
    if rule.checks and not any(rule.checks.values()):  # None of its values could be compiled.
        return []
    is_narrow = rule.conditions.keys() - {"project"} or rule.branch_scope
    scope = _NARROW if is_narrow else rule.conditions.get("project", _EVERYWHERE)
    return [f"{scope}/{fold(rule.id)}"]


def count_enforced(
    book: Rulebook, place: Place, situation: Situation, waivers: Collection[str]
) -> tuple[int, int]:
    """Return how many such rules are in force here, and how many more would be but for a waiver."""
    snapshots = book.snapshots(place)
    named = [*waivers, *(name for brain in snapshots for name in brain.cues("overrides"))]
    may_be_lifted = {fold(name.rpartition(":")[2]) for name in named}
    scopes_here = {_EVERYWHERE, *situation.keys.get("project", ())}
    holding = waived = 0
    for brain in snapshots:
        for cue, numbers in brain.cues("enforced").items():
            scope, _, id = cue.partition("/")
            if scope == _NARROW or id in may_be_lifted:
                rules = [r for r in brain.rules(numbers) if book.holds(r, place, situation)]
                holding += len(rules)
                waived += sum(rule.ref in waivers for rule in rules)
            elif scope in scopes_here:
                holding += len(numbers)
    return (0, holding) if EVERY_RULE in waivers else (holding - waived, waived)
