"""The past of a brain: one append-only file for each clone, and the texts that it refers to.

A line holds paths and hashes and never an item's text. Texts are in `local/`, which git ignores,
one zip file an operation with an entry for each hash.
"""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from byheart.machine.files import replace_file, write_durably
from byheart.model.changes import Actor, Change, Operation, Touch
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores.history import History

_DEFLATE_FROM = 1024
_STANDING_UNDO = """
    WITH RECURSIVE chain(op, depth) AS (
        SELECT ?, 0 UNION SELECT ops.op, depth + 1 FROM ops JOIN chain ON ops.undoes = chain.op
        WHERE depth < 1000)
    SELECT op, depth FROM chain JOIN ops USING (op) ORDER BY n DESC LIMIT 1
"""


class Ledger:
    def __init__(self, folder: Path, index: Path) -> None:
        self.folder = folder
        self.local = folder / "local"
        self._history = History(folder, index)

    @property
    def _own_file(self) -> Path:
        marker = self.local / "clone"
        if not marker.exists():
            replace_file(marker, os.urandom(6).hex().encode())
        return self.folder / f"{marker.read_text().strip()}.jsonl"

    def next_seq(self) -> int:
        query = "SELECT coalesce(max(seq), 0) + 1 FROM ops WHERE source = ?"
        return int(self._history.rows(query, self._own_file.name)[0][0])

    def pack(self, op: str) -> Path:
        return self.local / "texts" / f"{op}.zip"

    def keep_texts(self, op: str, texts: Mapping[str, bytes]) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for digest, data in texts.items():
                method = zipfile.ZIP_DEFLATED if len(data) > _DEFLATE_FROM else zipfile.ZIP_STORED
                archive.writestr(zipfile.ZipInfo(digest), data, method, compresslevel=1)
        self.pack(op).parent.mkdir(parents=True, exist_ok=True)
        write_durably(self.pack(op), buffer.getvalue())

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Those of an operation's texts that this machine has."""
        try:
            with zipfile.ZipFile(self.pack(op)) as archive:
                wanted = set(archive.namelist()).intersection(digests)
                return {digest: archive.read(digest) for digest in wanted}
        except (OSError, zipfile.BadZipFile):
            return {}

    def changes(self, operation: Operation) -> list[Change]:
        digests = {d for file in operation.files for d in (file.before, file.after) if d}
        texts = self.texts(operation.op, digests)
        if digests - texts.keys():
            message = f"The texts of {operation.op} are not on this machine."
            raise Refusal("history_missing", message, "Undo it where it was made, or revise.")
        return [
            Change(file.path, texts.get(file.before or ""), texts.get(file.after or ""))
            for file in operation.files
        ]

    def append(self, operation: Operation) -> None:
        """Commit. A line that could not be written whole is taken back."""
        with self._own_file.open("a+b", buffering=0) as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(max(end - 1, 0))
            line = (b"" if file.read(1) in (b"", b"\n") else b"\n") + encode(operation)
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(end)
                raise

    def drop_torn_line(self) -> None:
        """A line with no end never committed, and must not be completed by the next one."""
        if self._own_file.exists():
            with self._own_file.open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)

    def _operations(self, where: str, *arguments: object, limit: int = 1) -> list[Operation]:
        query = f"SELECT source, offset FROM ops WHERE {where} ORDER BY n DESC LIMIT ?"
        found = []
        for source, offset in self._history.rows(query, *arguments, limit):
            with (self.folder / source).open("rb") as file:
                file.seek(offset)
                found.append(decode(file.readline()))
        return found

    def operation(self, op: str) -> Operation | None:
        return next(iter(self._operations("op = ?", op)), None)

    def latest(self, limit: int, id: str | None = None) -> list[Operation]:
        """Newest first: all operations, or those that touched one item."""
        if id is None:
            return self._operations("1", limit=limit)
        where = "id = ?1 OR n IN (SELECT n FROM touches WHERE id = ?1)"
        return self._operations(where, fold(id), limit=limit)

    def undone_by(self, op: str) -> str | None:
        """The undo that stands against an operation. Undoing an undo brings the first back."""
        rows = self._history.rows(_STANDING_UNDO, op)
        return str(rows[0][0]) if rows and rows[0][1] % 2 else None

    def last_of(self, actor: Actor) -> Operation | None:
        def find(db: Any) -> str | None:
            own = "FROM ops WHERE actor = ?1 AND (?2 = '' OR session = ?2) AND files > 0"
            has_written = db.execute(f"SELECT 1 {own} LIMIT 1", (actor.name, actor.session))
            session = actor.session if has_written.fetchone() else ""
            query = f"SELECT op {own} AND verb != 'undo' ORDER BY n DESC"
            for (op,) in db.execute(query, (actor.name, session)):
                if not db.execute(_STANDING_UNDO, (op,)).fetchone()[1] % 2:
                    return str(op)
            return None

        op = self._history.using(find)
        return self.operation(op) if op else None

    def heads(self, paths: Iterable[str] | None = None) -> dict[str, tuple[str | None, str]]:
        """By path: the hash that was last recorded, and the operation that recorded it."""
        query = "SELECT path, after, op, max(n) FROM touches JOIN ops USING (n) {} GROUP BY path"
        if paths is None:
            rows = self._history.rows(query.format(""))
        else:
            chosen = "WHERE path IN (SELECT value FROM json_each(?))"
            rows = self._history.rows(query.format(chosen), json.dumps(list(paths)))
        return {path: (after, op) for path, after, op, _ in rows}


def encode(operation: Operation) -> bytes:
    line = {f.name: getattr(operation, f.name) for f in fields(operation)}
    line["files"] = [[file.path, file.before, file.after] for file in operation.files]
    kept = {key: value for key, value in line.items() if value not in ("", None) or key == "id"}
    return json.dumps(kept).encode() + b"\n"


def decode(raw: bytes) -> Operation:
    line = json.loads(raw)
    line["files"] = tuple(Touch(*file) for file in line["files"])
    return Operation(**{f.name: line[f.name] for f in fields(Operation) if f.name in line})
