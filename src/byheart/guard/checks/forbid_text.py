"""`forbid_text`: stop adding one of these literals to a file, or to what `text_of` names."""

from __future__ import annotations

from byheart.guard.text_changes import new_lines, other_texts, text_changes, text_watches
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
    return text_watches(rule, [literal.lower() for literal in literals])


def breaches(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each literal in a judged text, or in a file more often than before."""
    for text in other_texts(case):
        for literal in literals:
            if literal in text.text:
                yield Breach(case.rule, "forbid_text", f"{text.noun} has `{literal}`")
    if not case.rule.judges_files:
        return
    for file, before, after in text_changes(case):
        for literal in literals:
            if after.count(literal) > before.count(literal):
                detail = f"it adds `{literal}` to {file.name}"
                lines = new_lines(before, after, _offsets(literal, after))
                yield Breach(case.rule, "forbid_text", detail, file.name, lines)


def judges_commits(rule: Rule) -> bool:
    """Judge a commit's files or its message, if the rule is about either."""
    return rule.judges_files or "commit" in rule.text_of


def near_miss(case: Case, literals: Sequence[str]) -> str | None:
    """Say that a write was judged and found clean."""
    is_about_any_file = case.rule.judges_files and not case.rule.paths
    if is_about_any_file and any(file.write for file in case.effects.files):
        return "the edit adds nothing that its forbid_text names"
    return None


def _offsets(literal: str, text: str) -> Iterator[int]:
    offset = text.find(literal)
    while offset >= 0:
        yield offset
        offset = text.find(literal, offset + 1)
