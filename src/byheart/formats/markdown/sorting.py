"""Sort the blocks of a section into rules and the rest, keeping each lead-in with its own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from byheart.formats.markdown import wording
from byheart.formats.markdown.outline import Block
from byheart.formats.markdown.pieces import (
    ASIDE,
    MAX_DETAIL,
    MORE,
    Context,
    Parts,
    Piece,
    as_lead,
    label_of,
)
from byheart.formats.markdown.statements import is_rule, paragraph_parts, sentence_parts
from byheart.formats.markdown.wording import Stance
from byheart.model.item import MAX_SHOWN

_MAX_LABEL = 70


def sort(blocks: Sequence[Block], context: Context, in_list: bool) -> Parts:
    parts = Parts()
    at = known = 0
    while at < len(blocks):
        latest, known = parts.rules[known:], len(parts.rules)
        block, following = blocks[at], blocks[at + 1] if at + 1 < len(blocks) else None
        at += 1
        if block.kind == "paragraph" and following and _introduces(block, following, in_list):
            if len(latest) == 1 and wording.completes(block.text) and (end := _inline(following)):
                _remark(latest[0], f"{block.text} {end}")
            else:
                parts.add(_introduced(block, following, context, in_list))
            at += 1
        elif block.kind == "paragraph":
            if following and following.kind == "paragraph" and wording.leads_in(block.text):
                ahead = blocks[at + 1 : at + 2]
                if not (ahead and _introduces(following, ahead[0], in_list)):
                    block = replace(block, text=f"{block.text}\n{following.text}")
                    following, at = ahead[0] if ahead else None, at + 1
            found = paragraph_parts(block.text, block.line, context, in_list)
            illustrated = following and following.kind == "code" and found.rules
            if following and illustrated and len(following.source) <= MAX_DETAIL:
                found.rules[-1].paragraphs.append(following.source)
                at += 1
            parts.add(found)
        elif block.kind == "list":
            parts.add(_list(block, context))
        else:
            parts.rules += _rows(block, context)
            parts.rest.append(block.source)
    return parts


def _introduces(paragraph: Block, following: Block, in_list: bool) -> bool:
    if following.kind not in ("list", "code", "table"):
        return False
    last = wording.unwrapped(paragraph.text)[-1:] or [""]
    if wording.leads_in(last[0]):
        return True
    labels = len(last[0]) <= _MAX_LABEL and not last[0].rstrip("*_").endswith((".", "!", "。"))
    return following.kind == "list" and (in_list or labels) and bool(last[0])


def _introduced(paragraph: Block, body: Block, context: Context, in_list: bool) -> Parts:
    """A lead-in with the list, code or table that it leads to."""
    *lines, last = wording.unwrapped(paragraph.text)
    sentences = wording.sentences(last)
    start = len(sentences) - 1
    while start and (wording.leans_back(sentences[start]) or not wording.leads_in(last)):
        start -= 1
    lead = " ".join(sentences[start:])
    before = "\n".join([*lines, " ".join(sentences[:start])]).strip()
    preamble = context if in_list else replace(context, bar=max(context.bar, Stance.INSTRUCTS))
    parts = paragraph_parts(before, paragraph.line, preamble, in_list)
    stance = wording.stance(lead)
    orders = is_rule(lead, context, False) and stance >= Stance.INSTRUCTS
    inner = context.under(lead)
    inline = _inline(body)
    together = inline and context.show(f"{as_lead(lead)} {inline}")

    if body.kind == "list" and not _is_steps(body, lead, context):
        items = [_opening(item) for item in body.children]
        whole = orders and not wording.leads_in(lead) and len(lead.split()) > 5
        apart = not whole and all(wording.stance(i) >= Stance.INSTRUCTS for i in items)
        listed = _list(body, inner)
        if together and not apart and (orders or listed.rules or inner.bar == Stance.DESCRIBES):
            parts.rules.append(Piece([together], paragraph.line, is_rule=True))
            return parts
        if whole:  # A rule in itself, with remarks under it.
            listed = sentence_parts(lead, paragraph.line, context)
            if listed.rules:
                remarks = _list(body, replace(inner, bar=Stance.INSTRUCTS))
                listed.rules[-1].paragraphs += remarks.rest
                parts.add(Parts(listed.rules + remarks.rules, listed.rest))
                return parts
        elif listed.rules:
            parts.rules += listed.rules
            if listed.rest:
                parts.rest += [lead, *listed.rest]
            elif not any(label_of(lead) in rule.text for rule in listed.rules):
                listed.rules[0].paragraphs.append(f"{ASIDE} {lead}")
            return parts
    elif together and (orders or (body.kind == "list" and _steps_bind(body, inner))):
        detail = [body.source] if body.kind == "code" else []
        parts.rules.append(Piece([together, *detail], paragraph.line, is_rule=True))
        return parts

    complete = orders and body.kind == "code" and len(body.source) <= MAX_SHOWN
    points = (stance == Stance.INSISTS or complete) and len(lead.split()) > 3
    if points and (shown := context.show(f"{lead} {MORE}")):
        parts.rules.append(Piece([shown, body.source], paragraph.line, is_rule=True))
        return parts
    parts.rules += _rows(body, inner) + _warnings(body, inner)
    parts.rest += [lead, body.source]
    return parts


def _opening(item: Block) -> str:
    first = item.children[0] if item.children else None
    return " ".join(wording.unwrapped(first.text)) if first and first.kind == "paragraph" else ""


def _inline(block: Block) -> str | None:
    """A flat list or a line of code as part of a sentence."""
    if block.kind == "code":
        lines = block.text.strip().split("\n")
        simple = len(lines) == 1 or all(re.fullmatch(r"[\w./][^#]*[^\\{(,:]", c) for c in lines)
        brief = simple and len(lines) <= 3 and lines[0] and "`" not in block.text
        return "; ".join(f"`{line}`" for line in lines) if brief else None
    if block.kind != "list" or any(len(i.children) != 1 or not _opening(i) for i in block.children):
        return None
    items = [_opening(item) for item in block.children]
    if block.ordered:
        return " ".join(f"({number}) {item}" for number, item in enumerate(items, 1))
    return " ".join(i if i.endswith((".", ";", ",", "。")) else f"{i};" for i in items).rstrip(";")


def _is_steps(block: Block, lead: str, context: Context) -> bool:
    """Whether its items make sense only in their order. Many number rules that have none."""
    if not block.ordered:
        return False
    above = lead or " ".join(context.leads[-1:] or context.headings[-1:])
    items = [_opening(item) for item in block.children]
    if wording.names_steps(above) or any(re.match(r"(?i)then|finally|next,", i) for i in items):
        return True
    nested = all(len(item.children) > 1 for item in block.children)
    firm = any(wording.stance(item) == Stance.INSISTS for item in items)
    lasting = 2 * sum(map(wording.is_lasting, items)) >= len(items)
    return bool(above) and not (nested or firm or lasting or wording.prescribes(above))


def _steps_bind(block: Block, context: Context) -> bool:
    orders = sum(wording.stance(_opening(i)) >= Stance.INSTRUCTS for i in block.children)
    return context.bar != Stance.INSISTS and 2 * orders >= len(block.children)


def _warnings(block: Block, context: Context) -> list[Piece]:
    """What is insisted on within steps that stay whole in the library."""
    openings = ((_opening(item), item.line) for item in block.children if item.kind == "item")
    return [
        Piece([shown], line, is_rule=True)
        for text, line in openings
        if wording.stance(text) == Stance.INSISTS and not wording.leads_in(text)
        if (shown := context.show(text))
    ]


def _rows(block: Block, context: Context) -> list[Piece]:
    """A table stays whole in the library, and each row of a table of conventions is a rule too."""
    if block.kind != "table":
        return []
    bar = Stance.DESCRIBES if context.bar == Stance.DESCRIBES else Stance.INSISTS
    said = (row.text for row in block.children if row.text)
    rows = (row for row in said if wording.stance(row) >= bar or wording.contrasts(row))
    return [
        Piece([shown], block.line, is_rule=True) for row in rows if (shown := context.show(row))
    ]


def _list(block: Block, context: Context) -> Parts:
    inline = _inline(block)
    together = context.show(inline) if inline else None
    if _is_steps(block, "", context):
        if together and _steps_bind(block, context):
            return Parts([Piece([together], block.line, is_rule=True)])
        return Parts(_warnings(block, context), [block.source])
    terse = all(wording.is_terse(_opening(item)) for item in block.children)
    named = context.headings or context.leads
    orders = sum(wording.stance(_opening(item)) >= Stance.INSTRUCTS for item in block.children)
    if together and terse and named and not orders and context.bar == Stance.DESCRIBES:
        return Parts([Piece([together], block.line, is_rule=True)])

    parts = Parts()
    mostly = 2 * orders > len(block.children)
    if mostly and context.bar == Stance.INSISTS:
        context = replace(context, bar=Stance.INSTRUCTS)
    found = Parts()
    for item in block.children:
        opening = _opening(item)
        if found.rules and len(item.children) == 1 and wording.is_remark(opening):
            _remark(found.rules[-1], opening)
            continue
        alike = mostly and context.bar == Stance.UNCLEAR and wording.is_labelled(opening)
        inner = replace(context, bar=Stance.DESCRIBES) if alike else context
        found = sort(item.children, inner, in_list=True)
        if not found.rules:
            found.rest = [item.source]
        elif len(item.children) == 1 and wording.stance(" ".join(found.rest)) < Stance.INSTRUCTS:
            found.rules[-1].paragraphs += found.rest
            found.rest = []
        parts.add(found)
    return parts if parts.rules else Parts(rest=[block.source])


def _remark(rule: Piece, remark: str) -> None:
    shown = rule.paragraphs[0]
    joined = f"{shown}{'' if shown.endswith(('.', ')')) else '.'} {remark}"
    if len(joined) <= MAX_SHOWN and not wording.is_reason(remark):
        rule.paragraphs[0] = joined
    else:
        rule.paragraphs.append(remark)
