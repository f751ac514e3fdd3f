"""Running the detectors over a caller's brains, and dismissing what they find."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, zip_longest
from typing import TYPE_CHECKING

from byheart.core import models
from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import as_owner, write
from byheart.jobs.consolidate import dismissals
from byheart.jobs.consolidate.candidate import Candidate, Detection, as_candidate, candidate_id
from byheart.jobs.consolidate.detectors.table import DETECTORS
from byheart.jobs.consolidate.inventory import PAIR_BUDGET, Entry, Inventory, build_inventory
from byheart.model.layout import DISMISSED
from byheart.model.refusal import ByheartError, Refusal, cause_and_fix
from byheart.model.values import did_you_mean

if TYPE_CHECKING:
    from byheart.jobs.consolidate.inventory import Progress
    from byheart.verbs.store import ReadableBrain

LIMIT = 50


@dataclass(frozen=True)
class PairBudget:
    """The limit on pairs compared, and whether any detector reached it."""

    limit: int
    """How many pairs each detector may compare."""
    reached: bool


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `consolidate` found. The fields are the keys of its JSON."""

    candidates: tuple[Candidate, ...]
    indexes: tuple[Candidate, ...]
    """Suggestions about lesson indexes: hubs to make, and lines to cut."""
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
    project: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Run the named detectors, or all of them, and report what has not been dismissed.

    Given a `project`, the items of other projects are left out.
    """
    if limit < 1:
        raise Refusal("usage", f"A limit of {limit} would list nothing.", "Make it 1 or more.")
    inventory, notes = _load_inventory(caller, pairs, detectors, progress)
    if project:
        everything = inventory
        inventory = everything.narrowed_to(project)
        if len(inventory.entries) < len(everything.entries):
            notes.append("Other projects' items are left out. --all-projects takes them in.")
    by_detector: dict[str, list[Detection]] = {name: [] for name in DETECTORS}
    dismissed = 0
    for name, detection in _run_detectors(inventory, detectors):
        if inventory.dismissed.has(DETECTORS[name].question, detection.refs):
            dismissed += 1
        else:
            by_detector[name].append(detection)
    about_indexes = {
        name: by_detector.pop(name)
        for name, detector in DETECTORS.items()
        if detector.about_indexes
    }
    if inventory.over_budget:
        names = " and ".join(inventory.over_budget)
        notes.append(
            f"The budget of {pairs:,} pairs was reached in {names}, so "
            "there may be more. Rules and rare words were compared first. --pairs raises it."
        )
    return Report(
        candidates=_take_in_turns(by_detector, limit),
        indexes=_take_in_turns(about_indexes, limit),
        total=sum(map(len, by_detector.values())),
        dismissed=dismissed,
        items=len(inventory.entries),
        mode="hybrid" if inventory.embed else "lexical",
        pair_budget=PairBudget(pairs, bool(inventory.over_budget)),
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
    project: str | None = None,
) -> Written:
    """Stop listing these candidates. The options are as when they were found."""
    as_owner(caller, "dismiss a candidate")
    inventory, _ = _load_inventory(caller, pairs, detectors, None)
    if not ids:
        raise Refusal("usage", "It is not clear what to dismiss.", "Name a candidate.")
    open_candidates = {}
    detections = list(_run_detectors(inventory, detectors))
    if project := project or caller.project:  # One project's list may group its items differently.
        detections += _run_detectors(inventory.narrowed_to(project), detectors)
    for name, detection in detections:
        question = DETECTORS[name].question
        if not inventory.dismissed.has(question, detection.refs):
            open_candidates[candidate_id(question, detection)] = (question, sorted(detection.refs))
    if unknown := [id for id in ids if id not in open_candidates]:
        message = f"There is no candidate {unknown[0][:80]!r}, or it is dismissed already."
        fix = "Give the eight characters that `byheart consolidate` shows beside one."
        raise Refusal("unknown_candidate", message, fix)
    request = dismissals.Dismiss(candidates={id: open_candidates[id] for id in ids}, reason=reason)
    return write(caller, request, planner=dismissals.dismiss)


def _load_inventory(
    caller: Caller, pairs: int, detectors: Collection[str], progress: Progress | None
) -> tuple[Inventory, list[str]]:
    """Check the options and read the items. Also return notes on what could not be used."""
    if pairs < 1:
        raise Refusal("usage", f"A budget of {pairs} compares nothing.", "Make it 1 or more.")
    for name in set(detectors) - DETECTORS.keys():
        fix = f"{did_you_mean(name, list(DETECTORS))}Choose from {', '.join(DETECTORS)}."
        raise Refusal("usage", f"There is no detector {name[:80]!r}.", fix)
    dismissed = dismissals.Dismissals(caller.personal.read(DISMISSED))
    cause = "`byheart reindex` fetches it."
    try:
        model = models.model(caller)
    except ByheartError as problem:
        model, cause = None, cause_and_fix(problem)
    if models.model_name(caller).lower() == "none":
        cause = "It is set to `none`."
    sources: list[ReadableBrain] = [*caller.stores, *filter(None, [caller.replica])]
    inventory = build_inventory(sources, caller.project, dismissed, pairs, model, progress)
    notes = []
    if not model:
        notes.append(f"Without the embedding model, semantic_similarity did not run. {cause}")
    if inventory.unreadable:
        notes.append(
            f"Files that could not be read: {inventory.unreadable}. `byheart lint` says why."
        )
    if dismissed.damaged:
        notes.append(f"Lines of {DISMISSED} that could not be read: {dismissed.damaged}.")
    return inventory, notes


def _run_detectors(
    inventory: Inventory, wanted: Collection[str]
) -> Iterator[tuple[str, Detection]]:
    """Yield each detector's name with its detections, strongest first.

    A pair is listed once. Supersession and contradiction always claim their pairs first, so
    opposites are never offered as duplicates.
    """
    claimed: set[frozenset[Entry]] = set()
    needed = set(wanted or DETECTORS)
    if any(DETECTORS[name].claims_pairs for name in wanted):
        needed |= {"declared_supersession", "contradiction"}
    for name, detector in DETECTORS.items():
        detections = detector.find(inventory) if name in needed else ()
        for detection in sorted(detections, key=lambda detection: -detection.strength):
            if detector.claims_pairs:
                pairs = set(map(frozenset, combinations(detection.entries, 2)))
                if not claimed.isdisjoint(pairs):
                    continue
                claimed |= pairs
            if not wanted or name in wanted:
                yield name, detection


def _take_in_turns(by_detector: dict[str, list[Detection]], limit: int) -> tuple[Candidate, ...]:
    """Return up to `limit` candidates, taken from each detector in turn for fairness."""
    rounds = zip_longest(*([name] * len(detections) for name, detections in by_detector.items()))
    turns = list(islice((name for names in rounds for name in names if name), limit))
    return tuple(
        as_candidate(name, DETECTORS[name].question, detection)
        for name, detections in by_detector.items()
        for detection in detections[: turns.count(name)]
    )
