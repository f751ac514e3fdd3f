"""`forbid_pattern`: stop adding a match of a regex to a file, or to what `text_of` names."""

from __future__ import annotations

from byheart.guard.regexes import match_offsets
from byheart.guard.text_changes import new_lines, other_texts, text_changes, text_watches
from byheart.guard.verdict import Breach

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
    return text_watches(rule, [cue for pattern in patterns for cue in pattern["cues"]])


def breaches(case: Case, patterns: Sequence[Regex]) -> Iterator[Breach]:
    """Yield a breach for each pattern that a judged text matches, or a file more often."""
    for text in other_texts(case):
        for written in _cued(patterns, text.text):
            if match_offsets(written, text.text):
                yield Breach(case.rule, "forbid_pattern", f"{text.noun} matches `{written}`")
    if not case.rule.judges_files:
        return
    for file, before, after in text_changes(case):
        for written in _cued(patterns, after):
            offsets = match_offsets(written, after)
            if offsets and len(offsets) > len(match_offsets(written, before)):
                detail = f"it adds a match of `{written}` to {file.name}"
                lines = new_lines(before, after, offsets)
                yield Breach(case.rule, "forbid_pattern", detail, file.name, lines)


def judges_commits(rule: Rule) -> bool:
    """Judge a commit's files or its message, if the rule is about either."""
    return rule.judges_files or "commit" in rule.text_of


def near_miss(case: Case, patterns: Sequence[Regex]) -> str | None:
    """Say that a write was judged and found clean."""
    is_about_any_file = case.rule.judges_files and not case.rule.paths
    if is_about_any_file and any(file.write for file in case.effects.files):
        return "the edit adds nothing that its forbid_pattern names"
    return None


def _cued(patterns: Sequence[Regex], text: str) -> list[str]:
    """Return the patterns, as written, that have a cue in the text."""
    lowered = text.lower()
    return [each["written"] for each in patterns if any(cue in lowered for cue in each["cues"])]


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
