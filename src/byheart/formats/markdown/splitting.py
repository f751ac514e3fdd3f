"""Split a page at its headings, and each section into rules and passages.

Whatever does not become a rule, or a rule's detail, stays with its section for the library.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from byheart.formats.markdown.outline import Block, outline
from byheart.formats.markdown.pieces import MAX_DETAIL, Context, Parts, Piece, label_of
from byheart.formats.markdown.sorting import sort_blocks
from byheart.formats.markdown.statements import sentence_parts
from byheart.model import wording
from byheart.model.wording import Stance

_MAX_PASSAGE = 6000


def split(
    text: str, *, pushed: bool = True, topical: bool = False
) -> tuple[list[Piece], list[str]]:
    """Return the pieces of a page, and the scraps too small to be one, such as a bare heading.

    A page that is not `pushed` holds no rules. The title of a `topical` one says what its rules
    are about, where that of another only names the project.
    """
    blocks = outline(text)
    top_headings = [block for block in blocks if block.kind == "heading" and block.level == 1]
    title = top_headings[0] if len(top_headings) == 1 else None
    is_one_paragraph = [block.kind for block in blocks if block.kind != "heading"] == ["paragraph"]
    pieces: list[Piece] = []
    for headings, body in _sections([block for block in blocks if not _is_scrap(block)]):
        if pushed:
            context = _context(headings, None if topical else title)
            # A file that is loaded for the sake of one paragraph means it, however it is worded.
            if is_one_paragraph and context.threshold == Stance.UNCLEAR:
                context = replace(context, threshold=Stance.DESCRIBES)
            parts = sort_blocks(body, context, in_list=False)
            if headings and not parts.rules:
                parts = _heading_as_rule(headings, title, parts.rest)
        else:
            parts = Parts(rest=[block.source for block in body])
        pieces += parts.rules
        full_heading = " > ".join(heading.text for heading in headings)
        for passage in _passages(parts.rest):
            line = body[0].line if body else headings[-1].line
            label = " > ".join(label_of(heading.text) for heading in headings[-2:])
            paragraphs = [f"# {full_heading}", *passage] if full_heading else passage
            pieces.append(Piece(paragraphs, line, label))
    scraps = [block.source for block in blocks if _is_scrap(block)]
    return pieces, scraps + _unused_headings(blocks, pieces)


def _unused_headings(blocks: Sequence[Block], pieces: Sequence[Piece]) -> list[str]:
    """Return, once each, the headings that appear in no piece."""
    all_text = "\n".join(piece.text for piece in pieces)
    headings = dict.fromkeys(block.text for block in blocks if block.kind == "heading")
    return [f"# {heading}" for heading in headings if label_of(heading) not in all_text]


def _is_scrap(block: Block) -> bool:
    """Return whether a block is a comment of only a few words."""
    return block.kind == "comment" and len(block.text.split()) < 6


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Yield the headings above each section, and its body, which may be empty."""
    headings: list[Block] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind != "heading":
            body.append(block)
            continue
        if body or (headings and headings[-1].level >= block.level):
            yield headings, body
        headings = [heading for heading in headings if heading.level < block.level]
        if block.text:
            headings.append(block)
        body = []
    if body or headings:
        yield headings, body


def _context(headings: Sequence[Block], title: Block | None) -> Context:
    """Return the context that a section's headings give its statements.

    It keeps the two nearest headings that name a topic, and every one that limits or reverses what
    is under it. The headings also decide how firmly a statement must be worded to be a rule.
    """
    informative = [heading for heading in headings if not wording.is_generic(heading.text)]
    topics = [
        heading
        for heading in informative
        if heading is not title and not wording.governs(heading.text)
    ]
    titled = len(headings) == 1 and headings[0] is title and not wording.governs(headings[0].text)
    kept = [
        heading
        for heading in informative
        if wording.governs(heading.text) or heading in topics[-2:] or titled
    ]
    threshold = Stance.UNCLEAR
    if headings and headings[-1] is not title and wording.surveys(headings[-1].text):
        threshold = Stance.INSISTS
    elif headings and wording.prescribes(headings[-1].text):
        threshold = Stance.DESCRIBES
    elif any(wording.surveys(heading.text) for heading in headings if heading is not title):
        threshold = Stance.INSTRUCTS
    return Context(
        tuple(label_of(heading.text) for heading in kept), titled=titled, threshold=threshold
    )


def _heading_as_rule(headings: Sequence[Block], title: Block | None, rest: list[str]) -> Parts:
    """Make a rule of a section's own heading, if it is one, with the body as its detail.

    Some authors write a rule as a heading, with only its reason or an example below.
    """
    heading = headings[-1]
    text = label_of(heading.text) if rest else heading.text
    stance = wording.stance(text)
    # "Run the tests" over some commands is a title, and "Never mock the clock" is a rule.
    is_order = not rest or stance == Stance.INSISTS or wording.is_lasting(text)
    if len(text.split()) < 3 or stance < Stance.INSTRUCTS or not is_order:
        return Parts(rest=rest)
    parts = sentence_parts(text, heading.line, _context(headings[:-1], title))
    if parts.rules and sum(map(len, rest)) <= MAX_DETAIL:
        parts.rules[-1].paragraphs += rest
    else:
        parts.rest += rest
    return parts


def _passages(parts: Sequence[str]) -> Iterator[list[str]]:
    """Group text into passages of limited size, never parting a lead-in from what follows it."""
    passage: list[str] = []
    size = 0
    for part in parts:
        if passage and size + len(part) > _MAX_PASSAGE and not wording.leads_in(passage[-1]):
            yield passage
            passage, size = [], 0
        if passage and part.startswith("- ") and passage[-1].startswith("- "):
            passage[-1] += f"\n{part}"
        else:
            passage.append(part)
        size += len(part)
    if passage:
        yield passage
