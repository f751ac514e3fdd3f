"""Search several brains at once, by words and by meaning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from byheart.search.query import Query, Ranking
from byheart.search.ranking import Candidate, Pool, Question, gist, parse, rank

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

_QUICK = 1000
"""Up to this many passages are embedded before answering. More are left to `reindex`."""

_QUICK_SECONDS = 30
_HURRIED_SECONDS = 0.2
_NO_MODEL = "Searched by words only, as no embedding model is loaded. `byheart reindex` fetches it."


class Searchable(Protocol):
    """An index, in SQLite or in PostgreSQL."""

    def pending(self, model: Model) -> tuple[int, int]: ...

    def embed(self, model: Model, *, seconds: float) -> object: ...

    def statistics(self, question: Question) -> Pool: ...

    def candidates(
        self, query: Query, question: Question, pool: Pool, vector: tuple[str, Floats] | None
    ) -> list[Candidate]: ...


def search(
    indexes: Sequence[Searchable], query: Query, model: Model | None, use: Mapping[str, int]
) -> Ranking:
    """Rank what the indexes hold; refresh them first. `use` counts reads by `brain:id`."""
    question = parse(query.text, query.now)
    waiting = sum(_catch_up(index, model) for index in indexes) if model else 0
    pools = [index.statistics(question) for index in indexes]
    vector = (model.name, model.embed_query(gist(question, pools))) if model else None
    pools = [
        replace(pool, candidates=index.candidates(query, question, pool, vector))
        for index, pool in zip(indexes, pools, strict=True)
    ]
    matches = tuple(rank(question, pools, use, query.limit, model.floor if model else None))
    if not model:
        return Ranking("lexical", _NO_MODEL, matches)
    items = "1 item is" if waiting == 1 else f"{waiting:,} items are"
    notice = f"{items} not embedded yet, and so found by words only."
    return Ranking("hybrid", f"{notice} `byheart reindex` finishes." if waiting else None, matches)


def _catch_up(index: Searchable, model: Model) -> int:
    """Embed what can be embedded while someone waits, and count the items that are left."""
    _, passages = index.pending(model)
    if not passages:
        return 0
    index.embed(model, seconds=_QUICK_SECONDS if passages <= _QUICK else _HURRIED_SECONDS)
    return index.pending(model)[0]
