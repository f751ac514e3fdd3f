"""Embed newly written items in the background, so that recall seldom has to."""

from __future__ import annotations

import logging
import os
import threading
from contextlib import suppress

from byheart.core import models
from byheart.model.brains import TEAM
from byheart.model.refusal import ByheartError, Failure
from byheart.stores.postgres.database import Database
from byheart.stores.postgres.index import Index

_PAUSE = 0.5
"""Seconds for which writes gather, so that a burst of them costs one transaction."""

log = logging.getLogger(__name__)


class Embedder:
    """A thread that embeds the items of the tenants that it is woken for.

    Stopping it loses nothing: the database records what is left, and recall sees it there.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[int, None] = {}
        """The numbers of the tenants with work to do, as an ordered set."""
        self._stopped = threading.Event()
        threading.Thread(target=self._work, name="embedder", daemon=True).start()

    def wake(self, tenant: int) -> None:
        """Note that this tenant has something to embed."""
        self._waiting[tenant] = None

    def stop(self) -> None:
        """Stop after the current batch."""
        self._stopped.set()

    def _work(self) -> None:
        model_name = os.environ.get("BYHEART_MODEL") or "default"
        try:
            models.model_named(model_name, fetch=True)
        except ByheartError as problem:
            log.warning("%s Until then recall is by words.", problem)
        while not self._stopped.wait(_PAUSE):
            # Tenants take turns, a batch each, so that one import does not hold up the others.
            while self._waiting and not self._stopped.is_set():
                for tenant in self._waiting.copy():  # Requests add to it meanwhile.
                    del self._waiting[tenant]
                    with suppress(Failure):
                        self._embed_batch(model_name, tenant)

    def _embed_batch(self, model_name: str, tenant: int) -> None:
        model = models.model_named(model_name)
        if not model:
            return
        with self._database.transaction(tenant) as rows:
            remaining = Index(rows, TEAM).embed(model, seconds=0)
            if remaining:
                self.wake(tenant)
