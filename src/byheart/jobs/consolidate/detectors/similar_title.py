"""Two items with mostly the same title."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.jobs.consolidate import scopes
from byheart.jobs.consolidate.candidate import Lead
from byheart.jobs.consolidate.merging import merger, numbered_apart
from byheart.jobs.consolidate.pairs import overlap, sharing_words
from byheart.jobs.consolidate.survey import Subject, Survey
from byheart.search.words import telling_terms

_LEAST_OVERLAP = 0.6
_LONGEST = 200


def find(survey: Survey) -> Iterator[Lead]:
    def is_close(shared: int, mine: int, theirs: int) -> bool:
        return shared >= _LEAST_OVERLAP * (mine + theirs - shared)

    titles = {s: s.item.title[:_LONGEST] for s in survey.statements if s.item.title}
    entries = [(subject, frozenset(telling_terms(title))) for subject, title in titles.items()]
    for pair in sharing_words(survey, "similar_title", entries, is_close):
        (one, mine), (other, theirs) = (entries[at] for at in pair)
        apart = numbered_apart(titles[one], titles[other]) or _of_one_document(one, other)
        if scopes.meet(one, other) and not apart:
            evidence = f'Their titles are "{titles[one]}" and "{titles[other]}".'
            yield from merger(survey, (one, other), evidence, overlap(mine, theirs))


def _of_one_document(one: Subject, other: Subject) -> bool:
    """An import gives all that stands under one heading that heading for a title."""
    files = {(s.item.origin or "").partition("#")[0] for s in (one, other)}
    return one.item.source == other.item.source == "imported" and len(files) == 1 and all(files)
