"""Find when to show a rule that needs judgement: the moment, command or paths that it names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from byheart.enforce import places
from byheart.enforce.candidate import Candidate, Fields
from byheart.enforce.directives import Directive
from byheart.enforce.spans import MARK
from byheart.enforce.timing import OPENING_A_PULL_REQUEST

_WHEN = r"\b(?:before|when|whenever|after|while) (?:you |we |every |each |any |an? )?"
_TOPICS: list[tuple[str, str, Fields]] = [
    (
        rf"{_WHEN}commit|\bcommit (?:messages?|subjects?|titles?|bod(?:y|ies))",
        r"(?:git )?commit(?:s|ting)?",
        {"moments": ["commit"]},
    ),
    (
        rf"{_WHEN}(?:open|creat|submit|mak)\w* (?:an? |the )?(?:pr|pull request)"
        r"|\b(?:pr|pull request) (?:titles?|descriptions?|bod(?:y|ies)|templates?)",
        r"prs?|pull requests?",
        {"commands": OPENING_A_PULL_REQUEST},
    ),
    (rf"{_WHEN}push", r"pushing", {"moments": ["push"]}),
    (rf"{_WHEN}(?:publish|releasing)", r"publishing|releas(?:es?|ing)", {"moments": ["publish"]}),
    (rf"{_WHEN}deploy", r"deploy(?:ing|ments?)", {"moments": ["deploy"]}),
    (
        rf"{_WHEN}(?:add|install)\w* (?:an? |any )?(?:new )?(?:dependenc|package|librar)",
        r"(?:adding )?dependencies",
        {"moments": ["install"]},
    ),
]
"""For each trigger: how a sentence names it, how a heading does, and its fields."""
_HEADING_ENDINGS = r"(?: (?:messages?|guidelines|conventions|rules|style|format|process|workflow))*"
"""Matches what may follow a heading's topic, as in "Commit message guidelines"."""
_ASKS_FOR_TESTS = re.compile(
    r"(?i)\b(?:add|write|have|needs?|include)\b.*\btests?\b|cover|: +test "
)
_WHEN_RUNNING = re.compile(rf"(?i){_WHEN}(?:run|running|use|using|call|calling) ({MARK})")
"""A phrase such as "before you run `terraform apply`"."""


def trigger_for(directives: Sequence[Directive]) -> Candidate | None:
    """Return the trigger that a rule's sentences or headings name, or None.

    It is never the end of the turn, since a rule that is shown then holds the agent back.
    """
    for directive in directives:
        if fields := _named_in_sentence(directive):
            return Candidate(fields)
    if directives and (fields := _named_in_heading(directives[-1])):
        return Candidate(fields)
    return None


def _named_in_sentence(directive: Directive) -> Fields:
    words = ", ".join([*directive.limits, directive.words])
    for in_sentence, _, fields in _TOPICS:
        if re.search(in_sentence, words, re.IGNORECASE):
            return fields
    if running := _WHEN_RUNNING.search(words):
        [span] = directive.spans_in(running[1])
        if span.is_command:
            return {"commands": [span.as_command()]}
    # Only an opening phrase says where a rule holds. "Put it in `src/`" is for those not yet there.
    opening = re.match(
        r"(?i)(?:in|inside|when|whenever|while|before|after)\b[^,]*", directive.words
    )
    _, place = places.take_place(directive, opening[0] if opening else "")
    return {"paths": place.paths} if place.paths else {}


def _named_in_heading(directive: Directive) -> Fields:
    headings = directive.headings
    for _, in_heading, fields in _TOPICS:
        if any(re.fullmatch(f"(?i)(?:{in_heading}){_HEADING_ENDINGS}", h) for h in headings):
            return fields
    is_about_running = re.search(r"(?i)\brun", directive.whole_text)
    # An agent that writes no test opens no test file, and would never be shown "add tests".
    asks_for_tests = _ASKS_FOR_TESTS.search(directive.whole_text)
    if is_about_running or asks_for_tests or any(span.is_command for span in directive.spans):
        return {}
    paths = places.paths_of_heading(directive)
    return {"paths": paths} if paths else {}
