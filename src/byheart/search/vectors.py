"""The passages' vectors: stored as bytes, and held in memory as one matrix.

They are rounded to whole numbers up to 127. That makes the file a quarter of the size, and every
dot product exact in 32-bit floats, so no score depends on the order of the rows.
"""

from __future__ import annotations

import sqlite3
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from byheart.search.database import meta

Floats = NDArray[np.float32]

_ROWS_AT_ONCE = 4096


def rounded(vectors: Floats) -> NDArray[np.int8]:
    """Scale each vector so that its largest component is 127, and round it to bytes."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    integers: NDArray[np.int8] = np.rint(vectors * 127 / np.maximum(largest, 1e-9)).astype(np.int8)
    return integers


@dataclass(frozen=True)
class Similarities:
    """The cosine between one query and every passage."""

    passages: NDArray[np.int64]
    order: NDArray[np.intp]
    """The rows, sorted by passage."""
    cosines: Floats

    def nearest(self, count: int) -> dict[int, float]:
        """Return the cosines of the `count` nearest passages, and of any that tie with the last."""
        least = np.partition(self.cosines, -count)[-count] if count < len(self.cosines) else -2
        rows = np.flatnonzero(self.cosines >= least)
        return dict(zip(self.passages[rows].tolist(), self.cosines[rows].tolist(), strict=True))

    def of(self, passages: list[int]) -> dict[int, float]:
        """Return cosines by passage id, including those of each of these that has a vector."""
        places = np.searchsorted(self.passages, passages, sorter=self.order)
        rows = self.order[np.minimum(places, len(self.order) - 1)]
        return dict(zip(self.passages[rows].tolist(), self.cosines[rows].tolist(), strict=True))


class Matrix:
    """A copy of the `vectors` table that reads only the rows added since it last looked.

    Rows of deleted passages stay until there are many. No file has their ids, so none is found.
    """

    def __init__(self) -> None:
        self._clear(None)

    def _clear(self, source: object) -> None:
        self._source = source
        self._serial = 0
        self._rows: Floats = np.empty((0, 0), np.float32)
        self._lengths: Floats = np.empty(0, np.float32)
        self.passages: NDArray[np.int64] = np.empty(0, np.int64)
        self._order = np.argsort(self.passages)

    def load(self, db: sqlite3.Connection) -> None:
        """Read the new vectors, or all of them if the index or the model has been replaced."""
        source = (meta(db, "epoch"), meta(db, "model"))
        total = int(db.execute("SELECT total(passages) FROM tallies").fetchone()[0])
        if source != self._source or len(self.passages) > total * 1.2 + 100:
            self._clear(source)
        size = len(self.passages)
        added = db.execute(
            "SELECT serial, passage, vector FROM vectors WHERE serial > ? ORDER BY serial",
            (self._serial,),
        )
        while batch := added.fetchmany(_ROWS_AT_ONCE):
            serials, passages, blobs = zip(*batch, strict=True)
            try:
                block = np.frombuffer(b"".join(blobs), np.int8).reshape(len(batch), -1)
                self._append(np.array(passages, np.int64), block, total)
            except (TypeError, ValueError) as error:
                raise sqlite3.DatabaseError("a stored vector is damaged") from error
            self._serial = serials[-1]
        if len(self.passages) != size:
            self._order = np.argsort(self.passages, kind="stable")

    def _append(self, passages: NDArray[np.int64], block: NDArray[np.int8], total: int) -> None:
        """Add rows, growing the matrix to hold the `total` that the index expects."""
        start, end = len(self.passages), len(self.passages) + len(block)
        if end > len(self._rows):
            # Room that is never written to takes no memory.
            larger = np.empty((int(max(end, total) * 1.25) + 256, block.shape[1]), np.float32)
            if start:
                larger[:start] = self._rows[:start]
            self._rows = larger
        rows = self._rows[start:end]
        rows[:] = block
        lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1)
        self._lengths = np.concatenate((self._lengths, lengths))
        self.passages = np.concatenate((self.passages, passages))

    def compare(self, query: Floats) -> Similarities | None:
        """Return the cosine of a query with every passage, or None if there are no vectors."""
        if not len(self.passages):
            return None
        rounded_query = rounded(query).astype(np.float32)
        products = self._rows[: len(self.passages)] @ rounded_query
        cosines = products / (
            self._lengths * max(np.sqrt(rounded_query @ rounded_query), np.float32(1))
        )
        return Similarities(self.passages, self._order, cosines)

    def means(self, groups: list[list[int]]) -> Floats:
        """Return, for each list of rows, the unit vector in their mean direction."""
        means = np.empty((len(groups), self._rows.shape[1]), np.float32)
        for index, rows in enumerate(groups):
            total = (self._rows[rows] / self._lengths[rows, None]).sum(axis=0)
            means[index] = total / max(float(np.linalg.norm(total)), 1e-9)
        return means
