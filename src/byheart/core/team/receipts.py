"""What the server made of this machine's writes, for `undo` and for writes that build on them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from byheart.machine import stash
from byheart.machine.files import replace_private_file
from byheart.machine.membership import Membership

_KEPT = 1000


@dataclass(frozen=True)
class Receipt:
    """The record of one write that reached the server. It holds no item's text."""

    key: str
    op: str | None
    verb: str
    id: str
    path: str
    by: str
    session: str
    at: str
    undoes: str | None


def _file(team: Membership) -> str:
    return os.path.join(team.folder, "receipts.jsonl")


def keep(team: Membership, receipt: Receipt) -> None:
    """Append a receipt. It starts with a line end, in case the line before it is torn."""
    stash.append(_file(team), f"\n{json.dumps(asdict(receipt))}".encode())


def every(team: Membership) -> list[Receipt]:
    """Return the latest receipts, oldest first."""
    return _read(stash.read_lines(_file(team))[-_KEPT:])


def find(team: Membership, key_or_op: str) -> Receipt | None:
    """Return the receipt with this idempotency key or operation, or None."""
    lines = [line for line in stash.read_lines(_file(team)) if key_or_op in line]
    return next((r for r in _read(lines) if key_or_op in (r.key, r.op)), None)


def _read(lines: list[str]) -> list[Receipt]:
    """Parse lines into receipts, skipping any that is damaged."""
    receipts = []
    for line in lines:
        with suppress(ValueError, TypeError):
            receipts.append(Receipt(**json.loads(line)))
    return receipts


def forget(team: Membership, is_purged: Callable[[str], bool]) -> None:
    """Remove the receipts of purged items, since an id is often the first words of the text."""
    lines = stash.read_lines(_file(team))
    kept = [line for line in lines if not any(is_purged(each.id) for each in _read([line]))]
    if kept != lines:
        replace_private_file(Path(_file(team)), "\n".join(kept).encode())


def clear(team: Membership, needed_keys: Collection[str | None]) -> None:
    """Remove the receipts at a logout, except those that unsent writes build on.

    One that stays keeps an id only if it made the item, since the write must be sent to that id.
    """
    kept = [
        replace(receipt, path="", id=receipt.id if receipt.verb == "remember" else "")
        for receipt in _read(stash.read_lines(_file(team)))
        if receipt.key in needed_keys
    ]
    if kept:
        lines = (json.dumps(asdict(receipt)) for receipt in kept)
        replace_private_file(Path(_file(team)), "\n".join(lines).encode())
    else:
        stash.remove(_file(team))


def trim(team: Membership) -> None:
    """Drop old receipts once there are many. Call it only when nothing is queued."""
    if len(lines := stash.read_lines(_file(team))) > 2 * _KEPT:
        replace_private_file(Path(_file(team)), "\n".join(lines[-_KEPT:]).encode())
