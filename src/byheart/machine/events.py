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
_READS = ("opened", "recalled")
_USES = (*_READS, "blocked")
_COMPACT_AT = 256 * 1024
_COMPACT_AT_ONCE = 4 * _COMPACT_AT
"""The size at which a log no longer waits for a recall, or for a conversation to start."""
_EVENTS_KEPT = 1000
"""How many breaches a summary keeps whole, and how many reads."""
_LATEST_TIME = 1e11
DAY = 86_400

_use_cache: dict[str, tuple[object, bytes, dict[str, int]]] = {}
"""By log: its summary's stamp, the lines read so far, and the use that the two add up to."""


def _parse_events(lines: bytes) -> Iterator[dict[str, Any]]:
    for line in filter(None, lines.decode("utf-8", "replace").split("\n")):
        try:
            event = quickjson.loads(line)
        except ValueError:
            continue  # Torn by a crash.
        if _is_event(event):
            yield event


def _is_event(value: object) -> bool:
    """Return whether a parsed line has a time, says what happened, and lists refs."""
    match value:
        case {"at": int(at) | float(at), "what": str(), "refs": list(refs)}:
            return 0 <= at < _LATEST_TIME and all(isinstance(ref, str) for ref in refs)
    return False


def _latest_of(kinds: tuple[str, ...], events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [event for event in events if event.get("what") in kinds][-_EVENTS_KEPT:]


class EventLog:
    """One brain's events on this machine: recent ones as JSON lines, older ones as a summary."""

    def __init__(self, brain: str) -> None:
        self._folder = places.state("brains", places.key(brain))
        self._log = os.path.join(self._folder, "events.jsonl")
        self._summary = os.path.join(self._folder, "events.summary")

    def add(self, what: str, refs: Iterable[str], **details: object) -> None:
        """Log that `what` has just happened to the items with these refs."""
        if refs := list(refs):
            event = {"at": round(time.time(), 3), "what": what, "refs": refs, **details}
            size = stash.append(self._log, f"{quickjson.dumps(event)}\n".encode())
            if size > _COMPACT_AT_ONCE:
                self.compact()

    def _load_summary(self) -> tuple[Totals, list[dict[str, Any]]]:
        """Return the totals and the latest breaches and reads, as of the last `compact`."""
        match stash.load(self._summary):
            case (dict(totals), list(latest)):
                return totals, latest
        return {}, []

    def _summary_with(self, file: str) -> tuple[Totals, list[dict[str, Any]]]:
        """Return the summary with the events in a log file added to it."""
        totals, latest = self._load_summary()
        for event in _parse_events(stash.read(file)):
            day = int(event["at"] // DAY)
            for ref in event["refs"]:
                days = totals.setdefault(ref, {}).setdefault(event["what"], {})
                days[day] = days.get(day, 0) + 1
            latest.append(event)
        return totals, _latest_of(BREACHES, latest) + _latest_of(_READS, latest)

    def totals(self) -> Totals:
        """Return how often each thing has happened to each item, by day."""
        totals, _ = self._summary_with(self._log)
        return totals

    def breaches(self) -> list[dict[str, Any]]:
        """Return the latest failed checks, oldest first."""
        _, latest = self._summary_with(self._log)
        return _latest_of(BREACHES, latest)

    def reads(self) -> list[dict[str, Any]]:
        """Return the latest times that items were opened or recalled, oldest first."""
        _, latest = self._summary_with(self._log)
        return _latest_of(_READS, latest)

    def use(self) -> dict[str, int]:
        """Return, by ref, how often an item was opened, was recalled or blocked an action.

        Being shown does not count, or what is shown once would rank high enough to stay shown.
        """
        summary_stamp = stash.stamp(self._summary)
        log = stash.read(self._log)
        log = log[: log.rfind(b"\n") + 1]  # The last line may still be being written.
        cached_stamp, counted_lines, use = _use_cache.get(self._log, ((), b"", {}))
        if cached_stamp != summary_stamp or not log.startswith(counted_lines):
            counted_lines = b""
            totals, _ = self._load_summary()
            use = {
                ref: sum(sum(days_by_event.get(what, {}).values()) for what in _USES)
                for ref, days_by_event in totals.items()
            }
        use = use.copy()
        for event in _parse_events(log[len(counted_lines) :]):
            increase = 1 if event["what"] in _USES else 0
            for ref in event["refs"]:
                use[ref] = use.get(ref, 0) + increase
        _use_cache[self._log] = summary_stamp, log, use
        return use

    def compact(self) -> None:
        """Move a long log's events into the summary. Too slow to do before every tool."""
        if stash.size(self._log) > _COMPACT_AT:
            with stash.Lock(os.path.join(self._folder, "events.lock")):
                taken = f"{self._log}.folding"
                try:
                    os.replace(self._log, taken)
                except OSError:
                    return
                stash.save(self._summary, self._summary_with(taken))
                stash.remove(taken)
