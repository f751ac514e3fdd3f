"""Embed passages, and compare them with a query."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from byheart.history.index import Index
from byheart.history.question import Question
from byheart.search.vectors import Floats, rounded

if TYPE_CHECKING:
    from byheart.search.embedding import Model

_BATCH = 32
_MOST_COMPARED = 6000
"""Beyond this many passages, only the conversations that are nearest as a whole are compared."""


def embed(index: Index, model: Model, most: int | None = None) -> Iterator[tuple[int, int]]:
    """Embed up to `most` of the passages that wait, the latest first. Yield the progress."""
    _use_model(index, model)
    waiting = index.db.execute(
        "SELECT id FROM unembedded JOIN passages ON id = passage ORDER BY at DESC, id LIMIT ?",
        [most or -1],
    )
    ids = [id for (id,) in waiting]
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        _embed_batch(index, model, batch)
        yield start + len(batch), len(ids)


def _use_model(index: Index, model: Model) -> None:
    """Drop the vectors of any other model."""
    with index.writing():
        if not index.is_for_model(model.name):
            index.db.execute("INSERT OR IGNORE INTO unembedded SELECT passage FROM vectors")
            index.db.execute("DELETE FROM vectors")
            index.db.execute("DELETE FROM centres")
            index.db.execute("REPLACE INTO meta VALUES ('model', ?)", [model.name])


def _embed_batch(index: Index, model: Model, ids: Sequence[int]) -> None:
    rows = index.db.execute(
        """SELECT id, conversation, text FROM unembedded JOIN passages ON id = passage
        WHERE passage IN (SELECT value FROM json_each(?))""",
        [json.dumps(ids)],
    ).fetchall()
    if not rows:
        return
    vectors = rounded(model.embed_passages([text for _, _, text in rows]))
    with index.writing():
        for (id, _, text), vector in zip(rows, vectors, strict=True):
            is_unchanged = index.value("SELECT text FROM passages WHERE id = ?", id) == text
            if is_unchanged:
                index.db.execute("REPLACE INTO vectors VALUES (?, ?)", [id, vector.tobytes()])
                index.db.execute("DELETE FROM unembedded WHERE passage = ?", [id])
        for conversation in {conversation for _, conversation, _ in rows}:
            _update_centre(index, conversation)


def _update_centre(index: Index, conversation: str) -> None:
    """Store the mean direction of a conversation's passages."""
    rows = index.db.execute(
        "SELECT vector FROM passages JOIN vectors ON passage = id WHERE conversation = ? LIMIT ?",
        [conversation, _MOST_COMPARED],
    )
    if blobs := [blob for (blob,) in rows]:
        centre = rounded(_unit_vectors(blobs).mean(axis=0))
        index.db.execute(
            "REPLACE INTO centres SELECT id, site, ?, ? FROM conversations WHERE id = ?",
            [len(blobs), centre.tobytes(), conversation],
        )


def _unit_vectors(blobs: Sequence[bytes]) -> Floats:
    matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    matrix /= np.maximum(lengths, 1)[:, None]
    return matrix


def cosines(
    index: Index, model: Model, question: Question, also: Collection[int]
) -> dict[int, float]:
    """Return the question's cosine with the nearest conversations' passages, and with `also`."""
    if not index.is_for_model(model.name):
        return {}
    query = model.embed_query(question.text)
    nearest = json.dumps(_nearest_conversations(index, query, question))
    rows = index.db.execute(
        """SELECT id, vector FROM passages JOIN vectors ON passage = id
        WHERE conversation IN (SELECT value FROM json_each(?)) AND at BETWEEN ? AND ?
        UNION ALL
        SELECT passage, vector FROM vectors WHERE passage IN (SELECT value FROM json_each(?))""",
        [nearest, question.since, question.until, json.dumps(list(also))],
    )
    blobs = dict(rows)
    if not blobs:
        return {}
    return dict(zip(blobs, (_unit_vectors(list(blobs.values())) @ query).tolist(), strict=True))


def _nearest_conversations(index: Index, query: Floats, question: Question) -> list[str]:
    """Return the conversations nearest to a query, as many as hold `_MOST_COMPARED` passages."""
    rows = index.db.execute(
        "SELECT conversation, passages, vector FROM centres"
        " WHERE site IN (SELECT value FROM json_each(?))",
        [json.dumps(question.sites)],
    ).fetchall()
    if not rows:
        return []
    conversations, sizes, blobs = zip(*rows, strict=True)
    nearest = []
    room = _MOST_COMPARED
    for row in np.argsort(-(_unit_vectors(blobs) @ query), kind="stable"):
        nearest.append(conversations[row])
        room -= sizes[row]
        if room <= 0:
            break
    return nearest
