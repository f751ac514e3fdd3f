"""Turn running text into rules that are short enough to show."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from byheart.formats.markdown import wording
from byheart.formats.markdown.pieces import MORE, Context, Parts, Piece, label_of
from byheart.formats.markdown.wording import Stance
from byheart.model.item import MAX_SHOWN

_BRIEF = 120
_CLAUSE = re.compile(r"(?<=;) | (?=[—–] |-- )")
_EXCEPTION = re.compile(r"\W*(?:except|unless|but|only|if|otherwise)\b", re.IGNORECASE)


def is_rule(text: str, context: Context, in_list: bool) -> bool:
    if text.startswith("~~"):  # Struck out.
        return False
    if wording.is_pointer(text):
        return in_list and any(map(wording.governs, (*context.headings, *context.leads)))
    stance = wording.stance(text)
    if stance == Stance.DESCRIBES and (wording.is_about_the_file(text) or text.endswith("?")):
        return False
    if in_list:
        return stance >= context.bar
    if context.bar == Stance.DESCRIBES and len(text) < _BRIEF:
        return True
    if context.bar == Stance.INSISTS:
        return stance >= Stance.INSTRUCTS and not wording.leans_back(text)
    one_liner = text.isascii() and len(wording.sentences(text)) == 1 and len(text) < _BRIEF
    sure = (
        one_liner and text.endswith(".") and context.bar == Stance.UNCLEAR
    ) or context.bar == Stance.DESCRIBES
    return stance >= (Stance.UNCLEAR if sure else Stance.INSTRUCTS)


def paragraph_parts(text: str, line: int, context: Context, in_list: bool) -> Parts:
    statements: list[str] = []
    for each in wording.unwrapped(text):
        if statements and (in_list or wording.leans_back(each) or wording.asks(statements[-1])):
            statements[-1] += f" {each}"
        else:
            statements.append(each)
    parts = Parts()
    inner, listed = context, in_list or len(statements) > 2  # Bare lines are a list too.
    for statement in statements:
        if wording.leads_in(statement):
            inner, listed = context.under(statement), True
            parts.rest.append(statement)
        elif is_rule(statement, inner, listed):
            parts.add(sentence_parts(statement, line, inner))
        else:
            parts.rest.append(statement)
    shown = "\n".join(rule.text for rule in parts.rules)
    if all(wording.leads_in(part) and label_of(part) in shown for part in parts.rest):
        parts.rest = []
    return parts if parts.rules or not statements else Parts(rest=[text])


def sentence_parts(text: str, line: int, context: Context) -> Parts:
    """One rule if it fits. Otherwise one for each instruction in it, with the rest as detail."""
    if shown := context.show(text):
        return Parts([Piece([shown], line, is_rule=True)])
    thoughts: list[list[str]] = []
    for sentence in wording.sentences(text):
        if thoughts and (
            wording.leans_back(sentence) or wording.stance(sentence) < Stance.INSTRUCTS
        ):
            thoughts[-1].append(sentence)
        else:
            thoughts.append([sentence])
    label = re.match(r"\*\*[^*]{1,60}(?::\*\*|\*\*:)|[\w -]{1,30}:(?= )", text)
    parts = Parts()
    for number, thought in enumerate(thoughts):
        inner = replace(context, leads=(*context.leads, label[0])) if label and number else context
        rule = _fitted(thought, inner)
        if rule:
            parts.rules.append(Piece(rule, line, is_rule=True))
        else:
            parts.rest.append(" ".join(thought))
    return parts if parts.rules else Parts(rest=[text])


def _fitted(sentences: Sequence[str], context: Context) -> list[str] | None:
    """As many sentences as fit, or clauses of the first, provided that they still instruct."""
    clauses = [c for c in _CLAUSE.split(sentences[0]) if c]
    for units, tail in ((sentences, ()), (clauses, sentences[1:])):
        for count in range(min(len(units), MAX_SHOWN), 0, -1):
            head, detail = " ".join(units[:count]), " ".join([*units[count:], *tail])
            balanced = head.count("`") % 2 == 0 and head.count("(") <= head.count(")")
            if len(head) > MAX_SHOWN or (detail and not balanced):
                continue
            matters = wording.stance(detail) >= Stance.INSTRUCTS or "xcept" in detail
            partial = detail and (matters or _EXCEPTION.match(detail))
            shown = context.show(head)
            if shown and wording.stance(head) >= Stance.INSTRUCTS:
                if not detail:
                    return [shown]
                if not partial:
                    return [shown, detail]
                if marked := context.show(f"{head} {MORE}"):
                    return [marked, " ".join(sentences)]
    return None
