"""Take a ban apart into its verbs and the things that it spells out."""

from __future__ import annotations

import re
from dataclasses import dataclass

from byheart.enforce import verbs
from byheart.enforce.directives import Directive
from byheart.enforce.places import cannot_hold
from byheart.enforce.spans import MARK, Span

NEUTRAL_WORDS = frozenset(
    "a an the any all or and nor either raw plain bare direct directly manually manual by hand "
    "new old legacy deprecated global built-in builtin native standard generated auto-generated "
    "own our its their these this those existing command commands cli tool tools flag flags option "
    "call calls function functions method methods statement statements macro macros keyword type "
    "types class classes helper helpers hook hooks api apis module modules package packages "
    "library libraries import imports comment comments annotation annotations decorator decorators "
    "attribute attributes directive directives tag tags element elements column field property "
    "file files folder folders directory directories dir contents content anything everything "
    "usage use of word words term terms phrase phrases syntax operator locally leftover stray "
    "prop props variable variables constant facade binary wrapper builtins utility utilities cast "
    "casts assertion assertions block blocks suppressions pragma crate gem component "
    "selectors subcommand outright lockfile "
    "debug instead pattern script object constructor alone itself argument arguments trailer "
    "trailers line lines footer footers behind section sections prefix yourself calling using "
    "adding thing things one-off".split()
)
"""Words beside an object that do not narrow it."""
_EXAMPLES = re.compile(rf",? (?:\[(?:like |including )?|like |including )(?P<marks>{MARK}.*?)\]?$")
"""The examples at the end of a ban, as in "commands like `x` or `y`"."""
_RESTRICTION = re.compile(
    r"(?i)\b(?:when|if|while|unless|except|without|before|after|until|during|in|inside|on|for|from"
    r"|to|that|with|against|unnecessar\w+|excessive\w*|too|many|multiple|unused|full|whole"
    r"|entire)\b.*"
)
"""Words that narrow a ban to some cases: "when offline", "too many"."""
_DESCRIPTION = re.compile(
    r"(?i)^(?:the|\w+'s) (?:(?!of |as |into |by )[\w-]+ ){0,2}(?=§)"
    r"|(?<=\d) (?:\w+ )?(?:variant|directive|flag|function|keyword|macro|helper|tool|style)s?$"
    r"|(?<=\d) (?:translation|lock|source|config|snapshot) files$"
)
"""Words that say what a named thing is, and not which: "the slow `sync()`", "PHP's `mail()`"."""
_AFTERTHOUGHT = re.compile(r", (?:for|in|on|when|if|unless|except|while|during) .*")
"""A limit after a comma, as in "`x` or `y`, in new modules"."""
PRONOUN = re.compile(
    r"(?i)(?:(?:any of )?them|it|there|this one|this|these|those|that"
    r"|(?:the|this|these|those|that) "
    r"(?:files?|folders?|director\w+|commands?|package|module|crate))?"
    r"(?: ?(?:by hand|yourself|\w+ly))*"
)
"""An object that is named elsewhere in the rule: "it", "these files by hand"."""
_NEW_SUBJECT = re.compile(
    r"\. (?!It|Th[eoi]|Both|All|Each|Any|Edits|Changes)[A-Z]\w+ \w+ (?:is|are) [^§]*$"
)
"""A later sentence about something else, which a pronoun after it stands for."""
_IT_BY_MEANS_OF = re.compile(
    r"(?:it|them|these|one) (?:directly |straight )?(?:with|via|through|using) (?=§)"
)
"""What follows the verb in "never make them with `x`", up to the span."""
_DONE_TO_FILES = verbs.EDIT | verbs.READ | verbs.DELETE | verbs.COMMIT
_LEADING_VERB = re.compile(
    r"(?:manually |directly )?(?P<verb>[\w-]+)(?P<joiner>,? (?:or|and) |, |/| |$)"
)
"""One word of "edit, move or delete", and what joins it to the next."""
_LIST = rf"{MARK}(?:(?:(?:,|,? and|,? or|;) |/){MARK})*"
_LIST_ENTRY = re.compile(rf"(?:^[^:;§]*: |; )(?:\w+ \(|)({_LIST})(?=\)?(?: [—–-] |:))")
"""An entry of a list that says more of each: "`a.ts` - made by the bundler; `b/` - vendored"."""
_SUBJECT = re.compile(
    r"(?i)(?:^|[.:] )(?:(?:the|all|any|everything|anything|generated|files?|code|in|under) )*"
    rf"\[?({_LIST})"
)
"""The spans that a sentence opens with, as in "All files in `gen/` are generated"."""


@dataclass(frozen=True)
class Ban:
    """A ban taken apart."""

    directive: Directive
    verbs: frozenset[str]
    """Its verbs. A ban with none, such as "No `x`", has `use`."""
    words: str
    """What follows the verbs."""
    root: str | None
    """The checkout that it is about, if that is known."""


def take_apart(directive: Directive, root: str | None) -> Ban:
    """Split off the verbs, as in "edit, move or delete", and find what "it" stands for."""
    found_verbs = set()
    words = directive.words
    while word := _LEADING_VERB.match(words):
        verb = verbs.base_form(word["verb"])
        if not verb:
            break
        found_verbs.add(verb)
        words = words[word.end() :]
        if word["joiner"] == " ":
            break
    if means := _IT_BY_MEANS_OF.match(words):  # "Never make them with `x`" bans `x`.
        return Ban(directive, frozenset(["use"]), words[means.end() :], root)
    if (found_verbs or words) and PRONOUN.fullmatch(words):
        words = _antecedent(directive, is_path=bool(found_verbs & _DONE_TO_FILES))
    return Ban(directive, frozenset(found_verbs or ["use"]), words, root)


def _antecedent(directive: Directive, is_path: bool) -> str:
    """Return the marks of the subject that a pronoun stands for, or of the list that follows."""
    later = re.sub(r" \((?!§)[^()]*\)", "", directive.later)
    if listed := re.match(rf"(?:: [\w ]+)?: ({_LIST})(?:$|\.| \()", later):
        return listed[1].replace(";", ",")
    entries = _LIST_ENTRY.findall(later)
    if is_path and entries:
        return ", ".join(entries).replace(";", ",")
    if _NEW_SUBJECT.search(directive.earlier):
        return ""
    lists: list[str] = re.findall(_LIST, directive.earlier)
    fitting = [each for each in lists if directive.spans_in(each)[0].is_path == is_path]
    if len(fitting) == 1:
        return fitting[0]
    subjects: list[str] = _SUBJECT.findall(directive.earlier)
    return subjects[0] if len(subjects) == 1 else ""


def banned_spans(ban: Ban, words: str) -> tuple[list[Span], list[str]]:
    """Return the spans that are banned, and a doubt if other words narrow the ban."""
    directive = ban.directive
    examples = _EXAMPLES.search(words)
    if examples and not re.search(MARK, words[: examples.start()]):
        # "Destructive commands like `x`": whatever the kind is called, `x` is one.
        narrowing = _RESTRICTION.search(words[: examples.start()])
        spans, doubts = banned_spans(ban, examples["marks"])
        if narrowing and not narrowing[0].startswith("that"):
            doubts.append(cannot_hold(directive.unmasked(narrowing[0])))
        return spans, doubts
    return _listed_spans(ban, words)


def _listed_spans(ban: Ban, words: str) -> tuple[list[Span], list[str]]:
    """Return the spans of "`a`, `b` or `c`", and a doubt for each phrase that narrows one."""
    directive = ban.directive
    spans: list[Span] = []
    doubts = []
    if afterthought := _AFTERTHOUGHT.search(words):
        doubts.append(cannot_hold(directive.unmasked(afterthought[0])))
    for part in re.split(r",? (?:or|and|nor) |, ", words):
        narrowing = _RESTRICTION.search(part)
        head = part[: narrowing.start()] if narrowing else part
        others = re.findall(r"(?<![§\d])[^\W\d][\w'-]*", _DESCRIPTION.sub("", head).lower())
        is_plain = all(word in NEUTRAL_WORDS or word in ban.verbs for word in others)
        if not re.search(MARK, head):
            if re.search(MARK, part):
                break  # In "a catch-all when matching on `a` or `b`", neither is what is banned.
            continue
        if is_plain:
            spans += directive.spans_in(head)
        elif not spans and len(others) <= 3 and not re.search(r"\b(?:as|into)\b", head):
            spans += directive.spans_in(head)
            doubts.append(cannot_hold(directive.unmasked(part)))
        if narrowing:
            doubts.append(cannot_hold(directive.unmasked(narrowing[0])))
    return spans, doubts
