"""`replay`: what rules would have shown and stopped in past conversations."""

from __future__ import annotations

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from byheart.clients.transcripts.events import (
    AgentMessage,
    CommandResult,
    Event,
    Position,
    UserMessage,
    origin,
)
from byheart.clients.transcripts.table import Transcript
from byheart.core.caller import Caller
from byheart.guard.action import Action
from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.snapshot import Snapshot
from byheart.jobs.learn import sources
from byheart.jobs.replay.blind_spots import blind_spots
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
    """Return the rule that a ref names, whether in force, disabled, retired or only proposed."""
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


def summary(
    caller: Caller, item: Item, seconds: float, transcripts: Sequence[Transcript] = ()
) -> dict[str, Any]:
    """Replay one rule over as much of this machine's history, newest first, as time allows.

    The result is that of `replay`, and also says whether it `is_out_of_time`.
    """
    deadline = time.monotonic() + seconds
    transcripts = transcripts or sources.transcripts(caller)
    return replay(caller, item, transcripts, _EXAMPLES, deadline=deadline)


def replay(
    caller: Caller,
    item: Item | None,
    transcripts: Sequence[Transcript],
    limit: int,
    progress: sources.Progress | None = None,
    deadline: float | None = None,
) -> dict[str, Any]:
    """Return the counts for one rule or all, and `limit` events: the latest stops, then shows."""
    book = _book_with(caller, item) if item else caller.book
    tally = _Tally(caller, f"{item.brain}:{item.id}" if item else None, limit)
    reader = sources.TranscriptReader(transcripts, progress)
    is_out_of_time = False
    actions: dict[Transcript, int] = {}
    for source in transcripts:
        before = tally.read.copy()
        events = reader.events(source, actions=True)
        for position, action, outcomes in _rerun(caller, book, events, tally.read, reader.skipped):
            tally.add(source, position, action, outcomes)
            if deadline is not None and time.monotonic() > deadline:
                is_out_of_time = True
                break
        if is_out_of_time:
            break
        if read := tally.read - before:
            actions[source] = read["actions"]
    skipped = dict(reader.skipped)
    unseen = list(blind_spots(actions, skipped.pop("unshown", 0)))
    report = {
        "transcripts": len(transcripts),
        **tally.result(),
        "complete": not (is_out_of_time or unseen),
        "skipped": skipped,
        "warnings": [*caller.warnings(), *reader.unreadable, *unseen],
    }
    if deadline is not None:
        report["is_out_of_time"] = is_out_of_time
    return report


def _book_with(caller: Caller, item: Item) -> Rulebook:
    """Return a rulebook of this rule alone, with any rules that override it."""
    table = caller.book.personal.table
    rule, problems = compile_rule(replace(item, enabled=True, path=f"rules/{item.id}.md"), table)
    refuse_if_any(problems)
    names = [fold(rule.id), fold(rule.ref)]
    snapshots: dict[str | None, Snapshot] = {}

    def overriders_and(own: list[Rule], snapshot: Snapshot) -> Snapshot:
        overriders = snapshot.rules(snapshot.cued_by("overrides", names))
        return Snapshot(assemble([*overriders, *own]) | {"table": table})

    is_from_repo = item.brain == REPO
    snapshots[None] = overriders_and([] if is_from_repo else [rule], caller.book.personal)
    if (repo := caller.book.repo(caller.place)) is not None:
        snapshots[caller.place.repo_brain] = overriders_and([rule] if is_from_repo else [], repo)
    return Rulebook(caller.settings, snapshots)


def _rerun(
    caller: Caller,
    book: Rulebook,
    events: Iterable[Event],
    read: Counter[str],
    skipped: Counter[str],
) -> Iterator[tuple[Position, Action | None, Iterable[Outcome]]]:
    """Yield each point of a transcript with its outcomes, counting what is read and skipped."""
    last: Position | None = None
    rerun = Rerun(caller, book)
    for event in events:
        if isinstance(event, AgentMessage):
            continue
        if isinstance(event, CommandResult):
            rerun.note_result(event.call_id, event.result)
            continue
        now = event.position
        is_new = last is None or last.conversation != now.conversation
        if last and (is_new or isinstance(event, UserMessage)):
            yield last, None, rerun.finish(last.cwd)
        if is_new:
            read["conversations"] += 1
            rerun = Rerun(caller, book)
        if now.branch and (is_new or (last and last.branch != now.branch)):
            rerun.note_branch(now.branch)
        if is_new:
            yield now, None, rerun.start(now.cwd)
        if isinstance(event, UserMessage):
            yield now, None, rerun.prompt(now.cwd, event.text)
        else:
            read["actions"] += 1
            if read["actions"] % _ACTIONS_PER_LOOKUP == 0:
                # Start afresh, to bound memory: it remembers every path that it is asked about.
                book.projects = Projects(caller.settings)
            try:
                outcomes = rerun.act(event.action, event.call_id)
            except (ValueError, OSError, RecursionError):  # A path that no disk could hold.
                skipped["unknown"] += 1
            else:
                yield now, event.action, outcomes
        last = now
    if last:
        yield last, None, rerun.finish(last.cwd)


@dataclass(frozen=True, order=True)
class _Listed:
    """An outcome that may be listed. Stops outrank shows, and later ones earlier ones."""

    is_stop: bool
    time: float
    number: int
    outcome: Outcome = field(compare=False)
    action: str = field(compare=False)
    position: Position = field(compare=False)
    origin: str = field(compare=False)


class _Tally:
    """Counts outcomes by rule, and keeps the few that will be listed."""

    def __init__(self, caller: Caller, only: str | None, limit: int) -> None:
        self.read: Counter[str] = Counter(conversations=0, actions=0)
        self._caller = caller
        self._only = only
        self._limit = limit
        self._rules: dict[str, dict[str, Any]] = {}
        self._kept: list[_Listed] = []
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
            listed = _Listed(
                is_stop=outcome.effect != "show",
                time=position.at or 0,
                number=self._number,
                outcome=outcome,
                action=action.summary()[:2000] if action else "",
                position=position,
                origin=origin(source.path, position),
            )
            heapq.heappush(self._kept, listed)
            if len(self._kept) > self._limit:
                heapq.heappop(self._kept)

    def result(self) -> dict[str, Any]:
        names = COUNTS.values()
        rules = sorted(self._rules.values(), key=lambda rule: [-rule[name] for name in names])
        events = [self._event(listed) for listed in sorted(self._kept, reverse=True)]
        totals = {name: sum(rule[name] for rule in rules) for name in names}
        return {**self.read, **totals, "rules": rules, "events": events}

    def _event(self, listed: _Listed) -> dict[str, Any]:
        outcome = listed.outcome
        return {
            "rule": outcome.rule.id,
            "brain": outcome.rule.brain,
            "effect": outcome.effect,
            "cause": outcome.cause,
            "action": secrets.redact(listed.action)[:300],
            "at": stamp(datetime.fromtimestamp(listed.time, UTC)) if listed.time else None,
            "project": sources.place_of(self._caller, listed.position.cwd).project,
            "origin": listed.origin,
        }
