"""Embed what has been written, behind the requests, so that recall seldom has to."""

from __future__ import annotations

import logging
import os
import threading
from contextlib import suppress

from byheart.core import recall
from byheart.model.brains import TEAM
from byheart.model.refusal import ByheartError, Failure
from byheart.stores.postgres.database import Database
from byheart.stores.postgres.index import Index

_PAUSE = 0.5
"""Seconds for which writes gather, so that a burst of them costs one transaction."""

log = logging.getLogger(__name__)


class Embedder:
    """Stopping it loses nothing: what is left to do is in the database, where recall sees it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[int, None] = {}
        self._stopped = threading.Event()
        threading.Thread(target=self._work, name="embedder", daemon=True).start()

    def wake(self, tenant: int) -> None:
        self._waiting[tenant] = None

    def stop(self) -> None:
        self._stopped.set()

    def _work(self) -> None:
        name = os.environ.get("BYHEART_MODEL") or "default"
        try:
            recall.model_named(name, fetch=True)
        except ByheartError as problem:
            log.warning("%s Until then recall is by words.", problem)
        while not self._stopped.wait(_PAUSE):
            # Tenants take turns, a batch each, so that one import does not hold up the others.
            while self._waiting and not self._stopped.is_set():
                for tenant in self._waiting.copy():  # Requests add to it meanwhile.
                    del self._waiting[tenant]
                    with suppress(Failure):
                        self._embed(name, tenant)

    def _embed(self, name: str, tenant: int) -> None:
        if model := recall.model_named(name):
            with self._database.transaction(tenant) as rows:
                if Index(rows, TEAM).embed(model, seconds=0):
                    self.wake(tenant)
