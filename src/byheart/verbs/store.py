"""What `core` may ask of a brain, whether it is in a folder or in PostgreSQL.

These are types alone: import them under `TYPE_CHECKING`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

from byheart.guard.snapshot import Snapshot
from byheart.model.changes import Actor, ChangeSet, Operation
from byheart.model.item import Item
from byheart.search.embedding import Model
from byheart.search.recall import Searchable
from byheart.search.vectors import Floats
from byheart.verbs.view import View


class BrainIndex(Searchable, Protocol):
    """A brain's search index."""

    def refresh_for_write(self, excluded: Collection[str] = ()) -> None:
        """Catch up with the files, at a cost that does not grow with the brain."""

    def paths(self, after: str = "", limit: int | None = None) -> list[str]:
        """Return the paths of all items in order, or one page of them."""

    def hashes(self) -> dict[str, str]:
        """Return the digest of every Markdown file, by path."""

    def counts(self) -> dict[str, int]:
        """Count the items in use, by kind."""

    def skipped(self) -> list[tuple[str, str]]:
        """Return the path of each file that could not be read, with the cause."""

    def links(self, path: str) -> list[str]:
        """Return the paths that a file links to."""

    def backlinks(self, path: str) -> list[str]:
        """Return the paths that link to a file."""

    def embed(
        self,
        model: Model,
        progress: Callable[[int, int], None] | None = None,
        seconds: float = ...,
    ) -> object:
        """Embed the passages that have no vector yet, for at most `seconds`."""

    def vectors(self, model: Model) -> tuple[list[str], Floats]:
        """Return the paths of the items in use, and a unit vector for each."""


class BrainLedger(Protocol):
    """A brain's history."""

    def latest(
        self, limit: int, id: str | None = None, before: str | None = None
    ) -> list[Operation]:
        """Return operations, newest first: all, or one item's. `before` is an `op`."""

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Return those of an operation's texts that are still kept, by digest."""


class ReadableBrain(Protocol):
    """Any brain that a caller sees: a store, the team's replica or a linked folder."""

    @property
    def name(self) -> str:
        """`personal`, `repo`, `team`, or the name of a link."""

    @property
    def linked(self) -> bool:
        """Whether it is a linked folder of notes, which byheart only searches."""

    @property
    def excluded(self) -> Sequence[str]:
        """The files and folders that are hidden from byheart."""

    @property
    def index(self) -> BrainIndex:
        """Its search index."""

    def refresh(self) -> None:
        """Bring the index up to date with the files."""

    def location(self, path: str) -> str:
        """Return where a person finds a file: its full path, if it is on this machine."""

    def has(self, path: str) -> bool:
        """Return whether there is a file at this path."""

    def fetch(self, paths: Sequence[str]) -> None:
        """Prefetch files that are about to be read."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""

    def item(self, path: str) -> Item:
        """Return the item in a file, or refuse."""

    def find(self, id: str) -> list[str]:
        """Return the paths of the items with this id, retired ones included."""

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the items with this key."""

    def shelves(self) -> set[str]:
        """Return the names of the shelves."""


class Store(View, ReadableBrain, Protocol):
    """A brain that can be written to: a `FolderStore` or a `PostgresStore`."""

    @property
    def ledger(self) -> BrainLedger:
        """Its history."""

    @property
    def compiled(self) -> Snapshot:
        """Its rules, compiled."""

    @property
    def repository(self) -> str | None:
        """The root of the checkout that it is in, if it is a repo brain."""

    @property
    def is_made(self) -> bool:
        """Whether it has all that a write needs."""

    def make(self) -> None:
        """Add whatever it lacks for a write."""

    def settle(self) -> None:
        """Finish or take back a write that was cut short."""

    def record_hand_edits(self) -> None:
        """Add to the ledger what was changed without byheart."""

    def planning(self) -> AbstractContextManager[None]:
        """Get ready to plan a write that will not be applied. Takes no lock, and makes no brain."""

    def writing(self) -> AbstractContextManager[None]:
        """Keep other writers out, for planning a write and applying it."""

    def apply(self, planned: ChangeSet, actor: Actor, now: datetime) -> Operation:
        """Make the changes and record them as one operation. Call inside `writing`."""

    def acknowledge_rules(self, planned: ChangeSet, actor: Actor) -> None:
        """Tell this machine's hook that the rules just written need no announcement."""
