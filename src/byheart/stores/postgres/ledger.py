"""A tenant's past. It answers what the folder's ledger answers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields

from byheart.model import layout
from byheart.model.changes import Actor, Change, Operation, Touch
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores.ledger import CARRIED
from byheart.stores.postgres.database import OURS, SEEN, Rows

_COLUMNS = tuple(field.name for field in fields(Operation))
_LONGEST_NAME = 300
_STANDING_UNDO = f"""
    WITH RECURSIVE chain (op, seq, depth) AS (
        SELECT op, seq, 0 FROM operations WHERE {OURS} AND op = %(op)s
        UNION SELECT undo.op, undo.seq, depth + 1 FROM chain
        JOIN operations AS undo ON undo.{OURS} AND undo.undoes = chain.op WHERE depth < 1000)
    SELECT op, depth FROM chain ORDER BY seq DESC LIMIT 1
"""


class Ledger:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def append(
        self, operations: Sequence[tuple[Operation, Collection[str]]], texts: Mapping[str, bytes]
    ) -> None:
        """Each operation comes with the projects that it concerns."""
        self._rows.insert(
            "operations",
            (
                vars(operation)
                | {"files": [[f.path, f.before, f.after] for f in operation.files]}
                | {"projects": sorted(projects)}
                for operation, projects in operations
            ),
        )
        self._rows.insert(
            "touches",
            (
                {"name": name, "seq": operation.seq}
                for operation, _ in operations
                for name in {
                    _name(operation.id),
                    *(_name(layout.stem(f.path)) for f in operation.files),
                }
            ),
        )
        kept = ({"digest": digest, "data": data} for digest, data in texts.items())
        # A purge leaves an old page, less one line, under the digest that it had.
        mended = "DO UPDATE SET data = excluded.data WHERE texts.data != excluded.data"
        self._rows.insert("texts", kept, f"ON CONFLICT (tenant, digest) {mended}")

    def _operations(self, where: str, limit: int | None = 1, **values: object) -> list[Operation]:
        found = self._rows.all(
            f"SELECT {', '.join(_COLUMNS)} FROM operations WHERE {SEEN} AND {where}"
            " ORDER BY seq DESC LIMIT %(limit)s::bigint",
            limit=limit,
            **values,
        )
        lines = [dict(zip(_COLUMNS, row, strict=True)) for row in found]
        for line in lines:
            line["files"] = tuple(Touch(*file) for file in line["files"])
        return [Operation(**line) for line in lines]

    def operation(self, op: str) -> Operation | None:
        return next(iter(self._operations("op = %(op)s", op=op)), None)

    def everything(self) -> list[Operation]:
        """Oldest first."""
        return self._operations("true", None)[::-1]

    def projects_of(self, op: str) -> list[str]:
        row = self._rows.one(f"SELECT projects FROM operations WHERE {OURS} AND op = %(op)s", op=op)
        return list(row[0]) if row else []

    def latest(
        self, limit: int, id: str | None = None, before: str | None = None
    ) -> list[Operation]:
        """Newest first: all operations, or those that touched one item. `before` is an `op`."""
        tests = [f"verb != '{CARRIED}'"]
        if id is not None:
            touched = f"SELECT seq FROM touches WHERE {OURS} AND name = %(name)s"
            tests.append(f"seq = ANY(ARRAY({touched}))")
        if before is not None:
            tests.append(f"seq < (SELECT seq FROM operations WHERE {OURS} AND op = %(before)s)")
        return self._operations(" AND ".join(tests), limit, name=_name(id or ""), before=before)

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        query = f"SELECT digest, data FROM texts WHERE {OURS} AND digest = ANY(%(digests)s::text[])"
        return dict(self._rows.all(query, digests=list(filter(None, digests))))

    def changes(self, operation: Operation) -> list[Change]:
        digests = {d for file in operation.files for d in (file.before, file.after) if d}
        texts = self.texts(operation.op, digests)
        if digests - texts.keys():
            message = f"The server does not have the texts of {operation.op}."
            raise Refusal("history_missing", message, "Revise the item instead.")
        return [
            Change(file.path, texts.get(file.before or ""), texts.get(file.after or ""))
            for file in operation.files
        ]

    def undone_by(self, op: str) -> str | None:
        """The undo that stands against an operation. Undoing an undo brings the first back."""
        row = self._rows.one(_STANDING_UNDO, op=op)
        return str(row[0]) if row and row[1] % 2 else None

    def last_of(self, actor: Actor) -> Operation | None:
        """A session is one token, so nobody undoes another's write by saying no more."""
        own = "session = %(session)s AND verb != 'undo' AND files != '[]' AND seq < %(seq)s::bigint"
        seq = 2**63 - 1
        while found := self._operations(own, session=actor.session, seq=seq):
            if not self.undone_by(found[0].op):
                return found[0]
            seq = found[0].seq
        return None


def _name(id: str) -> str:
    return fold(id)[:_LONGEST_NAME]
