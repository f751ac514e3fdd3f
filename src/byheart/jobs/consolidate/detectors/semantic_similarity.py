"""Detect items that are close in meaning, by their embeddings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Detection
from byheart.jobs.consolidate.inventory import Entry, Inventory
from byheart.jobs.consolidate.merging import (
    differ_in_numbers,
    shared_fields,
    suggest_merge,
    terms_without_heading,
)
from byheart.jobs.consolidate.pairs import overlap

_LEAST_COSINE = 0.75
_LEAST_UNDER_A_HEADING = 0.4


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield groups of entries that are nearest to one another in meaning.

    Three are enough by themselves. A pair must also share a tag, trigger, check or scope.
    """
    if not inventory.embed:
        return
    import numpy as np  # Slow to import, and of no use without the model.

    from byheart.jobs.consolidate.neighbours import two_nearest

    vectors = inventory.embed()
    entries = [s for s in inventory.statements if (s.item.brain, s.item.path) in vectors]
    if len(entries) < 2:
        return
    matrix = np.stack([vectors[s.item.brain, s.item.path] for s in entries])
    nearest = two_nearest(matrix, _LEAST_COSINE)
    for row, near in enumerate(nearest):
        if not near:
            continue
        three = {row, *near}
        closest = next(iter(near))
        if len(three) == 3 and row == min(three) and all({n, *nearest[n]} == three for n in near):
            least = min(cosine for n in three for cosine in nearest[n].values())
            evidence = f"These three are nearest to one another in meaning (cosine {least:.2f})."
            yield from _suggest_if_alike(
                inventory, [entries[n] for n in sorted(three)], evidence, 1 + least
            )
        one, other = entries[row], entries[closest]
        is_mutual = row < closest and next(iter(nearest[closest]), None) == row
        if is_mutual and (shared := _shared_context(one, other)):
            evidence = (
                f"Each is the other's nearest in meaning (cosine {near[closest]:.2f}), "
                f"and they share {shared}."
            )
            yield from _suggest_if_alike(inventory, [one, other], evidence, near[closest])


def _shared_context(one: Entry, other: Entry) -> str:
    """Return a phrase for one thing that the entries share, or "" if there is none."""
    if fields := shared_fields(one, other):
        return fields[0]
    if scopes.same(one, other):
        return "a scope"
    return "part of a scope" if scopes.covers(one, other) or scopes.covers(other, one) else ""


def _suggest_if_alike(
    inventory: Inventory, entries: Sequence[Entry], evidence: str, strength: float
) -> Iterator[Detection]:
    if not any(_only_look_alike(one, other) for one, other in combinations(entries, 2)):
        yield from suggest_merge(inventory, entries, evidence, strength)


def _only_look_alike(one: Entry, other: Entry) -> bool:
    """Whether two close entries differ in a number, or share little but a heading.

    Embeddings give too little weight to numbers, and too much to a common heading.
    """
    words = terms_without_heading(one, other)
    by_heading = words != (one.terms, other.terms) and overlap(*words) < _LEAST_UNDER_A_HEADING
    return by_heading or differ_in_numbers(one.text, other.text)
