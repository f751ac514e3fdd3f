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
from byheart.model.sync_copies import is_ignored_copy
from byheart.stores.bundle import Bundle, is_safe_path
from byheart.stores.folder_store import FolderStore
from byheart.verbs.index_page import targets


def shareable(caller: LocalCaller) -> tuple[Bundle, dict[str, str]]:
    """Return the bundle to send, and by path why each other file stays behind."""
    store = caller.personal
    store.record_hand_edits()
    with store.writing():
        files = {path: store.read(path) or b"" for path in _visible_paths(store)}
        operations = store.ledger.latest(-1)[::-1]  # All of them, oldest first.
        texts = {layout.digest(data): data for data in files.values()}
        for operation in operations:
            digests = (digest for file in operation.files for digest in (file.before, file.after))
            texts |= store.ledger.texts(operation.op, digests)
    private = _PrivacyFilter(store, files, operations, texts)
    shared_files = {
        path: private.clean(path, data)
        for path, data in files.items()
        if path not in private.left_behind
    }
    history = list(filter(None, map(private.clean_operation, operations)))
    return Bundle(shared_files, history, private.texts), private.left_behind


def _visible_paths(store: FolderStore) -> list[str]:
    """Return the paths of the brain's files, but for its settings and what starts with a dot."""
    paths = []
    for file in store.root.rglob("*"):
        path = file.relative_to(store.root).as_posix()
        if "/." not in f"/{path}" and path != layout.SETTINGS and file.is_file():
            paths.append(path)
    return sorted(paths)


class _PrivacyFilter:
    """Keeps back the owner's private files, their history, and their lines in lesson indexes."""

    def __init__(
        self,
        store: FolderStore,
        files: Mapping[str, bytes],
        operations: list[Operation],
        texts: Mapping[str, bytes],
    ) -> None:
        self._hidden = store.excluded
        self._shelves = store.shelves()
        self._exists = store.has
        self._known = texts
        self.texts: dict[str, bytes] = {}
        """The cleaned texts that the shared history needs, by digest."""
        self.left_behind = {
            p: cause for p, data in files.items() if (cause := self._cause(p, data))
        }
        """Why each file stays behind, by path."""
        shared = files.keys() - self.left_behind.keys()
        touches = [touch for operation in operations for touch in operation.files]
        self._private_touches = {touch for touch in touches if any(self._causes(touch))}
        self._private_paths = {
            *self.left_behind,
            *(touch.path for touch in self._private_touches),
        } - shared
        self._private_ids = set(map(layout.stem, self._private_paths)) - set(
            map(layout.stem, shared)
        )

    def _causes(self, touch: Touch) -> Iterator[str | None]:
        """Yield why each side of a change to a file may not be shared, or None."""
        for digest in filter(None, (touch.before, touch.after)):
            yield self._cause(touch.path, self._known.get(digest, b""))

    def _cause(self, path: str, data: bytes) -> str | None:
        """Return why a file may not be shared, or None if it may."""
        is_page = layout.is_item(path) or layout.is_lesson_index(path)
        if not (
            is_page
            and layout.live_path(path).startswith(layout.ITEM_FOLDERS)
            and is_safe_path(path)
        ):
            return "it is not a rule, lesson or library item"
        if is_hidden(path, self._hidden):
            return "it is excluded"
        if is_ignored_copy(path, self._exists):
            return "it is a sync tool's copy"
        try:
            item = read_item(path, data)
        except Refusal:
            return "it cannot be read as an item"
        if item.shelf or layout.collection_of(path) in self._shelves:
            return "it is on a shelf"
        if PERSONAL in map(fold, item.tags):
            return "it is tagged personal"
        credential = secrets.find_credential(decode(data).text)
        return credential and f"it holds what looks like {credential}"

    def clean(self, path: str, data: bytes) -> bytes:
        """Return a file's bytes, less any index lines that lead to private files."""
        if not layout.is_lesson_index(path):
            return data
        folder = posixpath.dirname(path)

        def is_private(line: str) -> bool:
            linked = (posixpath.normpath(f"{folder}/{name}") for name in targets(line))
            return not self._private_paths.isdisjoint(linked)

        saved = decode(data)
        lines = saved.raw.splitlines(keepends=True)
        kept = [line for line in lines if not is_private(line)]
        return data if kept == lines else saved.encode("".join(kept))

    def clean_operation(self, operation: Operation) -> Operation | None:
        """Return an operation without its private files, or None if nothing is left."""
        if operation.id in self._private_ids:
            return None
        touches = (
            Touch(
                file.path,
                self._clean_digest(file.path, file.before),
                self._clean_digest(file.path, file.after),
            )
            for file in operation.files
            if file not in self._private_touches and layout.stem(file.path) not in self._private_ids
        )
        files = tuple(touch for touch in touches if touch.before != touch.after)
        return replace(operation, files=files) if files else None

    def _clean_digest(self, path: str, digest: str | None) -> str | None:
        """Clean a text of the history, keep it in `texts`, and return its new digest."""
        if digest is None or digest not in self._known:
            return digest
        data = self.clean(path, self._known[digest])
        self.texts[layout.digest(data)] = data
        return layout.digest(data)
