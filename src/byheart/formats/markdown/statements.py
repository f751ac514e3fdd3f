"""Turn running text into rules that are short enough to show."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from byheart.formats.markdown.pieces import Context, Parts, Piece, label_of
from byheart.model import wording
from byheart.model.imported import GOES_ON, MAX_ANSWER, MORE
from byheart.model.item import MAX_SHOWN
from byheart.model.wording import Stance

_SHORT_LENGTH = 120
_CLAUSE_BREAK = re.compile(r"(?<=;) | (?=[—–] |-- )")
_EXCEPTION = re.compile(r"\W*(?:except|unless|but|only|if|otherwise)\b", re.IGNORECASE)


def is_rule(text: str, context: Context, in_list: bool) -> bool:
    """Return whether a statement is worded firmly enough, for where it stands, to be a rule."""
    if text.startswith("~~"):  # Struck out.
        return False
    if wording.is_pointer(text):
        return in_list and any(map(wording.governs, (*context.headings, *context.leads)))
    stance = wording.stance(text)
    if stance == Stance.DESCRIBES and (wording.is_about_the_file(text) or text.endswith("?")):
        return False
    if in_list:
        return stance >= context.threshold
    if context.threshold == Stance.DESCRIBES and len(text) < _SHORT_LENGTH:
        return True
    if context.threshold == Stance.INSISTS:
        return stance >= Stance.INSTRUCTS and not wording.refers_back(text)
    if context.threshold == Stance.DESCRIBES:
        return stance >= Stance.UNCLEAR
    is_one_liner = (
        text.isascii()
        and len(text) < _SHORT_LENGTH
        and text.endswith(".")
        and len(wording.sentences(text)) == 1
    )
    if context.threshold == Stance.UNCLEAR and is_one_liner:
        return stance >= Stance.UNCLEAR
    return stance >= Stance.INSTRUCTS


def paragraph_parts(text: str, line: int, context: Context, in_list: bool) -> Parts:
    """Sort the statements of a paragraph into rules and the rest."""
    statements: list[str] = []
    for text_line in wording.unwrapped(text):
        if statements and (
            in_list or wording.refers_back(text_line) or wording.asks(statements[-1])
        ):
            statements[-1] += f" {text_line}"
        else:
            statements.append(text_line)
    parts = Parts()
    current_context = context
    is_listed = in_list or len(statements) > 2  # Bare lines are a list too.
    for statement in statements:
        if wording.leads_in(statement):
            current_context = context.under(statement)
            is_listed = True
            parts.rest.append(statement)
        elif is_rule(statement, current_context, is_listed):
            parts.add(sentence_parts(statement, line, current_context))
        else:
            parts.rest.append(statement)
    shown = "\n".join(rule.text for rule in parts.rules)
    if all(wording.leads_in(part) and label_of(part) in shown for part in parts.rest):
        parts.rest = []
    return parts if parts.rules or not statements else Parts(rest=[text])


def sentence_parts(text: str, line: int, context: Context) -> Parts:
    """Return one rule for a statement that fits in a rule's shown text.

    A longer one gives a rule for each instruction in it, with the other sentences as detail.
    """
    if shown := context.show(text):
        return Parts([Piece([shown], line, is_rule=True)])
    groups: list[list[str]] = []
    for sentence in wording.sentences(text):
        if groups and (
            wording.refers_back(sentence) or wording.stance(sentence) < Stance.INSTRUCTS
        ):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    label = re.match(r"\*\*[^*]{1,60}(?::\*\*|\*\*:)|[\w -]{1,30}:(?= )", text)
    parts = Parts()
    for number, group in enumerate(groups):
        group_context = context
        if label and number > 0:  # The first group has the label in its own text.
            group_context = replace(context, leads=(*context.leads, label[0]))
        paragraphs = _shortened_rule(group, group_context)
        if paragraphs:
            parts.rules.append(Piece(paragraphs, line, is_rule=True))
        else:
            parts.rest.append(" ".join(group))
    return parts if parts.rules else Parts(rest=[text])


def _shortened_rule(sentences: Sequence[str], context: Context) -> list[str] | None:
    """Return a rule's shown text and its detail, or None if no opening part of it instructs.

    As many sentences are shown as fit, or else as many clauses of the first.
    """
    clauses = [clause for clause in _CLAUSE_BREAK.split(sentences[0]) if clause]
    for units, tail in ((sentences, ()), (clauses, sentences[1:])):
        for count in range(min(len(units), MAX_SHOWN), 0, -1):
            head = " ".join(units[:count])
            detail = " ".join([*units[count:], *tail])
            is_balanced = head.count("`") % 2 == 0 and head.count("(") <= head.count(")")
            if len(head) > MAX_SHOWN or (detail and not is_balanced):
                continue
            shown = context.show(head)
            if not shown or wording.stance(head) < Stance.INSTRUCTS:
                continue
            if not detail:
                return [shown]
            if not _changes_the_rule(detail):
                return [shown, detail]
            mark = GOES_ON if len(f"{shown} {detail}") <= MAX_ANSWER else MORE
            if marked := context.show(f"{head} {mark}"):
                return [marked, " ".join(sentences)]
    return None


def _changes_the_rule(detail: str) -> bool:
    """Return whether text cut from a rule holds an instruction or an exception."""
    is_exception = "xcept" in detail or bool(_EXCEPTION.match(detail))
    return is_exception or wording.stance(detail) >= Stance.INSTRUCTS
