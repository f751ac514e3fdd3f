"""Count what a tenant's tokens have opened and recalled. Only ranking depends on it."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from byheart.machine.events import DAY
from byheart.stores.postgres.database import OURS
from byheart.stores.postgres.store import PostgresStore

if TYPE_CHECKING:
    from byheart.machine.events import Totals

_FRESH_SECONDS = 30
_MAX_CACHED_TENANTS = 2000
_MOST_USED = 2000

_use_cache: dict[str, tuple[float, dict[str, int]]] = {}


class Events:
    """A tenant's event log, with the same methods as a machine's. It keeps only daily counts."""

    def __init__(self, store: PostgresStore) -> None:
        self._store = store
        self._rows = store.rows
        self.added: Counter[tuple[str, str]] = Counter()

    def add(self, what: str, refs: Iterable[str], **details: object) -> None:
        """Count an event for each of these items. Nothing is stored until `save`."""
        self.added.update((ref, what) for ref in refs)

    def save(self) -> None:
        """Store the counts. Call it last: these rows are contended, and locked until the commit."""
        day = int(time.time() // DAY)
        self._rows.insert(
            "uses",
            (
                {"ref": ref, "what": what, "day": day, "count": count}
                for (ref, what), count in sorted(self.added.items())
            ),
            "ON CONFLICT (tenant, ref, what, day)"
            " DO UPDATE SET count = uses.count + excluded.count",
        )

    def totals(self) -> Totals:
        """Return the counts by item, kind of event and day."""
        totals: Totals = {}
        query = f"SELECT ref, what, day, count FROM uses WHERE {OURS}"
        for ref, what, day, count in self._rows.all(query):
            totals.setdefault(ref, {}).setdefault(what, {})[day] = count
        return totals

    def use(self) -> dict[str, int]:
        """Return the event count of each of the most used items, cached for a short time."""
        cached_at, use = _use_cache.get(self._store.head.epoch, (0.0, {}))
        if time.time() - cached_at > _FRESH_SECONDS:
            query = f"SELECT ref, sum(count) FROM uses WHERE {OURS} GROUP BY ref ORDER BY 2 DESC"
            use = dict(self._rows.all(f"{query} LIMIT {_MOST_USED}"))
            if len(_use_cache) >= _MAX_CACHED_TENANTS:
                _use_cache.clear()
            _use_cache[self._store.head.epoch] = time.time(), use
        return use

    def breaches(self) -> list[dict[str, Any]]:
        """Return nothing: hooks run on each person's machine, and log what they stop there."""
        return []

    def compact(self) -> None:
        """Do nothing: the table holds totals already."""
