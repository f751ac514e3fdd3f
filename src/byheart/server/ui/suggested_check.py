"""The check that the words in the editor call for, before the rule is saved."""

from __future__ import annotations

from dataclasses import dataclass, replace

from byheart.core.caller import Caller
from byheart.enforce.candidate import Candidate
from byheart.enforce.suggesting import suggest
from byheart.jobs.enforce.offering import checkout_of, in_short, root_to_try
from byheart.jobs.enforce.trial import ProjectTrial
from byheart.model import layout
from byheart.model.item import MAX_SHOWN
from byheart.server.ui import drafts
from byheart.server.ui.drafts import Draft
from byheart.verbs import hints

_LONGEST = 10 * MAX_SHOWN
"""A longer first paragraph is no rule's, and reading it would hold up the page."""


@dataclass(frozen=True)
class Suggestion:
    """A check or a trigger to offer, after a trial on the project's files."""

    candidate: Candidate
    effect: str
    evidence: tuple[str, ...]

    @property
    def fingerprint(self) -> str:
        """The value of its tick box, by which only what was on the screen is stored."""
        return layout.digest(str(self.candidate.fields).encode())


def suggestion_for(caller: Caller, draft: Draft) -> Suggestion | None:
    """Return what `enforce` would offer for the rule that a form holds, or None."""
    rule = replace(drafts.as_item(draft), id="draft", path="rules/draft.md")
    if len(rule.shown) > _LONGEST:
        return None
    store = caller.personal
    candidate = suggest(rule, store.shell_table, checkout_of(caller, rule))
    if candidate is None:
        return None
    offer = ProjectTrial(caller, root_to_try(caller, rule)).offer(store, rule, candidate, seconds=0)
    if offer.objections:
        return None
    effect = hints.effect(offer.candidate.applied_to(rule), store.shell_table)
    return Suggestion(offer.candidate, in_short(effect), offer.evidence)
