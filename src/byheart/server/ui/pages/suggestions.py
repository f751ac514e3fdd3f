"""The page of what `enforce` offers: each check with its evidence, to take several at once."""

from __future__ import annotations

from dataclasses import dataclass

from byheart.core.caller import Caller
from byheart.jobs.enforce import offering, storing
from byheart.jobs.enforce.trial import Offer
from byheart.model import layout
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
    def box_name(self) -> str:
        """The name of its tick box."""
        return _TICKED + offering.ref(self.offer.rule)

    @property
    def fingerprint(self) -> str:
        """The value of its tick box, by which only what was on the screen is stored."""
        return _fingerprint(self.offer)


def _fingerprint(offer: Offer) -> str:
    return layout.digest(f"{offer.rule.version} {offer.candidate.fields}".encode())


def _rows(caller: Caller) -> list[Row]:
    offers = offering.offers_for(caller, offering.rules_to_enforce(caller))
    return [Row(offer, offering.as_entry(caller, offer)) for offer in offers]


def show(request: PageRequest) -> Page:
    """List the offers for this project's rules, in the three groups of `enforce`."""
    rows = _rows(request.caller)
    checks = [row for row in rows if row.offer.candidate.is_check]
    groups = {
        "Sure checks": [row for row in checks if row.offer.candidate.is_sure],
        "Checks that need your eye": [row for row in checks if not row.offer.candidate.is_sure],
        "Rules to show at their moment": [row for row in rows if not row.offer.candidate.is_check],
    }
    return Page("suggestions.html", {"groups": groups, "total": len(rows)})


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
    rules = [rule for rule in offering.project_rules(caller) if offering.ref(rule) in ticked]
    offers = offering.offers_for(caller, rules)
    if {offering.ref(offer.rule): _fingerprint(offer) for offer in offers} != ticked:
        message = "A rule or its suggestion has changed since the page was shown."
        raise Refusal("conflict", message, "Nothing was written. Look at the page again.")
    writes = storing.store_answers(caller, offers)
    if not writes:
        raise Refusal("no_change", "Those are proposed already.", "They wait in the inbox.")
    headline = f"Took {count(len(offers), 'suggestion')}"
    if len(writes) > 1:
        headline += ", in two brains. Activity can undo each"
    return Redirect("/rules", headline, writes[-1])
