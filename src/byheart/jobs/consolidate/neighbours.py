"""Find each vector's two nearest neighbours, in close to linear time for a large brain."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from byheart.search.vectors import Floats

_COMPARED_WHOLE = 12_000
_LARGEST_PART = 3000
_TREES = 4
_ROWS_AT_ONCE = 512


def two_nearest(vectors: Floats, least: float) -> list[dict[int, float]]:
    """Return, for each row, its two nearest rows with their cosines, if these reach `least`.

    Many vectors are split into parts by random planes, several times over, and compared only within
    a part. Close neighbours are seldom separated every time.
    """
    nearest: list[dict[int, float]] = [{} for _ in vectors]
    all_rows = np.arange(len(vectors))
    random = np.random.default_rng(0)
    parts = [all_rows]
    if len(vectors) > _COMPARED_WHOLE:
        parts = [
            piece for _ in range(_TREES) for piece in _split_randomly(vectors, all_rows, random)
        ]
    for rows in parts:
        part = vectors[rows]
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            cosines = part[start : start + _ROWS_AT_ONCE] @ part.T
            batch_rows = np.arange(len(cosines))
            cosines[batch_rows, batch_rows + start] = -1
            for _ in range(2):
                best = cosines.argmax(axis=1)
                for at in np.flatnonzero(cosines[batch_rows, best] >= least):
                    nearest[rows[start + at]][int(rows[best[at]])] = float(cosines[at, best[at]])
                cosines[batch_rows, best] = -1
    return [dict(sorted(near.items(), key=lambda pair: -pair[1])[:2]) for near in nearest]


def _split_randomly(
    vectors: Floats, rows: NDArray[np.intp], random: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Halve the rows by random planes until each part is small enough to compare in full."""
    if len(rows) <= _LARGEST_PART:
        yield rows
        return
    one, other = vectors[random.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(vectors[rows] @ (one - other))], 2):
        yield from _split_randomly(vectors, half, random)
