"""A check or a trigger that is suggested for a rule."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from byheart.model.item import CHECKS, FIELDS, Item
from byheart.model.values import clean_fields

Fields = Mapping[str, str | bool | Sequence[str]]
"""Fields of a rule, by their stored names."""

EXAMPLES = ("must_stop", "must_allow")
WORDING = "wording"
"""The source of a candidate that was put together from what the sentence spells out."""


@dataclass(frozen=True)
class Candidate:
    """The fields to add to a rule, and the reasons to think twice about them."""

    fields: Fields
    source: str = WORDING
    """Where it comes from: `wording`, or the name of a recipe or of a common rule."""
    doubts: tuple[str, ...] = ()
    """Why it may stop what the rule allows, a sentence each."""

    @property
    def is_sure(self) -> bool:
        """Whether it can be taken without the owner reading it."""
        return not self.doubts

    @property
    def is_check(self) -> bool:
        """Whether it judges actions, and does not only say when to show the rule."""
        return any(self.fields.get(name) for name in (*CHECKS, "action"))

    @property
    def settings(self) -> Fields:
        """Its fields without the examples, which a short offer leaves out."""
        return {name: value for name, value in self.fields.items() if name not in EXAMPLES}

    def values(self, name: str) -> list[str]:
        """Return the values of a field that holds text, which may be none."""
        value = self.fields.get(name, ())
        if isinstance(value, bool):
            return []
        return [value] if isinstance(value, str) else list(value)

    def adding(self, fields: Fields) -> Candidate:
        """Return a copy with these fields set too. Empty ones are left out."""
        merged = {**self.fields, **fields}
        kept = {name: value for name, value in merged.items() if value or value is False}
        return replace(self, fields=kept)

    def doubting(self, *doubts: str) -> Candidate:
        """Return a copy with more doubts."""
        return replace(self, doubts=tuple(dict.fromkeys([*self.doubts, *doubts])))

    def applied_to(self, rule: Item) -> Item:
        """Return the rule as it would be with these fields."""
        fields: dict[str, Any] = clean_fields(self.fields)[0]
        return replace(rule, **fields)

    def command_line(self, rule_id: str) -> str:
        """Return the `byheart revise` line that adds the fields, less the examples."""
        words = ["byheart", "revise", rule_id]
        for name in self.settings:
            for value in self.values(name):
                words += [FIELDS[name].flag, value]
        return shlex.join(words)
