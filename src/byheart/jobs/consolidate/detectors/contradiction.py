"""Two items that disagree: by their own word, by their checks, or by their wording."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Lead, command
from byheart.jobs.consolidate.pairs import sharing_words
from byheart.jobs.consolidate.survey import Subject, Survey
from byheart.jobs.consolidate.wording.claims import claims_of
from byheart.jobs.consolidate.wording.clashes import clash_between, keys_of
from byheart.model.brains import PERSONAL
from byheart.model.item import priority

_DEMANDS = {"run_first": "forbid_command", "keep_text": "forbid_text"}
"""Each check that demands something, and the check that can forbid the same."""
_WORDS_APART = 4
_DECLARED, _BY_CHECKS = 5, 4


def find(survey: Survey) -> Iterator[Lead]:
    for one in survey.subjects:
        for other in survey.named_by(one, one.item.contradicts):
            if _both_hold(survey, one, other):
                yield _lead(one, other, f"{one.name} says that it disputes {other.name}", _DECLARED)
    yield from _by_checks(survey)
    yield from _by_wording(survey)


def _both_hold(survey: Survey, one: Subject, other: Subject) -> bool:
    return scopes.meet(one, other) and not any(
        wide in survey.named_by(narrow, narrow.item.overrides) and _may_override(narrow, wide)
        for narrow, wide in ((one, other), (other, one))
    )


def _may_override(one: Subject, other: Subject) -> bool:
    return one.binds and other.binds and one.item.brain in (PERSONAL, other.item.brain)


def _by_checks(survey: Survey) -> Iterator[Lead]:
    for demand, ban in _DEMANDS.items():
        banning: dict[str, list[Subject]] = {}
        for subject in survey.subjects:
            for value in getattr(subject.item, ban):
                banning.setdefault(value, []).append(subject)
        for one in survey.subjects:
            for value in getattr(one.item, demand):
                for other in banning.get(value, ()):
                    if other is not one and _both_hold(survey, one, other):
                        cause = f"{one.name} demands `{value}`, which {other.name} forbids"
                        yield _lead(one, other, cause, _BY_CHECKS)


def _by_wording(survey: Survey) -> Iterator[Lead]:
    claims = {s: claims_of(s.text) for s in survey.statements if s.item.kind != "report"}
    every = [(subject, claim) for subject, own in claims.items() for claim in own]
    entries = [(subject, keys_of(claim)) for subject, claim in every]

    def is_close(shared: int, mine: int, theirs: int) -> bool:
        fewer, more = (mine, theirs) if mine < theirs else (theirs, mine)
        return fewer - shared <= max(2, shared) and (
            more - shared <= _WORDS_APART or 1 < shared == fewer
        )

    for pair in sharing_words(survey, "contradiction", entries, is_close):
        (one, mine), (other, theirs) = (every[at] for at in pair)
        clash = clash_between(mine, theirs, claims[one], claims[other])
        if clash and _both_hold(survey, one, other):
            cause = f"By their wording, {clash.cause}"
            yield _lead(one, other, cause, one.binds + other.binds + clash.strength)


def _lead(one: Subject, other: Subject, cause: str, strength: float) -> Lead:
    """A narrower rule is taken for an exception, and otherwise the newer item for the truth."""
    old, new = sorted((one, other), key=lambda subject: (subject.created, subject.item.path))
    if new.item.id in old.item.contradicts and old.item.id not in new.item.contradicts:
        old, new = new, old
    narrow, wide = sorted((new, old), key=lambda subject: -_narrowness(subject))
    if not _may_override(narrow, wide):
        narrow, wide = wide, narrow
    if _may_override(narrow, wide) and not scopes.same(one, other):
        brain = "" if wide.item.brain == narrow.item.brain else f"{wide.item.brain}:"
        name = brain + wide.item.id
        options = [word for id in (*narrow.item.overrides, name) for word in ("--overrides", id)]
        evidence = f"{cause}. Both hold in some places, and neither overrides the other."
        return Lead((narrow, wide), evidence, command("revise", narrow, *options), strength)
    age = f" {new.name} is the newer." if new.created > old.created > 0 else ""
    return Lead((new, old), f"{cause}.{age}", command("retire", old), strength)


def _narrowness(subject: Subject) -> int:
    return priority(subject.item) + len(subject.scope)
