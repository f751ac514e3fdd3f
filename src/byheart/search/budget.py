"""How much of each hit is shown, and how many hits fit a number of tokens."""

from __future__ import annotations

from collections.abc import Sequence

from byheart.model.item import BINDING, Item
from byheart.search.outline import outline
from byheart.search.query import Match

_TITLE = 80
_CARD = 600
_PER_HIT = 12
"""Tokens for a hit's id, brain and score."""

_LEAST = 8
"""A text cut to fewer tokens than this would say nothing."""


def at_detail(item: Item, match: Match, detail: str) -> str:
    """A title, a card or the whole text. A long note's card is the section that matched."""
    if detail == "full":
        return item.text
    if detail == "title":
        return _cut(" ".join((item.title or item.shown or item.id).split()), _TITLE)
    if item.kind in BINDING:
        return item.shown  # Half a rule may say the opposite of the whole.
    if len(item.text) <= _CARD:
        return item.text
    is_divided = len(outline(item.text).passages) > 1
    heading = f"{match.heading}\n" if match.heading and is_divided else ""
    return f"{heading}{match.passage}".strip()


def tokens(text: str) -> int:
    """An estimate that errs high: a token for 4 ASCII characters, and one for any other."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def fit(texts: Sequence[str], budget: int | None) -> list[str]:
    """The leading texts that fit. The first is cut if need be, so that there is an answer."""
    if budget is None:
        return list(texts)
    kept: list[str] = []
    for text in texts:
        budget -= _PER_HIT
        if tokens(text) > budget:
            return kept or ([_cut_to_tokens(text, budget)] if budget >= _LEAST else [])
        kept.append(text)
        budget -= tokens(text)
    return kept


def _cut_to_tokens(text: str, budget: int) -> str:
    length = budget * 4
    while (over := tokens(_cut(text, length)) - budget) > 0:
        length -= over
    return _cut(text, length)


def _cut(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length)
    return f"{text[: space if space > 0 else length - 1].rstrip()}…"
