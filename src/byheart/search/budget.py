"""Decide how much of each hit is shown, and how many hits fit a number of tokens."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.model.item import BINDING, Item
from byheart.search.outline import outline
from byheart.search.query import Match

_TITLE_LENGTH = 80
_CARD_LENGTH = 600
_TOKENS_PER_HIT = 12
"""Tokens for a hit's id, brain and score."""

_MIN_TOKENS = 8
"""A text cut to fewer tokens than this would say nothing."""


def at_detail(item: Item, match: Match, detail: str) -> str:
    """Return a hit's title, card or whole text. A long note's card is the passage that matched."""
    if detail == "full":
        return item.text
    if detail == "title":
        return _cut(" ".join((item.title or item.shown or item.id).split()), _TITLE_LENGTH)
    if item.kind in BINDING:
        return item.shown  # Half a rule may say the opposite of the whole.
    if len(item.text) <= _CARD_LENGTH:
        return item.text
    is_divided = len(outline(item.text).passages) > 1
    heading = f"{match.heading}\n" if match.heading and is_divided else ""
    return f"{heading}{match.passage}".strip()


def tokens(text: str) -> int:
    """Estimate tokens, erring high: one for every 4 ASCII characters, and one for any other."""
    ascii_count = len(text.encode("ascii", "ignore"))
    other_count = len(text) - ascii_count
    return (ascii_count + 3) // 4 + other_count


def spent(texts: Sequence[str]) -> int:
    """Return how much of a budget hits with these texts take."""
    return sum(tokens(text) + _TOKENS_PER_HIT for text in texts)


def fit(texts: Sequence[str], budget: int | None) -> list[str]:
    """Return the leading texts that fit. The first is cut if need be, to give some answer."""
    if budget is None:
        return list(texts)
    kept: list[str] = []
    for text in texts:
        budget -= _TOKENS_PER_HIT
        if tokens(text) > budget:
            if not kept and budget >= _MIN_TOKENS:
                return [_cut_to_tokens(text, budget)]
            break
        kept.append(text)
        budget -= tokens(text)
    return kept


def _cut_to_tokens(text: str, budget: int) -> str:
    length = budget * 4
    while (over := tokens(_cut(text, length)) - budget) > 0:
        length -= over
    return _cut(text, length)


def _cut(text: str, length: int) -> str:
    """Shorten a text to this length, at a space if there is one, and end it with an ellipsis."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length)
    return f"{text[: space if space > 0 else length - 1].rstrip()}…"
