"""`forbid_code`: stop a write that adds a match of one of these ast-grep patterns or rules."""

from __future__ import annotations

from byheart.guard.code.languages import PROGRAMMING_LANGUAGES, language_of
from byheart.guard.code.matching import NOT_INSTALLED, BadQuery, is_installed, match_offsets, parse
from byheart.guard.text_changes import new_lines, text_changes
from byheart.guard.verdict import Breach, CannotRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from byheart.guard.case import Case
    from byheart.guard.code.matching import Query
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

STOPS = "adding code that matches {}"
NEEDS = ()
ON_COMMITS = True
SLOW = True


def compile(written: str, table: Table) -> list[Query]:
    """Compile the pattern or rule, and work out the cues that spare most writes ast-grep."""
    from byheart.guard.code.queries import compile_query

    return [compile_query(written)]


def watches(rule: Rule, queries: Sequence[Query]) -> Watches:
    """Watch for the queries' cues in what is written."""
    return {"texts": [cue for query in queries for cue in query["cues"]], "contents": True}


def breaches(case: Case, queries: Sequence[Query]) -> Iterator[Breach]:
    """Yield a breach for each query that a file would match more often than before."""
    for file, before, after in text_changes(case):
        language = language_of(file.path)
        if language is None or before == after:
            continue
        for query in queries:
            if language not in _languages(case.rule, query):
                continue
            offsets = _offsets(query, after, language)
            if offsets and len(offsets) > len(_offsets(query, before, language)):
                lines = new_lines(before, after, offsets)
                detail = f"it adds {query['label']} to {file.name}"
                yield Breach(case.rule, "forbid_code", detail, file.name, lines)


def faults(rule: Rule, queries: Sequence[Query]) -> Iterator[str]:
    """Name each query that could match in no file of the rule's `paths`."""
    from byheart.guard.code.queries import why_unusable

    for query in queries:
        languages = _languages(rule, query)
        if not languages:
            yield "`forbid_code` cannot parse the files in `paths` as code of its language."
        elif rule.paths and (cause := why_unusable(query, languages)):
            yield f"`forbid_code` cannot be {query['written'][:60]!r} in {languages[0]}: {cause}."


def why_off() -> str | None:
    """Say that ast-grep is missing, if it is."""
    return None if is_installed() else NOT_INSTALLED


def stops_example(rule: Rule, queries: Sequence[Query], example: str) -> bool:
    """Read the example as code, in the languages that it fits. Without ast-grep it is trusted."""
    try:
        for query in queries:
            languages = _languages(rule, query)
            fitting = [name for name in languages if not parse(example, name).find(kind="ERROR")]
            if any(_offsets(query, example, language) for language in fitting or languages):
                return True
    except CannotRun:
        return not is_installed()
    return False


def near_miss(case: Case, queries: Sequence[Query]) -> str | None:
    """Say that a write has a query's words, but adds no such code."""
    for _, _, after in text_changes(case):
        if any(_has_cue(query, after) for query in queries):
            return "the edit adds no code that its forbid_code matches"
    return None


def _languages(rule: Rule, query: Query) -> list[str]:
    """Return the languages that a query is for, by its own word and by the rule's `paths`."""
    own = query["languages"] or list(PROGRAMMING_LANGUAGES)
    if not rule.paths:
        return own
    languages = []
    for glob in rule.paths:
        name = glob["segments"][-1]
        stem, _, ending = name.rpartition(".")
        if not (stem and ending.isalnum()):  # `src/**` or `*.[jt]s` names no one language.
            languages += own
        elif (language := language_of(name)) and (language in own or not query["languages"]):
            languages.append(language)
    return languages


def _has_cue(query: Query, text: str) -> bool:
    lowered = text.lower()
    return any(cue in lowered for cue in query["cues"])


def _offsets(query: Query, text: str, language: str) -> list[int]:
    """Return where each match starts. A query that is no code in a language has no match in it."""
    if not (text and _has_cue(query, text)):
        return []
    try:
        return match_offsets(query, text, language)
    except BadQuery:
        return []
