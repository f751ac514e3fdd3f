"""The Rules page: every rule by scope, with how it holds, its health and how often it applied."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from byheart.core import rules
from byheart.core.caller import Caller
from byheart.core.results import ListedRule
from byheart.jobs import rule_health
from byheart.jobs.enforce import offering
from byheart.jobs.rule_health import RuleHealth
from byheart.model.brains import REPO
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, Situation, fold, slug
from byheart.server.ui.marks import CHECK_LABELS, START_LABELS, Mark, marks
from byheart.server.ui.pages import retiring, suggestions
from byheart.server.ui.request import Page, PageRequest, Redirect

_PAGE_SIZE = 50
_TICKED = "rule:"
"""What the name of a tick box starts with. The rest is its rule's `brain:id`."""
_THIS_REPOSITORY = "/repo"
"""The scope of a repo brain's rules. It is no project's slug, as none has a slash."""


@dataclass(frozen=True)
class Row:
    """One rule in the list."""

    rule: ListedRule
    health: RuleHealth
    mark: Mark

    @property
    def scope(self) -> str:
        """The key of the heading that it is listed under."""
        return _THIS_REPOSITORY if self.rule.brain == REPO else slug(self.rule.project or GLOBAL)


def _is_marked(name: str, row: Row) -> bool:
    return name in (row.mark.group, row.mark.check, row.mark.start)


_FILTERS: dict[str, Callable[[Row], bool]] = {
    "attention": lambda row: any(finding.code != "never_shown" for finding in row.health.findings),
    "unseen": lambda row: any(finding.code == "never_shown" for finding in row.health.findings),
    **{
        name: partial(_is_marked, name)
        for name in ("enforced", *CHECK_LABELS, "shown", "listed", *START_LABELS)
    },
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
    listed = rules.rules(caller, caller.situation(Situation()), everything=True).rules
    # That has fetched the team's latest, so it comes first.
    health_by_ref = {health.ref: health for health in rule_health.of_rules(caller)}
    mark_by_ref = marks(caller)
    rows = []
    for rule in listed:
        if health := health_by_ref.get(f"{rule.brain}:{rule.id}"):
            rows.append(Row(rule, health, mark_by_ref[health.ref]))
    first = [GLOBAL, slug(caller.project or GLOBAL), _THIS_REPOSITORY]

    def order(row: Row) -> tuple[int, str]:
        return first.index(row.scope) if row.scope in first else len(first), row.scope

    return sorted(rows, key=order)


def _with_suggestions(caller: Caller, rows: Sequence[Row]) -> set[str]:
    """Return the refs of those rows for which `enforce` has a candidate. None is tried."""
    refs = {row.health.ref for row in rows}
    rules = [rule for rule in offering.rules_to_enforce(caller) if offering.ref(rule) in refs]
    return {offering.ref(rule) for rule in rules if offering.count_with_candidates(caller, [rule])}


def _summary(request: PageRequest, rows: Sequence[Row]) -> dict[str, Counter[str]]:
    """Count each group's rules by what they do: this project's, or on a server all of them."""
    own_scopes = (slug(request.caller.project or GLOBAL), _THIS_REPOSITORY)
    groups: dict[str, Counter[str]] = {name: Counter() for name in ("enforced", "shown", "listed")}
    for row in rows:
        if row.mark.group in groups and (row.scope in own_scopes or not request.site.local):
            groups[row.mark.group][row.mark.check or row.mark.start] += 1
    return groups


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
        "summary": _summary(request, all_rows),
        "days": rule_health.by_day(caller),
    }
    if request.site.local:
        values["suggested"] = _with_suggestions(caller, paged.rows)
    return Page("rules.html", values)


def act_on_ticked(request: PageRequest) -> Page | Redirect:
    """Retire the ticked rules, or show the checks that would enforce them."""
    ticked = {name.removeprefix(_TICKED) for name in request.form if name.startswith(_TICKED)}
    if not ticked:
        raise Refusal("usage", "No rule was ticked.", "Tick those that you want.")
    caller = request.caller
    caller.personal.settle()
    chosen = [rule for rule in caller.book.rules(caller.place) if rule.ref in ticked]
    if len(chosen) < len(ticked):
        message = "A ticked rule has been retired or moved since the page was shown."
        raise Refusal("conflict", message, "Nothing was written. Look at the page again.")
    if request.posted("do") == "retire":
        return retiring.retire_rules(request, chosen)
    if not request.site.local:
        message = "A server has no checkout to try checks on."
        raise Refusal("usage", message, "Edit each rule to see its suggested check.")
    return suggestions.show_for(request, chosen)
