"""A tenant's history of operations, with the same methods as a folder's ledger."""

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
# Follows an operation to its undo, to the undo of that, and so on. Gives the last and its depth.
_END_OF_UNDO_CHAIN = f"""
    WITH RECURSIVE chain (op, seq, depth) AS (
        SELECT op, seq, 0 FROM operations WHERE {OURS} AND op = %(op)s
        UNION SELECT undo.op, undo.seq, depth + 1 FROM chain
        JOIN operations AS undo ON undo.{OURS} AND undo.undoes = chain.op WHERE depth < 1000)
    SELECT op, depth FROM chain ORDER BY seq DESC LIMIT 1
"""


class Ledger:
    """Reads and appends one tenant's operations, within one transaction."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def append(
        self, operations: Sequence[tuple[Operation, Collection[str]]], texts: Mapping[str, bytes]
    ) -> None:
        """Store operations, each with the projects that it concerns, and file texts by digest."""
        operation_rows = []
        touch_rows = []
        for operation, projects in operations:
            files = [[file.path, file.before, file.after] for file in operation.files]
            operation_rows.append(vars(operation) | {"files": files, "projects": sorted(projects)})
            ids = [operation.id, *(layout.stem(file.path) for file in operation.files)]
            names = {_touch_name(id) for id in ids}
            touch_rows += [{"name": name, "seq": operation.seq} for name in names]
        self._rows.insert("operations", operation_rows)
        self._rows.insert("touches", touch_rows)
        text_rows = ({"digest": digest, "data": data} for digest, data in texts.items())
        # A purge leaves an old page, less one line, under the digest that it had.
        overwrite = "DO UPDATE SET data = excluded.data WHERE texts.data != excluded.data"
        self._rows.insert("texts", text_rows, f"ON CONFLICT (tenant, digest) {overwrite}")

    def _operations(self, where: str, limit: int | None = 1, **values: object) -> list[Operation]:
        """Return the operations that the token may see and that meet a condition, newest first."""
        rows = self._rows.all(
            f"SELECT {', '.join(_COLUMNS)} FROM operations WHERE {SEEN} AND {where}"
            " ORDER BY seq DESC LIMIT %(limit)s::bigint",
            limit=limit,
            **values,
        )
        lines = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
        for line in lines:
            line["files"] = tuple(Touch(*file) for file in line["files"])
        return [Operation(**line) for line in lines]

    def operation(self, op: str) -> Operation | None:
        """Return the operation with this id, or None."""
        return next(iter(self._operations("op = %(op)s", op=op)), None)

    def everything(self) -> list[Operation]:
        """Return every operation, oldest first."""
        return self._operations("true", None)[::-1]

    def projects_of(self, op: str) -> list[str]:
        """Return the slugs of the projects that an operation concerns."""
        row = self._rows.one(f"SELECT projects FROM operations WHERE {OURS} AND op = %(op)s", op=op)
        return list(row[0]) if row else []

    def latest(
        self, limit: int, id: str | None = None, before: str | None = None
    ) -> list[Operation]:
        """Return the newest operations: all, or those that touched one item. `before` is an op."""
        conditions = [f"verb != '{CARRIED}'"]
        if id is not None:
            touched = f"SELECT seq FROM touches WHERE {OURS} AND name = %(name)s"
            conditions.append(f"seq = ANY(ARRAY({touched}))")
        if before is not None:
            conditions.append(
                f"seq < (SELECT seq FROM operations WHERE {OURS} AND op = %(before)s)"
            )
        return self._operations(
            " AND ".join(conditions), limit, name=_touch_name(id or ""), before=before
        )

    def texts(self, op: str, digests: Iterable[str | None]) -> dict[str, bytes]:
        """Return the stored texts with these digests. A server has no need of `op` to find them."""
        query = f"SELECT digest, data FROM texts WHERE {OURS} AND digest = ANY(%(digests)s::text[])"
        return dict(self._rows.all(query, digests=list(filter(None, digests))))

    def changes(self, operation: Operation) -> list[Change]:
        """Return each file's bytes before and after an operation. Refuse if any are missing."""
        digests = {
            digest for file in operation.files for digest in (file.before, file.after) if digest
        }
        texts = self.texts(operation.op, digests)
        if digests - texts.keys():
            message = f"The server does not have the texts of {operation.op}."
            raise Refusal("history_missing", message, "Revise the item instead.")
        return [
            Change(file.path, texts.get(file.before or ""), texts.get(file.after or ""))
            for file in operation.files
        ]

    def undone_by(self, op: str) -> str | None:
        """Return the undo that is in force against an operation, or None.

        Undoing an undo brings the operation back, so only an odd number of undos counts.
        """
        row = self._rows.one(_END_OF_UNDO_CHAIN, op=op)
        if not row:
            return None
        last_op, undo_count = row
        return str(last_op) if undo_count % 2 else None

    def last_of(self, actor: Actor) -> Operation | None:
        """Return the actor's latest write that has not been undone, or None.

        A session is one token, so a bare `undo` never takes back someone else's write.
        """
        own = "session = %(session)s AND verb != 'undo' AND files != '[]' AND seq < %(seq)s::bigint"
        seq = 2**63 - 1
        while latest := self._operations(own, session=actor.session, seq=seq):
            if not self.undone_by(latest[0].op):
                return latest[0]
            seq = latest[0].seq
        return None


def _touch_name(id: str) -> str:
    """Return an id in the form that the `touches` table stores."""
    return fold(id)[:_LONGEST_NAME]
