"""Reciprocal nearest neighbours with shared context, or a triangle of three without."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Lead
from byheart.jobs.consolidate.merging import common_ground, merger, numbered_apart, own_words
from byheart.jobs.consolidate.pairs import overlap
from byheart.jobs.consolidate.survey import Subject, Survey

_LEAST_COSINE = 0.75
_LEAST_UNDER_A_HEADING = 0.4


def find(survey: Survey) -> Iterator[Lead]:
    if not survey.embed:
        return
    import numpy as np  # Slow to import, and of no use without the model.

    from byheart.jobs.consolidate.neighbours import two_nearest

    vectors = survey.embed()
    subjects = [s for s in survey.statements if (s.item.brain, s.item.path) in vectors]
    if len(subjects) < 2:
        return
    matrix = np.stack([vectors[s.item.brain, s.item.path] for s in subjects])
    nearest = two_nearest(matrix, _LEAST_COSINE)
    for at, near in enumerate(nearest):
        if not near:
            continue
        three, closest = {at, *near}, next(iter(near))
        if len(three) == 3 and at == min(three) and all({n, *nearest[n]} == three for n in near):
            least = min(cosine for n in three for cosine in nearest[n].values())
            evidence = f"These three are nearest to one another in meaning (cosine {least:.2f})."
            yield from _lead(survey, [subjects[n] for n in sorted(three)], evidence, 1 + least)
        one, other = subjects[at], subjects[closest]
        is_mutual = at < closest and next(iter(nearest[closest]), None) == at
        if is_mutual and (shared := _context(one, other)):
            evidence = (
                f"Each is the other's nearest in meaning (cosine {near[closest]:.2f}), "
                f"and they share {shared}."
            )
            yield from _lead(survey, [one, other], evidence, near[closest])


def _context(one: Subject, other: Subject) -> str:
    if ground := common_ground(one, other):
        return ground[0]
    if scopes.same(one, other):
        return "a scope"
    return "part of a scope" if scopes.covers(one, other) or scopes.covers(other, one) else ""


def _lead(
    survey: Survey, subjects: Sequence[Subject], evidence: str, strength: float
) -> Iterator[Lead]:
    if not any(_only_look_alike(one, other) for one, other in combinations(subjects, 2)):
        yield from merger(survey, subjects, evidence, strength)


def _only_look_alike(one: Subject, other: Subject) -> bool:
    """Vectors make little of a number, and much of a heading that two items have in common."""
    words = own_words(one, other)
    by_heading = words != (one.terms, other.terms) and overlap(*words) < _LEAST_UNDER_A_HEADING
    return by_heading or numbered_apart(one.text, other.text)
