"""`require`: stop a command, a text or a new file in the rule's `paths` that lacks a literal."""

from __future__ import annotations

from byheart.guard.text_changes import new_files, other_texts
from byheart.guard.verdict import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import Run
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "going without {}"
NEEDS = ("commands", "moments", "paths", "text_of")
NEEDS_FOR = "the commands, new files or texts that must carry it"
ON_COMMITS = True
SLOW = False


def compile(literal: str, table: Table) -> list[str]:
    """Keep the literal as it is written."""
    return [literal]


def watches(rule: Rule, literals: Sequence[str]) -> Watches:
    """Watch nothing more: the rule's own commands, moments and paths bring the actions."""
    return {"contents": rule.judges_new_files}


def breaches(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    """Yield a breach for each literal that a new file, a command or a judged text lacks."""
    for file, texts in new_files(case):
        for literal in literals:
            if not any(literal in text for text in texts):
                detail = f"the new file {file.name} lacks `{literal}`"
                yield Breach(case.rule, "require", detail, file.name)
    if not case.rule.text_of or "command" in case.rule.text_of:
        for run in case.triggering_runs():
            for literal in literals:
                if _command_lacks(case, run, literal):
                    yield Breach(case.rule, "require", f"the command lacks `{literal}`")
    for text in other_texts(case):
        if text.source == "command" or text.is_addition:
            continue
        for literal in literals:
            if literal not in text.text:
                text.must_be_shown()
                yield Breach(case.rule, "require", f"{text.noun} lacks `{literal}`")


def judges_commits(rule: Rule) -> bool:
    """Judge a commit's message, or its new files if the rule names any."""
    return "commit" in rule.text_of or rule.judges_new_files


def stops_example(rule: Rule, literals: Sequence[str], example: str) -> bool:
    """Read the example as a new file's text, if the rule is only about files."""
    is_about_files = bool(rule.paths) and not (rule.commands or rule.moments)
    return is_about_files and any(literal not in example for literal in literals)


def _command_lacks(case: Case, run: Run, literal: str) -> bool:
    """Return whether a literal is in none of a command's options, variables, input and message."""
    from byheart.guard.shell.reading import carries
    from byheart.guard.text_sources import carrier

    if carries(run.step, literal, case.effects.table):
        return False
    command = carrier(run, case.effects)
    if "command" in case.rule.text_of:
        return literal not in command.arguments_and_input().text
    is_option_or_variable = literal.startswith("-") or "=" in literal.partition(" ")[0]
    if is_option_or_variable:
        return True
    if command.is_commit:
        message = command.commit_message()
        return message is not None and not message.is_addition and literal not in message.text
    return literal not in command.arguments_and_input().text
