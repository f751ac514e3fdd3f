"""Two items in one scope about the same thing, going by their words, tags, triggers and checks."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Lead
from byheart.jobs.consolidate.merging import common_ground, merger, numbered_apart, own_words
from byheart.jobs.consolidate.pairs import Keys, overlap, sharing_words
from byheart.jobs.consolidate.survey import Subject, Survey
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.model.item import CHECKS
from byheart.model.scope import fold
from byheart.search.words import telling_terms

_BY_WORDS_ALONE = 0.55
_WITH_COMMON_GROUND = 0.3
_WORDS_NAMED = 6


def find(survey: Survey) -> Iterator[Lead]:
    def is_close(shared: int, mine: int, theirs: int) -> bool:
        return shared >= _WITH_COMMON_GROUND * (mine + theirs - shared)

    entries = [(subject, subject.terms | _tags(subject)) for subject in survey.statements]
    entries += [
        (subject, frozenset([c])) for subject in survey.statements for c in _checks(subject)
    ]
    for pair in sharing_words(survey, "shared_context", entries, is_close):
        one, other = (entries[at][0] for at in pair)
        if not scopes.same(one, other):
            continue
        mine, theirs = (words - IDLE for words in own_words(one, other))
        share, shared = overlap(mine, theirs), mine & theirs
        same_check = not _checks(one).isdisjoint(_checks(other))
        ground = common_ground(one, other)
        by_words = share >= (_WITH_COMMON_GROUND if ground else _BY_WORDS_ALONE) and (
            len(shared) > 1 or mine == theirs
        )
        if same_check or (by_words and not numbered_apart(one.text, other.text)):
            ground += [f"{share:.0%} of their words ({_written(one, shared)})"] * by_words
            evidence = f"They hold in one scope, and share {' and '.join(ground)}."
            yield from merger(survey, (one, other), evidence, share + same_check)


def _tags(subject: Subject) -> Keys:
    return frozenset(f"#{fold(tag)}" for tag in subject.item.tags[:1])


def _checks(subject: Subject) -> Keys:
    named = CHECKS if subject.binds else ()
    return frozenset(f"{name} {value}" for name in named for value in getattr(subject.item, name))


def _written(subject: Subject, terms: Keys) -> str:
    words = (word.strip(".,:;!?()`*\"'").lower() for word in subject.text.split())
    found = dict.fromkeys(word[:30] for word in words if terms.intersection(telling_terms(word)))
    return ", ".join(list(found)[:_WORDS_NAMED])
