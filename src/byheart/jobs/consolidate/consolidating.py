"""Running the detectors over a caller's brains, and dismissing what they find."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, zip_longest
from typing import TYPE_CHECKING

from byheart.core import recall
from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import as_owner, write
from byheart.jobs.consolidate import dismissals
from byheart.jobs.consolidate.candidate import Candidate, Lead, key_of, listed
from byheart.jobs.consolidate.detectors.table import DETECTORS
from byheart.jobs.consolidate.survey import PAIR_BUDGET, Source, Subject, Survey, survey_of
from byheart.model.layout import DISMISSED
from byheart.model.refusal import ByheartError, Refusal
from byheart.model.values import did_you_mean

if TYPE_CHECKING:
    from byheart.jobs.consolidate.survey import Progress, Source

LIMIT = 50


@dataclass(frozen=True)
class PairBudget:
    limit: int
    """How many pairs each detector may compare."""
    reached: bool


@dataclass(frozen=True, kw_only=True)
class Report:
    candidates: tuple[Candidate, ...]
    indexes: tuple[Candidate, ...]
    """Hubs, and cuts to a long index."""
    total: int
    """How many candidates there are, whatever the limit."""
    dismissed: int
    items: int
    mode: str
    pair_budget: PairBudget
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def consolidate(
    caller: Caller,
    *,
    limit: int = LIMIT,
    pairs: int = PAIR_BUDGET,
    detectors: Collection[str] = (),
    progress: Progress | None = None,
) -> Report:
    if limit < 1:
        raise Refusal("usage", f"A limit of {limit} would list nothing.", "Make it 1 or more.")
    survey, notes = _surveyed(caller, pairs, detectors, progress)
    found: dict[str, list[Lead]] = {name: [] for name in DETECTORS}
    dismissed = 0
    for name, lead in _leads(survey, detectors):
        if survey.dismissed.has(DETECTORS[name].question, lead.refs):
            dismissed += 1
        else:
            found[name].append(lead)
    of_indexes = {name: found.pop(name) for name, each in DETECTORS.items() if each.of_indexes}
    if survey.cut_short:
        notes.append(
            f"The budget of {pairs:,} pairs was reached in {' and '.join(survey.cut_short)}, so "
            "there may be more. Rules and rare words were compared first. --pairs raises it."
        )
    return Report(
        candidates=_shared_out(found, limit),
        indexes=_shared_out(of_indexes, limit),
        total=sum(map(len, found.values())),
        dismissed=dismissed,
        items=len(survey.subjects),
        mode="hybrid" if survey.embed else "lexical",
        pair_budget=PairBudget(pairs, bool(survey.cut_short)),
        notes=tuple(notes),
        warnings=caller.warnings(),
    )


def dismiss(
    caller: Caller,
    ids: Sequence[str],
    reason: str = "",
    *,
    pairs: int = PAIR_BUDGET,
    detectors: Collection[str] = (),
) -> Written:
    """Stop listing these candidates. `pairs` and `detectors` are as when they were found."""
    as_owner(caller, "dismiss a candidate")
    survey, _ = _surveyed(caller, pairs, detectors, None)
    if not ids:
        raise Refusal("usage", "It is not clear what to dismiss.", "Name a candidate.")
    known = {}
    for name, lead in _leads(survey, detectors):
        question = DETECTORS[name].question
        if not survey.dismissed.has(question, lead.refs):
            known[key_of(question, lead)] = (question, sorted(lead.refs))
    if unknown := [id for id in ids if id not in known]:
        message = f"There is no candidate {unknown[0][:80]!r}, or it is dismissed already."
        fix = "Give the eight characters that `byheart consolidate` shows beside one."
        raise Refusal("unknown_candidate", message, fix)
    request = dismissals.Dismiss(candidates={id: known[id] for id in ids}, reason=reason)
    return write(caller, request, planner=dismissals.dismiss)


def _surveyed(
    caller: Caller, pairs: int, detectors: Collection[str], progress: Progress | None
) -> tuple[Survey, list[str]]:
    if pairs < 1:
        raise Refusal("usage", f"A budget of {pairs} compares nothing.", "Make it 1 or more.")
    for name in set(detectors) - DETECTORS.keys():
        fix = f"{did_you_mean(name, list(DETECTORS))}Choose from {', '.join(DETECTORS)}."
        raise Refusal("usage", f"There is no detector {name[:80]!r}.", fix)
    dismissed = dismissals.Dismissals(caller.personal.read(DISMISSED))
    cause = "`byheart reindex` fetches it."
    try:
        model = recall.model(caller)
    except ByheartError as problem:
        model, cause = None, f"{problem.message} {problem.fix}"
    if recall.model_name(caller).lower() == "none":
        cause = "It is set to `none`."
    sources: list[Source] = [*caller.stores, *filter(None, [caller.replica])]
    survey = survey_of(sources, caller.project, dismissed, pairs, model, progress)
    notes = []
    if not model:
        notes.append(f"Without the embedding model, semantic_similarity did not run. {cause}")
    if survey.unreadable:
        notes.append(f"Files that could not be read: {survey.unreadable}. `byheart lint` says why.")
    if dismissed.damaged:
        notes.append(f"Lines of {DISMISSED} that could not be read: {dismissed.damaged}.")
    return survey, notes


def _leads(survey: Survey, wanted: Collection[str]) -> Iterator[tuple[str, Lead]]:
    """Each detector's, strongest first. Opposites are never offered as duplicates."""
    claimed: set[frozenset[Subject]] = set()
    needed = set(wanted or DETECTORS)
    if any(DETECTORS[name].claims_pairs for name in wanted):
        needed |= {"declared_supersession", "contradiction"}
    for name, detector in DETECTORS.items():
        leads = detector.find(survey) if name in needed else ()
        for lead in sorted(leads, key=lambda lead: -lead.strength):
            if detector.claims_pairs:
                pairs = set(map(frozenset, combinations(lead.subjects, 2)))
                if not claimed.isdisjoint(pairs):
                    continue
                claimed |= pairs
            if not wanted or name in wanted:
                yield name, lead


def _shared_out(found: dict[str, list[Lead]], limit: int) -> tuple[Candidate, ...]:
    """The detectors take turns at the limit, so that a busy one hides none of the others."""
    rounds = zip_longest(*([name] * len(leads) for name, leads in found.items()))
    turns = list(islice((name for names in rounds for name in names if name), limit))
    return tuple(
        listed(name, DETECTORS[name].question, lead)
        for name, leads in found.items()
        for lead in leads[: turns.count(name)]
    )
