"""Find the rules that one rule contradicts, as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from byheart.core.caller import Caller
from byheart.jobs.consolidate.detectors import contradiction
from byheart.jobs.consolidate.dismissals import Dismissals
from byheart.jobs.consolidate.inventory import PAIR_BUDGET, Entry, Inventory
from byheart.jobs.consolidate.wording.claims import claims_of
from byheart.jobs.consolidate.wording.vocabulary import RIVALS_OF, term
from byheart.model.brains import REPO
from byheart.model.item import Item, conditions
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain

NOTE = "It seems to contradict "
"""How each of these notes starts."""

_MOST_COMPARED = 40
_MOST_NOTES = 3
_LONGEST_QUOTE = 200


def notes_on(caller: Caller, rule: Item) -> list[str]:
    """Return a note for each rule that holds in the same place and seems to say the opposite."""
    rivals = (other for other in _closest(caller, rule) if _disagree(caller, rule, other))
    notes = []
    for other in islice(rivals, _MOST_NOTES):
        name = other.id if other.brain == rule.brain else f"{other.brain}:{other.id}"
        quote = " ".join(other.shown.split())[:_LONGEST_QUOTE]
        notes.append(
            f'{NOTE}{name}, which holds in the same place: "{quote}" '
            "Agents are given both, so retire or revise one if they do disagree."
        )
    return notes


def _closest(caller: Caller, rule: Item) -> Iterator[Item]:
    """Yield the rules in use that share the most words with this one, or name its alternatives."""
    words = {word for claim in claims_of(rule.shown) for word in claim.terms}
    words.update(*[group.members for word in words for group in RIVALS_OF.get(word, ())])
    project = _entry(caller, rule).project
    ranked = []
    for other in caller.book.rules(caller.place):
        is_itself = (other.brain, other.path) == (rule.brain, rule.path)
        is_elsewhere = project and other.project and slug(other.project) != project
        if other.enabled and not (is_itself or is_elsewhere):
            theirs = set(map(term, re.findall(r"\w+", other.text.lower())))
            if shared := len(words & theirs):
                ranked.append((-shared, len(theirs), other.brain, other.path))
    readable: list[ReadableBrain] = [*caller.stores, *caller.read_only_folders]
    brains = {brain.name: brain for brain in readable}
    for *_, brain, path in sorted(ranked)[:_MOST_COMPARED]:
        try:
            yield brains[brain].item(path)
        except (KeyError, Refusal):  # It is broken or gone, or not this caller's to read.
            continue


def _disagree(caller: Caller, rule: Item, other: Item) -> bool:
    """Return whether `consolidate` would report the two, and the writer has not said so already."""
    if fold(other.id) in (fold(name).rpartition(":")[2] for name in rule.contradicts):
        return False
    pair = [_entry(caller, rule), _entry(caller, other)]
    inventory = Inventory(pair, [], {}, Dismissals(None), PAIR_BUDGET, embed=None, unreadable=0)
    return any(contradiction.find(inventory))


def _entry(caller: Caller, rule: Item) -> Entry:
    implied = {"project": slug(caller.project)} if rule.brain == REPO and caller.project else {}
    return Entry(rule, implied | conditions(rule), rule.id)
