"""What to do about items that say the same thing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from byheart.jobs.consolidate.candidate import Lead, command, in_turn
from byheart.jobs.consolidate.pairs import Keys
from byheart.jobs.consolidate.scopes import covers
from byheart.jobs.consolidate.survey import Subject, Survey
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.model.brains import PERSONAL, REPO
from byheart.model.item import CHECKS, TRIGGERS
from byheart.model.scope import fold
from byheart.search.words import telling_terms

_NUMBER = re.compile(r"\d+")


def merger(
    survey: Survey, subjects: Sequence[Subject], evidence: str, strength: float
) -> Iterator[Lead]:
    """Keep the one that does most, widened if need be. Nothing, if they are meant to differ."""
    if any(_told_apart(survey, one, other) for one, other in permutations(subjects, 2)):
        return

    def worth(subject: Subject) -> tuple[bool, bool, int, int, float, str]:
        item, covered = subject.item, sum(covers(subject, other) for other in subjects)
        does = len(_workings(subject))
        return item.brain != PERSONAL, subject.binds, covered, does, subject.created, item.path

    kept, *rest = sorted(subjects, key=worth, reverse=True)
    steps = [command("retire", subject) for subject in rest]
    if not all(covers(kept, subject) for subject in rest):
        is_shared = kept.item.brain == REPO or any(s.item.brain != kept.item.brain for s in rest)
        if is_shared or not (wider := list(_widening(kept, rest))):
            return  # The team needs its copy, and the owner theirs for other projects.
        steps.append(command("revise", kept, *wider))
    for subject in rest:
        lost = sorted({name for name, _ in _workings(subject) - _workings(kept)})
        if subject.terms - kept.terms - IDLE or subject.item.text != subject.item.shown:
            lost.append("details")
        if lost:
            evidence += f" First carry over the {' and '.join(lost)} of {subject.name}."
    yield Lead((kept, *rest), evidence, in_turn(steps), strength)


def _told_apart(survey: Survey, one: Subject, other: Subject) -> bool:
    mine, theirs = one.item, other.item
    if mine.shelf != theirs.shelf or other in survey.named_by(one, mine.overrides):
        return True
    return bool(mine.key and theirs.key)  # Callers fetch each by its own key, or its own scope.


def own_words(one: Subject, other: Subject) -> tuple[Keys, Keys]:
    """The terms of each, less a heading that both have, or that an import put there."""
    labels = (found.end() for found in re.finditer(": ", one.text))
    common = max((end for end in labels if other.text.startswith(one.text[:end])), default=0)

    def own(subject: Subject) -> Keys:
        first = subject.text.find(": ") + 1 if subject.item.source == "imported" else 0
        start = max(common, first)
        return frozenset(telling_terms(subject.text[start:])) if start else subject.terms

    return own(one), own(other)


def numbered_apart(one: str, other: str) -> bool:
    """As "ticket 12" and "ticket 13" are: each has a number that the other lacks."""
    mine, theirs = (set(_NUMBER.findall(text)) for text in (one, other))
    return bool(mine - theirs and theirs - mine)


def _workings(subject: Subject) -> set[tuple[str, str]]:
    item = subject.item
    found = {(name, value) for name in (*CHECKS, *TRIGGERS) for value in getattr(item, name)}
    return found | {(name, "") for name in ("always", "key") if getattr(item, name)}


def _widening(kept: Subject, rest: Sequence[Subject]) -> Iterator[str]:
    for condition, value in kept.scope.items():
        if any(other.scope.get(condition) != value for other in rest):
            yield from ["--global"] if condition == "project" else ["--unset", condition]
    if any(other.item.except_paths != kept.item.except_paths for other in rest):
        yield from ["--unset", "except_paths"] if kept.item.except_paths else []
    globs = dict.fromkeys(glob for each in (kept, *rest) for glob in each.item.paths)
    if kept.item.paths and not all(other.item.paths for other in rest):
        yield from ("--unset", "paths")
    elif kept.item.paths and len(globs) > len(kept.item.paths):
        yield from (word for glob in globs for word in ("--path", glob))


def common_ground(one: Subject, other: Subject) -> list[str]:
    """The tags, triggers and checks that both have, in words."""
    tags = {fold(tag) for tag in one.item.tags} & {fold(tag) for tag in other.item.tags}
    workings = {f"{name} `{value}`" for name, value in _workings(one) & _workings(other) if value}
    return sorted({f"the tag {tag}" for tag in tags} | workings)
