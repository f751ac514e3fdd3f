"""The Rules page: every rule by scope, with its health and how often it applied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from byheart.core import rules
from byheart.core.caller import Caller
from byheart.core.results import ListedRule
from byheart.jobs import rule_health
from byheart.jobs.rule_health import RuleHealth
from byheart.model.brains import REPO
from byheart.model.scope import GLOBAL, Situation, fold, slug
from byheart.server.ui.request import Page, PageRequest

_PAGE_SIZE = 50
_THIS_REPOSITORY = "/repo"
"""The scope of a repo brain's rules. It is no project's slug, as none has a slash."""


@dataclass(frozen=True)
class Row:
    """One rule in the list."""

    rule: ListedRule
    health: RuleHealth

    @property
    def scope(self) -> str:
        """The key of the heading that it is listed under."""
        return _THIS_REPOSITORY if self.rule.brain == REPO else slug(self.rule.project or GLOBAL)


_FILTERS: dict[str, Callable[[Row], bool]] = {
    "attention": lambda row: any(finding.code != "never_shown" for finding in row.health.findings),
    "unseen": lambda row: any(finding.code == "never_shown" for finding in row.health.findings),
    "checks": lambda row: bool(row.rule.checks),
    "pinned": lambda row: row.rule.lane == "pinned",
    "standing": lambda row: row.rule.lane == "standing",
    "triggered": lambda row: row.rule.lane == "triggered",
    "disabled": lambda row: not row.health.enabled,
}


def _all_rows(caller: Caller) -> list[Row]:
    """Return every rule: global ones, this project's, this repository's, and then the rest."""
    health_by_ref = {health.ref: health for health in rule_health.of_rules(caller)}
    rows = []
    for rule in rules.rules(caller, caller.situation(Situation()), everything=True).rules:
        if health := health_by_ref.get(f"{rule.brain}:{rule.id}"):
            rows.append(Row(rule, health))
    first = [GLOBAL, slug(caller.project or GLOBAL), _THIS_REPOSITORY]

    def order(row: Row) -> tuple[int, str]:
        return first.index(row.scope) if row.scope in first else len(first), row.scope

    return sorted(rows, key=order)


def show(request: PageRequest) -> Page:
    """List the rules that match the words, the scope and the filter in the URL."""
    caller = request.caller
    all_rows = _all_rows(caller)
    names = {row.scope: row.rule.project for row in all_rows}
    names |= {GLOBAL: "Everywhere", _THIS_REPOSITORY: "This repository"}

    words = fold(request.param("q")).split()
    matching = [
        row
        for row in all_rows
        if request.param("scope") in ("", row.scope)
        and all(word in fold(f"{row.rule.id} {row.rule.text}") for word in words)
    ]
    chosen = list(filter(_FILTERS.get(request.param("only")), matching))
    paged = request.paginate(chosen, _PAGE_SIZE)
    request.log_shown(row.rule.id for row in paged.rows)
    filters = {name: sum(map(test, matching)) for name, test in _FILTERS.items()}
    if not request.site.local:  # Hooks do not tell a server which rules were shown.
        del filters["unseen"]
    values = {
        "total": len(all_rows),
        "matching": len(matching),
        "paged": paged,
        "names": names,
        "scopes": Counter(row.scope for row in all_rows),
        "in_scope": Counter(row.scope for row in chosen),
        "filters": filters,
        "days": rule_health.by_day(caller),
    }
    return Page("rules.html", values)
