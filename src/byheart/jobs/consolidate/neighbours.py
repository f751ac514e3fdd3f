"""Each vector's two nearest, at a cost that grows little faster than their number."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from byheart.search.vectors import Floats

_COMPARED_WHOLE = 12_000
_LEAF = 3000
_TREES = 4
_ROWS_AT_ONCE = 512


def two_nearest(vectors: Floats, least: float) -> list[dict[int, float]]:
    """By row, the cosines of up to two other rows, nearest first, that reach `least`.

    A large brain is cut into parts by random planes, several times over. Close neighbours are
    seldom parted every time.
    """
    found: list[dict[int, float]] = [{} for _ in vectors]
    every, chance = np.arange(len(vectors)), np.random.default_rng(0)
    parts = [every]
    if len(vectors) > _COMPARED_WHOLE:
        parts = [leaf for _ in range(_TREES) for leaf in _leaves(vectors, every, chance)]
    for rows in parts:
        part = vectors[rows]
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            cosines = part[start : start + _ROWS_AT_ONCE] @ part.T
            own = np.arange(len(cosines))
            cosines[own, own + start] = -1
            for _ in range(2):
                best = cosines.argmax(axis=1)
                for at in np.flatnonzero(cosines[own, best] >= least):
                    found[rows[start + at]][int(rows[best[at]])] = float(cosines[at, best[at]])
                cosines[own, best] = -1
    return [dict(sorted(near.items(), key=lambda pair: -pair[1])[:2]) for near in found]


def _leaves(
    vectors: Floats, rows: NDArray[np.intp], chance: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    if len(rows) <= _LEAF:
        yield rows
        return
    one, other = vectors[chance.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(vectors[rows] @ (one - other))], 2):
        yield from _leaves(vectors, half, chance)
