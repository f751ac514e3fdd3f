"""Find the pairs of items that are worth comparing, without trying every pair."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from byheart.jobs.consolidate.inventory import Entry, Inventory

Keys = frozenset[str]

_KEYS_LOOKED_UP = 4
_WORD_COUNTS_PER_PAIR = 40
"""Counting two texts' shared words is this much cheaper than comparing the texts."""


def pairs_sharing_words(
    inventory: Inventory,
    detector: str,
    keyed: Sequence[tuple[Entry, Keys]],
    is_close: Callable[[int, int, int], bool],
) -> Iterator[tuple[int, int]]:
    """Yield pairs of positions in `keyed` that share a rare word and could be in one project.

    `is_close` filters them: it is given how many words the two share, and how many each has. Rules
    and rare words come first, so that what the budget leaves out is the least likely to matter.
    """
    index: dict[str, dict[str, list[int]]] = {}
    for position, (entry, keys) in enumerate(keyed):
        for key in keys:
            index.setdefault(key, {}).setdefault(entry.project, []).append(position)
    key_counts = Counter(key for _, keys in keyed for key in keys)

    def positions_with(key: str, project: str) -> list[list[int]]:
        by_project = index[key]
        return (
            [by_project[project], by_project.get("", [])] if project else list(by_project.values())
        )

    lookups = []
    for position, (entry, keys) in enumerate(keyed):
        project = entry.project
        counts = [
            (sum(map(len, positions_with(key, project))) if project else key_counts[key], key)
            for key in keys
        ]
        rarest = sorted(counted for counted in counts if counted[0] > 1)[:_KEYS_LOOKED_UP]
        lookups += [(not entry.binds, count, key, position) for count, key in rarest]

    seen: set[tuple[int, int]] = set()
    word_counts_left = inventory.pair_budget * _WORD_COUNTS_PER_PAIR
    for _, count, key, position in sorted(lookups):
        word_counts_left -= count
        if word_counts_left < 0:
            inventory.over_budget.append(detector)
            return
        one, keys_of_one = keyed[position]
        for positions in positions_with(key, one.project):
            for other_position in positions:
                other, keys_of_other = keyed[other_position]
                if other is one or not is_close(
                    len(keys_of_one & keys_of_other), len(keys_of_one), len(keys_of_other)
                ):
                    continue
                if (
                    pair := (min(position, other_position), max(position, other_position))
                ) not in seen:
                    if len(seen) == inventory.pair_budget:
                        inventory.over_budget.append(detector)
                        return
                    seen.add(pair)
                    yield pair


def overlap(one: Keys, other: Keys) -> float:
    """Return the share of all their words that both sets have, from 0 to 1."""
    return len(one & other) / len(one | other) if one or other else 0
