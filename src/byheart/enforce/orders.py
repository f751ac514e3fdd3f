"""Build the check for an order: run this first, read that first, or change these together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from byheart.enforce import places
from byheart.enforce.candidate import Candidate, Fields
from byheart.enforce.code_patterns import code_check
from byheart.enforce.directives import Directive
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK

OPENING_A_PULL_REQUEST = ["gh pr create", "glab mr create"]
_HANDLING_A_PULL_REQUEST = {"review": "gh pr review", "merg": "gh pr merge", "clos": "gh pr close"}
_EVENTS: dict[str, dict[str, list[str]]] = {
    r"commit(?:s|ting|ted)?": {"moments": ["commit"]},
    r"push(?:es|ing|ed)?": {"moments": ["push"]},
    r"publish(?:ing)?|releas(?:e|ing)": {"moments": ["publish"]},
    r"deploy(?:s|ing|ment)?": {"moments": ["deploy"]},
    r"prs?|pull requests?|mrs?|merge requests?": {"commands": OPENING_A_PULL_REQUEST},
    r"finish\w*|finali[sz]\w+|done|complet\w+|conclud\w+|wrap\w* up|hand\w*(?: \w+)? (?:back"
    r"|over|off)"
    r"|hand-?off|end\w*|stop(?:ping)?|returning|yielding|ready|success|sign\w* off|clos\w+ out"
    r"|moving on|replying|submit\w*": {"moments": ["finish"]},
}
_AROUND_EVENTS = frozenset(
    "you your you're we a an the any each every all anything is are it its to of or and as up git "
    "code change changes work task tasks turn session feature new final user control response "
    "open opening create creating make making submit submitting raise raising send sending file "
    "filing update updating mark marking consider considering considered declare declaring call "
    "with gets get goes go lands single one over back "
    "calling claim claiming report reporting say saying be being can them that for review".split()
)
"""Words that may stand beside an event without narrowing it: "before you open a new PR"."""
_BEFORE = re.compile(
    r"(?i),? ?\b(?:before|prior to|ahead of|(?:when|once)(?= you(?: are|'re)? (?:done|finish))"
    r"|at the(?= end\b)) (?P<event>.+?)(?=$|,(?! (?:or |and )?(?:push|commit|open|merg|clos))"
    r"| (?:you must|always|run|and (?:fix|make|ensure)|to (?!the user)|so |if |when |unless )\b)"
)
_AFTER_CHANGES = re.compile(
    r"(?i),? ?\b(?:after|whenever|following|when|for) (?:(?:you|you've|have|are|make|making"
    r"|made|any"
    r"|every|each|all|a|an|your|the|code|source|file|has|series|set|of|done|finishing) )*"
    r"(?:chang(?:es?|ed|ing)|edit(?:s|ing)?|modif(?:y|ying|ications?)|writing|implementation|task)"
    r"(?: (?:to )?(?:the |any )?(?:code|files?))?(?=$|,| (?:run|you|always|to|and)\b)"
)
_AFTER_CHANGES_IN = re.compile(r"(?i)\b(?:after|whenever|when|if)\b")
_RUNS = re.compile(
    r"(?i)\b(?:run|runs|running|rerun|re-run|execute|call|invoke|pass\w*|succeeds?|clean|green"
    rf"|(?:check|verify|validate|format|lint|test)\b.* (?:with|using|via) {MARK}"
    rf"|(?:lint|format|test)(?: and \w+)? \[{MARK})"
)
_MUST_PASS = re.compile(
    r"(?i)\b(?:pass(?:es|ing)?|succeeds?|be clean|is clean|green|(?:zero|no) (?:errors|warnings)"
    r"|exits? 0|fix (?:any|all|every|what))\b"
)
_MUST_BE_CLEAN = re.compile(
    rf"(?i)(?:(?:all |each |every )?(?:new )?(?:code|changes?"
    rf"|commits?) must pass {MARK}(?: and {MARK})?"
    rf"|{MARK}(?: and {MARK})? must (?:always )?(?:pass|be clean))(?: with(?:out| no| zero) \w+)?"
)
_CONDITION = re.compile(
    r"(?i)\b(?:if|when|whenever|unless|only|optional\w*|after|may|can|either|once|relevant"
    r"|affected|major|significant|large|big|substantial|non-trivial)\b.*"
)
_READS = re.compile(
    rf"(?i)\b(?:read|consult|review) (?:the |through )?(?P<files>{MARK}(?:(?:,|,? and) {MARK})*)"
    r"(?: file| guide)?(?: first| in full| fully| carefully)*"
)
_ANY_CHANGE = re.compile(
    r"(?i)before (?:you )?(?:mak\w+|writ\w+|edit\w*|chang\w+|start\w*|doing|touch\w*)"
    r"(?: (?:any|a))?(?: (?:code|changes?|edits?|work|anything|task|files?))*"
)
_UPDATES = re.compile(
    rf"(?i)\b(?:also )?(?:update|regenerate|bump) (?:the )?(?P<files>{MARK})"
    r"(?: too| as well| accordingly| to match| in the same (?:commit|change|pr))*"
)
_ADDS_FLAG = re.compile(
    rf"(?i)(?:always |must )+(?:use|add|pass|include|run|call|invoke) (?:the )?{MARK}(?: flag"
    rf"| option)?"
    rf" (?:with|to|for|on|when(?: you)? (?:run|call|us|invok)\w*) (?:the |all |every )?{MARK}"
    r"(?: flag| option| commands?)?"
)
_ONLY_IN = re.compile(
    rf"(?i)(?:only (?:use|call|import|access|read) (?P<first>{MARK})"
    rf"|(?:use |call |import |access |read )?(?P<second>{MARK})(?: (?:is|are|may|must|should|can))?"
    r"(?: (?:allowed|permitted|(?:be )?\w+ed))? only(?: (?:allowed|permitted|(?:be )?\w+ed))?)"
    r" (?:in|inside|within|from|under) (?P<place>.+)"
)
_FILE_HEADER = re.compile(
    rf"(?i)(?:all|every|each|new)(?: new)?(?P<kind>(?: \S+)?) files?(?P<place> (?:in"
    rf"|under) {MARK})?"
    r" (?:must |should |always )*(?:(?:start|begin)s? with|(?:include|contain|have|carry)s?)"
    rf" (?:the |an? )?(?P<text>{MARK})(?: header| comment| directive| pragma)?(?: at the top)?"
)
_MESSAGE_TEXT = re.compile(
    r"(?i)\b(?:(?:must|should|always) )(?:end with|include|contain|carry|add) (?:the |an? )?"
    rf"(?:line |trailer |footer )?(?P<text>{MARK})(?: line| trailer| footer)?"
    r"(?: (?:to|in|on) (?:every|all|each) [\w ]+)?$"
)
_FILLER = re.compile(r"(?i)\b(?:always|you|must|should|please|first|make sure to|and|then)\b|\W")


def from_order(directive: Directive) -> Iterator[Candidate]:
    """Yield the check that an order calls for, if it has one of the known forms."""
    if not directive.spans:
        return
    for build in (
        *(_run_first, _read_first, _change_with, _required_flag, _only_in),
        *(_file_header, _message_text, _branch_prefix),
    ):
        if candidate := build(directive):
            yield candidate
            return


def _take_timing(directive: Directive) -> tuple[str, Fields, list[str]]:
    """Return an order's words without "before X", the trigger for X, and the doubts about it."""
    words = ", ".join([*directive.limits, directive.words])
    before = _BEFORE.search(words)
    if not before:
        if re.search(r"(?i)\bpre-?commit (?:checks?|checklist|steps)[^:]*: $", directive.earlier):
            return words, {"moments": ["commit"]}, []
        return words, {}, []
    event = directive.unmasked(before["event"]).lower()
    trigger: dict[str, list[str]] = {}
    if handling := re.findall(r"\b(review|merg|clos)(?:e|ing)?\b(?=.*\b(?:prs?|pull req))", event):
        trigger["commands"] = [_HANDLING_A_PULL_REQUEST[stem] for stem in handling]
        event = re.sub(r"\b(?:review\w*|merg\w+|clos\w+|prs?|pull requests?)\b", "", event)
    for names, glob in places.LANGUAGES.items():  # "Before you commit Ruby changes".
        event, is_named = re.subn(rf"\b(?:{names}) (?=changes|code|files)", "", event)
        if is_named:
            trigger["paths"] = [glob]
    for names, fields in _EVENTS.items():
        is_only_a_verb = "finish" in fields.get("moments", ()) and trigger.keys() - {
            "paths"
        }  # "submitting a PR"
        event, found = re.subn(rf"\b(?:{names})\b", "", event)
        if found and not is_only_a_verb:
            for name, values in fields.items():
                trigger.setdefault(name, []).extend(values)
    is_narrowed = any(word not in _AROUND_EVENTS for word in re.findall(r"[\w']+", event))
    doubts = [cannot_hold(directive.unmasked(before[0]))] if is_narrowed else []
    if not trigger.keys() - {"paths"}:
        return words, {}, []
    return words.replace(before[0], ",").strip(" ,"), trigger, doubts


def _run_first(directive: Directive) -> Candidate | None:
    """Return the check for "run X before committing", or "after each change, run X"."""
    words, trigger, doubts = _take_timing(directive)
    follows_lead = bool(trigger) and not _BEFORE.search(directive.words)
    words, after_changes = _AFTER_CHANGES.subn("", words)
    is_conditional = _AFTER_CHANGES_IN.search(words)
    words = re.sub(r"(?i)(?<!,) (?=(?:always |you must )?run\b)", ", ", words)
    words, place = places.take_place(replace(directive, limits=()), words)
    if not trigger and (after_changes or (place.paths and is_conditional)):
        trigger = {"moments": ["finish"]}
    if not trigger and _MUST_BE_CLEAN.fullmatch(words):
        trigger = {"moments": ["commit"]}
    if re.fullmatch(r"(?i)(?:always )?run(?: these| the following)?(?: \w+)?", words):
        listed = re.match(rf": {MARK}(?:(?:;|,|,? and) {MARK})*", directive.later)
        words += listed[0] if listed else ""
    is_listed = follows_lead and re.match(MARK, words)
    if not trigger or not (is_listed or _RUNS.search(words)):
        return None
    words = re.sub(r"\b(?:to|which|so|because) (?!be clean|pass|run).*", "", words)
    spans = [span for span in directive.spans_in(words) if span.could_be_command]
    spans = [span for span in spans if span.is_command or not span.is_path]
    commands = [part.strip() for span in spans for part in span.as_command().split("&&")]
    if not commands:
        return None
    if condition := _CONDITION.search(words):
        doubts.append(cannot_hold(directive.unmasked(condition[0])))
    if any(command.startswith(("cd ", "git status", "git diff")) for command in commands):
        doubts.append("Not every command in the rule is one to wait for.")
    is_choice = re.search(rf"{MARK},? or (?:\w+ )?{MARK}", words)
    is_choice = is_choice or re.match(r" \(or\b", directive.later)
    must_pass = _MUST_PASS.search(f"{directive.words} {directive.later}")
    checks = {"run_first": commands}
    if is_choice or (must_pass and len(commands) == 1):
        checks = {"pass_first": commands}
    elif must_pass:
        checks = {"run_first": commands[:-1], "pass_first": commands[-1:]}
    return place.limit(Candidate({**checks, **trigger}, doubts=tuple(doubts)))


def _read_first(directive: Directive) -> Candidate | None:
    """Return the check for "read X before working in Y", or before a moment."""
    words, trigger, doubts = _take_timing(directive)
    reads = _READS.search(words)
    spans = directive.spans_in(reads["files"]) if reads else []
    if not (reads and all(span.is_path and "*" not in span.as_glob() for span in spans)):
        return None
    words = re.sub(r" (?:for|to) .*", "", words[reads.end() :]) + ", " + words[: reads.start()]
    rest, place = places.take_place(replace(directive, limits=()), words.strip(" ,"))
    rest, before_any_change = _ANY_CHANGE.subn("", rest)
    if before_any_change and not place.paths:
        place.paths = ["**"]
    if not (trigger or place.paths):
        return None
    if _FILLER.sub("", rest):
        doubts.append(cannot_hold(directive.unmasked(rest)))
    fields = {"read_first": [span.as_glob() for span in spans], **trigger}
    return place.limit(Candidate(fields, doubts=tuple(doubts)))


def _change_with(directive: Directive) -> Candidate | None:
    """Return the check for "when you change X, update Y"."""
    words = ", ".join([*directive.limits, directive.words])
    updates = _UPDATES.search(words)
    if not (updates and _AFTER_CHANGES_IN.search(words)):
        return None
    [companion] = directive.spans_in(updates["files"])
    condition = words.replace(updates[0], ",").strip(" ,")
    rest, place = places.take_place(replace(directive, limits=()), condition)
    if not (companion.is_path and place.paths):
        return None
    candidate = Candidate({"change_with": [companion.as_glob()]})
    if _FILLER.sub("", rest):
        candidate = candidate.doubting(cannot_hold(directive.unmasked(rest)))
    return place.limit(candidate)


def _required_flag(directive: Directive) -> Candidate | None:
    """Return the check for "always pass `--flag` to `command`"."""
    spans = directive.spans_in(directive.words) if _ADDS_FLAG.fullmatch(directive.words) else []
    flags = [span.text for span in spans if span.is_flag]
    commands = [span.as_command() for span in spans if span.could_be_command]
    if not (flags and commands):
        return None
    doubts = tuple(cannot_hold(directive.unmasked(limit)) for limit in directive.limits)
    return Candidate({"require": flags, "commands": commands}, doubts=doubts)


def _only_in(directive: Directive) -> Candidate | None:
    """Return the check for "use X only in Y", which bans X outside Y."""
    only = _ONLY_IN.fullmatch(directive.words)
    if not only:
        return None
    rest, place = places.take_place(directive, f"outside {only['place']}")
    [span] = directive.spans_in(only["first"] or only["second"])
    return None if rest or span.is_command else code_check(span, directive, place)


def _file_header(directive: Directive) -> Candidate | None:
    """Return the check for "every Go file starts with X"."""
    header = _FILE_HEADER.fullmatch(directive.words)
    if not header:
        return None
    [text] = directive.spans_in(header["text"])
    rest, place = places.take_place(directive, header["place"] or f"in{header['kind']} files")
    if rest or not place.paths or not _is_literal(text.text):
        return None
    return place.limit(Candidate({"require": [text.text]}))


def _message_text(directive: Directive) -> Candidate | None:
    """Return the check for "every commit message must include X"."""
    required = _MESSAGE_TEXT.search(directive.words)
    nouns = {"commit": r"commit", "pull_request": r"(?:pr|pull request) (?:description|bod)"}
    texts = [name for name, noun in nouns.items() if re.search(rf"(?i)\b{noun}", directive.words)]
    if not (required and texts) or directive.limits or _CONDITION.search(directive.words):
        return None
    [text] = directive.spans_in(required["text"])
    if text.is_path or text.is_flag or not _is_literal(text.text):
        return None
    return Candidate({"require": [text.text], "text_of": texts})


def _is_literal(text: str) -> bool:
    """Return whether a text has no placeholder, and no number that may be only an example."""
    return not re.search(r"<[^@>]*>|\{|\[|\.\.\.|…|\d\d|XX", text)


def _branch_prefix(directive: Directive) -> Candidate | None:
    """Return the check for "branch names start with `feat/` or `fix/`"."""
    text = " ".join([*directive.headings[-1:], directive.words])
    is_negative = re.search(r"(?i)\b(?:no|not|never|without|drop|off|out|skip|remove)\b", text)
    if is_negative or not re.search(r"(?i)\bbranch(?:es)?\b", text):
        return None
    says_form = re.search(r"(?i)\b(?:prefix\w*|start|begin|nam(?:es?|ed|ing)|format)\b", text)
    prefixes = [re.match(r"[a-z]+/", span.text) for span in directive.spans]
    if not (says_form and prefixes and all(prefixes) and directive.spans_in(directive.words)):
        return None
    choices = "|".join(dict.fromkeys(prefix[0][:-1] for prefix in prefixes if prefix))
    candidate = Candidate({"text_of": ["branch"], "require_pattern": [rf"\A({choices})/"]})
    if directive.limits or re.search(r"\blike\b|\[", directive.words + directive.later):
        return candidate.doubting("The prefixes that it names may be only examples.")
    return candidate
