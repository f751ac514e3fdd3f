"""`keep_text`: stop an action that removes one of these literals from the rule's `paths`."""

from __future__ import annotations

from byheart.guard.text_changes import changes_and_deletes
from byheart.guard.verdict import Breach
from byheart.guard.walking import matching_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.workspace import Workspace

STOPS = "removing {}"
NEEDS = ("paths",)
NEEDS_FOR = "the files that must keep it"
ON_COMMITS = True
SLOW = False


def compile(literal: str, table: Table) -> list[str]:
    """Keep the literal as it is written."""
    return [literal]


def watches(rule: Rule, literals: Sequence[str]) -> Watches:
    """Watch every delete, since a folder may hold the files. `paths` brings the writes."""
    return {"deletes": True, "contents": True}


def breaches(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each literal that a file has and would lose, by a write or a delete."""
    for file, before, after in changes_and_deletes(case):
        for literal in literals:
            if literal in before and literal not in after:
                detail = f"it removes `{literal}` from {file.name}"
                line = before.count("\n", 0, before.index(literal)) + 1
                yield Breach(case.rule, "keep_text", detail, file.name, [line], step=file.step)


def stops_example(rule: Rule, literals: Sequence[str], example: str) -> bool:
    """Read the example as a file's whole new text."""
    return any(literal not in example for literal in literals)


def example_file(literals: Sequence[str]) -> str:
    """Give the file each literal, on a line of its own."""
    return "".join(f"{literal}\n" for literal in literals)


def stale(rule: Rule, literals: Sequence[str], workspace: Workspace, root: str) -> Iterator[str]:
    """Name each literal that is in none of the rule's files."""
    for literal in literals:
        paths = matching_paths(workspace, rule.paths, root)
        if not any(literal in (workspace.read_text(path, root) or "") for path in paths):
            yield f"It keeps `{literal}`, which none of its files holds."
