"""A directive is one ban or order of a rule, in words that have had their synonyms taken out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from byheart.enforce.spans import MARK, Span, mask
from byheart.enforce.tables import compile_with, read_table


def any_case(source: str) -> re.Pattern[str]:
    """Compile a pattern that ignores letter case."""
    return re.compile(source, re.IGNORECASE)


_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z§(])|(?<=§\d\.) |(?<=§\d\d\.) |(?<=[a-z]{4}\.) ")
PERMISSION = (
    r"\b(?:ask|approv|permission|consent|confirm|request|instruct|told|tell|authori[sz]|sign-?off"
    r"|go-ahead|say|discuss|direct(?:ed|ion)|agree|consult|check(?:ing)? with|\byes\b|\bok\b|want"
    r"|justif|explicit|allowed it|talk|the user|someone|(?:good|strong|clear|compelling) reason"
    r"|the task (?:\w+ly )?(?:calls|requires|needs))"
)
"""Matches a word for the owner's consent, such as "approval" or "told"."""
PROVISO = any_case(
    rf",? ?\b(?:without|unless|until|before|except (?:when|if|on|with))\b[^,;]*?{PERMISSION}[^,;]*"
    r"|,? ?\b(?:on (?:your|its) own(?: initiative| accord)?|by itself|unprompted"
    r"|unasked|proactively|automatically|autonomously|unilaterally|silently)\b"
)
"""Words that let the owner lift a ban: "unless asked", "on your own"."""
HEDGE = any_case(
    r",? ?\b(?:prefer(?:s|red|abl[ey])?|favou?r|ideally|(?<!not )(?<!never )try (?:not )?to"
    r"|aim (?:to|for)|generally|usually|typically|normally|in general"
    r"|by default|(?<!you )consider|recommended|discouraged|as much as possible"
    r"|unless (?:\w+ly )?(?:necessary|needed|required|unavoidable)$"
    r"|(?:where|when|whenever|wherever|if) (?:at all )?(?:possible|practical|feasible|you can))\b"
)
"""Words that make a rule a preference: "ideally", "where possible"."""
_SHELL_EXAMPLE = re.compile(r"(?ms)^```(?:sh|bash|shell|zsh|console|text|txt)?\n(.*?)^```")
_TASK_HEADING = any_case(
    r"(?:adding|creating|updating|changing|bumping|upgrading|migrating|porting|removing|reviewing"
    r"|resolving|fixing|regenerating|cutting|preparing) (?!changes|code\b|commits?|prs?\b|pull).+"
    r"|troubleshooting|debugging|releasing|release (?:process|checklist)"
)
_EXCEPTION = any_case(
    r"(?<!no )(?<!without )\bexceptions?(?::| is| are| for)|\b(?:except|unless|other than) "
    r"|\b(?:is|are) (?:(?!never|not)\w+ )?(?:fine|ok|okay|acceptable|allowed|permitted|exempt)\b"
    r"|\b(?:last resort|if you must|sparingly)\b"
)
"""The start of an exception: "except", "is fine", "as a last resort"."""


@dataclass(frozen=True)
class Directive:
    """One ban or order. Its texts have marks in place of spans."""

    words: str
    """What is banned, from its verb on, or the whole of an order."""
    spans: tuple[Span, ...]
    """All the spans of the rule, by the number in their mark."""
    is_ban: bool = False
    action: str | None = None
    """`ask` if the owner can permit it, and `warn` if it is hedged."""
    limits: tuple[str, ...] = ()
    """Phrases from outside its words that say when or where it holds."""
    earlier: str = ""
    """The rule's text before it, headings included."""
    later: str = ""
    is_contrast: bool = False
    """Whether it is the Y of "use X, not Y"."""
    has_unknown_verb: bool = False
    """Whether it starts with a verb that may mean anything, as "never forget `x`" does."""
    may_describe: bool = False
    """Whether it may only describe, as the "no `tsc`" of "a quick build, no `tsc`" does."""
    example_lines: tuple[str, ...] = ()
    """The lines of the example that follows a whole rule, without their comments."""

    def spans_in(self, words: str) -> list[Span]:
        """Return the spans whose marks are in some words."""
        return [self.spans[int(mark[1:])] for mark in re.findall(MARK, words)]

    def unmasked(self, words: str) -> str:
        """Return some words with each span's text in place of its mark."""
        return re.sub(MARK, lambda mark: self.spans[int(mark[0][1:])].text, words)

    @property
    def spans_around(self) -> list[Span]:
        """The spans in the rule's text before and after it."""
        return self.spans_in(f"{self.earlier} {self.later}")

    @property
    def whole_text(self) -> str:
        """The whole rule, without marks."""
        return self.unmasked(f"{self.earlier} {self.words} {self.later}")

    @property
    def headings(self) -> list[str]:
        """The headings and labels before it, outermost first."""
        return re.split(r": | > ", self.earlier.lstrip(". "))[:-1]

    @property
    def task(self) -> str | None:
        """The heading that keeps it to one task, such as "Adding a provider", or None."""
        return next(filter(_TASK_HEADING.fullmatch, self.headings), None)

    @property
    def row(self) -> str | None:
        """The first cell of the table row that it is in, if that names some files."""
        cell = re.search(rf"\w+: {MARK}(?=; [\w ]+: )", self.earlier)
        return self.unmasked(cell[0]) if cell and self.spans_in(cell[0])[0].is_path else None

    @property
    def exception(self) -> str | None:
        """The words, after it, with which the rule starts to make an exception, or None."""
        match = _EXCEPTION.search(PROVISO.sub("", self.later))
        return match[0].strip(": ") if match else None


@cache
def _respellings() -> list[tuple[re.Pattern[str], str]]:
    table = read_table("respellings")
    return [(compile_with(table["words"], old), new) for old, new in table["respellings"]]


@lru_cache(maxsize=4096)
def read_whole(text: str, detail: str = "") -> Directive:
    """Return all of a rule's text as one order. `detail` is what follows its first paragraph."""
    masked, spans = mask(text)
    for pattern, spelling in _respellings():
        masked = pattern.sub(spelling, masked)
    example = _SHELL_EXAMPLE.match(detail.strip())
    lines = example[1].replace("\\\n", " ").splitlines() if example else []
    uncommented = (re.sub(r"(?:^|\s)#.*", "", line).strip().removeprefix("$ ") for line in lines)
    return Directive(masked.strip(), spans, example_lines=tuple(filter(None, uncommented)))


def sentences(words: str) -> list[str]:
    """Split a directive's words into sentences."""
    return _SENTENCE_END.split(words)


def is_hedged(words: str) -> bool:
    """Return whether some words only prefer or recommend."""
    return bool(HEDGE.search(words))
