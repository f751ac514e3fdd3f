"""`replay`: what rules would have shown and stopped in past conversations."""

from __future__ import annotations

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from byheart.clients.transcripts.events import Event, Position, UserMessage, origin
from byheart.clients.transcripts.table import Transcript
from byheart.core.caller import Caller
from byheart.guard.action import Action
from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.jobs.learn import sources
from byheart.jobs.replay.rerun import Outcome, Rerun
from byheart.machine.projects import Projects
from byheart.model import layout, secrets
from byheart.model.brains import REPO
from byheart.model.item import BINDING, Item, stamp
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.scope import fold
from byheart.verbs import proposals

COUNTS = {"block": "blocked", "ask": "asked", "warn": "warned", "show": "shown"}
_EXAMPLES = 3
_ACTIONS_PER_LOOKUP = 5000


def rule_named(caller: Caller, ref: str) -> Item:
    """A rule, whether in force, disabled, retired or only proposed."""
    folders = caller.folders()
    waiting = {layout.stem(path): path for path in caller.personal.names_in(proposals.WAITING)}
    if ref in waiting:
        item = proposals.read_proposal(caller.personal, waiting[ref]).item
    else:
        store, path = caller.resolve(ref, [f for f in folders if f not in caller.linked])
        item = store.item(path)
    if item is None or item.kind not in BINDING:
        fix = "Name a rule or a proposed one. `byheart rules --all` lists the rules."
        raise Refusal("not_a_rule", f"{ref} is not a rule.", fix)
    return item


def summary(caller: Caller, item: Item, seconds: float) -> dict[str, Any]:
    """`replay` of one rule over as much of this machine's history, newest first, as time allows."""
    deadline = time.monotonic() + seconds
    return replay(caller, item, sources.transcripts(caller), _EXAMPLES, deadline=deadline)


def replay(
    caller: Caller,
    item: Item | None,
    transcripts: Sequence[Transcript],
    limit: int,
    progress: sources.Progress | None = None,
    deadline: float | None = None,
) -> dict[str, Any]:
    """Counts for one rule or all, and `limit` events: the latest stops, then showings."""
    book = _book_with(caller, item) if item else caller.book
    tally = _Tally(caller, f"{item.brain}:{item.id}" if item else None, limit)
    reader = sources.Pass(transcripts, progress)
    complete = True
    for source in transcripts:
        events = reader.events(source, actions=True)
        for position, action, outcomes in _rerun(caller, book, events, tally.read, reader.skipped):
            tally.add(source, position, action, outcomes)
            if deadline is not None and time.monotonic() > deadline:
                complete = False
                break
        if not complete:
            break
    return {
        "transcripts": len(transcripts),
        **tally.result(),
        "complete": complete,
        "skipped": dict(reader.skipped),
        "warnings": [*caller.warnings(), *reader.unreadable],
    }


def _book_with(caller: Caller, item: Item) -> Rulebook:
    """A rulebook of this rule alone, but for any that override it."""
    table = caller.book.personal.table
    rule, problems = compile_rule(replace(item, enabled=True, path=f"rules/{item.id}.md"), table)
    refuse_if_any(problems)
    names = [fold(rule.id), fold(rule.ref)]
    snapshots: dict[str | None, Snapshot] = {}
    repo = caller.place.repo_brain, caller.book.repo(caller.place)
    for root, found in ((None, caller.book.personal), repo):
        if found is not None:
            rules = found.rules(found.cued_by("overrides", names))
            if (root is not None) == (item.brain == REPO):
                rules.append(rule)
            snapshots[root] = Snapshot(assemble(rules) | {"table": table})
    return Rulebook(caller.settings, snapshots)


def _rerun(
    caller: Caller,
    book: Rulebook,
    events: Iterable[Event],
    read: Counter[str],
    skipped: Counter[str],
) -> Iterator[tuple[Position, Action | None, Iterable[Outcome]]]:
    last: Position | None = None
    rerun = Rerun(caller, book)
    for event in events:
        now = event.position
        is_new = last is None or last.conversation != now.conversation
        if last and (is_new or isinstance(event, UserMessage)):
            yield last, None, rerun.finish(last.cwd)
        if is_new:
            read["conversations"] += 1
            rerun = Rerun(caller, book)
            yield now, None, rerun.start(now.cwd)
        if isinstance(event, UserMessage):
            yield now, None, rerun.prompt(now.cwd, event.text)
        else:
            read["actions"] += 1
            if not read["actions"] % _ACTIONS_PER_LOOKUP:  # It keeps every path that it is asked.
                book.projects = Projects(caller.settings)
            try:
                outcomes = rerun.act(event.action)
            except (ValueError, OSError, RecursionError):  # A path that no disk could hold.
                skipped["unknown"] += 1
            else:
                yield now, event.action, outcomes
        last = now
    if last:
        yield last, None, rerun.finish(last.cwd)


class _Tally:
    def __init__(self, caller: Caller, only: str | None, limit: int) -> None:
        self.read: Counter[str] = Counter(conversations=0, actions=0)
        self._caller = caller
        self._only = only
        self._limit = limit
        self._rules: dict[str, dict[str, Any]] = {}
        self._kept: list[tuple[tuple[bool, float, int], Outcome, str, Position, str]] = []
        self._number = 0

    def add(
        self,
        source: Transcript,
        position: Position,
        action: Action | None,
        outcomes: Iterable[Outcome],
    ) -> None:
        for outcome in outcomes:
            rule = outcome.rule
            if self._only not in (None, rule.ref):
                continue
            about = {"id": rule.id, "brain": rule.brain, "text": rule.text}
            counts = self._rules.setdefault(rule.ref, about | dict.fromkeys(COUNTS.values(), 0))
            counts[COUNTS[outcome.effect]] += 1
            self._number += 1
            rank = outcome.effect != "show", position.at or 0, self._number
            where = origin(source.path, position)
            heapq.heappush(self._kept, (rank, outcome, _describe(action), position, where))
            if len(self._kept) > self._limit:
                heapq.heappop(self._kept)

    def result(self) -> dict[str, Any]:
        names = COUNTS.values()
        rules = sorted(self._rules.values(), key=lambda rule: [-rule[name] for name in names])
        events = [
            {
                "rule": outcome.rule.id,
                "brain": outcome.rule.brain,
                "effect": outcome.effect,
                "cause": outcome.cause,
                "action": secrets.redact(action)[:300],
                "at": stamp(datetime.fromtimestamp(position.at, UTC)) if position.at else None,
                "project": sources.place_of(self._caller, position.cwd).project,
                "origin": where,
            }
            for _, outcome, action, position, where in sorted(self._kept, reverse=True)
        ]
        totals = {name: sum(rule[name] for rule in rules) for name in names}
        return {**self.read, **totals, "rules": rules, "events": events}


def _describe(action: Action | None) -> str:
    if action is None:
        return ""
    files = (*(write.path for write in action.writes), *action.deletes, *action.reads)
    return (action.command or " ".join([action.tool, *files]))[:2000]
