"""What a verb may know of a brain. Each store provides it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from byheart.model.changes import Actor, Change, Operation
from byheart.model.item import Item

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table


class View(Protocol):
    """A read-only view of a brain. No method's cost may grow with the number of notes."""

    @property
    def name(self) -> str:
        """`personal`, `repo` or `team`."""

    @property
    def is_strict(self) -> bool:
        """Whether the gate asks of people all that it asks of agents."""

    @property
    def pinned_characters(self) -> int:
        """How many characters the pinned rules may add up to."""

    @property
    def shell_table(self) -> Table:
        """The spellings of known tools, for reading a rule's commands."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""

    def item(self, path: str) -> Item:
        """Return the item in a file, or refuse."""

    def names_in(self, folder: str) -> list[str]:
        """Return the paths of the Markdown files directly in a folder."""

    def find(self, id: str) -> list[str]:
        """Return the paths of the items with this id, retired ones included."""

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the items with this key."""

    def alike(self, text: str) -> list[str]:
        """Return paths that include every near-duplicate of the text."""

    def rules(self, mark: Literal["pinned", "blocking"]) -> Sequence[Item]:
        """Return the rules that are pinned, or those that block."""

    def rule_count(self) -> int:
        """Count the brain's rules."""

    def never_store_rules(self) -> Sequence[Item]:
        """Return the rules that name phrases which must not be written here."""

    def projects(self) -> Mapping[str, str]:
        """Return the names of the open projects, by slug."""

    def shelves(self) -> set[str]:
        """Return the names of the shelves."""

    def operation(self, op: str) -> Operation | None:
        """Return the operation with this id, or None."""

    def last_operation(self, actor: Actor) -> Operation | None:
        """Return the actor's latest write that is no undo and has not been undone."""

    def undone_by(self, op: str) -> str | None:
        """Return the id of the undo that reversed an operation, or None."""

    def changes(self, operation: Operation) -> list[Change]:
        """Return the files that an operation changed, each before and after."""
