"""The query that a search takes, and the ranking that it returns."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from byheart.model.refusal import Refusal
from byheart.model.scope import Situation, fold, slug

# The states of items that a search leaves out unless it is asked to include them.
INCLUDABLE = ("retired", "superseded", "expired", "excluded")


@dataclass(frozen=True)
class Query:
    """The text to search for, and the filters that an item must pass."""

    text: str
    limit: int = 10
    situation: Situation | None = None
    """Only items that hold here are found. None means every project."""
    hidden_collections: Collection[str] = ()
    """The slugs of other projects, whose part of the library stays out."""
    global_lessons: bool = True
    kinds: Collection[str] = ()
    categories: Collection[str] = ()
    tags: Collection[str] = ()
    """An item must have them all. `a` also stands for the nested tag `a/b`."""
    realm: str | None = None
    collection: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    """Both ends count, and an item with no date is outside any range."""
    include: Collection[str] = ()
    """Some of `INCLUDABLE`."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    def wanted(self) -> dict[str, list[str]]:
        """Return the allowed values of each filtered column, in the form that an index stores."""
        values = {
            "kind": [fold(kind) for kind in self.kinds],
            "category": [fold(category) for category in self.categories],
            "realm": [fold(self.realm)] if self.realm else [],
            "collection": [slug(self.collection)] if self.collection else [],
        }
        return {name: passing for name, passing in values.items() if passing}

    def tag_prefixes(self) -> list[str]:
        """Return each tag with a slash after it, which matches it and the tags nested in it."""
        return [f"{fold(tag).removeprefix('#')}/" for tag in self.tags]


@dataclass(frozen=True)
class Match:
    """An item that a search found, with its score."""

    brain: str
    path: str
    score: float
    heading: str
    passage: str
    """The part of the item that matched best: all of a short one."""


@dataclass(frozen=True)
class Ranking:
    """The matches, best first, with a notice if the search could not use meaning throughout."""

    mode: Literal["hybrid", "lexical"]
    notice: str | None
    matches: tuple[Match, ...]


def refuse_if_empty(text: str) -> None:
    """Refuse a query that has nothing to look for."""
    if not text.strip():
        raise Refusal("empty_query", "The query is empty.", "Say what you are looking for.")
