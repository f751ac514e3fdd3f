"""`never_store`: keep these phrases out of the brain.

The gate enforces it on byheart's own writes, and custody on an agent's edits to a brain's files.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.verdict import Breach

STOPS = "storing the phrase"
NEEDS = ()
ON_COMMITS = False
SLOW = False
ON_ACTIONS = False


def compile(literal: str, table: Table) -> list[str]:
    """Keep the literal as it is written."""
    return [literal]


def watches(rule: Rule, phrases: Sequence[str]) -> Watches:
    """Watch no action."""
    return {}


def breaches(case: Case, phrases: Sequence[str]) -> Sequence[Breach]:
    """Find none: the phrases may be written anywhere but in a brain."""
    return ()
