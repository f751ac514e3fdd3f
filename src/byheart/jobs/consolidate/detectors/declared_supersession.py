"""Detect an item that another supersedes, but that is still in use."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Detection, command
from byheart.jobs.consolidate.inventory import Inventory


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each superseded item that is still in use, with the item that replaces it."""
    for new in inventory.entries:
        for old in inventory.referenced_by(new, new.item.supersedes):
            state = "still applies" if old.binds else "is still in use"
            evidence = f"{new.name} supersedes {old.name}, which {state}."
            yield Detection((new, old), evidence, command("retire", old), old.binds)
