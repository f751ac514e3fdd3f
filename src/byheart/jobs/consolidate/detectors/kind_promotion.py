"""Rules with no category, as one candidate."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Lead, command, in_turn
from byheart.jobs.consolidate.survey import Survey

_AT_ONCE = 20


def find(survey: Survey) -> Iterator[Lead]:
    rules = [
        subject
        for subject in survey.subjects
        if subject.item.kind == "rule"
        and not subject.item.category
        and not survey.dismissed.has("kind_promotion", [subject.ref])
    ]
    if rules:
        these = "This rule has" if len(rules) == 1 else f"{len(rules):,} rules have"
        evidence = f"{these} no category. A rule is a decision or a preference; the rest are notes."
        if len(rules) > _AT_ONCE:
            evidence += f" The command files the first {_AT_ONCE}."
        steps = (command("revise", rule, "--category", "decision") for rule in rules[:_AT_ONCE])
        yield Lead(tuple(rules), evidence, in_turn(steps))
