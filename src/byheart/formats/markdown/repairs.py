"""Repair code blocks and comments that, read strictly, would swallow the rules after them."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FENCE = re.compile(
    r"(?P<lead>[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)"
    r"(?P<marks>`{3,}+(?!.*`)|~{3,}+)(?P<language>.*)"
)
_COMMENT = re.compile(r" {0,3}<!--")
_RAW_HTML = re.compile(r" {0,3}<(?:\?|(?:script|pre|style|textarea)(?![^\s>]))", re.IGNORECASE)
"""Markdown takes all that follows one of these as HTML, blank lines included, until it closes."""
_RAW_HTML_END = re.compile(r"\?>|</(?:script|pre|style|textarea)>", re.IGNORECASE)
_HEADING_OR_ITEM = re.compile(r"[ \t]*(?:#{2,6}|[-*+]|\d{1,9}[.)]) +\S")
"""One `#` does not count: in code it starts a comment."""
_MARKDOWN = ("markdown", "md", "mdc", "mdx")
_MAX_NESTING = 4


@dataclass(frozen=True)
class Unclosed:
    """A code block or a comment that is opened and never closed."""

    what: str
    line: int
    last_line: int
    """The line where it is taken to end."""


@dataclass(frozen=True)
class _Fence:
    """A line that opens or closes a code block."""

    lead: str
    """The indentation and any list marker before it."""
    marks: str
    language: str

    @property
    def indent(self) -> int:
        return len(self.lead.expandtabs(4))

    def could_pair_with(self, opening: _Fence) -> bool:
        """Return whether it has the marks and the indentation to close that block."""
        return self.marks.startswith(opening.marks) and self.indent < opening.indent + 4


def repaired(text: str) -> tuple[str, list[Unclosed]]:
    """Return Markdown in which each block ends where its author meant, and those left open."""
    lines = text.split("\n")
    unclosed = []
    index = 0
    while index < len(lines):
        last = index
        if opening := _fence(lines[index]):
            closing = _closing_line(lines, index, opening)
            if closing is None:
                last = _end_of_unclosed_code(lines, index, opening)
                unclosed.append(Unclosed("code block", index + 1, last + 1))
            else:
                last = closing
            _fence_again(lines, index, last, opening)
        elif _COMMENT.match(lines[index]):
            closing = _comment_closing_line(lines, index)
            if closing is None:
                last = _end_of_unclosed_comment(lines, index)
                unclosed.append(Unclosed("comment", index + 1, last + 1))
                lines[last] += " -->"
            else:
                last = closing
        elif _RAW_HTML.match(lines[index]) and _is_followed_by_markdown(lines, index):
            lone_tag = re.fullmatch(r" *<(\w+)> *", lines[index])  # As in a prompt's `<style>`.
            lines[index] = f"\n**{lone_tag[1]}**\n" if lone_tag else f"\\{lines[index].lstrip()}"
        index = last + 1
    return "\n".join(lines), unclosed


def _fence(line: str) -> _Fence | None:
    match = _FENCE.fullmatch(line)
    return _Fence(match["lead"], match["marks"], match["language"].strip()) if match else None


def _indent_of(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _leaves_list_item(line: str, opening: _Fence) -> bool:
    """Return whether a line is a heading or a list item to the left of an indented code block."""
    return _indent_of(line) < opening.indent - 1 and bool(_HEADING_OR_ITEM.match(line))


def _closing_line(lines: list[str], start: int, opening: _Fence) -> int | None:
    """Return the index of the fence that closes a code block, or None.

    A fence that names a language cannot close one, so it opens a block inside it.
    """
    depth = 1
    for index in range(start + 1, len(lines)):
        if depth > _MAX_NESTING or _leaves_list_item(lines[index], opening):
            break
        fence = _fence(lines[index])
        if fence and fence.could_pair_with(opening):
            depth += 1 if fence.language or fence.lead.strip() else -1
            if not depth:
                return index
    return None


def _end_of_unclosed_code(lines: list[str], start: int, opening: _Fence) -> int:
    """Return the index of the last line of a code block that nothing closes.

    It ends before the next heading, list or code block. A sample of Markdown has those too, so it
    runs to the next bare fence if there is one.
    """
    if opening.language.lower() in _MARKDOWN:
        for index in range(start + 1, len(lines)):
            fence = _fence(lines[index])
            if fence and fence.language.lower() in _MARKDOWN:
                break
            if fence and not fence.language:
                return index
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if fence := _fence(line):
            return index - 1 if fence.language else index
        stands_apart = line.startswith("#") or not lines[index - 1].strip()
        if _leaves_list_item(line, opening) or (stands_apart and _HEADING_OR_ITEM.match(line)):
            return index - 1
    return len(lines) - 1


def _fence_again(lines: list[str], start: int, last: int, opening: _Fence) -> None:
    """Rewrite these lines so that Markdown reads them as one code block."""
    margin = " " * opening.indent
    marks = opening.marks
    for index in range(start + 1, last + 1):
        if lines[index].strip() and _indent_of(lines[index]) < opening.indent:
            lines[index] = margin + lines[index]  # Or it would end the list item that it is in.
        inner = _fence(lines[index]) if index < last else None
        if inner and inner.could_pair_with(opening) and len(inner.marks) >= len(marks):
            marks = inner.marks + marks[0]
    lines[start] = opening.lead + marks + opening.language
    has_room = last > start and (_fence(lines[last]) or not lines[last].strip())
    if has_room:
        lines[last] = margin + marks
    else:
        lines[last] += f"\n{margin}{marks}"


def _is_followed_by_markdown(lines: list[str], start: int) -> bool:
    """Return whether a heading or a list comes before a tag such as `<script>` is closed."""
    for index in range(start, len(lines)):
        line = lines[index]
        if _RAW_HTML_END.search(line) or (index > start and _RAW_HTML.match(line)):
            break
        if _HEADING_OR_ITEM.match(line) and not line.lstrip().startswith("*"):  # Not a C comment.
            return True
    return False


def _comment_closing_line(lines: list[str], start: int) -> int | None:
    """Return the index of the line that closes a comment, or None if another opens first."""
    for index in range(start, len(lines)):
        before_closing, closing, _ = lines[index].partition("-->")
        if index > start and "<!--" in before_closing:
            break
        if closing:
            return index
    return None


def _end_of_unclosed_comment(lines: list[str], start: int) -> int:
    """Return the index of the last line of the paragraph in which a comment opens."""
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if not line.strip() or _HEADING_OR_ITEM.match(line) or "<!--" in line:
            return index - 1
    return len(lines) - 1
