"""The past of a brain: one append-only file for each clone, and the texts that it refers to.

A line holds paths and hashes and never an item's text. Texts are in `local/`, which git ignores,
one zip file an operation with an entry for each hash. Another machine's are read from git.
"""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from byheart.machine.files import replace_file, write_durably
from byheart.model import layout
from byheart.model.changes import Actor, Change, Operation, Touch
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores.history import ARRIVALS, History

FOLDER = ".ledger"
CARRIED = "sync"
"""The verb of an operation that only brings the files into line with what others recorded."""
MERGED = "merge"
"""The same, where it leaves a text that no machine recorded, and so is worth showing."""

_DEFLATE_FROM = 1024
_STANDING_UNDO = """
    WITH RECURSIVE chain(op, depth) AS (
        SELECT ?, 0 UNION SELECT ops.op, depth + 1 FROM ops JOIN chain ON ops.undoes = chain.op
        WHERE depth < 1000)
    SELECT op, depth FROM chain JOIN ops USING (op) ORDER BY n DESC LIMIT 1
"""


class Ledger:
    def __init__(self, folder: Path, index: Path, root: Path) -> None:
        self.folder = folder
        self._root = root
        self.local = folder / "local"
        self._history = History(folder, index)

    @property
    def own_file(self) -> Path:
        marker = self.local / "clone"
        if not marker.exists():
            replace_file(marker, os.urandom(6).hex().encode())
        return self.folder / f"{marker.read_text().strip()}.jsonl"

    def files(self) -> list[Path]:
        return [self.folder / name for name in self._history.sources()]

    def next_seq(self) -> int:
        query = "SELECT coalesce(max(seq), 0) + 1 FROM ops WHERE source = ?"
        return int(self._history.rows(query, self.own_file.name)[0][0])

    def pack(self, op: str) -> Path:
        return self.local / "texts" / f"{op}.zip"

    def keep_texts(self, op: str, texts: Mapping[str, bytes]) -> None:
        self.pack(op).parent.mkdir(parents=True, exist_ok=True)
        write_durably(self.pack(op), _zipped(texts))

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Those of an operation's texts that this machine or its clone of git has."""
        wanted = set(filter(None, digests))
        found = self.kept_texts(op, wanted)
        if (missing := wanted - found.keys()) and (operation := self.operation(op)):
            from byheart.stores import past

            found |= past.texts(self._root, operation.files, missing)
        return found

    def kept_texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(self.pack(op)) as archive:
                wanted = set(archive.namelist()).intersection(digests)
                return {digest: archive.read(digest) for digest in wanted}
        except (OSError, zipfile.BadZipFile):
            return {}

    def changes(self, operation: Operation) -> list[Change]:
        if operation.verb in (CARRIED, MERGED):
            message = f"{operation.op} only brought in what other machines did."
            raise Refusal("nothing_to_undo", message, "Undo one of their operations, or revise.")
        texts = self.texts(operation.op, _paths_by_digest(operation))
        whole = [f for f in operation.files if not {f.before, f.after} - {None, *texts}]
        # A purge leaves an index unlike its recorded hashes. Its lines follow from the lessons.
        lacking = set(operation.files).difference(whole)
        if lacking and not (whole and all(layout.is_lesson_index(f.path) for f in lacking)):
            message = f"The texts of {operation.op} are not on this machine."
            raise Refusal("history_missing", message, "Undo it where it was made, or revise.")
        return [
            Change(file.path, texts.get(file.before or ""), texts.get(file.after or ""))
            for file in whole
        ]

    def _packs(self) -> Iterator[tuple[Path, dict[str, str]]]:
        """Each file of texts, and the paths by digest that its operation names."""
        read = (op for file in self.files() for _, op in read_lines(file.read_bytes()))
        named = {op.op: _paths_by_digest(op) for op in read if op}
        return ((pack, named.get(pack.stem, {})) for pack in sorted(self.local.glob("texts/*.zip")))

    def clean_texts(self, clean: Callable[[str, bytes], bytes | None]) -> None:
        """Rewrite old texts. Each keeps its first hash, by which its line still finds it."""
        for pack, paths in self._packs():
            texts = self.kept_texts(pack.stem, paths)
            cleaned = {digest: clean(paths[digest], data) or b"" for digest, data in texts.items()}
            if cleaned != texts:
                replace_file(pack, _zipped(cleaned))

    def drop_unnamed_texts(self) -> None:
        for pack, paths in self._packs():
            try:
                with zipfile.ZipFile(pack) as archive:
                    is_clean = paths.keys() >= set(archive.namelist())
            except zipfile.BadZipFile:
                is_clean = False
            if not is_clean and (texts := self.kept_texts(pack.stem, paths)):
                replace_file(pack, _zipped(texts))
            elif not is_clean:
                pack.unlink()

    def rewrite(self, file: Path, data: bytes) -> None:
        """For sync, which adds other clones' lines, and for purge."""
        if file.exists() and not data.startswith(file.read_bytes()):
            self.drop_index()
        replace_file(file, data)

    def drop_index(self) -> None:
        self._history.drop()

    def append(self, operation: Operation) -> None:
        """Commit. A line that could not be written whole is taken back."""
        is_shared = operation.verb not in (CARRIED, MERGED)
        with (self.own_file if is_shared else self.folder / ARRIVALS).open(
            "a+b", buffering=0
        ) as file:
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
        for own in filter(Path.exists, (self.own_file, self.folder / ARRIVALS)):
            with own.open("r+b") as file:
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

    def latest(
        self, limit: int, id: str | None = None, before: str | None = None
    ) -> list[Operation]:
        """Newest first: all operations, or those that touched one item. `before` is an `op`."""
        where, values = "verb != ?", [CARRIED]
        if id is not None:
            where += " AND (id = ? OR n IN (SELECT n FROM touches WHERE id = ?))"
            values += [fold(id)] * 2
        if before is not None:
            where += " AND n < (SELECT n FROM ops WHERE op = ?)"
            values.append(before)
        return self._operations(where, *values, limit=limit)

    def undone_by(self, op: str) -> str | None:
        """The undo that stands against an operation. Undoing an undo brings the first back."""
        rows = self._history.rows(_STANDING_UNDO, op)
        return str(rows[0][0]) if rows and rows[0][1] % 2 else None

    def last_of(self, actor: Actor) -> Operation | None:
        """On this machine: what the owner did on another is undone only by name."""
        if not (self.local / "clone").exists():
            return None
        source = self.own_file.name

        def find(db: Any) -> str | None:
            own = "FROM ops WHERE actor = ?1 AND (?2 = '' OR session = ?2) AND files > 0"
            own += " AND +source = ?3"
            has_written = db.execute(f"SELECT 1 {own} LIMIT 1", (actor.name, actor.session, source))
            session = actor.session if has_written.fetchone() else ""
            query = f"SELECT op {own} AND verb != 'undo' ORDER BY n DESC"
            for (op,) in db.execute(query, (actor.name, session, source)):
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


def _paths_by_digest(operation: Operation) -> dict[str, str]:
    return {d: file.path for file in operation.files for d in (file.before, file.after) if d}


def _zipped(texts: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for digest, data in texts.items():
            method = zipfile.ZIP_DEFLATED if len(data) > _DEFLATE_FROM else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(digest), data, method, compresslevel=1)
    return buffer.getvalue()


def is_ledger(path: str) -> bool:
    return path.startswith(f"{FOLDER}/") and path.endswith(".jsonl")


def read_lines(data: bytes) -> Iterator[tuple[bytes, Operation | None]]:
    """Each whole line of a ledger file, with its operation unless it is damaged."""
    for raw in data.split(b"\n")[:-1]:
        try:
            operation = decode(raw)
        except (ValueError, TypeError, KeyError):
            operation = None
        yield raw + b"\n", operation


def encode(operation: Operation) -> bytes:
    line = {f.name: getattr(operation, f.name) for f in fields(operation)}
    line["files"] = [[file.path, file.before, file.after] for file in operation.files]
    kept = {key: value for key, value in line.items() if value not in ("", None) or key == "id"}
    return json.dumps(kept).encode() + b"\n"


def decode(raw: bytes) -> Operation:
    line = json.loads(raw)
    line["files"] = tuple(Touch(*file) for file in line["files"])
    return Operation(**{f.name: line[f.name] for f in fields(Operation) if f.name in line})
