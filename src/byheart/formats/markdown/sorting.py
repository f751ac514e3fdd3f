"""Sort the blocks of a section into rules and the rest, keeping a lead-in with what it leads to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from byheart.formats.markdown import references
from byheart.formats.markdown.outline import Block
from byheart.formats.markdown.pieces import (
    MAX_DETAIL,
    Context,
    Parts,
    Piece,
    as_lead,
    label_of,
)
from byheart.formats.markdown.statements import is_rule, paragraph_parts, sentence_parts
from byheart.model import wording
from byheart.model.imported import ASIDE, MAX_ANSWER
from byheart.model.item import MAX_SHOWN
from byheart.model.wording import Stance

_MAX_LABEL = 70
_SHELL_FENCE = re.compile(r"\s*`{3,}(?:sh|bash|shell|zsh)\n")
_COMMENTED_COMMAND = re.compile(
    r"^(?:(?<!.\n)# (?P<above>.+)\n)?(?P<command>[\w./][^#`\n]*?)(?: +# (?P<beside>.+))?$",
    re.MULTILINE,
)
_SAYS_WHEN = re.compile(
    r"(?i)\bbefore (?:you |each |every |an? )?(?:commit|push|submit|finish|open)|\bpre-commit check"
)
_POINTS_AHEAD = re.compile(r"\b(?:follow(?:ing|s)|below|these|this|such as|like)\b", re.IGNORECASE)


def sort_blocks(blocks: Sequence[Block], context: Context, in_list: bool) -> Parts:
    """Sort the blocks of a section, or of one list item, into rules and the rest."""
    parts = Parts()
    position = 0
    rules_seen = 0
    while position < len(blocks):
        previous_rules = parts.rules[rules_seen:]
        rules_seen = len(parts.rules)
        block = blocks[position]
        position += 1
        following = _block_at(blocks, position)
        if block.kind == "paragraph" and following and _introduces(block, following, in_list):
            completes_a_rule = len(previous_rules) == 1 and wording.completes(block.text)
            if completes_a_rule and (phrase := _as_phrase(following)):
                _add_remark(previous_rules[0], f"{block.text} {phrase}")
            else:
                parts.add(_sort_introduced(block, following, context, in_list))
            position += 1
        elif block.kind == "paragraph":
            if following and following.kind == "paragraph" and wording.leads_in(block.text):
                # Join a lead-in to the next paragraph, unless that is a lead-in itself.
                after_next = _block_at(blocks, position + 1)
                if not (after_next and _introduces(following, after_next, in_list)):
                    block = replace(block, text=f"{block.text}\n{following.text}")
                    following = after_next
                    position += 1
            paragraph = paragraph_parts(block.text, block.line, context, in_list)
            if paragraph.rules and following and _is_short_example(following):
                paragraph.rules[-1].paragraphs.append(following.source)
                position += 1
            parts.add(paragraph)
        elif block.kind == "list":
            if following and (joined := _with_code_in_last_item(block, following)):
                block = joined
                position += 1
            parts.add(_sort_list(block, context))
        elif len(blocks) == 1 and (rule := _rule_of_heading(block, context)):
            parts.rules.append(rule)
        elif previous_rules and _is_short_example(block) and _awaits_answer(previous_rules[-1]):
            previous_rules[-1].paragraphs.append(block.source)
        else:
            parts.rules += _rules_in_table(block, context) + _rules_in_comments(block, context)
            parts.rest.append(block.source)
    return parts


def _block_at(blocks: Sequence[Block], position: int) -> Block | None:
    return blocks[position] if position < len(blocks) else None


def _is_short_example(block: Block) -> bool:
    return block.kind == "code" and len(block.source) <= MAX_DETAIL


def _awaits_answer(rule: Piece) -> bool:
    """Return whether a rule ends in a colon, and has nothing after it yet."""
    return len(rule.paragraphs) == 1 and wording.leads_in(rule.paragraphs[0])


def _with_code_in_last_item(bullets: Block, code: Block) -> Block | None:
    """Return a list as if the code were indented under its last item, if that leads into it."""
    if bullets.ordered or not (bullets.children and _is_short_example(code)):
        return None
    *others, last = bullets.children
    if len(last.children) != 1 or not wording.leads_in(_first_paragraph(last)):
        return None
    last = replace(last, children=(*last.children, code), source=f"{last.source}\n{code.source}")
    return replace(bullets, children=(*others, last), source=f"{bullets.source}\n{code.source}")


def _introduces(paragraph: Block, following: Block, in_list: bool) -> bool:
    """Return whether a paragraph ends with the lead-in of the list, code or table after it."""
    if following.kind not in ("list", "code", "table"):
        return False
    lines = wording.unwrapped(paragraph.text)
    if not lines:
        return False
    last = lines[-1]
    if wording.leads_in(last):
        return True
    is_label = len(last) <= _MAX_LABEL and not last.rstrip("*_").endswith((".", "!", "。"))
    return following.kind == "list" and (in_list or is_label)


def _sort_introduced(paragraph: Block, body: Block, context: Context, in_list: bool) -> Parts:
    """Sort a paragraph together with the list, code or table that it introduces."""
    preamble, lead = _split_off_lead(paragraph.text)
    preamble_context = context
    if not in_list:
        preamble_context = replace(context, threshold=max(context.threshold, Stance.INSTRUCTS))
    parts = paragraph_parts(preamble, paragraph.line, preamble_context, in_list)
    parts.add(_sort_lead_and_body(lead, paragraph.line, body, context))
    return parts


def _split_off_lead(text: str) -> tuple[str, str]:
    """Return the text of a paragraph before its closing lead-in, and the lead-in."""
    *lines, last = wording.unwrapped(text)
    sentences = wording.sentences(last)
    start = len(sentences) - 1
    while start and (wording.refers_back(sentences[start]) or not wording.leads_in(last)):
        start -= 1
    preamble = "\n".join([*lines, " ".join(sentences[:start])]).strip()
    return preamble, " ".join(sentences[start:])


def _sort_lead_and_body(lead: str, line: int, body: Block, context: Context) -> Parts:
    """Make one rule of a lead-in and its body, or one of each list item, or keep both as text."""
    stance = wording.stance(lead)
    lead_instructs = is_rule(lead, context, in_list=False) and stance >= Stance.INSTRUCTS
    body_context = context.under(lead)
    lead_is_an_order = lead_instructs and len(lead.split()) > 2  # "Important methods:" is none.
    if not lead_is_an_order and _is_reference(body, body_context):
        entries = _sort_list(body, body_context)
        return Parts(entries.rules, [lead, *entries.rest])
    phrase = _as_phrase(body)
    combined = context.show(f"{as_lead(lead)} {phrase}") if phrase else None

    if body.kind == "list" and not _is_steps(body, lead, context):
        lead_is_rule = lead_instructs and not wording.leads_in(lead) and len(lead.split()) > 5
        items_stand_alone = not lead_is_rule and _count_instructions(body) == len(body.children)
        items = _sort_list(body, body_context)
        binds = lead_instructs or items.rules or body_context.threshold == Stance.DESCRIBES
        if combined and binds and not items_stand_alone:
            return Parts([Piece([combined], line, is_rule=True)])
        if lead_is_rule:
            parts = sentence_parts(lead, line, context)
            if parts.rules:  # The items are remarks on it, but for those that instruct.
                remarks = _sort_list(body, replace(body_context, threshold=Stance.INSTRUCTS))
                parts.rules[-1].paragraphs += remarks.rest
                return Parts(parts.rules + remarks.rules, parts.rest)
        elif items.rules:
            if items.rest:
                items.rest.insert(0, lead)
            elif not any(label_of(lead) in rule.text for rule in items.rules):
                items.rules[0].paragraphs.append(f"{ASIDE} {lead}")
            return items
    elif combined:
        steps_are_a_rule = body.kind == "list" and _steps_are_a_rule(body, body_context)
        if lead_instructs or steps_are_a_rule:
            detail = [body.source] if body.kind == "code" else []
            return Parts([Piece([combined, *detail], line, is_rule=True)])

    # The two do not fit in one paragraph. A firm lead-in can still be a rule.
    orders_short_code = lead_instructs and body.kind == "code" and len(body.source) <= MAX_SHOWN
    is_firm = (stance == Stance.INSISTS or orders_short_code) and len(lead.split()) > 3
    if is_firm and (shown := _lead_as_rule(lead, body, context)):
        return Parts([Piece([shown, body.source], line, is_rule=True)])
    rules = _rules_in_table(body, body_context) + _rules_in_steps(body, body_context)
    return Parts(rules + _rules_in_comments(body, context), [lead, body.source])


def _lead_as_rule(lead: str, body: Block, context: Context) -> str | None:
    """Return a lead-in as a rule's first paragraph, or None if it would not hold its answer.

    It keeps its colon if the body is short enough to be shown after it. Otherwise it must make
    sense alone.
    """
    bare = lead.rstrip(".。:： ")
    shown = context.show(as_lead(bare))
    on_one_line = body.source.replace("\n", " ⏎ ")
    if shown and len(f"{shown} {on_one_line}") <= MAX_ANSWER:
        return shown
    if _POINTS_AHEAD.search(lead) or wording.leads_in(bare):
        return None
    return context.show(f"{bare}.")


def _is_reference(block: Block, context: Context) -> bool:
    """Return whether a block is a reference list, such as one of an API's methods."""
    items = [_first_paragraph(item) for item in block.children]
    titles = (*context.headings, *context.leads)
    return block.kind == "list" and references.is_reference_list(items, titles)


def _count_instructions(block: Block) -> int:
    """Return how many of a list's items instruct."""
    stances = (wording.stance(_first_paragraph(item)) for item in block.children)
    return sum(stance >= Stance.INSTRUCTS for stance in stances)


def _first_paragraph(item: Block) -> str:
    """Return the paragraph that opens a list item, on one line, or "" if there is none."""
    first = item.children[0] if item.children else None
    return " ".join(wording.unwrapped(first.text)) if first and first.kind == "paragraph" else ""


def _as_phrase(block: Block) -> str | None:
    """Return a flat list or a little code on one line, to be part of a sentence; or else None."""
    if block.kind == "code":
        lines = block.text.strip().split("\n")
        are_commands = all(re.fullmatch(r"[\w./][^#]*[^\\{(,:]", line) for line in lines)
        is_short = len(lines) == 1 or (are_commands and len(lines) <= 3)
        if is_short and lines[0] and "`" not in block.text:
            return "; ".join(f"`{line}`" for line in lines)
        return None
    if block.kind != "list" or any(len(item.children) != 1 for item in block.children):
        return None
    items = [_first_paragraph(item) for item in block.children]
    if not all(items):
        return None
    if block.ordered:
        return " ".join(f"({number}) {item}" for number, item in enumerate(items, 1))
    punctuated = (item if item.endswith((".", ";", ",", "。")) else f"{item};" for item in items)
    return " ".join(punctuated).rstrip(";")


def _is_steps(block: Block, lead: str, context: Context) -> bool:
    """Return whether a list is a procedure, whose items make sense only in their order.

    Numbers do not settle it, as many authors number rules that have no order.
    """
    if not block.ordered:
        return False
    title = lead or " ".join(context.leads[-1:] or context.headings[-1:])
    items = [_first_paragraph(item) for item in block.children]
    if wording.names_steps(title) or any(
        re.match(r"(?i)then|finally|next,", item) for item in items
    ):
        return True
    all_nested = all(len(item.children) > 1 for item in block.children)
    any_insists = any(wording.stance(item) == Stance.INSISTS for item in items)
    half_are_lasting = 2 * sum(map(wording.is_lasting, items)) >= len(items)
    return bool(title) and not (
        all_nested or any_insists or half_are_lasting or wording.prescribes(title)
    )


def _steps_are_a_rule(block: Block, context: Context) -> bool:
    """Return whether at least half of the steps instruct, outside a section that only describes."""
    half_instruct = 2 * _count_instructions(block) >= len(block.children)
    return half_instruct and context.threshold != Stance.INSISTS


def _rules_in_steps(block: Block, context: Context) -> list[Piece]:
    """Return a rule for each step that insists. The procedure stays whole in the library."""
    rules = []
    for item in block.children:
        if item.kind != "item":
            continue
        text = _first_paragraph(item)
        insists = wording.stance(text) == Stance.INSISTS and not wording.leads_in(text)
        if insists and (shown := context.show(text)):
            rules.append(Piece([shown], item.line, is_rule=True))
    return rules


def _rules_in_reference(block: Block, context: Context) -> list[Piece]:
    """Return the rules among a reference list's entries. The list stays whole in the library."""
    orders_only = replace(context, threshold=max(context.threshold, Stance.INSTRUCTS))
    rules = []
    for item in block.children:
        all_text = " ".join([_first_paragraph(item), *(part.source for part in item.children[1:])])
        if not references.only_describes(" ".join(all_text.split())):
            rules += sort_blocks(item.children, orders_only, in_list=True).rules
    return rules


def _rules_in_table(block: Block, context: Context) -> list[Piece]:
    """Return a rule for each row that states a convention. The table stays whole in the library."""
    if block.kind != "table":
        return []
    threshold = Stance.DESCRIBES if context.threshold == Stance.DESCRIBES else Stance.INSISTS
    # A row reads "column: cell; column: cell", and an entry reads "cell: cell".
    entries = [re.sub(r"; [^:;]+: ", ": ", row.text.partition(": ")[2]) for row in block.children]
    is_reference = references.is_reference_list(entries, (*context.headings, *context.leads))
    rules = []
    for row, entry in zip(block.children, entries, strict=True):
        if is_reference and references.only_describes(entry):
            continue
        is_convention = wording.stance(row.text) >= threshold or wording.contrasts(row.text)
        if row.text and is_convention and (shown := context.show(row.text)):
            rules.append(Piece([shown], block.line, is_rule=True))
    return rules


def _rule_of_heading(block: Block, context: Context) -> Piece | None:
    """Return the rule in a heading such as "Before committing" with only commands under it."""
    is_commands = block.kind == "code" and _SHELL_FENCE.match(block.source)
    says_when = context.headings and _SAYS_WHEN.search(context.headings[-1])
    if is_commands and says_when and _is_short_example(block) and (shown := context.show("Run:")):
        return Piece([shown, block.source], block.line, is_rule=True)
    return None


def _rules_in_comments(block: Block, context: Context) -> list[Piece]:
    """Return a rule for each command whose comment insists. The code stays whole in the library."""
    if block.kind != "code" or not _SHELL_FENCE.match(block.source):
        return []
    rules = []
    for line in _COMMENTED_COMMAND.finditer(block.text):
        comment = line["beside"] or line["above"] or ""
        # A bare "# Never" marks an example of what is wrong, and is no sentence.
        insists = wording.stance(re.sub("[()]", "; ", comment)) == Stance.INSISTS
        shown = context.show(f"`{line['command']}`: {comment}")
        if insists and len(comment.split()) > 3 and shown:
            rules.append(Piece([shown], block.line, is_rule=True))
    return rules


def _sort_list(block: Block, context: Context) -> Parts:
    """Sort a list: a short procedure or a few terse items make one rule, other items one each."""
    if _is_reference(block, context):
        return Parts(_rules_in_reference(block, context), [block.source])
    phrase = _as_phrase(block)
    combined = context.show(phrase) if phrase else None
    if _is_steps(block, "", context):
        if combined and _steps_are_a_rule(block, context):
            return Parts([Piece([combined], block.line, is_rule=True)])
        return Parts(_rules_in_steps(block, context), [block.source])
    all_terse = all(wording.is_terse(_first_paragraph(item)) for item in block.children)
    has_title = context.headings or context.leads
    instructions = _count_instructions(block)
    is_list_of_terms = all_terse and has_title and not instructions
    if combined and is_list_of_terms and context.threshold == Stance.DESCRIBES:
        return Parts([Piece([combined], block.line, is_rule=True)])

    parts = Parts()
    mostly_instructs = 2 * instructions > len(block.children)
    if mostly_instructs and context.threshold == Stance.INSISTS:
        context = replace(context, threshold=Stance.INSTRUCTS)
    item_parts = Parts()
    for item in block.children:
        opening = _first_paragraph(item)
        if item_parts.rules and len(item.children) == 1 and wording.is_remark(opening):
            _add_remark(item_parts.rules[-1], opening)
            continue
        # Among instructions, an item such as "Imports: sorted" is one too.
        item_context = context
        if (
            mostly_instructs
            and context.threshold == Stance.UNCLEAR
            and wording.is_labelled(opening)
        ):
            item_context = replace(context, threshold=Stance.DESCRIBES)
        item_parts = sort_blocks(item.children, item_context, in_list=True)
        if not item_parts.rules:
            item_parts.rest = [item.source]
        elif (
            len(item.children) == 1 and wording.stance(" ".join(item_parts.rest)) < Stance.INSTRUCTS
        ):
            item_parts.rules[-1].paragraphs += item_parts.rest
            item_parts.rest = []
        parts.add(item_parts)
    return parts if parts.rules else Parts(rest=[block.source])


def _add_remark(rule: Piece, remark: str) -> None:
    """Add a remark to a rule's shown text, or to its detail if it is a reason or too long."""
    shown = rule.paragraphs[0]
    separator = " " if shown.endswith((".", ")")) else ". "
    joined = shown + separator + remark
    if len(joined) <= MAX_SHOWN and not wording.is_reason(remark):
        rule.paragraphs[0] = joined
    else:
        rule.paragraphs.append(remark)
