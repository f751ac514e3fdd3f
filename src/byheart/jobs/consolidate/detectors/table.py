"""Every detector, in the order in which their candidates are listed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from byheart.jobs.consolidate.candidate import Detection
from byheart.jobs.consolidate.detectors import (
    contradiction,
    declared_supersession,
    hub,
    kind_promotion,
    long_index,
    rule_demotion,
    semantic_similarity,
    shared_context,
    similar_title,
)
from byheart.jobs.consolidate.inventory import Inventory


@dataclass(frozen=True)
class Detector:
    """A detector's function, and how its detections are listed and dismissed."""

    find: Callable[[Inventory], Iterable[Detection]]
    question: str
    """The key that dismissals are stored under. Detectors with the same key share dismissals."""
    claims_pairs: bool = False
    """Two items that it lists are not listed together again further down."""
    about_indexes: bool = False
    """Whether it is about lesson indexes, which the report lists separately."""


DETECTORS = {
    "declared_supersession": Detector(declared_supersession.find, "replaced", claims_pairs=True),
    "contradiction": Detector(contradiction.find, "contradiction", claims_pairs=True),
    "similar_title": Detector(similar_title.find, "alike", claims_pairs=True),
    "semantic_similarity": Detector(semantic_similarity.find, "alike", claims_pairs=True),
    "shared_context": Detector(shared_context.find, "alike", claims_pairs=True),
    "rule_demotion": Detector(rule_demotion.find, "rule_demotion"),
    "kind_promotion": Detector(kind_promotion.find, "kind_promotion"),
    "long_index": Detector(long_index.find, "long_index", about_indexes=True),
    "hub": Detector(hub.find, "hub", about_indexes=True),
}
