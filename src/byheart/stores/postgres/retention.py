"""Delete the access log's lines and the idempotency keys that have passed a given age."""

from __future__ import annotations

import json

from byheart.stores.postgres.database import OURS, Database
from byheart.stores.purge.tombstones import PURGED

_ROWS_AT_ONCE = 5000
_IS_OLD = "at < now() - make_interval(days => %(days)s::integer)"
# Both skip locked rows, so that they never wait for a purge or for another server.
# The log is numbered in order of time, so only its first lines need to be read.
_DELETE_ACCESSES = f"""
    DELETE FROM accesses WHERE {OURS} AND n = ANY(ARRAY(
        SELECT n FROM accesses WHERE {OURS} AND {_IS_OLD} AND n = ANY(ARRAY(
            SELECT n FROM accesses WHERE {OURS} ORDER BY n LIMIT {_ROWS_AT_ONCE}))
        FOR UPDATE SKIP LOCKED))
"""
# The key of a purged item's write stays, or sending that write again would bring the item back.
_DELETE_KEYS = f"""
    DELETE FROM answers WHERE {OURS} AND key = ANY(ARRAY(
        SELECT key FROM answers WHERE {OURS} AND {_IS_OLD}
            AND strpos(answer::text, %(purged_id)s) = 0
        LIMIT {_ROWS_AT_ONCE} FOR UPDATE SKIP LOCKED))
"""
_PURGED_ID = f'"id": {json.dumps(PURGED)}'


def delete_older_than(database: Database, days: int) -> None:
    """Delete every tenant's old log lines and keys, in short transactions."""
    with database.transaction(None, operator=True) as rows:
        tenants = rows.column("SELECT tenant FROM tenants")
    for tenant in tenants:
        while _delete_batch(database, tenant, days):
            pass


def _delete_batch(database: Database, tenant: int, days: int) -> int:
    """Delete some of one tenant's old rows, and return how many."""
    with database.transaction(tenant) as rows:
        lines = rows.run(_DELETE_ACCESSES, days=days).rowcount
        keys = rows.run(_DELETE_KEYS, days=days, purged_id=_PURGED_ID).rowcount
    return lines + keys
