"""`require`: stop the rule's commands, or a new file in its `paths`, that lack a literal."""

from __future__ import annotations

from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "going without {}"
NEEDS = ("commands", "moments", "paths")
NEEDS_FOR = "the commands or new files that must carry it"
ON_COMMITS = True
SLOW = False


def compile(literal: str, table: Table) -> list[str]:
    """Keep the literal as it is written."""
    return [literal]


def watches(rule: Rule, literals: Sequence[str]) -> Watches:
    """Watch nothing more: the rule's own commands, moments and paths bring the actions."""
    return {"contents": bool(rule.paths)}


def breaches(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each literal that a command or a new file lacks."""
    for run in case.triggering_runs():
        from byheart.guard.shell.reading import carries

        for literal in literals:
            if not carries(run.step, literal, case.effects.table):
                yield Breach(case.rule, "require", f"the command lacks `{literal}`")
    if not case.rule.paths:
        return
    for file in case.files("write"):
        if file.is_shown and case.workspace.is_new(file):
            for literal in literals:
                if not _is_written(case, literal, file.path):
                    detail = f"the new file {file.name} lacks `{literal}`"
                    yield Breach(case.rule, "require", detail, file.name)


def judges_commits(rule: Rule) -> bool:
    """Judge a commit's new files, if the rule names any."""
    return bool(rule.paths)


def stops_example(rule: Rule, literals: Sequence[str], example: str) -> bool:
    """Read the example as a new file's text, if the rule is only about files."""
    is_about_files = bool(rule.paths) and not (rule.commands or rule.moments)
    return is_about_files and any(literal not in example for literal in literals)


def _is_written(case: Case, literal: str, path: str) -> bool:
    """Return whether any write to a path has the literal. A line may build a file in parts."""
    for file in case.effects.files:
        if file.write and file.path == path:
            _, after = file.before_and_after()
            if literal in after:
                return True
    return False
