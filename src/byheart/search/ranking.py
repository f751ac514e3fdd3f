"""Score and rank candidate passages, by words and by meaning, for either kind of index.

Items from one origin, such as the turns of a conversation, are neighbours. Each is scored on its
own words and on a share of its neighbours'.
"""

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

_NEIGHBOUR_SHARES = (0.3, 0.13)
"""How much the words of the next item count, and those of the next but one."""

REACH = len(_NEIGHBOUR_SHARES)
"""How many items on each side are neighbours."""

# Measured with benchmarks/recall.py; docs/benchmarks.md gives the method.
_QUESTION_SHARE = 0.6  # How much the words of a question count for the item after it.
_NO_OWN_WORDS_FACTOR = 0.95  # For an item with none of the query's words itself.
_DATE_BOOST = 0.8  # For an item from a period that the query names.
_DATE_SCORE = 0.1  # What such an item scores for its date alone.
_DATE_HALF_DAYS = 5  # This long after the period, an item gets half of both.
_LABEL_WEIGHT = 1.5  # A word in a title, heading or tag, against 1 in the text.
_BM25_B = 0.4  # How much a passage's length counts against it.
_MEANING_WEIGHT = 0.35  # The rest of the weight goes to words.
_ORIGIN_SHARE = 0.2  # The share of the best score in an item's origin that it gains.
_SUBJECT_BOOST = 0.6  # For a text that opens with a word of the query and a colon.
_LENGTH_EXPONENT = 0.1  # Among the items of one origin, the very short ones say least.
_USE_BOOST = 0.1  # The most that being read can add.
_WHEN_BOOST = 0.4  # For a text that mentions a time, if the query asks when.

_SUBJECT_LABEL = re.compile(r"(?:[^\s:]{1,30} ){0,2}[^\s:]{1,30}: ")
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

Neighbours = list[tuple[int, float]]
"""The index of each of a candidate's neighbours, and how much its words count."""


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
    """Its similarity to the query, if it has been embedded."""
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
    """Take a query's text apart into its terms and the dates that it names."""
    text = text[:_MAX_LENGTH].encode("utf-8", "replace").decode().replace("\0", " ")
    terms = words.telling_terms(text) or list(dict.fromkeys(words.terms(text)))
    return Question(
        text,
        tuple(terms[:_MAX_TERMS]),
        tuple(periods(text, now)[:_MAX_PERIODS]),
        bool(_ASKS_WHEN.match(text)),
    )


def text_to_embed(question: Question, pools: Sequence[Pool]) -> str:
    """Return the question without any word that is all over the brain, such as its owner's name.

    Such a word would draw the vector towards every note that says little else.
    """
    too_common = max(sum(pool.passages for pool in pools) / 4, 25)
    frequencies = _frequencies(question, pools)
    kept = [
        word
        for word in question.text.split()
        if min((frequencies.get(term, 0) for term in words.telling_terms(word)), default=0)
        <= too_common
    ]
    return " ".join(kept) if words.telling_terms(" ".join(kept)) else question.text


def _frequencies(question: Question, pools: Sequence[Pool]) -> dict[str, int]:
    """Return how many passages, over all brains, hold each term of the question."""
    return {term: sum(pool.frequencies.get(term, 0) for pool in pools) for term in question.terms}


def rank(
    question: Question,
    pools: Sequence[Pool],
    use: Mapping[str, int],
    limit: int,
    floor: float | None = None,
) -> list[Match]:
    """Return the best passage of each of the best items.

    `floor` is the model's cosine for unrelated texts, or None to rank by words alone. `use` counts
    the reads of each item, by `brain:id`.
    """
    candidates = [candidate for pool in pools for candidate in pool.candidates]
    if not candidates:
        return []
    passages = max(sum(pool.passages for pool in pools), 1)
    mean_length = max(sum(pool.length for pool in pools) / passages, 1)
    frequencies = _frequencies(question, pools)
    rarity = {
        term: math.log(1 + (passages - n + 0.5) / (n + 0.5)) for term, n in frequencies.items()
    }
    neighbours = _neighbours(candidates)
    counts = [_term_counts(candidate, question.terms, mean_length) for candidate in candidates]
    scores = _word_scores(counts, neighbours, rarity)
    if floor is not None:
        scores = _add_meaning(scores, candidates, neighbours, floor, passages)
    elif (top := max(scores)) > 0:
        scores = [score / top for score in scores]

    best_of_origin: dict[str | None, float] = {}
    for candidate, score in zip(candidates, scores, strict=True):
        best_of_origin[candidate.origin] = max(score, best_of_origin.get(candidate.origin, 0))
    scored = []
    for candidate, score, own_counts in zip(candidates, scores, counts, strict=True):
        if score and (candidate.before or candidate.after):
            score += _ORIGIN_SHARE * best_of_origin[candidate.origin]
            length_factor = min(_length(candidate) / mean_length, 2) ** _LENGTH_EXPONENT
            score *= length_factor * (1 if own_counts else _NO_OWN_WORDS_FACTOR)
        closeness = _date_closeness(candidate.created, question.periods)
        if score or closeness == 1:
            score += _DATE_SCORE * closeness
            score *= 1 + _DATE_BOOST * closeness
            score *= _wording_boost(candidate, question, own_counts)
            reads = use.get(f"{candidate.brain}:{layout.stem(candidate.path)}", 0) if use else 0
            score *= 1 + _USE_BOOST * reads / (reads + 5)
            scored.append((round(score, 6), candidate))
    return _best_matches(scored, limit)


def _best_matches(scored: list[tuple[float, Candidate]], limit: int) -> list[Match]:
    """Return a match for each of the best items, made from its best passage."""

    def best_first(pair: tuple[float, Candidate]) -> tuple[float, str, str, int]:
        score, candidate = pair
        return -score, candidate.brain, candidate.path, candidate.number

    matches: dict[tuple[str, str], Match] = {}
    for score, candidate in sorted(scored, key=best_first):
        if len(matches) >= limit:
            break
        match = Match(candidate.brain, candidate.path, score, candidate.heading, candidate.text)
        matches.setdefault((candidate.brain, candidate.path), match)
    return list(matches.values())


def _length(candidate: Candidate) -> int:
    return candidate.terms.count(" ") + 1


def _term_counts(
    candidate: Candidate, terms: Sequence[str], mean_length: float
) -> dict[str, float]:
    """Return how often a passage has each term, adjusted for its length and its label."""
    text, label = candidate.terms.split(), candidate.label_terms.split()
    length_factor = 1 - _BM25_B + _BM25_B * len(text) / mean_length
    return {
        term: text.count(term) / length_factor + (_LABEL_WEIGHT if term in label else 0)
        for term in terms
        if term in text or term in label
    }


def _neighbours(candidates: Sequence[Candidate]) -> list[Neighbours]:
    """Return the neighbours of each candidate. An item is represented by its first passage."""
    first_passages = {
        (candidate.brain, candidate.path): index
        for index, candidate in enumerate(candidates)
        if candidate.number == 0
    }
    neighbours = []
    for candidate in candidates:
        nearby = []
        for side in (candidate.before, candidate.after):
            for distance, path in enumerate(side):
                if (index := first_passages.get((candidate.brain, path))) is not None:
                    is_just_before = side is candidate.before and distance == 0
                    if is_just_before and "?" in candidates[index].text:
                        nearby.append((index, _QUESTION_SHARE))
                    else:
                        nearby.append((index, _NEIGHBOUR_SHARES[distance]))
        neighbours.append(nearby)
    return neighbours


def _word_scores(
    counts: list[dict[str, float]], neighbours: list[Neighbours], rarity: dict[str, float]
) -> list[float]:
    """Return each candidate's BM25 score, scaled so that having every term once gives about 1.

    Scaling by the best score instead would let one stray word outweigh a match by meaning.
    """
    scale = sum(rarity.values()) / 2
    scores = []
    for own, nearby in zip(counts, neighbours, strict=True):
        total = dict(own)
        for index, share in nearby:
            for term, count in counts[index].items():
                total[term] = total.get(term, 0) + share * count
        scores.append(
            sum(rarity[term] * count / (count + 1) / scale for term, count in total.items())
        )
    return scores


def _add_meaning(
    word_scores: list[float],
    candidates: Sequence[Candidate],
    neighbours: list[Neighbours],
    floor: float,
    passages: int,
) -> list[float]:
    """Blend word scores with cosines. No shared word and a cosine within chance gives 0."""
    cosine_range = 1 - floor
    baseline = floor - 0.15 * cosine_range
    chance = floor + 0.07 * cosine_range * math.log10(
        max(passages, 30) / 50
    )  # More passages, more luck.
    excess = [max((candidate.cosine or 0) - baseline, 0) for candidate in candidates]
    meaning = [
        own + max((share * excess[index] for index, share in nearby), default=0) / 2
        for own, nearby in zip(excess, neighbours, strict=True)
    ]
    top = max(*meaning, chance - baseline)
    # Once something is clearly related, so is whatever comes close to it.
    min_excess = math.inf
    if max(excess) >= chance - baseline:
        min_excess = max(max(excess) / 4, (chance - baseline) / 2)
    fused = []
    for candidate, word_score, own, similarity in zip(
        candidates, word_scores, excess, meaning, strict=True
    ):
        if candidate.cosine is None:
            fused.append(word_score * (1 - _MEANING_WEIGHT + _MEANING_WEIGHT * min(word_score, 1)))
        elif word_score or own >= min_excess:
            fused.append((1 - _MEANING_WEIGHT) * word_score + _MEANING_WEIGHT * similarity / top)
        else:
            fused.append(0)
    return fused


def _date_closeness(created: float | None, named: Sequence[Period]) -> float:
    """Return 1 for a date inside a period that the query names, and less further from it.

    It falls three times as fast before the period, since things are mostly noted after they happen.
    """
    if created is None or not named:
        return 0
    days = min(max(3 * (start - created), created - end, 0) for start, end in named) / 86_400
    return 1 / (1 + (days / _DATE_HALF_DAYS) ** 2)


def _wording_boost(candidate: Candidate, question: Question, own: Mapping[str, float]) -> float:
    """Return a boost for a text that opens with a query word and a colon, or that says when."""
    boost = 1.0
    subject = _SUBJECT_LABEL.match(candidate.text) if own else None
    if subject and any(term in own for term in words.terms(subject[0])):
        boost += _SUBJECT_BOOST
    if question.asks_when and not _TIME_TERMS.isdisjoint(candidate.terms.split()):
        boost *= 1 + _WHEN_BOOST
    return boost
