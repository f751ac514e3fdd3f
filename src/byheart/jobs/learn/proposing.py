"""Find instructions in transcripts, and store the likeliest as proposals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from byheart.core import models
from byheart.core.caller import Caller
from byheart.core.write import write
from byheart.jobs.learn import extracting, repeats, sources, suggesting
from byheart.jobs.learn.agreement import InstructionIndex
from byheart.jobs.learn.detector import LIKELY, PLAUSIBLE, SURE, Detector
from byheart.jobs.learn.extracting import ExtractedSentence, Occurrence
from byheart.jobs.learn.known import KnownInstructions
from byheart.jobs.learn.sentences import as_rule
from byheart.jobs.learn.surroundings import stands_alone
from byheart.model.codec import read_item
from byheart.model.item import stamp
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, slug
from byheart.verbs import hints
from byheart.verbs.remember import Remember
from byheart.verbs.table import plan

BEST = 5
BEST_WHEN_JUDGED = 10
CONFIDENCE = 0.5
MOST_MESSAGES = 200
"""How many messages of the shortlist a judge is given at a time."""

_BONUS_PER_REPEAT = 0.25
_MOST_BONUS = 0.75
"""Kept small, or an often repeated task such as "run the tests" would be proposed as a rule."""


@dataclass(frozen=True)
class Candidate:
    """One instruction, however often and in whatever words it was given."""

    text: str
    quote: str
    message: str
    score: float
    occurrences: dict[str, Occurrence] = field(default_factory=dict)
    """By conversation. The first is that of the quote."""
    sentences: list[str] = field(default_factory=list)
    judged: bool = False
    """Whether a judge has taken it for an instruction."""

    @property
    def origin(self) -> str:
        """Where in a transcript the quote was said."""
        return next(iter(self.occurrences.values())).origin

    @property
    def is_likely(self) -> bool:
        """Whether to propose it to an owner who asks for all."""
        return self._reaches(LIKELY)

    @property
    def is_sure(self) -> bool:
        """Whether to propose it unasked."""
        return self._reaches(SURE)

    def _reaches(self, score: float) -> bool:
        """Return whether a judge accepted it, or it has this score and makes sense by itself."""
        bonus = min(_BONUS_PER_REPEAT * (len(self.occurrences) - 1), _MOST_BONUS)
        return self.judged or (self.score + bonus >= score and stands_alone(self.text))


@dataclass(frozen=True)
class Findings:
    """The instructions in the transcripts that the brain does not have yet."""

    shortlist: list[Candidate]
    """The best first."""
    repeats: list[tuple[str, Occurrence]]
    """Each time that the owner repeated an existing rule, with that rule's ref."""
    summary: dict[str, Any]
    known: KnownInstructions
    detector: Detector


def find_instructions(
    caller: Caller, files: Sequence[str] = (), progress: sources.Progress | None = None
) -> Findings:
    """Read the transcripts, and return what could be proposed. The brain is not changed."""
    caller.refuse_if_lost()
    transcripts = sources.transcripts(caller, files)
    reader = sources.TranscriptReader(transcripts, progress)
    never_store = sources.never_store_phrases(caller)
    all_extracted, messages = extracting.gather(transcripts, reader, never_store)
    if not files:
        extracting.forget_all_but(transcripts)
    caller.personal.index.refresh_for_write(caller.personal.excluded)
    detector = Detector(models.model(caller) if all_extracted else None)
    known = KnownInstructions(caller, detector)
    candidates, repeated = [], []
    for score, extracted in _scored(all_extracted, detector, progress):
        occurrences, message = [], extracted.message
        for occurrence in extracted.occurrences:
            place = sources.place_of(caller, occurrence.cwd)
            if place.off:
                message = extracted.sentence  # Its neighbours may be from there.
            elif not (rule := known.rule_for(extracted.sentence, place)):
                occurrences.append(occurrence)
            elif (
                score >= PLAUSIBLE
                and rule.enabled
                and occurrence.at > (rule.created or rule.changed)
            ):
                repeated.append((rule.ref, occurrence))
        if occurrences and not known.was_proposed(extracted.sentence):
            by_conversation = {
                t.conversation: t for t in sorted(occurrences, key=lambda occurrence: occurrence.at)
            }
            sentence = extracted.sentence
            candidates.append(
                Candidate(as_rule(sentence), sentence, message, score, by_conversation, [sentence])
            )
    shortlist = merge_agreeing(candidates, detector)
    detector.save()
    summary = {
        "transcripts": len(transcripts),
        "messages": messages,
        "mode": "hybrid" if detector.model or not all_extracted else "lexical",
        "skipped": dict(reader.skipped),
        "warnings": [*caller.warnings(), *reader.unreadable],
    }
    return Findings(shortlist, repeated, summary, known, detector)


def _scored(
    all_extracted: Sequence[ExtractedSentence],
    detector: Detector,
    progress: sources.Progress | None,
) -> list[tuple[float, ExtractedSentence]]:
    """Return the sentences with their scores."""
    scored = []
    for number, extracted in enumerate(all_extracted, 1):
        scored.append((detector.score(extracted.sentence, extracted.form_score), extracted))
        if progress:
            progress("Weighing", number, len(all_extracted))
    return scored


def merge_agreeing(candidates: Iterable[Candidate], detector: Detector) -> list[Candidate]:
    """Merge candidates that agree into the best-scoring one. Return them by rank."""
    kept: list[Candidate] = []
    index: InstructionIndex[Candidate] = InstructionIndex(detector)
    for candidate in sorted(candidates, key=lambda c: (not c.judged, -c.score, c.text)):
        if first := next(index.agreeing(candidate.text), None):
            first.sentences.extend(candidate.sentences)
            for conversation, occurrence in candidate.occurrences.items():
                first.occurrences.setdefault(conversation, occurrence)
        else:
            copy = replace(
                candidate, occurrences={**candidate.occurrences}, sentences=[*candidate.sentences]
            )
            index.add(copy.text, copy)
            kept.append(copy)
    return sorted(kept, key=_rank)


def _rank(candidate: Candidate) -> tuple[bool, int, float]:
    """Return the sort key: the sure ones by how often they were said, then the rest by score."""
    times = len(candidate.occurrences) if candidate.is_sure else 0
    return not candidate.is_sure, -times, -candidate.score


def propose(
    caller: Caller, findings: Findings, limit: int | None = BEST, dry_run: bool = False
) -> dict[str, Any]:
    """Store up to `limit` sure candidates as proposals, or with None all the likely ones."""
    proposals: list[dict[str, Any]] = []
    more = 0
    for candidate, request, entry in _passing_the_gate(caller, findings.shortlist):
        if limit is not None and (len(proposals) >= limit or not candidate.is_sure):
            more += 1
            continue
        if not dry_run:
            about = {"quote": candidate.quote}
            try:
                written = write(
                    caller, request, propose="it was learnt from your words", about=about
                )
            except Refusal as refusal:
                if refusal.code != "near_duplicate":
                    raise
                continue
            findings.known.note(written.id, candidate.sentences)
            entry |= {
                name: getattr(written, name) for name in ("id", "op", "seq", "path", "status")
            }
        proposals.append(entry)
    if not dry_run:
        repeats.record(caller, findings.repeats)
    repeated_refs = sorted({ref for ref, _ in findings.repeats})
    return {
        "proposals": proposals,
        "more": more,
        "shortlisted": min(len({c.message for c in findings.shortlist}), MOST_MESSAGES),
        "repeated": repeated_refs,
        "dry_run": dry_run,
        **findings.summary,
    }


def _passing_the_gate(
    caller: Caller, shortlist: Iterable[Candidate]
) -> Iterator[tuple[Candidate, Remember, dict[str, Any]]]:
    """Yield each likely candidate that the gate accepts, with its request and report entry.

    If the gate refuses the suggested check, the text is tried without it.
    """
    store = caller.personal
    suggester = suggesting.Suggester(caller)
    for candidate in (candidate for candidate in shortlist if candidate.is_likely):
        suggested = suggester.fields(candidate.text, _checkouts(caller, candidate))
        for check in (suggested, {}) if suggested else ({},):
            request = _request(caller, candidate, check)
            try:
                planned = plan(store, request, caller.actor, datetime.now(UTC))
            except Refusal:
                continue
            item = read_item(planned.path, planned.changes[0].after or b"")
            effect = hints.effect(replace(item, enabled=True), store.shell_table)
            entry = {"id": item.id, "brain": store.name, **request.fields, "text": item.text}
            yield candidate, request, entry | describe(caller, candidate) | {"effect": effect}
            break


def _checkouts(caller: Caller, candidate: Candidate) -> list[str | None]:
    """Return the roots of the checkouts where it was said, and of this one if it holds here."""
    roots = {sources.place_of(caller, each.cwd).root for each in candidate.occurrences.values()}
    project = _project(caller, candidate)
    if project is None or slug(project) == slug(caller.project or ""):
        roots.add(caller.place.root)
    return sorted(roots, key=str)


def describe(caller: Caller, candidate: Candidate) -> dict[str, Any]:
    """Return the report's fields on where, when and how often a candidate was said."""
    latest = max(occurrence.at for occurrence in candidate.occurrences.values())
    folders = [occurrence.cwd for occurrence in candidate.occurrences.values()]
    are_all_gone = all(sources.was_removed(caller, folder) for folder in folders)
    return {
        "gone_folder": folders[0] if are_all_gone else None,
        "quote": candidate.quote,
        "origin": candidate.origin,
        "project": _project(caller, candidate),
        "conversations": len(candidate.occurrences),
        "last_said": stamp(datetime.fromtimestamp(latest, UTC)) if latest else None,
    }


def _project(caller: Caller, candidate: Candidate) -> str | None:
    """Return the one project where it was said, or None if it should apply everywhere."""
    named = (_project_at(caller, occurrence.cwd) for occurrence in candidate.occurrences.values())
    projects = {slug(project): project for project in named if project}
    if len(projects) != 1 or any(map(suggesting.is_for_everywhere, candidate.sentences)):
        return None
    return projects.popitem()[1]


def _project_at(caller: Caller, cwd: str) -> str | None:
    """Return a working folder's project. A folder that was removed never makes a new one."""
    project = sources.place_of(caller, cwd).project
    is_known = project and slug(project) in caller.book.projects.names()
    return caller.project if not is_known and sources.was_removed(caller, cwd) else project


def _request(caller: Caller, candidate: Candidate, check: dict[str, Any]) -> Remember:
    """Return the request that stores a candidate as a disabled, learnt rule."""
    project = _project(caller, candidate)
    times = len(candidate.occurrences)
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
