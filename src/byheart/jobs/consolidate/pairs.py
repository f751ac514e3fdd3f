"""Which pairs are worth comparing, found without going through them all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from byheart.jobs.consolidate.survey import Subject, Survey

Keys = frozenset[str]

_KEYS_LOOKED_UP = 4
_GLANCES_A_PAIR = 40
"""Counting two texts' shared words is this much cheaper than comparing the texts."""


def sharing_words(
    survey: Survey,
    detector: str,
    entries: Sequence[tuple[Subject, Keys]],
    is_close: Callable[[int, int, int], bool],
) -> Iterator[tuple[int, int]]:
    """The places of entries that could hold in one project, and share a rare word of either.

    `is_close` is given how many words they share, and how many each has. Rules and rare words
    come first, so that what the budget leaves out is the least likely to matter.
    """
    index: dict[str, dict[str, list[int]]] = {}
    for at, (subject, keys) in enumerate(entries):
        for key in keys:
            index.setdefault(key, {}).setdefault(subject.project, []).append(at)
    everywhere = Counter(key for _, keys in entries for key in keys)

    def holders(key: str, project: str) -> list[list[int]]:
        found = index[key]
        return [found[project], found.get("", [])] if project else list(found.values())

    lookups = []
    for at, (subject, keys) in enumerate(entries):
        project = subject.project
        counts = [
            (sum(map(len, holders(key, project))) if project else everywhere[key], key)
            for key in keys
        ]
        rarest = sorted(counted for counted in counts if counted[0] > 1)[:_KEYS_LOOKED_UP]
        lookups += [(not subject.binds, count, key, at) for count, key in rarest]

    seen: set[tuple[int, int]] = set()
    glances = survey.pair_budget * _GLANCES_A_PAIR
    for _, count, key, at in sorted(lookups):
        if (glances := glances - count) < 0:
            survey.cut_short.append(detector)
            return
        one, mine = entries[at]
        for listed in holders(key, one.project):
            for place in listed:
                other, theirs = entries[place]
                if other is one or not is_close(len(mine & theirs), len(mine), len(theirs)):
                    continue
                if (pair := (min(at, place), max(at, place))) not in seen:
                    if len(seen) == survey.pair_budget:
                        survey.cut_short.append(detector)
                        return
                    seen.add(pair)
                    yield pair


def overlap(one: Keys, other: Keys) -> float:
    return len(one & other) / len(one | other) if one or other else 0
