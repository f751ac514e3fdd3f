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
    changes: list[Change] = field(default_factory=list)
    moved: list[dict[str, str]] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    left: list[dict[str, str]] = field(default_factory=list)


def files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if ".git" not in name.split("/") and (file.is_symlink() or not file.is_dir()):
            yield name, file


def plan_move(view: View, incoming: Incoming) -> Move:
    mover = _Mover(view, incoming)
    for source in incoming.sources:
        mover.take(source)
    return mover.finish()


class _Mover:
    def __init__(self, view: View, incoming: Incoming) -> None:
        self._view, self._incoming = view, incoming
        self._move = Move()
        self._added: dict[str, bytes] = {}
        """By name in the folder."""
        path = f"{incoming.folder}/{layout.LESSON_INDEX}"
        self._index = Page(path, view.read(path), view.read(path))

    def take(self, source: Path) -> None:
        renamed: dict[str, str] = {}
        lines: list[str] = []
        not_new = set()
        for name, file in files_in(source):
            try:
                data = self._checked(name, file)
            except Refusal as problem:
                self._move.left.append({"file": name, "cause": problem.message})
                not_new.add(name)
                continue
            is_handed_back = self._incoming.handed_back.get(name) == layout.digest(data)
            if _is_index(name, data):
                lines += [] if is_handed_back else self._safe_lines(name, data)
                not_new.add(name)
            elif is_handed_back or (place := self._place(name, data)) is None:
                self._move.unchanged.append(name)
                not_new.add(name)
            else:
                self._added[place], renamed[name] = data, place
                self._move.moved.append({"file": name, "path": f"{self._incoming.folder}/{place}"})
        self._merge(lines, {old: new for old, new in renamed.items() if old != new}, not_new)

    def _checked(self, name: str, file: Path) -> bytes:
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
        if not _is_index(name, data) and (secret := self._secret([name, decode(data).text])):
            raise secret
        return data

    def _secret(self, texts: list[str]) -> Refusal | None:
        return next(gate.secrets_in(self._view, {"text": texts}, [self._incoming.project]), None)

    def _safe_lines(self, name: str, data: bytes) -> Iterator[str]:
        for number, line in enumerate(decode(data).text.split("\n"), 1):
            if secret := self._secret([line]):
                self._move.left.append({"file": f"{name}:{number}", "cause": secret.message})
                if "PRIVATE KEY" in line:  # The key itself is on the lines that follow.
                    return
            else:
                yield line

    def _place(self, name: str, data: bytes) -> str | None:
        """A name that no item has, or None if the brain has this very file."""
        stem, suffix = posixpath.splitext(name)
        if layout.is_lesson_index(f"memory/{name}") or fold(layout.stem(name)) == "hub":
            inside, _, last = stem.rpartition("/")
            stem = posixpath.join(inside, f"the-{last}")
        marked = f"-{self._incoming.client}"
        for ending in chain(["", marked], (f"{marked}-{number}" for number in count(2))):
            place = f"{stem}{ending}{suffix}"
            path, id = f"{self._incoming.folder}/{place}", layout.stem(place)
            there = self._view.read(path)
            if data in (there, self._view.read(f"archive/{path}"), self._added.get(place)):
                return None
            added = any(fold(layout.stem(other)) == fold(id) for other in self._added)
            if there is None and not added and not self._view.find(id):
                break
        return place

    def _merge(self, lines: list[str], renamed: Mapping[str, str], not_new: set[str]) -> None:
        """Add the client's lines after the brain's own, but none that is there or leads nowhere."""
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
        # The client needs this folder, which would go with the last line of its index.
        if all(targets(line) for line in self._index if line.strip()):
            self._index.prepend_heading(f"# Memory of {self._incoming.project}")
        folder = self._incoming.folder
        added = [Change(f"{folder}/{name}", None, data) for name, data in self._added.items()]
        self._move.changes = with_indexes(self._view, [*added, self._index.change()])
        return self._move


def _says_something(line: str) -> bool:
    """Blank lines, rules and code fences repeat without saying anything twice."""
    return any(map(str.isalnum, line)) and not line.lstrip().startswith(("```", "~~~"))


def _is_index(name: str, data: bytes) -> bool:
    return "/" not in name and layout.is_listing(f"memory/{name}", data)
