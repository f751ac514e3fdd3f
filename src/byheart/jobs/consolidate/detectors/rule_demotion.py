"""Detect a rule whose category says that it is not an instruction."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Detection, command
from byheart.jobs.consolidate.inventory import Inventory
from byheart.model.item import blocks

_NOT_RULES = {
    "fact": "a fact",
    "procedure": "a procedure",
    "episode": "an episode",
    "goal": "a goal",
}


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each rule that could be a note, with those that block nothing first."""
    for entry in inventory.entries:
        item = entry.item
        if item.kind == "rule" and item.category in _NOT_RULES:
            evidence = (
                f"It is filed as {_NOT_RULES[item.category]}, but takes up context as a rule."
            )
            if blocks(item):
                evidence += " As a note it would stop nothing."
            yield Detection(
                (entry,), evidence, command("revise", entry, "--no-rule"), -blocks(item)
            )
