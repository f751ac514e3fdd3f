"""Detect rules that have no category."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Detection, chain_commands, command
from byheart.jobs.consolidate.inventory import Inventory

_MOST_COMMANDS = 20


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield one detection for all the rules that have no category."""
    rules = [
        entry
        for entry in inventory.entries
        if entry.item.kind == "rule"
        and not entry.item.category
        and not inventory.dismissed.has("kind_promotion", [entry.ref])
    ]
    if rules:
        these = "This rule has" if len(rules) == 1 else f"{len(rules):,} rules have"
        evidence = f"{these} no category. A rule is a decision or a preference; the rest are notes."
        if len(rules) > _MOST_COMMANDS:
            evidence += f" The command files the first {_MOST_COMMANDS}."
        steps = (
            command("revise", rule, "--category", "decision") for rule in rules[:_MOST_COMMANDS]
        )
        yield Detection(tuple(rules), evidence, chain_commands(steps))
