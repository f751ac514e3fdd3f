"""Reading a folder of Markdown files: a brain, or someone's vault."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.guard import snapshot
from byheart.guard.rulebook import Rulebook
from byheart.machine import places
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.codec import read_item
from byheart.model.item import MAX_BYTES, Item
from byheart.model.refusal import Refusal, about
from byheart.search.index import Index
from byheart.stores.commit import read

if TYPE_CHECKING:
    Indexes = dict[tuple[str, Path], Index]
    """Open indexes, which a long-lived caller keeps between calls."""

_MAX_BYTES_READ = 64 * MAX_BYTES
"""A file that is too large for an item can still be retired or purged, up to this size."""


class Folder:
    """Read access to one folder of items. `linked` is true for a vault that is only read."""

    def __init__(self, name: str, root: Path, book: Rulebook, indexes: Indexes) -> None:
        self.name = name
        self.root = root
        self.book = book
        self.linked = name not in (PERSONAL, REPO, TEAM)
        self._indexes = indexes

    @cached_property
    def index(self) -> Index:
        """The folder's search index, opened on first use."""
        if (self.name, self.root) not in self._indexes:
            self._indexes[self.name, self.root] = Index(
                self.root,
                Path(places.index_file(str(self.root))),
                brain=self.name,
                linked=self.linked,
                follow_links=self.name != REPO,
            )
        return self._indexes[self.name, self.root]

    @property
    def excluded(self) -> list[str]:
        """The paths in this folder that the owner has hidden from byheart."""
        return snapshot.excluded(self.book.settings, self.name)

    def refresh(self) -> None:
        """Bring the search index up to date with the files."""
        self.index.refresh(self.excluded)

    def file(self, path: str) -> Path:
        """Return the file at a path in the brain. Refuse a path that leads out of it."""
        file = self.root / path
        escapes = not places.is_inside(os.path.normpath(file), str(self.root))
        if escapes or (self.name == REPO and file.resolve() != self.root.resolve() / path):
            fix = "Name a file of the brain. A repository's symlinks are not followed."
            raise Refusal("outside_brain", f"{path} leads out of the {self.name} brain.", fix)
        return file

    def location(self, path: str) -> str:
        """Return a file's full path, for a person to read."""
        return str(self.root / path)

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file. Refuse a huge one."""
        return read(self.file(path), _MAX_BYTES_READ)

    def has(self, path: str) -> bool:
        """Return whether anything is at this path, which may lie outside the brain."""
        return os.path.exists(self.root / path)

    def fetch(self, paths: Sequence[str]) -> None:
        """Prefetch these paths. Does nothing for a folder."""

    def item(self, path: str) -> Item:
        """Read the item at a path. Refuse if the file is gone or unreadable."""
        data = self.read(path)
        if data is None:
            raise Refusal("unknown_item", f"{path} has just been moved or removed.", "Try again.")
        try:
            projects = self.projects() if "library/" in path and not self.linked else ()
            return read_item(path, data, self.name, linked=self.linked, projects=projects)
        except Refusal as problem:
            raise about(path, problem) from None

    def names_in(self, folder: str) -> list[str]:
        """Return the sorted paths of the visible Markdown files directly in a folder."""
        return [f"{folder}/{file.name}" for file in sorted(self.file(folder).glob("[!.]*.md"))]

    def find(self, id: str) -> list[str]:
        """Return the paths of the items with this id, retired ones included."""
        return self.index.find(id)

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the items with this lookup key."""
        return self.index.with_key(key)

    def alike(self, text: str) -> list[str]:
        """Return paths that include every near-duplicate of the text."""
        return self.index.alike(text)

    def projects(self) -> Mapping[str, str]:
        """Return the names of the brain's projects, by slug."""
        return {name: name for name in self.index.projects()} | self.book.projects.names()

    def shelves(self) -> set[str]:
        """Return the slugs of the brain's shelves."""
        return self.index.shelves()
