"""`require_pattern`: stop a text, or a new file in the rule's `paths`, with no match of a regex."""

from __future__ import annotations

from byheart.guard.regexes import has_match
from byheart.guard.text_changes import new_files, other_texts
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table
    from byheart.guard.text_sources import JudgedText

STOPS = "going without a match of {}"
NEEDS = ("text_of", "paths", "commands", "moments")
NEEDS_FOR = "the texts, new files or commands that must match it"
ON_COMMITS = True
SLOW = True


def compile(pattern: str, table: Table) -> list[str]:
    """Keep the pattern as it is written."""
    return [pattern]


def watches(rule: Rule, patterns: Sequence[str]) -> Watches:
    """Watch nothing more: the rule's own texts, commands and paths bring the actions."""
    return {"contents": rule.judges_new_files}


def breaches(case: Case, patterns: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each pattern that a new file or a judged text does not match."""
    for file, texts in new_files(case):
        for pattern in patterns:
            if not any(has_match(pattern, text) for text in texts):
                detail = f"the new file {file.name} has no match of `{pattern}`"
                yield Breach(case.rule, "require_pattern", detail, file.name)
    for text in _texts(case):
        for pattern in patterns:
            if _lacks_match(text, pattern):
                detail = f"{text.noun} has no match of `{pattern}`"
                yield Breach(case.rule, "require_pattern", detail)


def judges_commits(rule: Rule) -> bool:
    """Judge a commit's message, or its new files if the rule names any."""
    return "commit" in rule.text_of or rule.judges_new_files


def stops_example(rule: Rule, patterns: Sequence[str], example: str) -> bool:
    """Read the example as a new file's text, if the rule is only about files."""
    is_about_files = bool(rule.paths) and not (rule.commands or rule.moments)
    return is_about_files and not all(has_match(pattern, example) for pattern in patterns)


def _texts(case: Case) -> Iterator[JudgedText]:
    """Yield what `text_of` names or, as for `require`, the rule's commands and their messages."""
    if case.rule.text_of:
        yield from other_texts(case)
        return
    for run in case.triggering_runs():
        from byheart.guard.text_sources import JudgedText, carrier

        command = carrier(run, case.effects)
        if not command.is_commit:
            yield JudgedText("command", command.arguments_and_input())
        elif message := command.commit_message():
            yield JudgedText("commit", message)


def _lacks_match(text: JudgedText, pattern: str) -> bool:
    if has_match(pattern, text.text):
        return False
    if text.opening and not has_match(pattern, text.opening, may_go_on=True):
        return True  # It starts wrongly, whatever follows.
    if text.is_addition:
        return False
    text.must_be_shown()
    return True
