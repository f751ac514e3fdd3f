"""Read when an order is due: "before you commit", or "after changing `api/`"."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from byheart.enforce import places
from byheart.enforce.candidate import Fields
from byheart.enforce.directives import Directive
from byheart.enforce.spans import MARK

OPENING_A_PULL_REQUEST = ["gh pr create", "glab mr create"]
_PULL_REQUEST = r"(?:prs?|pull requests?|mrs?|merge requests?)"
_HANDLING_A_PULL_REQUEST = {"review": "gh pr review", "merg": "gh pr merge", "clos": "gh pr close"}
_EVENTS: dict[str, dict[str, list[str]]] = {
    r"push(?:es|ing|ed)?": {"moments": ["push"]},
    r"commit(?:s|t?ing|t?ed)?|check(?:ing)?[ -]in": {"moments": ["commit"]},
    rf"{_PULL_REQUEST}|request(?:ing)? (?:an? )?review": {"commands": OPENING_A_PULL_REQUEST},
    r"publish(?:ing)?|releas(?:e|ing)": {"moments": ["publish"]},
    r"deploy(?:s|ing|ment)?": {"moments": ["deploy"]},
    r"submit\w*|submission": {"moments": ["finish"], "commands": OPENING_A_PULL_REQUEST},
    r"finish\w*|finali[sz]\w+|done|complet\w+|conclud\w+|wrap\w* up|hand-?off|end(?:ing)?"
    r"|stop(?:ping)?|hand\w*(?: \w+)? (?:back|over|off|in)|wrap \w+ up|return(?:ing)?"
    r"|yielding|ready|success|sign\w* off"
    r"|clos\w+ out|moving on|replying|responding|presenting|delivering": {"moments": ["finish"]},
}
"""The words for each event. Where a phrase has several, as in "pushing commits", the first wins."""
_NEUTRAL_WORDS = frozenset(
    "you your we i a an the any each every all anything everything is are was were "
    "has have been it its this these them that to of or and as up for in on with be being can git "
    "code source file files change changes edit edits work task tasks turn session feature "
    "features implementation solution fix new final first single one series set user control "
    "response result results remote repo repository project codebase branch upstream review here "
    "over back open opening create creating make making made raise raising send sending filing "
    "mark marking consider considering considered declare declaring call calling claim claiming "
    "treat treating report reporting say saying suggest suggesting propose proposing prepare "
    "preparing gets get anywhere done something once just whole entire goes go lands locally "
    "always ever else".split()
)
"""Words that do not narrow a phrase, as in "before you open a new PR"."""
_CHANGING = (
    r"\b(?:chang(?:e|es|ed|ing)|edit(?:s|ed|ing)?|modif(?:y|ies|ied|ying|ications?)"
    r"|touch(?:es|ed|ing)?|updat(?:e|es|ed|ing)|alter(?:s|ed|ing)?"
    r"|writ(?:e|ing|ten)|add(?:ed|ing)?|work(?:ing)? (?:on|in|with)|implement\w*"
    r"|(?:produc|generat)(?:ed|ing)(?= code)|coding|affects?|task)\b"
)
"""Matches a word for changing files: "edit", "modifying", "work on"."""
_NARROWS_AN_EVENT = re.compile(
    r"\b(?:that|which|with|to|of|in|for|on|involving|touching|large|big|major|significant)\b|§"
    r"|\w+ (?:changes?|edits|updates|migrations?|files)\b"
)
"""Words that keep an event to some cases, as in "committing large changes"."""
_STARTING = r"\b(?:start(?:ing)?|begin(?:ning)?|doing|do|proceed(?:ing)?|work(?:ing)?)\b"
_ORDER_STARTS = (
    r"(?:you (?:must|should)|must|always|(?:re-?)?run|read|make sure|ensure|please|use|check"
    r"|verify|so|because|if|when|unless"
    r"|(?<!change )(?<!changes )(?<!edit )(?<!edits )to (?!the |(?:code|files?|main|remote)\b|§))\b"
)
"""Matches the word at which a phrase of time ends and the order starts."""
_BEFORE = re.compile(
    rf"(?i)\bbefore (?P<phrase>(?:running )?[^.;:()—–]+?)"
    r"(?=$|[.;:()—–]| - |,(?! (?:or|and) §)(?! (?:or |and )?(?:\w+ing\b|push|commit|open|merg|clos"
    r"|(?:update|review|submit|create)(?:,| or| an? p)"
    r"|§\d+(?:,| or| and)))"
    rf"|(?: and)? (?<!you ){_ORDER_STARTS}| and (?:fix|make|resolve|address)\b)"
)
"""A phrase such as "before you commit or push", up to where the order starts."""
_AFTER_A_CHANGE = re.compile(
    rf"(?i)\b(?:after|whenever|when|if|once|following|for(?= (?:any|every|all|each)))\b"
    rf"(?=[^.;:,]*{_CHANGING})(?P<phrase>(?:[^.;:,()—–]|\([^()]*\)"
    r"|, (?:or |and )?(?=§\d+\b(?! must)))+?)"
    rf"(?=$|[.;:)—–]|,(?! (?:or |and )?§\d+\b(?! must))| - "
    rf"|(?: and)? (?:before|{_ORDER_STARTS}))"
)
"""A phrase such as "whenever you edit `api/`", up to where the order starts."""
_OPENING_PLACE = re.compile(r"(?:^|: )(?:For|In|Within|Under) (?P<phrase>[^,:]*§[^,:]*),")
"""The start of "For changes in `api/`, run the tests"."""
_AS_BEFORE = [
    (re.compile(source, re.IGNORECASE), spelling)
    for source, spelling in (
        (
            r"\b(?:never|do not) ([^.;:]+?) (?:without|until|unless) (?=[^.;]*\b(?:run|pass|succe"
            r"|clean|green|read))",
            r"before \1; ",
        ),
        (r"\bpre-?(commit|push|pr) (?:checks?|checklist|steps|requirements)(?=:)", r"before \1"),
        (
            r"\bat (?:the )?(?:end of (?:\w+ )?(?:task|session|turn|work)|session end)"
            r"|\b(?:after|when|once) (?:everything is |all (?:the )?work is |you (?:are |have )?)?"
            r"(?:done|finish(?:ed|ing)?|complet(?:e|ing)|wrap(?:ping)? up)(?: (?:with )?"
            r"(?:an?|your|the|each|any) (?:task|work|feature|session))?(?=[,:.;]| run| always|$)"
            r"|\b(?:after|when|once) (?:an?|the|your|each) (?:task|work) "
            r"(?:ends|is (?:done|finished|complete))"
            r"|\bdefinition of done",
            "before finishing",
        ),
        (r"\b(?:when|once) you are (?:done|finished) (?=\w+ing)", "after "),
        (r"\b(?:when|once) (your (?:edits|changes)[\w ]*?) are (?:done|finished)", r"after \1"),
        (
            r"\b(?:when|if|after) you (touch|change|edit|modify)\W*: (.+?) (?:→|->)",
            r"when you \1 \2, run",
        ),
    )
]
"""Other ways to say when an order is due, each with its plain spelling."""


@dataclass
class Timing:
    """What the phrases of one sentence say of when its order is due."""

    words: str
    """The sentence without those phrases."""
    moments: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """The files whose change it is about. Empty if it is about any."""
    is_before_change: bool = False
    is_after_change: bool = False
    unread: list[str] = field(default_factory=list)
    """The phrases that narrow it in a way that no field can hold."""

    @property
    def trigger(self) -> Fields:
        """The moments and commands that wait for the order."""
        fields = {"moments": self.moments, "commands": self.commands}
        return {name: list(dict.fromkeys(values)) for name, values in fields.items()}

    @property
    def has_event(self) -> bool:
        """Whether it names a moment or a command."""
        return bool(self.moments or self.commands)


def with_plain_timing(words: str) -> str:
    """Return a rule's words with each way to say "before X" spelled like that."""
    for pattern, spelling in _AS_BEFORE:
        words = pattern.sub(spelling, words)
    return words


def read_timing(rule: Directive, sentence: str) -> Timing:
    """Return the timing of one sentence of a rule."""
    without_before = _BEFORE.sub(",", sentence)
    timing = Timing(_AFTER_A_CHANGE.sub(",", without_before))
    for before in _BEFORE.finditer(sentence):
        # Alternatives only widen it, so one that cannot be read does no harm beside one that can.
        are_read = [_add_event(timing, rule, part) for part in _alternatives(before["phrase"])]
        if not any(are_read):
            timing.unread.append(before[0])
            _add_event(timing, rule, before["phrase"], is_strict=False)
    for after in _AFTER_A_CHANGE.finditer(without_before):
        timing.is_after_change = True
        globs = _files_named(rule, re.sub(_CHANGING, "", after["phrase"], flags=re.IGNORECASE))
        is_said_elsewhere = re.search(r"\b(?:it|them|this|these)$", after["phrase"])
        if globs is None or is_said_elsewhere or after.string.startswith("...", after.end()):
            timing.unread.append(after[0])
        timing.paths += globs or []
    if (opening := _OPENING_PLACE.search(timing.words)) and not timing.paths:
        timing.paths += _files_named(rule, opening["phrase"]) or []
    return timing


def _alternatives(phrase: str) -> list[str]:
    """Split a phrase at "or", but not where two verbs share an object or a verb has two."""
    shares_object = re.fullmatch(r"(?i)(?:you )?\w+(?:, \w+)*,? or \w+ (?!an?\b).+", phrase)
    if shares_object and re.match(rf"(?i)(?:you )?{_CHANGING}", phrase):
        return [phrase]
    if re.match(rf"(?i)(?:you )?(?:review|merg|clos)\w*\b.*\b{_PULL_REQUEST}", phrase):
        return [phrase]
    parts = re.split(r"(?i),? (?:or|and) (?!§)|, (?!(?:or |and )?§)|(?<=[a-z])/(?=[a-z])", phrase)
    if re.search(rf"(?i)\b{_PULL_REQUEST}$", phrase):  # "Open, update or review a PR."
        return [re.sub(r"(?i)\b(open|creat)(e|ing)?$", r"\g<0> a PR", part) for part in parts]
    return parts


def _add_event(timing: Timing, rule: Directive, phrase: str, is_strict: bool = True) -> bool:
    """Add what follows a "before" to the timing, and return whether all of it could be read."""
    phrase = phrase.lower()
    doing = r"(?:you )?(?:(?:run|us|call|mak|do|creat)\w* )?(?:(?:an?|any|every|each) )?"
    if running := re.fullmatch(rf"{doing}({MARK})\D*", phrase):
        [span] = rule.spans_in(running[1])
        if span.is_command:
            timing.commands.append(span.as_command())
            return True
    fields, rest = _take_events(phrase)
    others, changes = re.subn(f"{_CHANGING}|{_STARTING}", "", rest)
    globs = _files_named(rule, others)
    if globs is None and fields and not _NARROWS_AN_EVENT.search(rest):
        globs = []  # There is no end to the words for a commit or for being done.
    is_any_work = changes or re.search(r"\banything\b", rest)
    if (globs is None and is_strict) or not (fields or is_any_work):
        return False
    timing.moments += fields.get("moments", [])
    timing.commands += fields.get("commands", [])
    timing.paths += globs or []
    timing.is_before_change |= not fields
    return True


def _take_events(phrase: str) -> tuple[dict[str, list[str]], str]:
    """Return the trigger of the event that a phrase names, and the phrase's other words."""
    handling = re.findall(rf"\b(review|merg|clos)(?:e|ing)?\b(?=.*\b{_PULL_REQUEST})", phrase)
    found = (
        [{"commands": [_HANDLING_A_PULL_REQUEST[stem] for stem in handling]}] if handling else []
    )
    phrase = re.sub(r"\b(?:merg|clos)(?:e|ing)\b", "", phrase) if handling else phrase
    for names, fields in _EVENTS.items():
        phrase, count = re.subn(rf"\b(?:{names})\b", "", phrase)
        if count:
            found.append(fields)
    return (found[0] if found else {}), phrase


def _files_named(rule: Directive, words: str) -> list[str] | None:
    """Return the globs that some words name, none if they mean any file, or None if unclear."""
    spans = [span for span in rule.spans_in(words) if not span.is_quotation]
    if spans and all(span.is_path for span in spans):
        return [span.as_glob() for span in spans]  # The other words only describe them.
    globs, rest = places.take_kinds(words)
    is_clear = all(word in _NEUTRAL_WORDS for word in re.findall(r"[^\W\d][\w']*", rest.lower()))
    return globs if is_clear and not spans else None
