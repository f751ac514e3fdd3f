"""`learn`: from transcripts to proposals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from byheart.core import recall
from byheart.core.caller import Caller
from byheart.core.write import write
from byheart.jobs.learn import repeats, sightings, sources, suggesting
from byheart.jobs.learn.agreement import Sayings
from byheart.jobs.learn.detector import PROPOSE, SHORTLIST, Detector
from byheart.jobs.learn.known import Known
from byheart.jobs.learn.sentences import as_rule
from byheart.jobs.learn.sightings import Sighting, Telling
from byheart.model.codec import read_item
from byheart.model.item import stamp
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, slug
from byheart.model.secrets import holds_phrase
from byheart.verbs import hints
from byheart.verbs.remember import Remember
from byheart.verbs.table import plan

BEST = 10
CONFIDENCE = 0.5

_LIFT_OF_A_REPEAT = 0.25
_MOST_LIFT = 0.75
"""Repetition settles a doubt and no more, or "run the tests" would be everyone's first rule."""


@dataclass(frozen=True)
class Candidate:
    """One instruction, however often and in whatever words it was given."""

    text: str
    quote: str
    message: str
    score: float
    tellings: dict[str, Telling] = field(default_factory=dict)
    """By conversation. The first is that of the quote."""
    sentences: list[str] = field(default_factory=list)
    judged: bool = False
    """Whether a judge has taken it for an instruction."""

    @property
    def origin(self) -> str:
        return next(iter(self.tellings.values())).origin

    @property
    def is_likely(self) -> bool:
        lift = min(_LIFT_OF_A_REPEAT * (len(self.tellings) - 1), _MOST_LIFT)
        return self.judged or self.score + lift >= PROPOSE


@dataclass(frozen=True)
class Survey:
    """What the transcripts hold that the brain does not."""

    shortlist: list[Candidate]
    """The best first."""
    repeats: list[tuple[str, Telling]]
    """Each time that the owner said what a rule already did, with the rule's ref."""
    summary: dict[str, Any]
    known: Known
    detector: Detector


def survey(
    caller: Caller, files: Sequence[str] = (), progress: sources.Progress | None = None
) -> Survey:
    caller.refuse_if_lost()
    every = sources.transcripts(caller, files)
    reader = sources.Pass(every, progress)
    seen, messages = sightings.gather(every, reader)
    if not files:
        sightings.forget_all_but(every)
    caller.personal.index.refresh_for_write(caller.personal.excluded)
    detector = Detector(recall.model(caller) if seen else None)
    known = Known(caller, detector)
    fresh, repeated = [], []
    for score, sighting in _scored(caller, seen, detector, progress):
        tellings, message = [], sighting.message
        for telling in sighting.tellings:
            place = sources.place_of(caller, telling.cwd)
            if place.off:
                message = sighting.sentence  # Its neighbours may be from there.
            elif not (rule := known.rule_for(sighting.sentence, place)):
                tellings.append(telling)
            elif rule.enabled and telling.at > (rule.created or rule.changed):
                repeated.append((rule.ref, telling))
        if tellings and not known.was_proposed(sighting.sentence):
            told = {t.conversation: t for t in sorted(tellings, key=lambda telling: telling.at)}
            said = sighting.sentence
            fresh.append(Candidate(as_rule(said), said, message, score, told, [said]))
    shortlist = merged(fresh, detector)
    detector.save()
    summary = {
        "transcripts": len(every),
        "messages": messages,
        "mode": "hybrid" if detector.model or not seen else "lexical",
        "skipped": dict(reader.skipped),
        "warnings": [*caller.warnings(), *reader.unreadable],
    }
    return Survey(shortlist, repeated, summary, known, detector)


def _scored(
    caller: Caller, seen: Sequence[Sighting], detector: Detector, progress: sources.Progress | None
) -> list[tuple[float, Sighting]]:
    phrases = [p for rule in caller.personal.never_store_rules() for p in rule.never_store]
    found = []
    for number, sighting in enumerate(seen, 1):
        score = detector.score(sighting.sentence, sighting.form)
        if score >= SHORTLIST and not any(holds_phrase(sighting.sentence, p) for p in phrases):
            if any(holds_phrase(sighting.message, phrase) for phrase in phrases):
                sighting = replace(sighting, message=sighting.sentence)
            found.append((score, sighting))
        if progress:
            progress("Weighing", number, len(seen))
    return found


def merged(candidates: Iterable[Candidate], detector: Detector) -> list[Candidate]:
    """Those that agree become the clearest of them. The most repeated come first."""
    kept: list[Candidate] = []
    sayings: Sayings[Candidate] = Sayings(detector)
    for candidate in sorted(candidates, key=lambda c: (not c.judged, -c.score, c.text)):
        if first := next(sayings.agreeing(candidate.text), None):
            first.sentences.extend(candidate.sentences)
            for conversation, telling in candidate.tellings.items():
                first.tellings.setdefault(conversation, telling)
        else:
            own = replace(
                candidate, tellings={**candidate.tellings}, sentences=[*candidate.sentences]
            )
            sayings.add(own.text, own)
            kept.append(own)
    return sorted(kept, key=lambda c: (not c.is_likely, -len(c.tellings), -c.score))


def propose(
    caller: Caller, found: Survey, limit: int | None = BEST, dry_run: bool = False
) -> dict[str, Any]:
    made: list[dict[str, Any]] = []
    more = 0
    for candidate, request, entry in _passing_the_gate(caller, found.shortlist):
        if limit is not None and len(made) >= limit:
            more += 1
            continue
        if not dry_run:
            about = {"quote": candidate.quote}
            try:
                held = write(caller, request, propose="it was learnt from your words", about=about)
            except Refusal as refusal:
                if refusal.code != "near_duplicate":
                    raise
                continue
            found.known.note(held.id, candidate.sentences)
            entry |= {name: getattr(held, name) for name in ("id", "op", "seq", "path", "status")}
        made.append(entry)
    if not dry_run:
        repeats.record(caller, found.repeats)
    again = sorted({ref for ref, _ in found.repeats})
    return {"proposals": made, "more": more, "repeated": again, "dry_run": dry_run, **found.summary}


def _passing_the_gate(
    caller: Caller, shortlist: Iterable[Candidate]
) -> Iterator[tuple[Candidate, Remember, dict[str, Any]]]:
    """A check that the gate will not have is left out, and the words are proposed alone."""
    store = caller.personal
    for candidate in (candidate for candidate in shortlist if candidate.is_likely):
        suggested = suggesting.fields(candidate.text, store.shell_table)
        for check in (suggested, {}) if suggested else ({},):
            request = _request(caller, candidate, check)
            try:
                planned = plan(store, request, caller.actor, datetime.now(UTC))
            except Refusal:
                continue
            item = read_item(planned.path, planned.changes[0].after or b"")
            effect = hints.effect(replace(item, enabled=True), store.shell_table)
            entry = {"id": item.id, "brain": store.name, **request.fields, "text": item.text}
            yield candidate, request, entry | described(caller, candidate) | {"effect": effect}
            break


def described(caller: Caller, candidate: Candidate) -> dict[str, Any]:
    latest = max(telling.at for telling in candidate.tellings.values())
    return {
        "quote": candidate.quote,
        "origin": candidate.origin,
        "project": _project(caller, candidate),
        "conversations": len(candidate.tellings),
        "last_said": stamp(datetime.fromtimestamp(latest, UTC)) if latest else None,
    }


def _project(caller: Caller, candidate: Candidate) -> str | None:
    """What was said in one project holds there, and what was said in several holds everywhere."""
    named = (sources.place_of(caller, t.cwd).project for t in candidate.tellings.values())
    projects = {slug(project): project for project in named if project}
    if len(projects) != 1 or any(map(suggesting.is_for_everywhere, candidate.sentences)):
        return None
    return projects.popitem()[1]


def _request(caller: Caller, candidate: Candidate, check: dict[str, list[str]]) -> Remember:
    project, times = _project(caller, candidate), len(candidate.tellings)
    fields: dict[str, Any] = {
        "kind": "rule",
        "category": "decision" if check else "preference",
        "source": "learned",
        "enabled": False,
        "confidence": CONFIDENCE,
        "origin": candidate.origin,
        "project": project or GLOBAL,
        **check,
    }
    if caller.personal.is_strict:
        fields |= {"standing": not check, "falsifier": "The owner says otherwise."}
    reason = f"Said in {times} conversations." if times > 1 else "Said in one conversation."
    return Remember(
        text=candidate.text, fields=fields, here=caller.project, opens=project, reason=reason
    )
