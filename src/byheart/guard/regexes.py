"""The regular expressions of `forbid_pattern` and `require_pattern`, run within a time limit."""

from __future__ import annotations

from byheart.guard.verdict import CannotRun

_SECONDS_TO_MATCH = 0.25
_TOO_SLOW = "its pattern ran too long; write a simpler one"


def match_offsets(pattern: str, text: str) -> list[int]:
    """Return where each match that is not empty starts."""
    import regex

    try:
        matches = regex.finditer(pattern, text, regex.MULTILINE, timeout=_SECONDS_TO_MATCH)
        return [match.start() for match in matches if match[0]]
    except TimeoutError:
        raise CannotRun(_TOO_SLOW) from None


def has_match(pattern: str, text: str, *, may_go_on: bool = False) -> bool:
    """Return whether the text has a match or, with `may_go_on`, could have once more is added."""
    import regex

    # A search would always find room for a match after the end, even one tied to the start.
    is_tied_to_start = regex.match(r"(\(\?[a-z]+\))?\\A", pattern) and "|\\A" not in pattern
    find = regex.match if may_go_on and is_tied_to_start else regex.search
    try:
        found = find(pattern, text, regex.MULTILINE, partial=may_go_on, timeout=_SECONDS_TO_MATCH)
    except TimeoutError:
        raise CannotRun(_TOO_SLOW) from None
    return found is not None
