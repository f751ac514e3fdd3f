"""Scoring and fusion, as pure functions over the candidates that any store can supply."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from byheart.model import layout
from byheart.search import words
from byheart.search.dates import Period, periods
from byheart.search.query import Match

_LENT = (0.3, 0.13)
"""The share of its words that an item lends to the next, and to the next but one."""

REACH = len(_LENT)

# Measured with benchmarks/recall.py; docs/recall.md gives the method.
_ANSWER = 0.6  # What a question lends to the item after it.
_BORROWED = 0.95  # For an item with none of the query's words itself.
_DATE, _DATE_ALONE, _DAYS = 0.8, 0.1, 5
_LABEL = 1.5  # A word in a title, heading or tag, against 1 in the text.
_LENGTH = 0.4  # BM25's b.
_MEANING = 0.35
_ORIGIN = 0.2  # The share of the best score in an item's origin that it gains.
_SUBJECT = 0.6
_SUBSTANCE = 0.1  # Among the items of one origin, the very short ones say least.
_USE = 0.1  # The most that being read can add.
_WHEN = 0.4

_LEAD = re.compile(r"(?:[^\s:]{1,30} ){0,2}[^\s:]{1,30}: ")
_ASKS_WHEN = re.compile(r"(?i)\s*(?:when|how long|(?:what|which) (?:year|month|day|date))\b")
_TIME_TERMS = frozenset(
    words.terms(
        "yesterday today tonight tomorrow ago last next recently week weekend month year"
        " monday tuesday wednesday thursday friday saturday sunday"
    )
)
_MAX_TERMS = 64
_MAX_PERIODS = 128
_MAX_LENGTH = 4000

Lenders = list[tuple[int, float]]
"""Where a candidate's neighbours are in the list, and the share that each lends it."""


@dataclass(frozen=True)
class Question:
    """A query's text, taken apart."""

    text: str
    terms: tuple[str, ...]
    periods: tuple[Period, ...]
    asks_when: bool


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
    origin: str | None = None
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
    return Question(
        text,
        tuple(terms[:_MAX_TERMS]),
        tuple(periods(text, now)[:_MAX_PERIODS]),
        bool(_ASKS_WHEN.match(text)),
    )


def gist(question: Question, pools: Sequence[Pool]) -> str:
    """The text to embed. A word that is all over the brain, such as its owner's name, is left out:
    it would draw the vector towards every note that says little else.
    """
    everywhere = max(sum(pool.passages for pool in pools) / 4, 25)
    held = _held(question, pools)
    kept = [
        word
        for word in question.text.split()
        if min((held.get(term, 0) for term in words.telling_terms(word)), default=0) <= everywhere
    ]
    return " ".join(kept) if words.telling_terms(" ".join(kept)) else question.text


def _held(question: Question, pools: Sequence[Pool]) -> dict[str, int]:
    return {term: sum(pool.frequencies.get(term, 0) for pool in pools) for term in question.terms}


def rank(
    question: Question,
    pools: Sequence[Pool],
    use: Mapping[str, int],
    limit: int,
    floor: float | None = None,
) -> list[Match]:
    """The best passage of each of the best items. `floor` is the model's, if there is one."""
    candidates = [candidate for pool in pools for candidate in pool.candidates]
    if not candidates:
        return []
    passages = max(sum(pool.passages for pool in pools), 1)
    usual = max(sum(pool.length for pool in pools) / passages, 1)
    held = _held(question, pools)
    rarity = {term: math.log(1 + (passages - n + 0.5) / (n + 0.5)) for term, n in held.items()}
    lenders = _lenders(candidates)
    counts = [_counts(candidate, question.terms, usual) for candidate in candidates]
    scores = _by_words(counts, lenders, rarity)
    if floor is not None:
        scores = _fused(scores, candidates, lenders, floor, passages)
    elif (top := max(scores)) > 0:
        scores = [score / top for score in scores]

    best_of_origin: dict[str | None, float] = {}
    for candidate, score in zip(candidates, scores, strict=True):
        best_of_origin[candidate.origin] = max(score, best_of_origin.get(candidate.origin, 0))
    scored = []
    for c, score, own in zip(candidates, scores, counts, strict=True):
        if score and (c.before or c.after):
            score += _ORIGIN * best_of_origin[c.origin]
            score *= min(_length(c) / usual, 2) ** _SUBSTANCE * (1 if own else _BORROWED)
        timely = _timeliness(c.created, question.periods)
        if score or timely == 1:
            score = (score + _DATE_ALONE * timely) * (1 + _DATE * timely) * _fit(c, question, own)
            reads = use.get(f"{c.brain}:{layout.stem(c.path)}", 0) if use else 0
            scored.append((round(score * (1 + _USE * reads / (reads + 5)), 6), c))
    scored.sort(key=lambda pair: (-pair[0], pair[1].brain, pair[1].path, pair[1].number))
    best: dict[tuple[str, str], Match] = {}
    for score, c in scored:
        if len(best) < limit:
            best.setdefault((c.brain, c.path), Match(c.brain, c.path, score, c.heading, c.text))
    return list(best.values())


def _length(candidate: Candidate) -> int:
    return candidate.terms.count(" ") + 1


def _counts(candidate: Candidate, terms: Sequence[str], usual: float) -> dict[str, float]:
    """How often it has each term, allowing for its length."""
    text, label = candidate.terms.split(), candidate.label_terms.split()
    size = 1 - _LENGTH + _LENGTH * len(text) / usual
    return {
        term: text.count(term) / size + _LABEL * (term in label)
        for term in terms
        if term in text or term in label
    }


def _lenders(candidates: Sequence[Candidate]) -> list[Lenders]:
    """A turn of a conversation, or a piece of a document, is read with those around it."""
    first = {(c.brain, c.path): at for at, c in enumerate(candidates) if not c.number}
    lenders = []
    for c in candidates:
        lending = []
        for side in (c.before, c.after):
            for distance, path in enumerate(side):
                if (at := first.get((c.brain, path))) is not None:
                    asks = side is c.before and not distance and "?" in candidates[at].text
                    lending.append((at, _ANSWER if asks else _LENT[distance]))
        lenders.append(lending)
    return lenders


def _by_words(
    counts: list[dict[str, float]], lenders: list[Lenders], rarity: dict[str, float]
) -> list[float]:
    """BM25, scaled so that having every term once gives about 1.

    Scaling by the best score instead would let one stray word outweigh a match by meaning.
    """
    whole = sum(rarity.values()) / 2
    scores = []
    for own, lending in zip(counts, lenders, strict=True):
        total = dict(own)
        for at, share in lending:
            for term, count in counts[at].items():
                total[term] = total.get(term, 0) + share * count
        scores.append(sum(rarity[term] * n / (n + 1) / whole for term, n in total.items()))
    return scores


def _fused(
    by_words: list[float],
    candidates: Sequence[Candidate],
    lenders: list[Lenders],
    floor: float,
    passages: int,
) -> list[float]:
    """Add meaning to words. What has neither a word nor a likeness beyond chance gets 0."""
    room = 1 - floor
    zero = floor - 0.15 * room
    chance = floor + 0.07 * room * math.log10(max(passages, 30) / 50)  # More passages, more luck.
    above = [max((c.cosine or 0) - zero, 0) for c in candidates]
    meaning = [
        own + max((share * above[at] for at, share in lending), default=0) / 2
        for own, lending in zip(above, lenders, strict=True)
    ]
    top = max(*meaning, chance - zero)
    # Once something is clearly related, so is whatever comes close to it.
    least = max(max(above) / 4, (chance - zero) / 2) if max(above) >= chance - zero else math.inf
    fused = []
    for c, lexical, own, likeness in zip(candidates, by_words, above, meaning, strict=True):
        if c.cosine is None:
            fused.append(lexical * (1 - _MEANING + _MEANING * min(lexical, 1)))
        elif lexical or own >= least:
            fused.append((1 - _MEANING) * lexical + _MEANING * likeness / top)
        else:
            fused.append(0)
    return fused


def _timeliness(created: float | None, named: Sequence[Period]) -> float:
    """1 inside a period that the query names. Things are more often noted after than before."""
    if created is None or not named:
        return 0
    days = min(max(3 * (start - created), created - end, 0) for start, end in named) / 86_400
    return 1 / (1 + (days / _DAYS) ** 2)


def _fit(candidate: Candidate, question: Question, own: Mapping[str, float]) -> float:
    """Favour a text that opens `Subject:` with a word of the query, or tells when if asked."""
    lead = _LEAD.match(candidate.text) if own else None
    fit = 1 + _SUBJECT if lead and any(term in own for term in words.terms(lead[0])) else 1
    if question.asks_when and not _TIME_TERMS.isdisjoint(candidate.terms.split()):
        fit *= 1 + _WHEN
    return fit
