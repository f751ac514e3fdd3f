"""Destroy one of a tenant's items, with its history and every copy of its text.

`stores.purge.traces` decides what counts as a copy, as it does for a folder.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from byheart.model.changes import Actor, Change, Operation
from byheart.model.item import stamp
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.stores import ledger_format
from byheart.stores.postgres import rules
from byheart.stores.postgres.database import OURS, Rows
from byheart.stores.postgres.moving import all_files
from byheart.stores.postgres.store import PostgresStore
from byheart.stores.purge import tombstones
from byheart.stores.purge.tombstones import PURGED
from byheart.stores.purge.traces import Survey, Traces, erased, seed, trace


def purge(store: PostgresStore, id: str, reason: str, actor: Actor, now: datetime) -> Operation:
    """Purge an item, and return the operation that records it.

    Call it inside `store.writing()`, for a token that sees the whole tenant.
    """
    rows = store.rows
    operations = store.ledger.everything()
    files = all_files(rows)
    ledger_file = {
        f"{ledger_format.FOLDER}/server.jsonl": b"".join(map(ledger_format.encode, operations))
    }
    survey = Survey(files | ledger_file, lambda operation, digests: store.ledger.texts("", digests))
    if not (paths := survey.named(id)):
        message = f"There is no item {id[:80]!r}, and there never was."
        raise Refusal("unknown_item", message, "`recall` and `log` find items.")
    op = os.urandom(7).hex()
    at = stamp(now, "microseconds")
    traces = trace(survey, seed(survey, paths, op, at))
    purge_operation = Operation(
        op=op,
        seq=store.head.seq + 1,
        at=at,
        by=actor.name,
        session=actor.session,
        verb="purge",
        id=PURGED,
        kind="item",
        reason="" if traces.mentions(reason) else reason,
    )
    store.index.hold_vectors()
    tombstone_path = traces.tombstone.path
    changes = [Change(path, files[path], data) for path, data in erased(files, traces).items()]
    changes.append(Change(tombstone_path, None, tombstones.encode(traces.tombstone)))
    store.put(
        changes,
        purge_operation,
        dict.fromkeys((change.path for change in changes), now),
        purged=[tombstone_path],
    )
    # A path is often the secret's first words. With no row of it left, replicas must start again.
    rows.run(f"DELETE FROM files WHERE {OURS} AND path = ANY(%(paths)s)", paths=list(traces.paths))
    store.advance(replace(store.head, epoch=os.urandom(16).hex()))
    _clean_history(store, operations, traces)
    _clean_logs(rows, traces)
    store.ledger.append([(purge_operation, [""])], {})
    store.applied.append(purge_operation)
    rules.forget()
    return purge_operation


def _clean_history(store: PostgresStore, operations: Sequence[Operation], traces: Traces) -> None:
    """Remove the item's traces from past operations, and from the stored texts of files."""
    rows = store.rows
    cleaned_operations = [traces.operation(operation) for operation in operations]
    changed = [new for old, new in zip(operations, cleaned_operations, strict=True) if new != old]
    projects = [store.ledger.projects_of(operation.op) for operation in changed]
    for table in ("operations", "touches"):
        delete = f"DELETE FROM {table} WHERE {OURS} AND seq = ANY(%(seqs)s::bigint[])"
        rows.run(delete, seqs=[operation.seq for operation in changed])
    store.ledger.append(list(zip(changed, projects, strict=True)), {})
    paths = {}
    for operation in cleaned_operations:
        for file in operation.files:
            paths[file.before] = paths[file.after] = file.path
    for digest, data in rows.all(f"SELECT digest, data FROM texts WHERE {OURS}"):
        cleaned = traces.cleaned(paths[digest], data) if digest in paths else None
        where = f"WHERE {OURS} AND digest = %(digest)s"
        if cleaned is None:
            rows.run(f"DELETE FROM texts {where}", digest=digest)
        elif cleaned != data:
            rows.run(f"UPDATE texts SET data = %(data)s {where}", digest=digest, data=cleaned)


def _clean_logs(rows: Rows, traces: Traces) -> None:
    """Remove the item's traces from the access log, use counts, saved answers and uploads."""
    ids = rows.column(f"SELECT DISTINCT unnest(ids) FROM accesses WHERE {OURS}")
    for id in filter(traces.is_id, ids):
        rows.run(
            "UPDATE accesses SET ids = array_replace(ids, %(id)s::text, %(purged)s::text)"
            f" WHERE {OURS} AND %(id)s = ANY(ids)",
            id=id,
            purged=PURGED,
        )
    for page in rows.column(f"SELECT DISTINCT verb FROM accesses WHERE {OURS} AND door = 'ui'"):
        if traces.mentions(page):
            update = f"UPDATE accesses SET verb = '{PURGED}' WHERE {OURS} AND verb = %(page)s"
            rows.run(update, page=page)
    refs = rows.column(f"SELECT DISTINCT ref FROM uses WHERE {OURS}")
    purged_refs = [ref for ref in refs if traces.is_id(ref.partition(":")[2])]
    rows.run(f"DELETE FROM uses WHERE {OURS} AND ref = ANY(%(refs)s::text[])", refs=purged_refs)
    # The key stays used, or a queued write that is sent again would bring the item back.
    for key, answer in rows.all(f"SELECT key, answer FROM answers WHERE {OURS}"):
        if traces.mentions(json.dumps(answer, ensure_ascii=False)):
            rows.run(
                f"UPDATE answers SET answer = %(answer)s::json WHERE {OURS} AND key = %(key)s",
                key=key,
                answer=json.dumps(_emptied(answer)),
            )
    rows.run(f"DELETE FROM uploads WHERE {OURS}")
    orphans = f"NOT EXISTS (SELECT FROM passages WHERE {OURS} AND id = passage)"
    rows.run(f"DELETE FROM vectors WHERE {OURS} AND {orphans}")


def _emptied(answer: Json) -> Json:
    """Return a saved answer with the same keys, and nothing in them that could name the item."""
    emptied = dict(answer)
    for name, value in answer.items():
        if name not in ("op", "status", "brain") and isinstance(value, str | list):
            emptied[name] = "" if isinstance(value, str) else []
    return emptied | {"id": PURGED}
