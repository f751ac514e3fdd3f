"""Every rule, by scope, with its health and how often it was shown and stopped something."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from byheart.core import rules
from byheart.core.results import ListedRule
from byheart.jobs import rule_health
from byheart.jobs.rule_health import RuleHealth
from byheart.model.brains import REPO
from byheart.model.scope import GLOBAL, Situation, fold, slug
from byheart.server.ui.request import Page, PageRequest

_ON_A_SHEET = 50
_THIS_REPOSITORY = "/repo"
"""No project's slug has a slash."""


@dataclass(frozen=True)
class Row:
    rule: ListedRule
    health: RuleHealth

    @property
    def scope(self) -> str:
        return _THIS_REPOSITORY if self.rule.brain == REPO else slug(self.rule.project or GLOBAL)


_SORTS: dict[str, Callable[[Row], bool]] = {
    "attention": lambda row: any(s.code != "never_shown" for s in row.health.findings),
    "unseen": lambda row: any(s.code == "never_shown" for s in row.health.findings),
    "checks": lambda row: bool(row.rule.checks),
    "pinned": lambda row: row.rule.lane == "pinned",
    "standing": lambda row: row.rule.lane == "standing",
    "triggered": lambda row: row.rule.lane == "triggered",
    "disabled": lambda row: not row.health.enabled,
}


def show(visit: PageRequest) -> Page:
    caller = visit.caller
    health = {found.ref: found for found in rule_health.of_rules(caller)}
    listed = rules.rules(caller, caller.situation(Situation()), everything=True).rules
    every = [
        Row(rule, found) for rule in listed if (found := health.get(f"{rule.brain}:{rule.id}"))
    ]
    first = [GLOBAL, slug(caller.project or GLOBAL), _THIS_REPOSITORY]
    every.sort(key=lambda row: (first.index(row.scope) if row.scope in first else 3, row.scope))
    names = {row.scope: row.rule.project for row in every}
    names |= {GLOBAL: "Everywhere", _THIS_REPOSITORY: "This repository"}

    words = fold(visit.asked("q")).split()
    matching = [
        row
        for row in every
        if visit.asked("scope") in ("", row.scope)
        and all(word in fold(f"{row.rule.id} {row.rule.text}") for word in words)
    ]
    chosen = list(filter(_SORTS.get(visit.asked("only")), matching))
    sheet = visit.sheet(chosen, _ON_A_SHEET)
    visit.shows(row.rule.id for row in sheet.rows)
    sorts = {name: sum(map(test, matching)) for name, test in _SORTS.items()}
    if not visit.site.local:  # Hooks tell a server nothing, so it cannot know.
        del sorts["unseen"]
    values = {
        "total": len(every),
        "matching": len(matching),
        "sheet": sheet,
        "names": names,
        "scopes": Counter(row.scope for row in every),
        "in_scope": Counter(row.scope for row in chosen),
        "sorts": sorts,
        "days": rule_health.by_day(caller),
    }
    return Page("rules.html", values)
