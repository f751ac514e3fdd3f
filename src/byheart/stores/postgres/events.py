"""What a tenant's tokens have opened and recalled. Ranking reads it; no item depends on it."""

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
_TENANTS_KEPT = 2000
_MOST_USED = 2000

_use: dict[str, tuple[float, dict[str, int]]] = {}


class Events:
    def __init__(self, store: PostgresStore) -> None:
        self._store, self._rows = store, store.rows
        self.added: Counter[tuple[str, str]] = Counter()

    def add(self, what: str, refs: Iterable[str], **details: object) -> None:
        self.added.update((ref, what) for ref in refs)

    def save(self) -> None:
        """Call last in a transaction: these rows are contended, and stay locked until it ends."""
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
        totals: Totals = {}
        query = f"SELECT ref, what, day, count FROM uses WHERE {OURS}"
        for ref, what, day, count in self._rows.all(query):
            totals.setdefault(ref, {}).setdefault(what, {})[day] = count
        return totals

    def use(self) -> dict[str, int]:
        """A little out of date, which spares most calls the sum."""
        at, use = _use.get(self._store.head.epoch, (0.0, {}))
        if time.time() - at > _FRESH_SECONDS:
            query = f"SELECT ref, sum(count) FROM uses WHERE {OURS} GROUP BY ref ORDER BY 2 DESC"
            use = dict(self._rows.all(f"{query} LIMIT {_MOST_USED}"))
            if len(_use) >= _TENANTS_KEPT:
                _use.clear()
            _use[self._store.head.epoch] = time.time(), use
        return use

    def breaches(self) -> list[dict[str, Any]]:
        """Hooks run on each person's machine, and what they stop is logged there."""
        return []

    def compact(self) -> None:
        """The table holds totals already."""
