"""Find the lessons that a prompt is clearly about. It runs in the hook, so it imports little."""

from __future__ import annotations

import os
import time

from byheart.search import schema, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection

    from byheart.model.scope import Situation

    Lessons = list[tuple[str, int, str, str | None]]
    """The path, stamp, first paragraph and project of each lesson."""

_MAX_LESSONS = 3
_PROMPT_LENGTH = 3000
_MAX_POSTINGS = 5000
_MAX_CANDIDATES = 300
_LOCK_WAIT_SECONDS = 0.2
_INDEXING_SECONDS = 0.6
"""Seconds for indexing changed lessons. The next prompt carries on."""

_EVERYDAY = """add always app back bad better bug build call case change check class code come
create data day default done error every example explain fail file find first fix folder function
get give go good great help input instead issue item keep know last like line list look main make
message method model move name need never new next ok okay old one open output page part pass
problem project put read really remove repo repository return right run say script see set show
small start step still stop sure table take tell test text thank thing think time try two type
update use user value variable want way work write yes"""
"""Words that any two texts about programming may share."""


def relevant_lessons(
    prompt: str,
    root: str,
    file: str,
    brain: str,
    situation: Situation | None,
    *,
    excluded: Collection[str] = (),
    global_lessons: bool = True,
    skip: Collection[str] = (),
    follow_links: bool = True,
) -> list[tuple[str, str, str | None]]:
    """Return the id, first paragraph and project of up to three lessons, with no id in `skip`.

    `root` is the brain's folder and `file` its index, which is updated only if it is out of date.
    """
    terms = words.telling_terms(prompt[:_PROMPT_LENGTH])
    if not terms or not os.path.isdir(os.path.join(root, "memory")):
        return []
    hidden = tuple(f"{path.strip('/')}/" for path in excluded)

    def choose(db: sqlite3.Connection) -> Lessons:
        chosen: Lessons = []
        for path, stamp, scope, shown in _ranked(db, terms):
            conditions = dict(line.split("=", 1) for line in scope.split("\n") if line)
            applies = not (situation and situation.unmet(conditions))
            is_wanted = (global_lessons or "project" in conditions) and _id(path) not in skip
            if applies and is_wanted and not f"{path}/".startswith(hidden):
                chosen.append((path, stamp, shown, conditions.get("project")))
        return chosen[:_MAX_LESSONS]

    def choose_if_current(db: sqlite3.Connection) -> Lessons | None:
        return choose(db) if schema.are_lessons_current(db, root) else None

    lessons = schema.ask_index(file, choose_if_current, _LOCK_WAIT_SECONDS)
    stamps = [(path, stamp) for path, stamp, *_ in lessons or ()]
    if lessons is None or not schema.are_unchanged(root, stamps):
        from pathlib import Path

        from byheart.search.index import Index

        index = Index(
            Path(root),
            Path(file),
            brain=brain,
            follow_links=follow_links,
            patience=_LOCK_WAIT_SECONDS,
        )
        try:
            lessons = index.read_lessons(choose, _INDEXING_SECONDS)
        finally:
            index.close()
        lessons = [lesson for lesson in lessons if os.path.exists(os.path.join(root, lesson[0]))]
    return [(_id(path), shown, project) for path, _, shown, project in lessons]


def _id(path: str) -> str:
    """Return the id of the item at a path."""
    name = path.rpartition("/")[2].rpartition(".")[0]
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFC", name)


def _ranked(db: sqlite3.Connection, terms: list[str]) -> list[tuple[str, int, str, str]]:
    """Return the path, stamp, scope and text of lessons that share enough terms, best first."""
    from math import log

    count_query = f"SELECT term, doc FROM lesson_word_counts WHERE term IN ({_placeholders(terms)})"
    counts = dict(db.execute(count_query, terms))
    if not counts:
        return []
    # A weight of 1 singles out one lesson, so a sum well above it is hardly chance.
    size = 20 + db.execute("SELECT total(files) FROM tallies WHERE lesson").fetchone()[0]
    everyday = {words.stem(word) for word in _EVERYDAY.split()}
    weights = {
        term: log(size / counts.get(term, 1)) / log(size) * _term_factor(term, everyday)
        for term in terms
    }
    total_weight = sum(weights.values())
    enough = 1.45 + 0.5 * log(max(len(terms) / 12, 1), 2)  # Long prompts share more by luck.
    threshold = min(enough, max(total_weight * 0.55, 0.85))

    # Shortlist lessons by the rarest terms, then score the shortlist on all of them.
    partial_scores: dict[int, float] = {}
    postings_read = 0
    for term in sorted(counts, key=lambda term: (counts[term], term)):
        postings_read += counts[term]
        if postings_read > _MAX_POSTINGS:
            break
        query = "SELECT rowid FROM lesson_words WHERE lesson_words MATCH ?"
        for (lesson,) in db.execute(query, (schema.any_of([term]),)):
            partial_scores[lesson] = partial_scores.get(lesson, 0) + weights[term]
    likely = sorted(partial_scores, key=partial_scores.__getitem__, reverse=True)[:_MAX_CANDIDATES]
    rows = db.execute(
        "SELECT terms, path, stamp, scope, shown FROM lessons CROSS JOIN files USING (id)"
        f" WHERE id IN ({_placeholders(likely)}) AND {schema.IS_IN_FORCE}",
        (*likely, time.time()),
    )
    scored = []
    for lesson_terms, *lesson in rows:
        common = [term for term in lesson_terms.split() if term in weights]
        shared_weight = sum(weights[term] for term in common)
        if shared_weight >= threshold and not everyday.issuperset(common):
            scored.append((-shared_weight, tuple(lesson)))
    return [lesson for _, lesson in sorted(scored)]


def _term_factor(term: str, everyday: set[str]) -> float:
    """Return how much a term counts, up to 1.

    Everyday words and short numbers count less. So do pairs of CJK characters, of which one word
    has several.
    """
    if term in everyday or (len(term) < 3 and term.isdigit()):
        return 0.25
    return 0.75 if len(term) < 3 and not term.isascii() else 1


def _placeholders(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))
