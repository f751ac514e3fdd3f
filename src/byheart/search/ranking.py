"""Scoring and fusion, as pure functions over the candidates that any store can supply."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from byheart.model import layout
from byheart.search import words
from byheart.search.dates import Period, periods
from byheart.search.query import Match

REACH = 2
"""How many neighbours on each side lend an item their words."""

_MAX_TERMS = 64
_MAX_LENGTH = 4000


@dataclass(frozen=True)
class Question:
    """A query's text, taken apart."""

    text: str
    terms: tuple[str, ...]
    periods: tuple[Period, ...]


@dataclass(frozen=True, slots=True)
class Candidate:
    """One passage of one item."""

    brain: str
    path: str
    number: int
    """Its place among the item's passages."""
    heading: str
    text: str
    terms: str
    """`words.terms` of its text, joined by spaces."""
    label_terms: str = ""
    """The same for its title, headings, tags and aliases."""
    created: float | None = None
    cosine: float | None = None
    """Its likeness to the query, if it has been embedded."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The paths of the items around it in its origin, nearest first."""


@dataclass(frozen=True)
class Pool:
    """One brain's candidates, and the statistics of all its passages."""

    candidates: Sequence[Candidate] = ()
    passages: int = 0
    length: int = 0
    """In terms, over all passages."""
    frequencies: Mapping[str, int] = field(default_factory=dict)
    """How many passages hold each term of the question."""


def parse(text: str, now: datetime) -> Question:
    text = text[:_MAX_LENGTH].encode("utf-8", "replace").decode().replace("\0", " ")
    terms = words.telling_terms(text) or list(dict.fromkeys(words.terms(text)))
    return Question(text, tuple(terms[:_MAX_TERMS]), tuple(periods(text, now)))


def rank(
    question: Question, pools: Sequence[Pool], use: Mapping[str, int], limit: int, floor: float
) -> list[Match]:
    total = sum(pool.passages for pool in pools)
    weights = {}
    for term in question.terms:
        held = sum(pool.frequencies.get(term, 0) for pool in pools)
        weights[term] = math.log(1 + (total - held + 0.5) / (held + 0.5))
    best: dict[tuple[str, str], Match] = {}
    for c in (c for pool in pools for c in pool.candidates):
        own = f"{c.terms} {c.label_terms}".split()
        score = sum(w for term, w in weights.items() if term in own)
        score *= 1 + 0.02 * math.log1p(use.get(f"{c.brain}:{layout.stem(c.path)}", 0))
        if score and ((c.brain, c.path) not in best or best[c.brain, c.path].score < score):
            best[c.brain, c.path] = Match(c.brain, c.path, score, c.heading, c.text)
    return sorted(best.values(), key=lambda m: (-m.score, m.brain, m.path))[:limit]
