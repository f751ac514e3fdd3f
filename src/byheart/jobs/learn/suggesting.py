"""Suggest a scope and a check for a rule, from the wording of its sentence."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache, partial
from typing import Any

from byheart.core.caller import Caller
from byheart.enforce.suggesting import suggest
from byheart.jobs.enforce.trial import ProjectTrial
from byheart.model.item import Item

_EVERYWHERE = re.compile(
    r"(?i)\b(?:(?:all|every|any|other) (?:of )?(?:my |our )?(?:projects?|repos?|repositor\w+)"
    r"|globally|global rule)\b"
)


def is_for_everywhere(sentence: str) -> bool:
    """Whether the sentence says that it applies to all projects."""
    return bool(_EVERYWHERE.search(sentence))


class Suggester:
    """Suggests fields for learnt rules, and reads each project's files once to try them."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._trial_in = cache(partial(ProjectTrial, caller))

    def fields(self, text: str, roots: Collection[str | None]) -> dict[str, Any]:
        """Return the fields of the check or trigger that is sure in each of these checkouts."""
        store = self._caller.personal
        rule = Item(id="learnt", kind="rule", text=text, path="rules/learnt.md")
        candidate = suggest(rule, store.shell_table)
        for root in roots:
            if candidate and candidate.is_sure:
                candidate = self._trial_in(root).offer(store, rule, candidate, seconds=0).candidate
        return dict(candidate.settings) if candidate and candidate.is_sure else {}
