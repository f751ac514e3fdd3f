"""The geometry of a small bar chart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_LEAST = 2
"""One event among thousands must still be seen."""


@dataclass(frozen=True)
class Bar:
    value: int
    height: float


def bars(values: Sequence[int], height: int) -> list[Bar]:
    top = max(values, default=0)
    return [Bar(v, round(max(v / top * height, _LEAST), 1) if v else 0) for v in values]
