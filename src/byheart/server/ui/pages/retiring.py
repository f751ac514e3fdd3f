"""Retire one item or several rules, and say which checks end with them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from byheart.core import items
from byheart.core.results import Written
from byheart.guard.rule import Rule
from byheart.model.brains import TEAM
from byheart.model.plurals import count
from byheart.server.ui.request import PageRequest, Redirect, link_to, ref

_REASON = "Retired on the review page."
_MOST_NAMED = 5


def retire(request: PageRequest) -> Redirect:
    """Move an item to the archive."""
    item_ref = request.posted("ref")
    rules = request.caller.book.rules(request.caller.place)
    written = _retire_one(request, item_ref)
    retired = [rule for rule in rules if ref(rule.brain, rule.path) == item_ref]
    detail = _ended_checks(retired) if written.status == "stored" else ""
    next_page = request.back(link_to(f"/items/{item_ref}"))
    return Redirect(next_page, "Retired {}", written, detail=detail)


def retire_rules(request: PageRequest, rules: Sequence[Rule]) -> Redirect:
    """Retire rules as one operation in each brain, but for those that may become proposals."""
    apart = [rule for rule in rules if _may_be_proposed(request, rule)]
    together = [rule for rule in rules if rule not in apart]
    refs = [ref(rule.brain, rule.path) for rule in together]
    writes = items.retire_together(request.caller, refs, reason=_REASON)
    retired = list(together)
    for rule in apart:
        writes.append(_retire_one(request, ref(rule.brain, rule.path)))
        if writes[-1].status == "stored":
            retired.append(rule)
    detail = _ended_checks(retired)
    if retired and len(retired) < len(rules):
        detail += f" Waiting for approval: {count(len(rules) - len(retired), 'more rule')}."
    if retired:
        writes = [written for written in writes if written.status == "stored"]
    headline = f"Retired {count(len(retired), 'rule')}"
    *earlier_ops, _ = (written.op for written in writes)
    return Redirect(
        request.back("/rules"), headline, writes[-1], detail=detail, other_ops=earlier_ops
    )


def _may_be_proposed(request: PageRequest, rule: Rule) -> bool:
    if request.site.local:
        return request.proposes or rule.brain == TEAM
    return request.proposes or (not rule.project and request.visitor.role != "admin")


def _retire_one(request: PageRequest, item_ref: str) -> Written:
    reason = request.reason(_REASON)
    return request.write(partial(items.retire, request.caller, item_ref, reason=reason))


def _ended_checks(retired: Sequence[Rule]) -> str:
    """Return a sentence on those of the retired rules that stopped or warned of something."""
    ids = [f"`{rule.id}`" for rule in retired if rule.enabled and (rule.blocks or rule.checks)]
    if not ids:
        return ""
    if len(ids) > _MOST_NAMED:
        ids[_MOST_NAMED:] = [f"{len(ids) - _MOST_NAMED} more"]
    return f"This ends the {'check' if len(ids) == 1 else 'checks'} of {', '.join(ids)}."
