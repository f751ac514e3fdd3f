"""Suggest a scope and a check for a rule, from the wording of its sentence."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from byheart.enforce.suggesting import suggest
from byheart.model.item import Item

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_EVERYWHERE = re.compile(
    r"(?i)\b(?:(?:all|every|any|other) (?:of )?(?:my |our )?(?:projects?|repos?|repositor\w+)"
    r"|globally|global rule)\b"
)


def is_for_everywhere(sentence: str) -> bool:
    """Whether the sentence says that it applies to all projects."""
    return bool(_EVERYWHERE.search(sentence))


def fields(text: str, table: Table) -> dict[str, Any]:
    """Return the fields of the sure check or trigger that the text calls for, which may be none."""
    candidate = suggest(Item(id="learnt", kind="rule", text=text, path="rules/learnt.md"), table)
    return dict(candidate.settings) if candidate and candidate.is_sure else {}
