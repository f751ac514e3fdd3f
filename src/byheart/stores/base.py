"""The methods that a folder store and a PostgreSQL store have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from byheart.model.changes import Actor, Change, Operation
from byheart.model.item import Item

if TYPE_CHECKING:
    from byheart.guard.snapshot import Snapshot


class History(Protocol):
    """The part of a ledger that `undo` needs."""

    def operation(self, op: str) -> Operation | None:
        """Return the operation with this id, or None."""

    def last_of(self, actor: Actor) -> Operation | None:
        """Return the actor's latest write that has not been undone, or None."""

    def undone_by(self, op: str) -> str | None:
        """Return the id of the undo that reversed an operation, or None."""

    def changes(self, operation: Operation) -> list[Change]:
        """Return the files that an operation changed, each before and after."""


class BaseStore(ABC):
    """Answers a verb's questions about rules and history, from `compiled` and `ledger`."""

    _never_store: list[Item] | None = None
    """Kept until a rule changes, as the gate asks for it once for each text."""

    @property
    @abstractmethod
    def compiled(self) -> Snapshot:
        """The brain's rules, compiled."""

    @property
    @abstractmethod
    def ledger(self) -> History:
        """The brain's history."""

    def rules(self, mark: Literal["pinned", "blocking"]) -> Sequence[Item]:
        """Return the rules that are pinned, or those that block."""
        return _marked(self.compiled, mark)

    def never_store_rules(self) -> Sequence[Item]:
        """Return the rules that name phrases which must not be written here."""
        if self._never_store is None:
            sources = self._never_store_sources()
            self._never_store = [rule for each in sources for rule in _marked(each, "never_store")]
        return self._never_store

    def _never_store_sources(self) -> list[Snapshot]:
        return [self.compiled]

    def operation(self, op: str) -> Operation | None:
        """Return the operation with this id, or None."""
        return self.ledger.operation(op)

    def last_operation(self, actor: Actor) -> Operation | None:
        """Return the actor's latest write that is no undo and has not been undone."""
        return self.ledger.last_of(actor)

    def undone_by(self, op: str) -> str | None:
        """Return the id of the undo that reversed an operation, or None."""
        return self.ledger.undone_by(op)

    def changes(self, operation: Operation) -> list[Change]:
        """Return the files that an operation changed, each before and after."""
        return self.ledger.changes(operation)


def _marked(snapshot: Snapshot, mark: str) -> list[Item]:
    from byheart.guard.compiling import as_item  # Slow to import, and no read needs it.

    return [as_item(rule) for rule in snapshot.marked(mark)]
