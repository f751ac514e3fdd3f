"""`keep_pattern`: stop an action that leaves a file in `paths` with fewer matches of a regex."""

from __future__ import annotations

from byheart.guard.regexes import match_offsets
from byheart.guard.text_changes import changes_and_deletes, new_lines
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "removing a match of {}"
NEEDS = ("paths",)
NEEDS_FOR = "the files that must keep their matches"
ON_COMMITS = True
SLOW = True


def compile(pattern: str, table: Table) -> list[str]:
    """Keep the regular expression as it is written."""
    return [pattern]


def watches(rule: Rule, patterns: Sequence[str]) -> Watches:
    """Watch every delete, since a folder may hold the files. `paths` brings the writes."""
    return {"deletes": True, "contents": True}


def breaches(case: Case, patterns: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each pattern that a file would match less often than before."""
    for file, before, after in changes_and_deletes(case):
        if after.startswith(before):
            continue
        for pattern in patterns:
            offsets = match_offsets(pattern, before)
            if len(offsets) > len(match_offsets(pattern, after)):
                detail = f"it removes a match of `{pattern}` from {file.name}"
                lost_lines = new_lines(after, before, offsets)
                yield Breach(case.rule, "keep_pattern", detail, file.name, lost_lines)


def stops_example(rule: Rule, patterns: Sequence[str], example: str) -> bool:
    """Read the example as the text that is removed."""
    return any(match_offsets(pattern, example) for pattern in patterns)
