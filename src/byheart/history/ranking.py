"""Rank passages for a question, by words and, where they are embedded, by meaning."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from byheart.history.index import Index
from byheart.history.passages import excerpt
from byheart.history.question import Question
from byheart.search.schema import any_of
from byheart.search.words import telling_terms, terms

if TYPE_CHECKING:
    from byheart.search.embedding import Model

_LEAST_WORDS_SHARE = 0.3
_MOST_WORDS_SHARE = 0.8
_WORD_CANDIDATES = 1000
_MOST_TERMS = 64
_MOST_POSTINGS = 12_000
"""A search looks for a question's rarest terms, until this many passages hold them."""
_ABOVE_FLOOR = 0.1
"""By how much a passage that shares no word with the question must pass the model's floor."""


class Match(NamedTuple):
    """A passage that was found."""

    conversation: str
    number: int
    speaker: str
    at: str
    line: int
    text: str
    client: str
    origin: str
    project: str
    score: float


def rank(index: Index, question: Question, model: Model | None) -> tuple[list[Match], bool]:
    """Return the best passages, each cut to its best lines, and whether meaning had a part."""
    weights = _term_weights(index, question.text)
    scores = _word_scores(index, question, list(weights))
    cosines = {}
    if model:
        from byheart.history import meaning  # numpy is slow to import.

        if cosines := meaning.cosines(index, model, question, scores):
            share = _words_share(index, question.text, weights, scores)
            scores = _blended(scores, cosines, share, model.floor + _ABOVE_FLOOR)
    matches: dict[str, Match] = {}
    for id in sorted(scores, key=lambda id: (-scores[id], -id)):
        if match := _match(index, id, scores[id]):
            shown = excerpt(match.text, weights)
            matches.setdefault(shown, match._replace(text=shown))
        if len(matches) == question.limit:
            break
    return list(matches.values()), bool(cosines)


def _term_weights(index: Index, text: str) -> dict[str, float]:
    """Return the terms to look for, the rarest first, each with a weight for its rarity."""
    counts = {
        term: index.value("SELECT doc FROM vocabulary WHERE term = ?", term) or 0
        for term in telling_terms(text)[:_MOST_TERMS]
    }
    total = index.value("SELECT max(id) FROM passages") or 1
    weights: dict[str, float] = {}
    postings = 0
    for term in sorted(counts, key=lambda term: counts[term]):
        postings += counts[term]
        if weights and postings > _MOST_POSTINGS:
            break
        if counts[term]:
            weights[term] = math.log(1 + total / counts[term])
    return weights


def _word_scores(index: Index, question: Question, wanted: list[str]) -> dict[int, float]:
    """Return the BM25 scores of the best passages, as shares of the best one's."""
    if not wanted:
        return {}
    rows = index.db.execute(
        """SELECT id, -bm25(words) AS score FROM words CROSS JOIN passages ON id = words.rowid
        WHERE words MATCH ? AND site IN (SELECT value FROM json_each(?)) AND at BETWEEN ? AND ?
        ORDER BY score DESC LIMIT ?""",
        [
            any_of(wanted),
            json.dumps(question.sites),
            question.since,
            question.until,
            _WORD_CANDIDATES,
        ],
    )
    scores = dict(rows)
    best = max(scores.values(), default=1)
    return {id: score / best for id, score in scores.items()}


def _words_share(
    index: Index, text: str, weights: Mapping[str, float], words: Mapping[int, float]
) -> float:
    """Return how much words count against meaning.

    If even the best passage has few of the question's words, the question is probably put in
    other words than its answer, and meaning is the better guide.
    """
    if not words:
        return _LEAST_WORDS_SHARE
    best = max(words, key=lambda id: words[id])
    present = set(terms(index.value("SELECT text FROM passages WHERE id = ?", best) or ""))
    usual_weight = fmean(weights.values())
    asked = {term: weights.get(term, usual_weight) for term in telling_terms(text)}
    coverage = sum(asked[term] for term in asked if term in present) / sum(asked.values())
    return _LEAST_WORDS_SHARE + (_MOST_WORDS_SHARE - _LEAST_WORDS_SHARE) * coverage


def _blended(
    words: Mapping[int, float],
    cosines: Mapping[int, float],
    words_share: float,
    least_cosine: float,
) -> dict[int, float]:
    """Return scores from words and meaning. A passage with no vector keeps its words' score."""
    middle = median(cosines.values())
    spread = max(cosines.values()) - middle
    scores = dict(words)
    for id, cosine in cosines.items():
        if id in words or cosine >= least_cosine:
            nearness = max(cosine - middle, 0) / spread if spread else 1
            scores[id] = words_share * words.get(id, 0) + (1 - words_share) * nearness
    return scores


def _match(index: Index, id: int, score: float) -> Match | None:
    """Return a passage as a match, or None if it has just been deleted."""
    row = index.db.execute(
        """SELECT conversation, number, speaker, at, line, text, client, origin, project, ?
        FROM passages JOIN conversations ON conversations.id = conversation
        JOIN sites ON sites.id = passages.site WHERE passages.id = ?""",
        [round(score, 4), id],
    ).fetchone()
    return Match(*row) if row else None
