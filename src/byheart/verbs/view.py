"""What a verb may know of a brain. Each store provides it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from byheart.model.changes import Actor, Change, Operation
from byheart.model.item import Item

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table


class View(Protocol):
    """No method's cost may grow with the number of notes."""

    @property
    def name(self) -> str: ...

    @property
    def is_strict(self) -> bool:
        """Whether people are held to what is asked of agents."""

    @property
    def pinned_characters(self) -> int: ...

    @property
    def shell_table(self) -> Table: ...

    def read(self, path: str) -> bytes | None: ...

    def item(self, path: str) -> Item: ...

    def names_in(self, folder: str) -> list[str]:
        """The paths of the Markdown files directly in a folder."""

    def find(self, id: str) -> list[str]:
        """The paths of the items with this id, retired ones included."""

    def with_key(self, key: str) -> list[str]: ...

    def alike(self, text: str) -> list[str]:
        """Paths that include every near-duplicate of the text."""

    def rules(self, mark: Literal["pinned", "blocking"]) -> Sequence[Item]: ...

    def rule_count(self) -> int: ...

    def never_store_rules(self) -> Sequence[Item]: ...

    def projects(self) -> Mapping[str, str]:
        """The names of the open projects, by slug."""

    def shelves(self) -> set[str]: ...

    def operation(self, op: str) -> Operation | None: ...

    def last_operation(self, actor: Actor) -> Operation | None:
        """The actor's latest write that is no undo and has not been undone."""

    def undone_by(self, op: str) -> str | None: ...

    def changes(self, operation: Operation) -> list[Change]: ...
