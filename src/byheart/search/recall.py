"""Search several brains at once, by words and by meaning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from byheart.search.query import Query, Ranking
from byheart.search.ranking import Candidate, Pool, Question, parse, rank, text_to_embed

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

_SMALL_BACKLOG = 1000
"""Up to this many passages are embedded before answering. More are left to `reindex`."""

_SMALL_BACKLOG_SECONDS = 30
_LARGE_BACKLOG_SECONDS = 0.2
_NO_MODEL = "Searched by words only, as no embedding model is loaded. `byheart reindex` fetches it."


class Searchable(Protocol):
    """An index, in SQLite or in PostgreSQL."""

    def pending(self, model: Model) -> tuple[int, int]:
        """Return how many items, and how many passages, this model has yet to embed."""

    def embed(self, model: Model, *, seconds: float) -> object:
        """Embed pending passages for about this long."""

    def statistics(self, question: Question) -> Pool:
        """Return how common the question's terms are, in a pool with no candidates yet."""

    def candidates(
        self, query: Query, question: Question, pool: Pool, vector: tuple[str, Floats] | None
    ) -> list[Candidate]:
        """Return the passages worth scoring. `vector` is a model's name and query vector."""


def search(
    indexes: Sequence[Searchable], query: Query, model: Model | None, use: Mapping[str, int]
) -> Ranking:
    """Return the best matches for a query, by words alone if there is no model.

    The indexes must have been refreshed. `use` counts the reads of each item, by `brain:id`.
    """
    question = parse(query.text, query.now)
    unembedded = sum(_embed_backlog(index, model) for index in indexes) if model else 0
    pools = [index.statistics(question) for index in indexes]
    vector = (model.name, model.embed_query(text_to_embed(question, pools))) if model else None
    pools = [
        replace(pool, candidates=index.candidates(query, question, pool, vector))
        for index, pool in zip(indexes, pools, strict=True)
    ]
    matches = tuple(rank(question, pools, use, query.limit, model.floor if model else None))
    if not model:
        return Ranking("lexical", _NO_MODEL, matches)
    items = "1 item is" if unembedded == 1 else f"{unembedded:,} items are"
    notice = f"{items} not embedded yet, and so found by words only."
    return Ranking(
        "hybrid", f"{notice} `byheart reindex` finishes." if unembedded else None, matches
    )


def _embed_backlog(index: Searchable, model: Model) -> int:
    """Embed as much as a user can wait for, and return how many items are left."""
    _, passages = index.pending(model)
    if not passages:
        return 0
    seconds = _SMALL_BACKLOG_SECONDS if passages <= _SMALL_BACKLOG else _LARGE_BACKLOG_SECONDS
    index.embed(model, seconds=seconds)
    items_left, _ = index.pending(model)
    return items_left
