"""`forbid_pattern`: stop a write that adds a match of one of these regular expressions."""

from __future__ import annotations

from byheart.guard.text_changes import new_lines, text_changes
from byheart.guard.verdict import Breach, CannotRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, TypedDict

    from byheart.guard.case import Case
    from byheart.guard.rule import Rule, Watches
    from byheart.guard.shell.cues import Table

    class Regex(TypedDict):
        """A regular expression, compiled."""

        written: str
        cues: list[str]
        """Lower-case literals of which any match holds one. Every text holds an empty one."""


STOPS = "adding a match of {}"
NEEDS = ()
ON_COMMITS = True
SLOW = True

_SECONDS_TO_MATCH = 0.25
_ANY_TEXT = [""]


def compile(written: str, table: Table) -> list[Regex]:
    """Work out the cues, which spare most writes the slow import of `regex`."""
    from re import _parser  # type: ignore[attr-defined]

    try:
        cues = _ANY_TEXT if "[:" in written else _cues(_parser.parse(written))
    except Exception:  # Syntax that only the `regex` package knows.
        cues = _ANY_TEXT
    return [{"written": written, "cues": cues}]


def watches(rule: Rule, patterns: Sequence[Regex]) -> Watches:
    """Watch for the patterns' cues in what is written."""
    return {"texts": [cue for pattern in patterns for cue in pattern["cues"]], "contents": True}


def breaches(case: Case, patterns: Sequence[Regex]) -> Iterator[Breach]:
    """Yield a breach for each pattern that a file would match more often than before."""
    for file, before, after in text_changes(case):
        lowered = after.lower()
        for pattern in patterns:
            if not any(cue in lowered for cue in pattern["cues"]):
                continue
            written = pattern["written"]
            offsets = _offsets(written, after)
            if offsets and len(offsets) > len(_offsets(written, before)):
                detail = f"it adds a match of `{written}` to {file.name}"
                lines = new_lines(before, after, offsets)
                yield Breach(case.rule, "forbid_pattern", detail, file.name, lines)


def near_miss(case: Case, patterns: Sequence[Regex]) -> str | None:
    """Say that a write was judged and found clean."""
    if not case.rule.paths and any(file.write for file in case.effects.files):
        return "the edit adds nothing that its forbid_pattern names"
    return None


def _offsets(pattern: str, text: str) -> list[int]:
    """Return where each match that is not empty starts."""
    import regex

    try:
        matches = regex.finditer(pattern, text, regex.MULTILINE, timeout=_SECONDS_TO_MATCH)
        return [match.start() for match in matches if match[0]]
    except TimeoutError:
        raise CannotRun("its pattern ran too long; write a simpler one") from None


def _cues(nodes: Any) -> list[str]:
    """Return the longest literals, in lower case, of which any match of a parsed regex has one."""
    choices = [_ANY_TEXT]
    literal = ""
    for code, argument in nodes:
        character = chr(argument) if code.name == "LITERAL" else ""
        if character == "{":  # It may open one of the `regex` package's own constructs.
            return _ANY_TEXT
        literal = literal + character.lower() if character and character.isascii() else ""
        choices.append([literal])
        if code.name == "SUBPATTERN":
            choices.append(_cues(argument[-1]))
        elif code.name == "BRANCH":
            choices.append([cue for branch in argument[1] for cue in _cues(branch)])
    return max(choices, key=lambda cues: min(map(len, cues)))
