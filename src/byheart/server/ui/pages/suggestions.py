"""The page of what `enforce` offers: each check with its evidence, to take several at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from byheart.core.caller import Caller
from byheart.enforce.suggesting import lacks_check
from byheart.guard.rule import Rule
from byheart.jobs.enforce import offering, storing
from byheart.jobs.enforce.trial import Offer
from byheart.model import layout
from byheart.model.item import Item
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.server.ui.request import Page, PageRequest, Redirect

_TICKED = "take:"
"""What the name of a tick box starts with. The rest is its rule's `brain:id`."""


@dataclass(frozen=True)
class Row:
    """One offer in the list."""

    offer: Offer
    entry: Json
    """The offer as `enforce --json` describes it."""

    @property
    def effect(self) -> str:
        """What the rule would do with it."""
        return offering.in_short(self.entry["effect"])

    @property
    def box_name(self) -> str:
        """The name of its tick box."""
        return _TICKED + offering.ref(self.offer.rule)

    @property
    def fingerprint(self) -> str:
        """The value of its tick box, by which only what was on the screen is stored."""
        return _fingerprint(self.offer)


def _fingerprint(offer: Offer) -> str:
    return layout.digest(f"{offer.rule.version} {offer.candidate.fields}".encode())


def show(request: PageRequest) -> Page:
    """List the offers for this project's rules."""
    return _page(request.caller, offering.rules_to_enforce(request.caller))


def show_for(request: PageRequest, ticked: Sequence[Rule]) -> Page:
    """List the offers for the rules that were ticked under Rules, and name those with none."""
    return _page(request.caller, _lacking_checks(request.caller, ticked), ticked)


def _lacking_checks(caller: Caller, rules: Sequence[Rule]) -> list[Item]:
    """Return the items of those rules that are in use, and have no check."""
    stores = {name: offering.store_named(caller, name) for name in {rule.brain for rule in rules}}
    for store in stores.values():
        store.refresh()
    found = (stores[rule.brain].item(rule.path) for rule in rules)
    return [item for item in found if item.enabled and lacks_check(item)]


def _page(caller: Caller, rules: Sequence[Item], ticked: Sequence[Rule] = ()) -> Page:
    """Return the page of offers for some rules, in the three groups of `enforce`."""
    rows = [
        Row(offer, offering.as_entry(caller, offer)) for offer in offering.offers_for(caller, rules)
    ]
    offered = {offering.ref(row.offer.rule) for row in rows}
    checks = [row for row in rows if row.offer.candidate.is_check]
    groups = {
        "Sure checks": [row for row in checks if row.offer.candidate.is_sure],
        "Checks that need your eye": [row for row in checks if not row.offer.candidate.is_sure],
        "Rules to show at their moment": [row for row in rows if not row.offer.candidate.is_check],
    }
    left = [rule for rule in ticked if rule.ref not in offered]
    return Page("suggestions.html", {"groups": groups, "total": len(rows), "left": left})


def enforce(request: PageRequest) -> Redirect:
    """Store the ticked offers, as one operation in each brain."""
    caller = request.caller
    ticked = {
        name.removeprefix(_TICKED): fingerprint
        for name, fingerprint in request.form.items()
        if name.startswith(_TICKED)
    }
    if not ticked:
        raise Refusal("usage", "No rule was ticked.", "Tick those that you want.")
    rules = [rule for rule in caller.book.rules(caller.place) if rule.ref in ticked]
    offers = offering.offers_for(caller, _lacking_checks(caller, rules))
    if {offering.ref(offer.rule): _fingerprint(offer) for offer in offers} != ticked:
        message = "A rule or its suggestion has changed since the page was shown."
        raise Refusal("conflict", message, "Nothing was written. Look at the page again.")
    writes = storing.store_answers(caller, offers)
    if not writes:
        raise Refusal("no_change", "Those are proposed already.", "They wait in the inbox.")
    headline = f"Took {count(len(offers), 'suggestion')}"
    return Redirect("/rules", headline, writes[-1], other_ops=[each.op for each in writes[:-1]])
