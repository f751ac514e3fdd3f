"""A replaced item that is still active."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Lead, command
from byheart.jobs.consolidate.survey import Survey


def find(survey: Survey) -> Iterator[Lead]:
    for new in survey.subjects:
        for old in survey.named_by(new, new.item.supersedes):
            state = "still binds" if old.binds else "is still in use"
            evidence = f"{new.name} supersedes {old.name}, which {state}."
            yield Lead((new, old), evidence, command("retire", old), old.binds)
