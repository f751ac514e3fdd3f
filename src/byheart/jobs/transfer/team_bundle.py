"""The part of a folder brain that may go to a server: its items, less what is the owner's alone."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from byheart.core.caller import LocalCaller
from byheart.formats.draft import PERSONAL
from byheart.guard.snapshot import is_hidden
from byheart.model import layout, secrets
from byheart.model.changes import Operation, Touch
from byheart.model.codec import read_item
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores.bundle import Bundle, is_plain
from byheart.stores.folder_store import FolderStore
from byheart.verbs.index_page import targets

_SHARED = ("rules/", "memory/", "library/")


def shareable(caller: LocalCaller) -> tuple[Bundle, dict[str, str]]:
    """The bundle, and by path why each other file stays behind."""
    store = caller.personal
    store.record_hand_edits()
    with store.writing():
        paths = (file.relative_to(store.root).as_posix() for file in store.root.rglob("*"))
        visible = (p for p in paths if "/." not in f"/{p}" and (store.root / p).is_file())
        files = {p: store.read(p) or b"" for p in sorted(visible) if p != layout.SETTINGS}
        operations = store.ledger.latest(-1)[::-1]
        texts = {layout.digest(data): data for data in files.values()}
        for each in operations:
            texts |= store.ledger.texts(
                each.op, (d for f in each.files for d in (f.before, f.after))
            )
    sieve = _Sieve(store, files, operations, texts)
    kept = {path: sieve.clean(path, data) for path, data in files.items() if path not in sieve.held}
    past = list(filter(None, map(sieve.operation, operations)))
    return Bundle(kept, past, sieve.texts), sieve.held


class _Sieve:
    """A file that stays behind takes its past with it, and its lines in the lesson indexes."""

    def __init__(
        self,
        store: FolderStore,
        files: Mapping[str, bytes],
        operations: list[Operation],
        texts: Mapping[str, bytes],
    ) -> None:
        self._hidden, self._shelves, self._known = store.excluded, store.shelves(), texts
        self.texts: dict[str, bytes] = {}
        """Those of the history that go."""
        self.held = {p: cause for p, data in files.items() if (cause := self._cause(p, data))}
        going = files.keys() - self.held.keys()
        touches = [touch for operation in operations for touch in operation.files]
        self._private = {touch for touch in touches if any(self._causes(touch))}
        self._paths = {*self.held, *(touch.path for touch in self._private)} - going
        self._ids = set(map(layout.stem, self._paths)) - set(map(layout.stem, going))

    def _causes(self, touch: Touch) -> Iterator[str | None]:
        for digest in filter(None, (touch.before, touch.after)):
            yield self._cause(touch.path, self._known.get(digest, b""))

    def _cause(self, path: str, data: bytes) -> str | None:
        is_page = layout.is_item(path) or layout.is_lesson_index(path)
        if not (is_page and layout.live_path(path).startswith(_SHARED) and is_plain(path)):
            return "it is no rule, lesson or library item"
        if is_hidden(path, self._hidden):
            return "it is excluded"
        try:
            item = read_item(path, data)
        except Refusal:
            return "it cannot be read as an item"
        if item.shelf or layout.collection_of(path) in self._shelves:
            return "it is on a shelf"
        if PERSONAL in map(fold, item.tags):
            return "it is tagged personal"
        sort = secrets.find_credential(decode(data).text)
        return sort and f"it holds what looks like {sort}"

    def clean(self, path: str, data: bytes) -> bytes:
        if not layout.is_lesson_index(path):
            return data
        folder, saved = posixpath.dirname(path), decode(data)
        lines = saved.raw.splitlines(keepends=True)
        kept = [
            line
            for line in lines
            if not any(
                posixpath.normpath(f"{folder}/{name}") in self._paths for name in targets(line)
            )
        ]
        return data if kept == lines else saved.encode("".join(kept))

    def operation(self, operation: Operation) -> Operation | None:
        if operation.id in self._ids:
            return None
        touches = (
            Touch(file.path, self._kept(file.path, file.before), self._kept(file.path, file.after))
            for file in operation.files
            if file not in self._private and layout.stem(file.path) not in self._ids
        )
        files = tuple(touch for touch in touches if touch.before != touch.after)
        return replace(operation, files=files) if files else None

    def _kept(self, path: str, digest: str | None) -> str | None:
        if digest is None or digest not in self._known:
            return digest
        data = self.clean(path, self._known[digest])
        self.texts[layout.digest(data)] = data
        return layout.digest(data)
