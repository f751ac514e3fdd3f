"""`forbid_text`: stop a write that adds one of these literals to a file."""

from __future__ import annotations

from byheart.guard.text_changes import new_lines, text_changes
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "adding {}"
NEEDS = ()
ON_COMMITS = True
SLOW = False


def compile(literal: str, table: Table) -> list[str]:
    """Keep the literal as it is written."""
    return [literal]


def watches(rule: Rule, literals: Sequence[str]) -> Watches:
    """Watch for the literals in what is written."""
    return {"texts": [literal.lower() for literal in literals], "contents": True}


def breaches(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each literal that a file would hold more often than before."""
    for file, before, after in text_changes(case):
        for literal in literals:
            if after.count(literal) > before.count(literal):
                detail = f"it adds `{literal}` to {file.name}"
                lines = new_lines(before, after, _offsets(literal, after))
                yield Breach(case.rule, "forbid_text", detail, file.name, lines)


def near_miss(case: Case, literals: Sequence[str]) -> str | None:
    """Say that a write was judged and found clean."""
    if not case.rule.paths and any(file.write for file in case.effects.files):
        return "the edit adds nothing that its forbid_text names"
    return None


def _offsets(literal: str, text: str) -> Iterator[int]:
    offset = text.find(literal)
    while offset >= 0:
        yield offset
        offset = text.find(literal, offset + 1)
