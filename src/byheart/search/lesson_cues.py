"""Work out what should bring a lesson to an action: error texts, and parts of a file's name."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterator

import bracex

from byheart.model.item import Item
from byheart.search.triggered import ERROR, PATH, QUOTED_ERROR

_SEARCHED_CHARACTERS = 5000
_MOST_QUOTES = 10
_MOST_BRACE_CHOICES = 256
_FEWEST_WORDS = 3
_SHORTEST_MESSAGE = 15

_FENCED = re.compile(r"^```[^\n]*\n(.*?)^```", re.DOTALL | re.MULTILINE)
_QUOTE = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'([^\n]+?)'(?!\w)")
_PLACEHOLDER = re.compile(r"<[^<>]*>|\{[^{}]*\}|\.\.\.|…")
_SIGN_OF_ERROR = re.compile(
    r"(?i)(?<![-/.\w])(?:[\w.]*(?:error|exception):|errors?|fatal|panic\w*|fail(?:ed|ure|s)|cannot"
    r"|can't|could not|couldn't|unable|not (?:found|defined|allowed|permitted|supported|a \w+)"
    r"|no (?:such|module|space)|does not|doesn't|denied|refused|rejected|timed out|invalid"
    r"|unexpected|unknown|unrecogni[sz]ed|unsupported|unresolved|undefined|missing|locked|deadlock"
    r"|already (?:exists|in use)|exceeded|too many|out of|mismatch|violates|expired)(?![-/=\w])"
)
_ERROR_CODE = re.compile(
    r"\b(?:ERR_[A-Z_]{4,}|[A-Z]{3,}(?:_[A-Z]+)*_(?:ERROR|FAILED|BUSY|LOCKED|DENIED|EXCEEDED)"
    r"|(?:TS|CS|E|ORA-)\d{4,5}|(?:[A-Z][a-z]+){3,}(?:Error|Exception))\b"
)
_EVERYDAY_ERRNOS = {"ENOENT", "EACCES", "EPERM", "EEXIST", "EINVAL", "EISDIR", "ENOTDIR"}
_TELLING_ERRNOS = set(errno.errorcode.values()) - _EVERYDAY_ERRNOS
_EVERYDAY_WORDS = frozenset(
    """a an and argument assertion at attribute bash be build call can cannot code command
    compilation compile completed could defined denied directory does err error errors exception
    exist exit exited failed fails failure fatal file find for found function has in invalid is it
    last missing module most named no non not npm null object occurred of on open operation option
    or out permission permitted process properties property read recent returned run sh some
    status such syntax t test tests the timed to token traceback type unable undefined unexpected
    unknown value was with zero""".split()
)
"""A message of these words alone is printed by too many different failures."""


def cues_of(item: Item, is_lesson: bool) -> Iterator[tuple[str, str]]:
    """Yield the sort and text of a note's cues. Outside `memory/`, only `error_texts` count."""
    for text in item.error_texts:
        if text.strip():
            yield ERROR, " ".join(text.split())
    if not is_lesson:
        return
    if not item.error_texts:
        for text in quoted_errors(item.text):
            yield QUOTED_ERROR, text
    for glob in item.paths:
        for fragments in _fixed_parts(glob):
            yield PATH, fragments


def quoted_errors(text: str) -> list[str]:
    """Return the distinctive error texts that a lesson has in quotes, backticks or a code block.

    Of one with a placeholder, such as `<name>`, the longest fixed part is taken.
    """
    text = text[:_SEARCHED_CHARACTERS]
    quotes = ["".join(groups) for groups in _QUOTE.findall(_FENCED.sub("", text))]
    for block in _FENCED.findall(text):
        quotes += block.splitlines()
    errors = []
    for quote in quotes:
        fixed_part = max(_PLACEHOLDER.split(quote), key=len)
        message = " ".join(fixed_part.split()).strip(" .,:'\"")
        if _is_distinctive_error(message):
            errors.append(message)
    return list(dict.fromkeys(errors))[:_MOST_QUOTES]


def _is_distinctive_error(message: str) -> bool:
    """Return whether a text reads as an error, and as one that few different failures print."""
    words = re.findall(r"[^\W\d_]+", message)
    if _ERROR_CODE.search(message) or _TELLING_ERRNOS.intersection(words):
        return True
    is_long_enough = len(words) >= _FEWEST_WORDS and len(message) >= _SHORTEST_MESSAGE
    own_words = {word.lower() for word in words if not word.endswith("Error")} - _EVERYDAY_WORDS
    return bool(is_long_enough and own_words and _SIGN_OF_ERROR.search(message))


def _fixed_parts(glob: str) -> Iterator[str]:
    """For each choice in a glob's braces, yield the texts that every match holds, joined by `/`."""
    try:
        choices = bracex.expand(glob, limit=_MOST_BRACE_CHOICES)
    except (bracex.ExpansionLimitException, RecursionError):
        return
    for choice in choices:
        parts = re.split(r"\[.[^\]]*\]|[*?/\[\]]", choice.lower())
        yield "/".join(part for part in parts if part not in ("", "."))
