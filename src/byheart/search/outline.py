"""Split a note into passages by heading, and find the links and tags in its prose."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PASSAGE_LENGTH = 1000
"""The most characters in a passage: about what a small embedding model reads."""

_STRUCTURE = re.compile(r"^ {0,3}(?:#{1,6}[ \t]|[=-]+[ \t]*$)|^(?: {4}|\t)|```|~~~", re.MULTILINE)
_CODE_SPAN = re.compile(r"`+[^`\n]*`+")
_WIKILINK = re.compile(r"\[\[([^\[\]|#^\n]{1,300})[^\[\]\n]{0,300}\]\]")
_LINK = re.compile(
    r"(?:\]\(|^ {0,3}\[[^\]^\n]{1,100}\]:) *(?:<([^<>\n]{1,500})>|([^\s()]{1,500}))", re.MULTILINE
)
_EXTERNAL_URL = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_TAG = re.compile(r"(?<!\S)#(?!\d+\b)(\w[\w/-]{0,127})")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


@dataclass(frozen=True)
class Passage:
    """A piece of a note that is indexed and ranked by itself."""

    heading: str
    """The headings above it, outermost first, joined by ` > `."""
    text: str


@dataclass(frozen=True)
class Outline:
    """The passages, links and tags of a note."""

    passages: tuple[Passage, ...]
    """At least one."""
    wikilinks: tuple[str, ...]
    links: tuple[str, ...]
    """Where its Markdown links to local files lead, as written."""
    tags: tuple[str, ...]


def outline(text: str) -> Outline:
    """Return a note's passages, links and tags. Links and tags in code do not count."""
    if _STRUCTURE.search(text):
        sections, prose = _sections(text)
    else:  # With no heading or code block, the slow parser is not needed.
        sections, prose = [Passage("", text)], text
    passages = [
        Passage(section.heading, piece)
        for section in sections
        for piece in _split_long_text(section.text.strip())
    ]
    prose = _CODE_SPAN.sub(" ", prose)
    targets = (angled or bare for angled, bare in _LINK.findall(prose)) if "]" in prose else ()
    local_paths = (
        unquote(target.partition("#")[0]) for target in targets if not _EXTERNAL_URL.match(target)
    )
    return Outline(
        passages=tuple(passages),
        wikilinks=tuple(name.rstrip("\\").strip() for name in _WIKILINK.findall(prose)),
        links=tuple(filter(None, local_paths)),
        tags=tuple(_TAG.findall(prose)) if "#" in prose else (),
    )


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def _sections(text: str) -> tuple[list[Passage], str]:
    """Return the text under each heading, and the whole text without its code blocks."""
    lines = text.split("\n")
    prose = list(lines)
    tokens = _parser().parse(text)
    sections: list[Passage] = []
    headings: dict[int, str] = {}
    start = 0

    def end_section(end: int, next_level: int) -> None:
        body = "\n".join(lines[start:end])
        # An empty section is kept only where no deeper one will carry its heading.
        if body.strip() or (headings and max(headings) >= next_level):
            sections.append(Passage(" > ".join(headings.values()), body))

    for position, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            prose[first:last] = [""] * (last - first)
        elif token.type == "heading_open" and not token.level:
            name, level = tokens[position + 1].content, int(token.tag[1])
            if len(name) <= PASSAGE_LENGTH // 4:  # A longer one is a paragraph above `---`.
                end_section(first, level)
                headings = {depth: outer for depth, outer in headings.items() if depth < level} | {
                    level: name
                }
                start = last
    end_section(len(lines), 0)
    return sections or [Passage("", text)], "\n".join(prose)


def _split_long_text(text: str) -> list[str]:
    """Cut long text at the widest break that leaves a piece of useful size."""
    pieces, start = [], 0
    while len(text) - start > PASSAGE_LENGTH:
        low, high = start + PASSAGE_LENGTH // 3, start + PASSAGE_LENGTH
        cuts = (
            offset + len(mark) for mark in _BREAKS if (offset := text.rfind(mark, low, high)) >= 0
        )
        end = next(cuts, high)
        pieces.append(text[start:end].strip())
        start = end
    return [*filter(None, pieces), text[start:].strip()]
