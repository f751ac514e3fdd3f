"""The ledger, a brain's history: one append-only file for each clone, and the old texts.

A line holds paths and hashes and never an item's text. The texts are in `local/`, which git
ignores: one zip file for each operation, with an entry for each hash. The texts of another
machine's operations are read from git.
"""

from __future__ import annotations

import io
import json
import os
import sqlite3
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from byheart.machine import stash
from byheart.machine.files import replace_private_file, write_durably
from byheart.model import layout
from byheart.model.changes import Actor, Change, Operation
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores.clone_name import clone_name
from byheart.stores.ledger_format import decode, encode, read_lines
from byheart.stores.ledger_index import ARRIVALS, LedgerIndex, is_readable

CARRIED = "sync"
"""The verb of a sync that only applied changes that other machines had recorded."""
MERGED = "merge"
"""The verb of a sync that merged a text that no machine had recorded, which the log shows."""

_DEFLATE_FROM = 1024
_LAST_IN_UNDO_CHAIN = """
    WITH RECURSIVE chain(op, depth) AS (
        SELECT ?, 0 UNION SELECT ops.op, depth + 1 FROM ops JOIN chain ON ops.undoes = chain.op
        WHERE depth < 1000)
    SELECT op, depth FROM chain JOIN ops USING (op) ORDER BY n DESC LIMIT 1
"""
"""Follows an operation's undo, that undo's undo, and so on. An odd depth means it is undone."""


class Recorded(NamedTuple):
    """What the ledger last had for a path. The default is for one that it never had."""

    digest: str | None = None
    op: str = ""


class Ledger:
    """The ledger in `folder`, of the brain at `root`. `index` is the file for its index."""

    def __init__(self, folder: Path, index: Path, root: Path) -> None:
        self.folder = folder
        self._root = root
        self.local = folder / "local"
        self._index = LedgerIndex(folder, index)

    @property
    def own_file(self) -> Path:
        """The file that this clone appends to."""
        return self.folder / f"{clone_name(self.local)}.jsonl"

    def files(self) -> list[Path]:
        """Return the ledger files of all clones."""
        return [self.folder / name for name in self._index.sources()]

    def damage(self) -> Iterator[str]:
        """Yield a sentence for each ledger file that is skipped, in whole or in part."""
        for file in sorted(self.folder.glob("*.jsonl")) + sorted(self.folder.glob(ARRIVALS)):
            if not is_readable(file):
                yield f"{file} cannot be read, so its history is skipped."
                continue
            lines = read_lines(file.read_bytes() + b"\n")  # To see a last line that is cut short.
            damaged = [
                number
                for number, (raw, operation) in enumerate(lines, 1)
                if raw.strip() and not operation
            ]
            if damaged:
                yield stash.skipped_lines(str(file), damaged)

    def next_seq(self) -> int:
        """Return the sequence number for this clone's next operation."""
        query = "SELECT coalesce(max(seq), 0) + 1 FROM ops WHERE source = ?"
        return int(self._index.rows(query, self.own_file.name)[0][0])

    def texts_file(self, op: str) -> Path:
        """Return the path of the zip file that holds an operation's texts."""
        return self.local / "texts" / f"{op}.zip"

    def keep_texts(self, op: str, texts: Mapping[str, bytes]) -> None:
        """Store an operation's texts, by digest, durably."""
        stash.make_private_folder(self.texts_file(op).parent)
        write_durably(self.texts_file(op), _zipped(texts), private=True)

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Return those of an operation's texts that are stored here or in git, by digest."""
        wanted = set(filter(None, digests))
        texts = self.kept_texts(op, wanted)
        missing = wanted - texts.keys()
        if missing and (operation := self.operation(op)):
            from byheart.stores import git_history

            texts |= git_history.texts(self._root, operation.files, missing)
        return texts

    def kept_texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Return those of an operation's texts that are stored here, by digest."""
        try:
            with zipfile.ZipFile(self.texts_file(op)) as archive:
                wanted = set(archive.namelist()).intersection(digests)
                return {digest: archive.read(digest) for digest in wanted}
        except (OSError, zipfile.BadZipFile):
            return {}

    def changes(self, operation: Operation) -> list[Change]:
        """Return an operation's files before and after, for an undo. Refuse if they are missing."""
        if operation.verb in (CARRIED, MERGED):
            message = f"{operation.op} only brought in what other machines did."
            raise Refusal("nothing_to_undo", message, "Undo one of their operations, or revise.")
        texts = self.texts(operation.op, _paths_by_digest(operation))
        available = {None, *texts}
        complete = [file for file in operation.files if {file.before, file.after} <= available]
        incomplete = set(operation.files).difference(complete)
        # After a purge an index no longer matches its hashes, but it can be derived again.
        only_indexes = all(layout.is_lesson_index(file.path) for file in incomplete)
        if incomplete and not (complete and only_indexes):
            message = f"The texts of {operation.op} are not on this machine."
            raise Refusal("history_missing", message, "Undo it where it was made, or revise.")
        return [
            Change(file.path, texts.get(file.before or ""), texts.get(file.after or ""))
            for file in complete
        ]

    def _texts_files(self) -> Iterator[tuple[Path, dict[str, str]]]:
        """Yield each zip file of texts, with the paths that its operation names, by digest."""
        paths_by_op = {}
        for file in self.files():
            for _, operation in read_lines(file.read_bytes()):
                if operation:
                    paths_by_op[operation.op] = _paths_by_digest(operation)
        for file in sorted(self.local.glob("texts/*.zip")):
            yield file, paths_by_op.get(file.stem, {})

    def clean_texts(self, clean: Callable[[str, bytes], bytes | None]) -> None:
        """Replace each stored text with `clean(path, text)`.

        A text stays under its original hash, so that its ledger line still finds it.
        """
        for file, paths in self._texts_files():
            texts = self.kept_texts(file.stem, paths)
            cleaned = {digest: clean(paths[digest], data) or b"" for digest, data in texts.items()}
            if cleaned != texts:
                replace_private_file(file, _zipped(cleaned))

    def drop_unnamed_texts(self) -> None:
        """Delete the stored texts that no ledger line refers to."""
        for file, paths in self._texts_files():
            try:
                with zipfile.ZipFile(file) as archive:
                    is_clean = paths.keys() >= set(archive.namelist())
            except zipfile.BadZipFile:
                is_clean = False
            if is_clean:
                continue
            if texts := self.kept_texts(file.stem, paths):
                replace_private_file(file, _zipped(texts))
            else:
                file.unlink()

    def rewrite(self, file: Path, data: bytes) -> None:
        """Replace a ledger file: sync adds other clones' lines, and purge edits lines."""
        if file.exists() and not data.startswith(file.read_bytes()):
            self.drop_index()
        replace_private_file(file, data)

    def drop_index(self) -> None:
        """Delete the ledger's index. The next query rebuilds it."""
        self._index.drop()

    def append(self, operation: Operation) -> None:
        """Append an operation's line, which commits it. A partly written line is removed."""
        is_shared = operation.verb not in (CARRIED, MERGED)
        path = self.own_file if is_shared else self.folder / ARRIVALS
        with open(path, "a+b", buffering=0, opener=stash.open_private) as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(max(end - 1, 0))
            line = encode(operation)
            if file.read(1) not in (b"", b"\n"):
                line = b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise

    def drop_torn_line(self) -> None:
        """Remove a last line that has no newline, so that the next append cannot commit it."""
        for own in filter(Path.exists, (self.own_file, self.folder / ARRIVALS)):
            with own.open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)

    def _operations(self, where: str, *arguments: object, limit: int = 1) -> list[Operation]:
        """Return the operations that match an SQL condition, newest first."""
        query = f"SELECT source, offset FROM ops WHERE {where} ORDER BY n DESC LIMIT ?"
        operations = []
        for source, offset in self._index.rows(query, *arguments, limit):
            # A line may have been damaged since it was indexed.
            with (self.folder / source).open("rb") as file, suppress(ValueError):
                file.seek(offset)
                operations.append(decode(file.readline()))
        return operations

    def operation(self, op: str) -> Operation | None:
        """Return the operation with this `op`, or None."""
        return next(iter(self._operations("op = ?", op)), None)

    def latest(
        self, limit: int, id: str | None = None, before: str | None = None
    ) -> list[Operation]:
        """Return the latest operations, newest first.

        `id` keeps those that touched one item, and `before` those earlier than that `op`.
        """
        where = "verb != ?"
        values = [CARRIED]
        if id is not None:
            where += " AND (id = ? OR n IN (SELECT n FROM touches WHERE id = ?))"
            values += [fold(id), fold(id)]
        if before is not None:
            where += " AND n < (SELECT n FROM ops WHERE op = ?)"
            values.append(before)
        return self._operations(where, *values, limit=limit)

    def undone_by(self, op: str) -> str | None:
        """Return the `op` of the undo that reversed an operation, or None.

        Undoing an undo brings the operation back.
        """
        for last_op, depth in self._index.rows(_LAST_IN_UNDO_CHAIN, op):
            if depth % 2 == 1:
                return str(last_op)
        return None

    def last_of(self, actor: Actor) -> Operation | None:
        """Return the actor's latest write that is not an undo and has not been undone, or None.

        Only this machine's writes count, and only this session's if it has made any.
        """
        if not (self.local / "clone").exists():
            return None
        source = self.own_file.name

        def find(db: sqlite3.Connection) -> str | None:
            own = "FROM ops WHERE actor = ?1 AND (?2 = '' OR session = ?2) AND files > 0"
            own += " AND +source = ?3"  # The + keeps SQLite from using the index on `source`.
            has_written = db.execute(f"SELECT 1 {own} LIMIT 1", (actor.name, actor.session, source))
            session = actor.session if has_written.fetchone() else ""
            query = f"SELECT op {own} AND verb != 'undo' ORDER BY n DESC"
            for (op,) in db.execute(query, (actor.name, session, source)):
                _, depth = db.execute(_LAST_IN_UNDO_CHAIN, (op,)).fetchone()
                if depth % 2 == 0:
                    return str(op)
            return None

        op = self._index.using(find)
        return self.operation(op) if op else None

    def last_recorded(self, paths: Iterable[str] | None = None) -> dict[str, Recorded]:
        """Return what was last recorded for each of these paths, or for all."""
        query = "SELECT path, after, op, max(n) FROM touches JOIN ops USING (n) {} GROUP BY path"
        if paths is None:
            rows = self._index.rows(query.format(""))
        else:
            where = "WHERE path IN (SELECT value FROM json_each(?))"
            rows = self._index.rows(query.format(where), json.dumps(list(paths)))
        return {path: Recorded(after, op) for path, after, op, _ in rows}


def _paths_by_digest(operation: Operation) -> dict[str, str]:
    return {
        digest: file.path
        for file in operation.files
        for digest in (file.before, file.after)
        if digest
    }


def _zipped(texts: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for digest, data in texts.items():
            method = zipfile.ZIP_DEFLATED if len(data) > _DEFLATE_FROM else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(digest), data, method, compresslevel=1)
    return buffer.getvalue()
