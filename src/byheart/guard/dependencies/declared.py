"""What reading a manifest gives."""

from __future__ import annotations

from typing import NamedTuple


class Declared(NamedTuple):
    """What one manifest names, each spelled as an operand of an install command could be."""

    packages: list[str]
    """The packages that the project has chosen to depend on."""
    others: list[str]
    """The project itself, its own parts, and what only its dependencies need."""
