"""A rule that is filed as something other than an instruction."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Lead, command
from byheart.jobs.consolidate.survey import Survey
from byheart.model.item import blocks

_NOT_RULES = {
    "fact": "a fact",
    "procedure": "a procedure",
    "episode": "an episode",
    "goal": "a goal",
}


def find(survey: Survey) -> Iterator[Lead]:
    for subject in survey.subjects:
        item = subject.item
        if item.kind == "rule" and item.category in _NOT_RULES:
            evidence = f"It is filed as {_NOT_RULES[item.category]}, yet takes the room of a rule."
            if blocks(item):
                evidence += " As a note it would stop nothing."
            yield Lead((subject,), evidence, command("revise", subject, "--no-rule"), -blocks(item))
