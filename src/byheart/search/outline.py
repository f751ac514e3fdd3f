"""A note's structure: its passages, split by heading, and the links and tags in its prose."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PASSAGE_LENGTH = 1000
"""In characters: about what a small embedding model reads."""

_STRUCTURE = re.compile(r"^ {0,3}(?:#{1,6}[ \t]|[=-]+[ \t]*$)|^(?: {4}|\t)|```|~~~", re.MULTILINE)
_CODE_SPAN = re.compile(r"`+[^`\n]*`+")
_WIKILINK = re.compile(r"\[\[([^\[\]|#^\n]{1,300})[^\[\]\n]{0,300}\]\]")
_LINK = re.compile(
    r"(?:\]\(|^ {0,3}\[[^\]^\n]{1,100}\]:) *(?:<([^<>\n]{1,500})>|([^\s()]{1,500}))", re.MULTILINE
)
_ELSEWHERE = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_TAG = re.compile(r"(?<!\S)#(?!\d+\b)(\w[\w/-]{0,127})")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


@dataclass(frozen=True)
class Passage:
    heading: str
    """The headings above it, outermost first, joined by ` > `."""
    text: str


@dataclass(frozen=True)
class Outline:
    passages: tuple[Passage, ...]
    """At least one."""
    wikilinks: tuple[str, ...]
    links: tuple[str, ...]
    """Where its Markdown links to local files lead, as written."""
    tags: tuple[str, ...]


def outline(text: str) -> Outline:
    sections, prose = _sections(text) if _STRUCTURE.search(text) else ([Passage("", text)], text)
    passages = [Passage(s.heading, piece) for s in sections for piece in _pieces(s.text.strip())]
    prose = _CODE_SPAN.sub(" ", prose)
    targets = (angled or bare for angled, bare in _LINK.findall(prose)) if "]" in prose else ()
    local = (unquote(t.partition("#")[0]) for t in targets if not _ELSEWHERE.match(t))
    return Outline(
        tuple(passages),
        tuple(name.rstrip("\\").strip() for name in _WIKILINK.findall(prose)),
        tuple(filter(None, local)),
        tuple(_TAG.findall(prose)) if "#" in prose else (),
    )


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def _sections(text: str) -> tuple[list[Passage], str]:
    """The text under each heading, and the whole text without its code blocks."""
    lines = text.split("\n")
    prose = list(lines)
    tokens = _parser().parse(text)
    sections: list[Passage] = []
    above: dict[int, str] = {}
    start = 0

    def close(end: int, next_level: int) -> None:
        body = "\n".join(lines[start:end])
        # An empty section is kept only where no deeper one will carry its heading.
        if body.strip() or (above and max(above) >= next_level):
            sections.append(Passage(" > ".join(above.values()), body))

    for at, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            prose[first:last] = [""] * (last - first)
        elif token.type == "heading_open" and not token.level:
            name, level = tokens[at + 1].content, int(token.tag[1])
            if len(name) <= PASSAGE_LENGTH // 4:  # Anything longer is a paragraph above a rule.
                close(first, level)
                above = {n: outer for n, outer in above.items() if n < level} | {level: name}
                start = last
    close(len(lines), 0)
    return sections or [Passage("", text)], "\n".join(prose)


def _pieces(text: str) -> list[str]:
    """Cut long text at the widest break that leaves a piece of useful size."""
    pieces, start = [], 0
    while len(text) - start > PASSAGE_LENGTH:
        low, high = start + PASSAGE_LENGTH // 3, start + PASSAGE_LENGTH
        cuts = (at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, low, high)) >= 0)
        end = next(cuts, high)
        pieces.append(text[start:end].strip())
        start = end
    return [*filter(None, pieces), text[start:].strip()]
