"""Apply the retention setting in the background."""

from __future__ import annotations

import logging
import threading

from byheart.model.refusal import Failure
from byheart.stores.postgres import retention
from byheart.stores.postgres.database import Database

_SECONDS_BETWEEN = 3600

log = logging.getLogger(__name__)


class Trimmer:
    """A thread that deletes old access log lines and idempotency keys, now and every hour."""

    def __init__(self, database: Database, days: int) -> None:
        self._database = database
        self._days = days
        self._stopped = threading.Event()
        threading.Thread(target=self._work, name="trimmer", daemon=True).start()

    def stop(self) -> None:
        """Start no further round."""
        self._stopped.set()

    def _work(self) -> None:
        while not self._stopped.is_set():
            try:
                retention.delete_older_than(self._database, self._days)
            except Failure as failure:
                if not self._stopped.is_set():
                    log.warning("Old log lines and keys stay for another hour. %s", failure.message)
            self._stopped.wait(_SECONDS_BETWEEN)
