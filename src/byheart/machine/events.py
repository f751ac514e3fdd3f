"""The local log of what was shown, blocked and read. Ranking reads it; no item depends on it."""

from __future__ import annotations

import os
import time

from byheart.machine import places, quickjson, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    Totals = dict[str, dict[str, dict[int, int]]]
    """By an item's ref, then by what happened, then by day since 1970: how often."""

BREACHES = ("blocked", "asked", "warned", "waived")
_USES = ("opened", "recalled", "blocked")
_COMPACT_AT = 256 * 1024
_BREACHES_KEPT = 1000
DAY = 86_400

_counted: dict[str, tuple[object, bytes, dict[str, int]]] = {}
"""By log: its summary's stamp, the lines read so far, and the use that the two add up to."""


def _events(lines: bytes) -> Iterator[dict[str, Any]]:
    for line in filter(None, lines.decode("utf-8", "replace").split("\n")):
        try:
            event = quickjson.loads(line)
        except ValueError:
            continue  # Torn by a crash.
        if isinstance(event, dict) and {"at", "what", "refs"} <= event.keys():
            yield event


class EventLog:
    def __init__(self, brain: str) -> None:
        self._folder = places.state("brains", places.key(brain))
        self._log = os.path.join(self._folder, "events.jsonl")
        self._summary = os.path.join(self._folder, "events.summary")

    def add(self, what: str, refs: Iterable[str], **details: object) -> None:
        if refs := list(refs):
            event = {"at": round(time.time(), 3), "what": what, "refs": refs, **details}
            stash.append(self._log, f"{quickjson.dumps(event)}\n".encode())

    def _folded(self) -> tuple[Totals, list[dict[str, Any]]]:
        return stash.load(self._summary) or ({}, [])

    def _fold(self, file: str) -> tuple[Totals, list[dict[str, Any]]]:
        totals, breaches = self._folded()
        for event in _events(stash.read(file)):
            day = int(event["at"] // DAY)
            for ref in event["refs"]:
                days = totals.setdefault(ref, {}).setdefault(event["what"], {})
                days[day] = days.get(day, 0) + 1
            if event["what"] in BREACHES:
                breaches.append(event)
        return totals, breaches[-_BREACHES_KEPT:]

    def totals(self) -> Totals:
        return self._fold(self._log)[0]

    def breaches(self) -> list[dict[str, Any]]:
        """The latest failed checks, oldest first."""
        return self._fold(self._log)[1]

    def use(self) -> dict[str, int]:
        """Opens, recall hits and blocks. Delivery is no use, or the shown would stay shown."""
        stamp, log = stash.stamp(self._summary), stash.read(self._log)
        log = log[: log.rfind(b"\n") + 1]
        last, read, use = _counted.get(self._log, ((), b"", {}))
        if last != stamp or not log.startswith(read):
            read = b""
            use = {
                ref: sum(sum(happened.get(what, {}).values()) for what in _USES)
                for ref, happened in self._folded()[0].items()
            }
        use = use.copy()
        for event in _events(log[len(read) :]):
            for ref in event["refs"]:
                use[ref] = use.get(ref, 0) + (event["what"] in _USES)
        _counted[self._log] = stamp, log, use
        return use

    def compact(self) -> None:
        """Fold a long log into the summary. Never called before a tool runs."""
        stamp = stash.stamp(self._log)
        if stamp and stamp[2] > _COMPACT_AT:
            with stash.Lock(os.path.join(self._folder, "events.lock")):
                taken = f"{self._log}.folding"
                try:
                    os.replace(self._log, taken)
                except OSError:
                    return
                stash.save(self._summary, self._fold(taken))
                stash.remove(taken)
