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
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.search.index import Index
from byheart.stores.commit import read

if TYPE_CHECKING:
    Indexes = dict[tuple[str, Path], Index]
    """Open indexes, which a long-lived caller keeps between calls."""


class Folder:
    def __init__(self, name: str, root: Path, book: Rulebook, indexes: Indexes) -> None:
        self.name = name
        self.root = root
        self.book = book
        self.linked = name not in (PERSONAL, REPO, TEAM)
        self._indexes = indexes

    @cached_property
    def index(self) -> Index:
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
        return snapshot.excluded(self.book.settings, self.name)

    def refresh(self) -> None:
        self.index.refresh(self.excluded)

    def file(self, path: str) -> Path:
        """Where a path leads, which is never out of the brain."""
        file = self.root / path
        escapes = places.inside(os.path.normpath(file), str(self.root)) is None
        if escapes or (self.name == REPO and file.resolve() != self.root.resolve() / path):
            fix = "Name a file of the brain. A repository's symlinks are not followed."
            raise Refusal("outside_brain", f"{path} leads out of the {self.name} brain.", fix)
        return file

    def location(self, path: str) -> str:
        """Return a file's full path, for a person to read."""
        return str(self.root / path)

    def read(self, path: str) -> bytes | None:
        return read(self.file(path))

    def has(self, path: str) -> bool:
        """Whether a link to this path leads anywhere, in the brain or beside it."""
        return os.path.exists(self.root / path)

    def fetch(self, paths: Sequence[str]) -> None:
        """These are about to be read. A disk gains nothing from knowing."""

    def item(self, path: str) -> Item:
        data = self.read(path)
        if data is None:
            raise Refusal("unknown_item", f"{path} has just been moved or removed.", "Try again.")
        try:
            known = self.projects() if "library/" in path and not self.linked else ()
            return read_item(path, data, self.name, linked=self.linked, projects=known)
        except Refusal as problem:
            raise Refusal(problem.code, f"{path}: {problem.message}", problem.fix) from None

    def names_in(self, folder: str) -> list[str]:
        return [f"{folder}/{file.name}" for file in sorted(self.file(folder).glob("[!.]*.md"))]

    def find(self, id: str) -> list[str]:
        return self.index.find(id)

    def with_key(self, key: str) -> list[str]:
        return self.index.with_key(key)

    def alike(self, text: str) -> list[str]:
        return self.index.alike(text)

    def projects(self) -> Mapping[str, str]:
        return {name: name for name in self.index.projects()} | self.book.projects.names()

    def shelves(self) -> set[str]:
        return self.index.shelves()
