"""One MEMORY.md or hub, edited a line at a time so that every other byte stays."""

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
from byheart.model.refusal import Refusal

_LINK = re.compile(
    r"\]\((?:<(?P<spaced>[^<>\n]+)>|(?P<plain>[^()\s]+(?: [^()\s\"]+)*))(?: \"[^\"\n]*\")?\)"
    r"|\[\[(?P<wiki>[^\[\]|#\n]+)"
)
_CODE = re.compile(r"`[^`\n]*`")
_ENTRY = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+[*_]*\[")
_OUR_SHAPE = re.compile(r"- \[(?P<label>(?:[^\[\]\\]|\\.)*)\]\((?P<name>[^()\s]+)\):")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SUMMARY = 120


def entry(label: str, name: str, summary: str) -> str:
    return f"- [{_escaped(label)}]({_linked(name)}): {summary}"


def _linked(name: str) -> str:
    """A file's name in a link. Letters of any script stay, as agents open it by what they see."""
    return re.sub(r'[\s"#%():<>?\[\\\]]', lambda mark: quote(mark[0]), name)


def _escaped(label: str) -> str:
    return re.sub(r"([\[\]\\])", r"\\\1", " ".join(label.split())[:_SUMMARY])


def line_for(item: Item, name: str) -> str:
    """The line that byheart writes for a lesson, whose file is `name` from the index's folder."""
    words = " ".join(item.shown[:600].split())
    text = re.sub(r"\[\[|\]\]|\]\([^)]*\)|\[(?=[^\]]*\]\()", "", words)
    summary = textwrap.shorten(text, _SUMMARY, placeholder="…")
    return entry(item.title or item.id, name, text[:_SUMMARY] + "…" if summary == "…" else summary)


def in_our_shape(line: str) -> str | None:
    """The file that a line lists, if byheart could have written the line."""
    match = _OUR_SHAPE.match(line)
    return unquote(match["name"]) if match else None


def is_ours(line: str, item: Item) -> bool:
    """Someone who lists a lesson in their own way gives it a label of their own, too."""
    match = _OUR_SHAPE.match(line)
    return bool(match and match["label"] in (_escaped(item.title or item.id), _escaped(item.id)))


def _target(link: re.Match[str]) -> str | None:
    if link["wiki"]:
        name = link["wiki"].strip()
        return tidy(name if re.search(r"\.[A-Za-z]{2,8}\Z", name) else f"{name}.md")
    written = (link["spaced"] or link["plain"]).partition("#")[0]
    if not written or re.match(r"[A-Za-z][\w+.-]*:|[/~]", written):
        return None
    name = tidy(posixpath.normpath(unquote(written)))
    return name if "." in posixpath.basename(name) or written.endswith("/") else f"{name}.md"


def targets(line: str) -> list[str]:
    """The files that a line links to, as paths from its own folder."""
    if name := in_our_shape(line):  # A label may hold anything, backticks included.
        return [tidy(posixpath.normpath(name)), *targets(line.partition("):")[2])]
    return list(filter(None, map(_target, _LINK.finditer(_CODE.sub("", line)))))


def relinked(line: str, renamed: Mapping[str, str]) -> str:
    def replaced(link: re.Match[str]) -> str:
        new = renamed.get(_target(link) or "")
        if new is None:
            return link[0]
        return f"[[{new.removesuffix('.md')}" if link["wiki"] else f"]({_linked(new)})"

    return _LINK.sub(replaced, line)


class Page:
    def __init__(self, path: str, before: bytes | None, now: bytes | None) -> None:
        try:
            self._saved = decode(now or b"")
        except Refusal as problem:
            raise Refusal(problem.code, f"{path}: {problem.message}", problem.fix) from None
        self.path = path
        self.is_lesson = not layout.is_listing(path, now)
        self._before = before
        self._was_empty = now == b""
        self._lines: list[str] = _LINE.findall(self._saved.raw)

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[str]:
        return (line.rstrip("\r\n") for line in self._lines)

    def _mentioning(self, name: str) -> list[str]:
        stem = posixpath.basename(name).rpartition(".")[0]
        unsure = not stem.isascii() or quote(stem) != stem
        return [line for line in self if (unsure or stem in line) and tidy(name) in targets(line)]

    def links_to(self, name: str) -> bool:
        return bool(self._mentioning(name))

    def entries_for(self, name: str) -> list[str]:
        """The list items that are about this file alone, as opposed to someone's sentences."""
        lines = self._mentioning(name)
        return [line for line in lines if _ENTRY.match(line) and len(set(targets(line))) == 1]

    def has_detail_under(self, line: str) -> bool:
        following = self._lines[self._place(line) + 1 :][:1]
        return any(text.startswith((" ", "\t")) and text.strip() for text in following)

    def _place(self, line: str) -> int:
        return next(number for number, text in enumerate(self) if text == line)

    def append(self, line: str) -> None:
        if self._lines and not self._lines[-1].endswith(("\n", "\r")):
            self._lines[-1] += self._saved.newline
        self._lines.append(line + self._saved.newline)

    def head_with(self, heading: str) -> None:
        self._lines[:0] = [heading + self._saved.newline, self._saved.newline]

    def replace(self, line: str, new: str) -> None:
        at = self._place(line)
        self._lines[at] = new + self._lines[at][len(line) :]

    def remove(self, line: str) -> None:
        del self._lines[self._place(line)]

    def clear(self) -> None:
        self._lines = []

    def change(self) -> Change:
        stays = self._lines or self._was_empty
        after = self._saved.encode("".join(self._lines)) if stays else None
        return Change(self.path, self._before, after)
