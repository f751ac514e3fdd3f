"""Store the candidates that the owner dismissed, one a line so that two machines' lists merge."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.encoding import decode
from byheart.model.layout import DISMISSED, FORMAT
from byheart.model.refusal import Refusal
from byheart.verbs.view import View


class Dismissals:
    """The dismissed candidates, parsed from the bytes of their file."""

    def __init__(self, data: bytes | None = None) -> None:
        self.damaged = 0
        """How many lines could not be read."""
        self._groups: dict[tuple[str, str], list[frozenset[str]]] = {}
        for line in filter(str.strip, decode(data or b"").text.splitlines()):
            try:
                self._add(**json.loads(line))
            except (ValueError, TypeError, RecursionError):
                self.damaged += 1

    def _add(
        self, format: int, question: str = "", items: Collection[str] = (), **_: object
    ) -> None:
        if format > FORMAT:
            message = f"{DISMISSED} was written by a newer byheart."
            raise Refusal("newer_format", message, "Upgrade byheart.")
        group = frozenset(items)
        for ref in group:
            self._groups.setdefault((question, ref), []).append(group)

    def has(self, question: str, refs: Collection[str]) -> bool:
        """Whether this question was dismissed for these items, alone or in a larger group."""
        groups = self._groups.get((question, next(iter(refs))), ())
        return any(group.issuperset(refs) for group in groups)


@dataclass(frozen=True, kw_only=True)
class Dismiss:
    """A request to stop listing some candidates."""

    candidates: dict[str, tuple[str, list[str]]]
    """By a candidate's id, its question and its items."""
    reason: str = ""


def dismiss(view: View, request: Dismiss, actor: Actor, now: datetime) -> ChangeSet:
    """Plan the change that adds the candidates to the file of dismissals."""
    before = view.read(DISMISSED)
    lines = decode(before or b"").text.splitlines()
    for question, refs in request.candidates.values():
        lines.append(json.dumps({"format": FORMAT, "question": question, "items": refs}))
    after = "".join(f"{line}\n" for line in dict.fromkeys(lines)).encode()
    return ChangeSet(
        verb="dismiss",
        id=" ".join(request.candidates),
        kind="dismissal",
        path=DISMISSED,
        changes=(Change(DISMISSED, before, after),),
        reason=request.reason,
    )
