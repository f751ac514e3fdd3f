"""Cut a page at its headings.

Whatever does not become a rule, or a rule's detail, stays with its section for the library.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from byheart.formats.markdown import wording
from byheart.formats.markdown.outline import Block, outline
from byheart.formats.markdown.pieces import MAX_DETAIL, Context, Parts, Piece, label_of
from byheart.formats.markdown.sorting import sort
from byheart.formats.markdown.statements import sentence_parts
from byheart.formats.markdown.wording import Stance

_MAX_PASSAGE = 6000


def split(
    text: str, *, pushed: bool = True, topical: bool = False
) -> tuple[list[Piece], list[str]]:
    """The pieces of a page, and the scraps that are too slight to be one, such as a bare heading.

    A page that is not `pushed` holds no rules. The title of a `topical` one says what its rules
    are about, where that of another only names the project.
    """
    blocks = outline(text)
    tops = [b for b in blocks if b.kind == "heading" and b.level == 1]
    title = tops[0] if len(tops) == 1 else None
    # A file that is loaded for the sake of one paragraph means it, however it is worded.
    sole = [b.kind for b in blocks if b.kind != "heading"] == ["paragraph"]
    pieces: list[Piece] = []
    scraps = [b.source for b in blocks if _is_scrap(b)]
    for trail, body in _sections([b for b in blocks if not _is_scrap(b)]):
        context = _context(trail, None if topical else title)
        if not pushed:
            parts = Parts(rest=[block.source for block in body])
        else:
            if sole and context.bar == Stance.UNCLEAR:
                context = replace(context, bar=Stance.DESCRIBES)
            parts = sort(body, context, in_list=False)
            if trail and not parts.rules:
                parts = _under_heading(trail, title, parts.rest)
        pieces += parts.rules
        name = " > ".join(heading.text for heading in trail)
        for passage in _passages(parts.rest):
            line = body[0].line if body else trail[-1].line
            label = " > ".join(label_of(heading.text) for heading in trail[-2:])
            pieces.append(Piece([f"# {name}", *passage] if name else passage, line, label))
    whole = "\n".join(piece.text for piece in pieces)
    unsaid = (b.text for b in blocks if b.kind == "heading" and label_of(b.text) not in whole)
    if headings := list(dict.fromkeys(unsaid)):
        scraps += [f"# {heading}" for heading in headings]
    return pieces, scraps


def _is_scrap(block: Block) -> bool:
    return block.kind == "comment" and len(block.text.split()) < 6


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Each run of blocks with the headings above it. A heading with nothing under it is one."""
    trail: list[Block] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind != "heading":
            body.append(block)
            continue
        if body or (trail and trail[-1].level >= block.level):
            yield trail, body
        trail = [h for h in trail if h.level < block.level] + ([block] if block.text else [])
        body = []
    if body or trail:
        yield trail, body


def _context(trail: Sequence[Block], title: Block | None) -> Context:
    telling = [h for h in trail if not wording.is_bland(h.text)]
    topics = [h for h in telling if h is not title and not wording.governs(h.text)]
    titled = len(trail) == 1 and trail[0] is title and not wording.governs(trail[0].text)
    kept = [h for h in telling if wording.governs(h.text) or h in topics[-2:] or titled]
    bar = Stance.UNCLEAR
    if trail and trail[-1] is not title and wording.surveys(trail[-1].text):
        bar = Stance.INSISTS
    elif trail and wording.prescribes(trail[-1].text):
        bar = Stance.DESCRIBES
    elif any(wording.surveys(h.text) for h in trail if h is not title):
        bar = Stance.INSTRUCTS
    return Context(tuple(label_of(h.text) for h in kept), titled=titled, bar=bar)


def _under_heading(trail: Sequence[Block], title: Block | None, rest: list[str]) -> Parts:
    """Some authors write a rule as a heading, with only its reason or an example below."""
    heading = trail[-1]
    said = label_of(heading.text) if rest else heading.text
    stance = wording.stance(said)
    # "Run the tests" over some commands is a title, and "Never mock the clock" is a rule.
    orders = not rest or stance == Stance.INSISTS or wording.is_lasting(said)
    if len(said.split()) < 3 or stance < Stance.INSTRUCTS or not orders:
        return Parts(rest=rest)
    parts = sentence_parts(said, heading.line, _context(trail[:-1], title))
    if parts.rules and sum(map(len, rest)) <= MAX_DETAIL:
        parts.rules[-1].paragraphs += rest
    else:
        parts.rest += rest
    return parts


def _passages(parts: Sequence[str]) -> Iterator[list[str]]:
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
