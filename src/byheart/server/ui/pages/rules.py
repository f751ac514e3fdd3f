"""The Rules page: every rule by scope, with how it holds, its health and how often it applied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from byheart.core import rules
from byheart.core.caller import Caller
from byheart.core.results import ListedRule
from byheart.jobs import rule_health
from byheart.jobs.enforce import offering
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
    blocks: bool

    @property
    def mark(self) -> str:
        """`enforced`, `shown` at its moment, only `listed`, or `disabled`, as `status` counts."""
        if not self.health.enabled:
            return "disabled"
        if self.blocks:
            return "enforced"
        return "shown" if self.rule.lane == "triggered" else "listed"

    @property
    def scope(self) -> str:
        """The key of the heading that it is listed under."""
        return _THIS_REPOSITORY if self.rule.brain == REPO else slug(self.rule.project or GLOBAL)


_FILTERS: dict[str, Callable[[Row], bool]] = {
    "attention": lambda row: any(finding.code != "never_shown" for finding in row.health.findings),
    "unseen": lambda row: any(finding.code == "never_shown" for finding in row.health.findings),
    "enforced": lambda row: row.mark == "enforced",
    "shown": lambda row: row.mark == "shown",
    "listed": lambda row: row.mark == "listed",
    "pinned": lambda row: row.rule.lane == "pinned",
    "disabled": lambda row: not row.health.enabled,
}
_FILTERS_WITHOUT_CHIPS: dict[str, Callable[[Row], bool]] = {
    "checks": lambda row: bool(row.rule.checks),
    "standing": lambda row: row.rule.lane == "standing",
    "triggered": lambda row: row.rule.lane == "triggered",
}
"""Filters that only an address chooses, since the marks say much the same."""


def _all_rows(caller: Caller) -> list[Row]:
    """Return every rule: global ones, this project's, this repository's, and then the rest."""
    health_by_ref = {health.ref: health for health in rule_health.of_rules(caller)}
    blocking = {rule.ref for rule in caller.book.rules(caller.place) if rule.blocks}
    rows = []
    for rule in rules.rules(caller, caller.situation(Situation()), everything=True).rules:
        if health := health_by_ref.get(f"{rule.brain}:{rule.id}"):
            rows.append(Row(rule, health, blocks=health.ref in blocking))
    first = [GLOBAL, slug(caller.project or GLOBAL), _THIS_REPOSITORY]

    def order(row: Row) -> tuple[int, str]:
        return first.index(row.scope) if row.scope in first else len(first), row.scope

    return sorted(rows, key=order)


def _with_suggestions(caller: Caller, rows: Sequence[Row]) -> set[str]:
    """Return the refs of those rows for which `enforce` has a candidate. None is tried."""
    refs = {row.health.ref for row in rows}
    rules = [rule for rule in offering.rules_to_enforce(caller) if offering.ref(rule) in refs]
    return {offering.ref(rule) for rule in rules if offering.count_with_candidates(caller, [rule])}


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
    is_chosen = (_FILTERS | _FILTERS_WITHOUT_CHIPS).get(request.param("only"))
    chosen = list(filter(is_chosen, matching))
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
    if request.site.local:
        values["coverage"] = offering.coverage(caller)
        values["suggested"] = _with_suggestions(caller, paged.rows)
    return Page("rules.html", values)
