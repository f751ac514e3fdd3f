"""What each rule does to an agent just now, in the few words that the pages mark it with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from byheart.core.caller import Caller
from byheart.guard.delivery import Opening
from byheart.guard.rule import Rule
from byheart.machine.signals import EVERY_RULE
from byheart.model.scope import Situation


@dataclass(frozen=True)
class Mark:
    """What one rule does."""

    group: str
    """`enforced`, `shown` at its moment, only `listed`, or `disabled`, as `status` counts."""
    check: str
    """What it does to an action that breaks it: a key of `CHECK_LABELS`, or "" for nothing."""
    start: str
    """For a rule with no trigger: a key of `START_LABELS`, or "" if that depends on the agent."""
    let_off_until: str = ""


CHECK_LABELS = {
    "blocks": "blocks",
    "asks": "asks first",
    "pauses": "blocks once",
    "commits": "checked only in commits",
    "warns": "only warns",
    "let_off": "let off",
    "broken": "check is broken",
}
START_LABELS = {"start": "given at the start", "withheld": "withheld", "overridden": "overridden"}


def marks(caller: Caller) -> dict[str, Mark]:
    """Return each rule's mark by `brain:id`. A global rule is taken in the caller's project."""
    waivers = caller.waivers()
    use = caller.events.use()

    @cache
    def starts_in(project: str | None) -> dict[str, str]:
        opening = Opening(
            caller.book, caller.place, caller.situation(Situation(project=project)), use
        )
        states = {rule.ref: "withheld" for rule in opening.eligible}
        states |= {rule.ref: "start" for rule in opening.shown}
        return states | {rule.ref: "" for rule in opening.elsewhere}

    def mark(rule: Rule) -> Mark:
        if not rule.enabled:
            return Mark("disabled", "", "")
        is_triggered = rule.lane == "triggered"
        group = "shown" if is_triggered else "listed"
        if rule.blocks and not rule.is_broken:
            group = "enforced"
        start = ""
        if not (is_triggered or rule.branch_scope or caller.place.off):
            start = starts_in(rule.conditions.get("project")).get(rule.ref, "overridden")
        check = _check(rule)
        if check not in ("", "commits", "broken") and (until := _let_off_until(rule, waivers)):
            return Mark(group, "let_off", start, until)
        return Mark(group, check, start)

    return {rule.ref: mark(rule) for rule in caller.book.rules(caller.place)}


def _check(rule: Rule) -> str:
    if rule.is_broken:
        return "broken"
    if rule.checks and "hook" not in rule.checked_by:
        return "commits"
    if not rule.blocks:
        return "warns" if rule.checks else ""
    if rule.action == "ask":
        return "asks"
    return "blocks" if rule.checks else "pauses"


def _let_off_until(rule: Rule, waivers: Mapping[str, float]) -> str:
    """Return when the owner's `allow` of a rule ends, in local time, or "" if there is none."""
    until = max(waivers.get(rule.ref, 0), waivers.get(EVERY_RULE, 0))
    if not until:
        return ""
    ends = datetime.fromtimestamp(until, UTC).astimezone()
    return f"{ends.day} {ends:%b, %H:%M}"
