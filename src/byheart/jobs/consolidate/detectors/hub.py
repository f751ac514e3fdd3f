"""Lessons with no topic that have a subject in common, and could cost their index one line."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from byheart.jobs.consolidate.candidate import Lead, command, in_turn
from byheart.jobs.consolidate.survey import Subject, Survey
from byheart.jobs.consolidate.wording.vocabulary import IDLE
from byheart.search.words import telling_terms
from byheart.verbs.lesson_index import HUB_AT

_HUBS_A_FOLDER = 5
_AT_ONCE = 40


def find(survey: Survey) -> Iterator[Lead]:
    folders: dict[tuple[str, str], list[Subject]] = {}
    for subject in survey.subjects:
        item = subject.item
        if item.path.startswith("memory/") and not item.tags:
            folders.setdefault((item.brain, posixpath.dirname(item.path)), []).append(subject)
    for (_, folder), lessons in folders.items():
        for _ in range(_HUBS_A_FOLDER if len(lessons) >= HUB_AT else 0):
            if not (found := _commonest(lessons)):
                break
            word, about = found
            lessons = [lesson for lesson in lessons if lesson not in about]
            if sum(not survey.dismissed.has("hub", [s.ref]) for s in about) >= HUB_AT:
                evidence = (
                    f'{len(about):,} lessons in {folder}/ mention "{word}" and have no topic. '
                    "With that tag they move to a hub, which costs the index one line."
                )
                if len(about) > _AT_ONCE:
                    evidence += f" The command tags the first {_AT_ONCE}."
                steps = (command("revise", s, "--tag", word) for s in list(about)[:_AT_ONCE])
                yield Lead(tuple(about), evidence, in_turn(steps), len(about))


def _commonest(lessons: list[Subject]) -> tuple[str, dict[Subject, None]] | None:
    """The word that most of them share, as it is most often written, and those that have it."""
    counts = Counter(root for lesson in lessons for root in sorted(lesson.terms))
    for root, count in counts.most_common():
        if count < HUB_AT:
            break
        if len(root) > 1 and root.isalpha() and root not in IDLE:
            about = dict.fromkeys(lesson for lesson in lessons if root in lesson.terms)
            text = " ".join(lesson.text for lesson in list(about)[:HUB_AT]).lower()
            spelt = Counter(w for w in re.findall(r"\w+", text) if telling_terms(w) == [root])
            return (spelt.most_common(1)[0][0] if spelt else root), about
    return None
