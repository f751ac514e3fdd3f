"""Read and edit one lesson index page: a MEMORY.md, or a hub that it links to.

A page is edited a line at a time, so that every other byte stays as its owner left it.
"""

from __future__ import annotations

import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from byheart.model import layout
from byheart.model.changes import Change
from byheart.model.encoding import decode, tidy
from byheart.model.item import Item
from byheart.model.refusal import Refusal, about

_LINK = re.compile(
    r"\]\((?:<(?P<spaced>[^<>\n]+)>|(?P<plain>[^()\s]+(?: [^()\s\"]+)*))(?: \"[^\"\n]*\")?\)"
    r"|\[\[(?P<wiki>[^\[\]|#\n]+)"
)
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_LIST_ITEM_WITH_LINK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+[*_]*\[")
_GENERATED_ENTRY = re.compile(r"- \[(?P<label>(?:[^\[\]\\]|\\.)*)\]\((?P<name>[^()\s]+)\):")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MAX_SUMMARY = 120


def entry(label: str, name: str, summary: str) -> str:
    """Return an index line: a link to the file `name`, and a summary."""
    return f"- [{_escape_label(label)}]({_escape_link(name)}): {summary}"


def _escape_link(name: str) -> str:
    """Escape a file name for a link. Letters of any script stay, as agents open what they see."""
    return re.sub(r'[\s"#%():<>?\[\\\]]', lambda mark: quote(mark[0]), name)


def _escape_label(label: str) -> str:
    return re.sub(r"([\[\]\\])", r"\\\1", " ".join(label.split())[:_MAX_SUMMARY])


def line_for(item: Item, name: str) -> str:
    """Return the index line for a lesson. `name` is its path from the index's folder."""
    words = " ".join(item.shown[:600].split())
    without_links = re.sub(r"\[\[|\]\]|\]\([^)]*\)|\[(?=[^\]]*\]\()", "", words)
    summary = textwrap.shorten(without_links, _MAX_SUMMARY, placeholder="…")
    if summary == "…":  # The first word alone was too long.
        summary = without_links[:_MAX_SUMMARY] + "…"
    return entry(item.title or item.id, name, summary)


def listed_file(line: str) -> str | None:
    """Return the file that a line lists, if the line has the form that byheart writes."""
    match = _GENERATED_ENTRY.match(line)
    return unquote(match["name"]) if match else None


def is_generated_for(line: str, item: Item) -> bool:
    """Return whether byheart wrote this line for the item.

    The label tells: someone who lists a lesson in their own way also labels it their own way.
    """
    match = _GENERATED_ENTRY.match(line)
    return bool(
        match and match["label"] in (_escape_label(item.title or item.id), _escape_label(item.id))
    )


def _target(link: re.Match[str]) -> str | None:
    """Return the relative path that a link points to, or None for a URL or an absolute path."""
    if link["wiki"]:
        name = link["wiki"].strip()
        return tidy(name if re.search(r"\.[A-Za-z]{2,8}\Z", name) else f"{name}.md")
    written = (link["spaced"] or link["plain"]).partition("#")[0]
    if not written or re.match(r"[A-Za-z][\w+.-]*:|[/~]", written):
        return None
    name = tidy(posixpath.normpath(unquote(written)))
    return name if "." in posixpath.basename(name) or written.endswith("/") else f"{name}.md"


def targets(line: str) -> list[str]:
    """Return the files that a line links to, as paths from the page's folder."""
    if name := listed_file(line):  # A label may hold anything, backticks included.
        return [tidy(posixpath.normpath(name)), *targets(line.partition("):")[2])]
    return list(filter(None, map(_target, _LINK.finditer(_INLINE_CODE.sub("", line)))))


def relinked(line: str, renamed: Mapping[str, str]) -> str:
    """Return the line with its links updated. `renamed` maps old paths to new ones."""

    def replaced(link: re.Match[str]) -> str:
        new = renamed.get(_target(link) or "")
        if new is None:
            return link[0]
        return f"[[{new.removesuffix('.md')}" if link["wiki"] else f"]({_escape_link(new)})"

    return _LINK.sub(replaced, line)


class Page:
    """An index page being edited. Iterating gives its lines without their endings.

    `before` is the file as stored, and `now` is the text that editing starts from. `is_lesson` is
    true if the file has an index's name but is really someone's lesson.
    """

    def __init__(self, path: str, before: bytes | None, now: bytes | None) -> None:
        try:
            self._saved = decode(now or b"")
        except Refusal as problem:
            raise about(path, problem) from None
        self.path = path
        self.is_lesson = not layout.is_listing(path, now)
        self._before = before
        self._was_empty = now == b""
        self._lines: list[str] = _LINE.findall(self._saved.raw)

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[str]:
        return (line.rstrip("\r\n") for line in self._lines)

    def _lines_linking_to(self, name: str) -> list[str]:
        stem = posixpath.basename(name).rpartition(".")[0]
        # Looking for the stem first saves parsing most lines.
        may_be_escaped = not stem.isascii() or quote(stem) != stem
        candidates = (line for line in self if may_be_escaped or stem in line)
        return [line for line in candidates if tidy(name) in targets(line)]

    def links_to(self, name: str) -> bool:
        """Return whether any line links to this file."""
        return bool(self._lines_linking_to(name))

    def entries_for(self, name: str) -> list[str]:
        """Return the list items that link to this file alone, and no prose that mentions it."""
        lines = self._lines_linking_to(name)
        return [
            line
            for line in lines
            if _LIST_ITEM_WITH_LINK.match(line) and len(set(targets(line))) == 1
        ]

    def has_detail_under(self, line: str) -> bool:
        """Return whether an indented line follows this one."""
        following = self._lines[self._line_number(line) + 1 :][:1]
        return any(text.startswith((" ", "\t")) and text.strip() for text in following)

    def _line_number(self, line: str) -> int:
        return next(number for number, text in enumerate(self) if text == line)

    def append(self, line: str) -> None:
        """Add a line at the end, with the page's own line ending."""
        if self._lines and not self._lines[-1].endswith(("\n", "\r")):
            self._lines[-1] += self._saved.newline
        self._lines.append(line + self._saved.newline)

    def prepend_heading(self, heading: str) -> None:
        """Put a heading and a blank line at the top."""
        self._lines[:0] = [heading + self._saved.newline, self._saved.newline]

    def replace(self, line: str, new: str) -> None:
        """Replace the first line that equals `line`, and keep its ending."""
        at = self._line_number(line)
        self._lines[at] = new + self._lines[at][len(line) :]

    def remove(self, line: str) -> None:
        """Remove the first line that equals `line`."""
        del self._lines[self._line_number(line)]

    def clear(self) -> None:
        """Remove every line."""
        self._lines = []

    def change(self) -> Change:
        """Return the edits as a change to the file. A page that they emptied is deleted."""
        stays = self._lines or self._was_empty
        after = self._saved.encode("".join(self._lines)) if stays else None
        return Change(self.path, self._before, after)
