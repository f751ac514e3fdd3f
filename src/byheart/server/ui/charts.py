"""The geometry of a small bar chart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_LEAST_HEIGHT = 2
"""One event among thousands must still be visible."""


@dataclass(frozen=True)
class Bar:
    """One bar, with the value that it stands for."""

    value: int
    height: float


def bars(values: Sequence[int], height: int) -> list[Bar]:
    """Return a bar for each value, scaled so that the tallest has this height."""
    largest = max(values, default=0)

    def scaled(value: int) -> float:
        return round(max(value / largest * height, _LEAST_HEIGHT), 1) if value else 0

    return [Bar(value, scaled(value)) for value in values]
