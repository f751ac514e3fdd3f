"""Detect two items with mostly the same title."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Detection
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.merging import differ_in_numbers, suggest_merge
from byheart.jobs.consolidate.pairs import overlap, pairs_sharing_words
from byheart.search.words import telling_terms

_LEAST_OVERLAP = 0.6
_LONGEST = 200


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each pair with similar titles whose scopes intersect."""

    def is_close(shared: int, mine: int, theirs: int) -> bool:
        return shared >= _LEAST_OVERLAP * (mine + theirs - shared)

    titles = {s: s.item.title[:_LONGEST] for s in inventory.statements if s.item.title}
    keyed = [(entry, frozenset(telling_terms(title))) for entry, title in titles.items()]
    for pair in pairs_sharing_words(inventory, "similar_title", keyed, is_close):
        (one, mine), (other, theirs) = (keyed[at] for at in pair)
        apart = differ_in_numbers(titles[one], titles[other]) or _of_one_document(one, other)
        if scopes.intersect(one, other) and not apart:
            evidence = f'Their titles are "{titles[one]}" and "{titles[other]}".'
            yield from suggest_merge(inventory, (one, other), evidence, overlap(mine, theirs))


def _of_one_document(one: Entry, other: Entry) -> bool:
    """Whether both were imported from one file, where a heading is the title of many items."""
    files = {(s.item.origin or "").partition("#")[0] for s in (one, other)}
    return one.item.source == other.item.source == "imported" and len(files) == 1 and all(files)
