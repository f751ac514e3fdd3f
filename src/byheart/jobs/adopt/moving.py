"""Plan the move of a client's memory files into a folder of the brain, replacing nothing."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.verbs import gate
from byheart.verbs.index_page import Page, relinked, targets
from byheart.verbs.lesson_index import with_indexes
from byheart.verbs.view import View


@dataclass(frozen=True)
class Incoming:
    """What a client has saved, and where in the brain it is to go."""

    client: str
    project: str
    folder: str
    sources: Sequence[Path]
    handed_back: Mapping[str, str]
    """The digests of the copies that the client was left when its last adoption ended."""


@dataclass
class Move:
    """The changes to the brain, and what became of each of the client's files, for the report."""

    changes: list[Change] = field(default_factory=list)
    moved: list[dict[str, str]] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    left: list[dict[str, str]] = field(default_factory=list)


def files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield the relative name and the path of each file or link under a folder, outside `.git`."""
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if ".git" not in name.split("/") and (file.is_symlink() or not file.is_dir()):
            yield name, file


def plan_move(view: View, incoming: Incoming) -> Move:
    """Return the move of the client's files into the brain as `view` shows it. Writes nothing."""
    mover = _Mover(view, incoming)
    for source in incoming.sources:
        mover.take(source)
    return mover.finish()


class _Mover:
    """Builds up a `Move`, one source folder at a time."""

    def __init__(self, view: View, incoming: Incoming) -> None:
        self._view, self._incoming = view, incoming
        self._move = Move()
        self._added: dict[str, bytes] = {}
        """By name in the folder."""
        path = f"{incoming.folder}/{layout.LESSON_INDEX}"
        self._index = Page(path, view.read(path), view.read(path))

    def take(self, source: Path) -> None:
        """Plan the move of every file in one folder."""
        renamed: dict[str, str] = {}
        lines: list[str] = []
        not_new = set()
        for name, file in files_in(source):
            try:
                data = self._read_lesson(name, file)
            except Refusal as problem:
                self._move.left.append({"file": name, "cause": problem.message})
                not_new.add(name)
                continue
            is_handed_back = self._incoming.handed_back.get(name) == layout.digest(data)
            if _is_index(name, data):
                if not is_handed_back:
                    lines += self._safe_lines(name, data)
                not_new.add(name)
            elif is_handed_back or (new_name := self._free_name(name, data)) is None:
                self._move.unchanged.append(name)
                not_new.add(name)
            else:
                self._added[new_name] = data
                if new_name != name:
                    renamed[name] = new_name
                path = f"{self._incoming.folder}/{new_name}"
                self._move.moved.append({"file": name, "path": path})
        self._merge_index(lines, renamed, not_new)

    def _read_lesson(self, name: str, file: Path) -> bytes:
        """Return a file's bytes, or raise a Refusal that says why it stays out of the brain."""
        if not name.lower().endswith((".md", ".markdown")) or "/." in f"/{name}":
            raise Refusal("not_a_lesson", "It is hidden, or is not Markdown.", "")
        if not name.isprintable() or not file.is_file():
            raise Refusal("not_a_lesson", "It is not a plain file with a plain name.", "")
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_BYTES + 1)
        except OSError as error:
            raise Refusal("unreadable", f"It cannot be read: {error.strerror}.", "") from None
        read_item(f"{self._incoming.folder}/{name}", data)
        if not _is_index(name, data) and (secret := self._find_secret([name, decode(data).text])):
            raise secret
        return data

    def _find_secret(self, texts: list[str]) -> Refusal | None:
        return next(gate.secrets_in(self._view, {"text": texts}, [self._incoming.project]), None)

    def _safe_lines(self, name: str, data: bytes) -> Iterator[str]:
        """Yield an index's lines, leaving out and reporting those that hold a secret."""
        for number, line in enumerate(decode(data).text.split("\n"), 1):
            if secret := self._find_secret([line]):
                self._move.left.append({"file": f"{name}:{number}", "cause": secret.message})
                if "PRIVATE KEY" in line:  # The key itself is on the lines that follow.
                    return
            else:
                yield line

    def _free_name(self, name: str, data: bytes) -> str | None:
        """Return a name for a file that no item has, or None if the brain has this very file."""
        stem, suffix = posixpath.splitext(name)
        if layout.is_lesson_index(f"memory/{name}") or fold(layout.stem(name)) == "hub":
            inside, _, last = stem.rpartition("/")
            stem = posixpath.join(inside, f"the-{last}")
        client_ending = f"-{self._incoming.client}"
        for ending in chain(
            ["", client_ending], (f"{client_ending}-{number}" for number in count(2))
        ):
            new_name = f"{stem}{ending}{suffix}"
            path = f"{self._incoming.folder}/{new_name}"
            id = layout.stem(new_name)
            existing = self._view.read(path)
            if data in (existing, self._view.read(f"archive/{path}"), self._added.get(new_name)):
                return None
            added = any(fold(layout.stem(other)) == fold(id) for other in self._added)
            if existing is None and not added and not self._view.find(id):
                break
        return new_name

    def _merge_index(self, lines: list[str], renamed: Mapping[str, str], not_new: set[str]) -> None:
        """Add the client's lines after the brain's own, but none that is known or is not new."""
        known = {line for line in self._index if _says_something(line)}
        kept = []
        for line in lines:
            leads_to = set(targets(line))
            line = relinked(line, renamed)
            if line not in known and not (leads_to and leads_to <= not_new):
                kept.append(line)
        if any(map(_says_something, kept)):
            for line in "\n".join(kept).strip("\n").split("\n"):
                self._index.append(line)

    def finish(self) -> Move:
        """Return the move, with the changes to the indexes that it needs."""
        # The client needs this folder, which would go with the last line of its index.
        if all(targets(line) for line in self._index if line.strip()):
            self._index.prepend_heading(f"# Memory of {self._incoming.project}")
        folder = self._incoming.folder
        added = [Change(f"{folder}/{name}", None, data) for name, data in self._added.items()]
        self._move.changes = with_indexes(self._view, [*added, self._index.change()])
        return self._move


def _says_something(line: str) -> bool:
    """Return whether a line has words, unlike a blank line, a divider or a code fence."""
    return any(map(str.isalnum, line)) and not line.lstrip().startswith(("```", "~~~"))


def _is_index(name: str, data: bytes) -> bool:
    return "/" not in name and layout.is_listing(f"memory/{name}", data)
