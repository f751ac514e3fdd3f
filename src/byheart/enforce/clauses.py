"""Split a rule's text into clauses, and each clause into directives, with what limits them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from byheart.enforce import verbs
from byheart.enforce.ban_forms import BAN_WORD, CONTRAST, LIMIT, ban_on, bans_in
from byheart.enforce.directives import (
    HEDGE,
    PERMISSION,
    PROVISO,
    Directive,
    any_case,
    read_whole,
    sentences,
)
from byheart.enforce.spans import MARK

_SEPARATOR = re.compile(r"(: |; | > | ?[—–] ?| --? | → | -> | \| )")
_PARENTHESIS = re.compile(r" ?\(([^()]*)\)")
_LIST_OF_SPANS = any_case(
    rf"(?:like |including )?{MARK}(?:(?:,| or| and|/|, or|, and| /) ?{MARK})*"
)
_ASK_FIRST = any_case(
    rf"^(?:always |please |you |must |stop and )*(?:(?:ask|check with|consult|confirm|discuss)\b"
    r"(?! (?:which|what|where|how|whether|that|for (?!\w* ?(?:approv|permi|conf(?!ig)))))"
    rf"|(?:get|obtain|seek|wait for|require|need)\b[^,]*?{PERMISSION})[^,]*? before (?P<act>.+)"
    rf"|^only (?P<only>.+?) (?:when|if|after|once|with|on)\b[^,]*?{PERMISSION}.*"
    rf"|^(?P<then_only>.+?) only (?:when|if|after|once|with|on)\b[^,]*?{PERMISSION}.*"
    rf"|^(?P<needs>.+?) (?:requires?|needs?) .*\b(?:approv|permission|agreed|sign-?off|go-ahead).*"
)
"""An act that needs consent: "ask before you push", "only push when told to"."""
_BAN_LABEL = any_case(
    r"(?:(?:what|things?|patterns?|commands?|files?|actions?|you|claude|agents?|to"
    r"|strictly|hard|this|an|ai|always|utterly|absolute\w*|common|must|should|may) )*"
    r"(?:do not|never|not to|not(?= do)|(?<=must )not|avoid|forbidden|prohibited|banned|disallowed"
    r"|not allowed|prohibitions|anti-?patterns|never (?:allowed|permitted)|off[- ]limits)"
    r"(?: for (?:this |the |an? )?(?:agents?|you))?(?: ever)?(?: (?P<verb>\w+))??"
    r"(?: (?:any of |do )?(?:these|this|the following|list))?(?: (?:commands?"
    r"|patterns?|actions?|things|files|practices|operations|rules|apis?))?(?:, like)?"
)
"""A heading or lead-in over a list of bans: "Never run", "Forbidden commands"."""
_ASK_LABEL = any_case(
    r"(?:always )?ask (?:\w+ ){0,2}(?:first|before)"
    r"|(?:these )?(?:requires?|needs?) (?:\w+ )?(?:approval|confirmation)"
)
"""A heading or lead-in over acts that need consent: "Ask first", "Needs approval"."""
_OPENING_CONDITION = any_case(r"(?:if|when|whenever|in|inside) [^,]+(?=,)")
"""The "in tests" of "in tests, use `x`; never `y`"."""
_ONLY_WAITS = any_case(r"(?:never|do not) .+ (?:without (?:first )?running|(?:until|unless) §)")
"""A ban that is an order to do something first, which `waits` reads."""
_NOT_REQUIRED = any_case(r"\b(?:no need|not (?:need|have)) to\b")
_FOR_AGENTS = any_case(r"for (?:\w+ )*(?:agents?|assistants?|claude|llms)")
"""A lead-in such as "For AI agents", which limits nothing."""
_FIRM_WORDS = {"prefer": " use", "favor": " use", "favour": " use", "try not to": " never"}
"""What stands in for each hedge that is also its clause's verb."""


class _Clause(NamedTuple):
    """A clause, and the separator on each side of it."""

    before: str
    words: str
    after: str


@dataclass(frozen=True)
class _Lead:
    """What the headings and lead-ins so far say of the clauses that follow them."""

    ban_verb: str | None = None
    """The verb of a lead-in that bans, as in "Never run:". It is empty for a bare "Don't:"."""
    paused_verb: str | None = None
    """The verb of a list of bans that an explanation has broken into, and that may go on."""
    action: str | None = None
    limits: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def read_directives(text: str) -> tuple[Directive, ...]:
    """Return the bans and orders in a rule's text, in order."""
    whole = read_whole(text)
    clauses = list(_clauses(whole.words))
    directives: list[Directive] = []
    lead = _Lead()
    for number, clause in enumerate(clauses):
        lead = _lead_at(clause, lead)
        if clause.after in (": ", " > ") and (next_lead := _as_lead(clause.words, lead)):
            lead = next_lead
            continue
        blank = Directive(
            words="",
            spans=whole.spans,
            action=lead.action,
            limits=lead.limits,
            earlier=_text_of(clauses[:number]) + clause.before,
            later=_text_of(clauses[number + 1 :]),
        )
        directives += _read_clause(clause.words, blank, lead.ban_verb)
        lead = _lead_after(clause, lead)
    return tuple(directives)


def _lead_at(clause: _Clause, lead: _Lead) -> _Lead:
    """Return what still holds at a clause, given the separator before it."""
    if clause.before == ". ":
        return replace(lead, ban_verb=None, paused_verb=None)
    if clause.before not in (": ", "; ", " > "):  # What follows a dash or a bracket explains.
        return replace(lead, ban_verb=None, paused_verb=lead.ban_verb or lead.paused_verb)
    if lead.paused_verb and clause.before == "; " and re.fullmatch(MARK, clause.words):
        return replace(lead, ban_verb=lead.paused_verb)
    return lead


def _lead_after(clause: _Clause, lead: _Lead) -> _Lead:
    """Return what holds after a clause, whose "prefer" or opening condition carries on."""
    if clause.after == ": " and clause.words.lower().startswith("prefer "):
        lead = replace(lead, action="warn")
    if condition := _OPENING_CONDITION.match(clause.words):
        lead = replace(lead, limits=(*lead.limits, condition[0]))
    return lead


def _text_of(clauses: list[_Clause]) -> str:
    return "".join(clause.before + clause.words for clause in clauses)


def _clauses(text: str) -> Iterator[_Clause]:
    """Yield each clause between the separators before and after it. Asides follow their clause."""
    for sentence in sentences(text):
        asides: list[str] = []

        def set_aside(match: re.Match[str], asides: list[str] = asides) -> str:
            if _LIST_OF_SPANS.fullmatch(match[1]):
                return f" [{match[1]}]"
            if LIMIT.match(match[1]):
                return f" {match[1]}"
            asides.append(match[1])
            return f"¶{len(asides) - 1}"

        parts = [". ", *_SEPARATOR.split(_PARENTHESIS.sub(set_aside, sentence)), ". "]
        for before, clause, after in zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True):
            own = [asides[int(number)] for number in re.findall(r"¶(\d+)", clause)]
            contrasts = [aside for aside in own if re.fullmatch(rf"(?i)not {MARK}(?: \w+)?", aside)]
            words = re.sub(r"¶\d+", "", clause).strip(" .!,:")
            yield _Clause(before, ", ".join([words, *contrasts]), after)
            for whole_aside in (aside for aside in own if aside not in contrasts):
                for aside in _SEPARATOR.split(whole_aside)[::2]:
                    yield _Clause(" (", aside.strip(" .!,:"), ")")


def _as_lead(clause: str, lead: _Lead) -> _Lead | None:
    """Return what holds after a clause that only leads into others, or None for any other."""
    action = "ask" if PROVISO.search(clause) or clause.lower().endswith("avoid") else lead.action
    label = _BAN_LABEL.fullmatch(PROVISO.sub("", clause))
    if label and (not label["verb"] or verbs.base_form(label["verb"])):
        verb = verbs.base_form(label["verb"] or "")
        return replace(lead, ban_verb="" if verb in (None, "do") else verb, action=action)
    if _ASK_LABEL.fullmatch(clause):
        return replace(lead, ban_verb="", action="ask")
    if clause.lower() in ("good", "do", "correct", "instead", "allowed"):
        return replace(lead, ban_verb=None)
    is_for_some_files = re.match(rf"(?i)(?:since|because) {MARK}", clause)
    if (LIMIT.match(clause) or is_for_some_files) and not BAN_WORD.search(clause):
        is_for_agents = _FOR_AGENTS.fullmatch(clause)
        return lead if is_for_agents else replace(lead, limits=(*lead.limits, clause))
    return None


def _read_clause(clause: str, blank: Directive, ban_verb: str | None) -> Iterator[Directive]:
    """Yield the directives of one clause, as copies of `blank`."""
    if _ONLY_WAITS.match(clause) or _NOT_REQUIRED.search(clause):
        return
    if asking := _ASK_FIRST.match(clause):
        act = re.sub(r"^you ", "", asking[asking.lastgroup or 0])
        yield ban_on(replace(blank, action="ask"), act)
        return
    clause = re.sub(r"(?i),? and (?:favou?r|prefer) .*", "", clause)  # It hedges no ban before it.
    if HEDGE.search(clause):
        blank = replace(blank, action="warn")
    elif PROVISO.search(clause):
        blank = replace(blank, action="ask")
    clause = HEDGE.sub(_without_hedge, PROVISO.sub("", clause)).strip(" ,")
    bans = list(bans_in(clause, blank))
    if ban_verb is not None and not bans:
        clause = re.sub(r"(?i)^before (?:you )?", "", clause)  # It follows "Ask first:".
        starts_with_verb = verbs.base_form(clause.partition(" ")[0])
        yield ban_on(blank, clause if starts_with_verb else f"{ban_verb} {clause}")
        return
    order = clause
    if bans:
        first_ban = BAN_WORD.search(clause) or CONTRAST.search(clause)
        order = clause[: first_ban.start()].strip(" ,") if first_ban else ""
    if order:
        yield replace(blank, words=order)
    yield from bans


def _without_hedge(hedge: re.Match[str]) -> str:
    """Return what stands in for a hedge, so that the clause reads as a firm one."""
    return _FIRM_WORDS.get(hedge[0].strip(", ").lower(), "")
