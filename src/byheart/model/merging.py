"""Three-way merges: carry the change from `base` to `wanted` onto a file that has moved on."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from byheart.model import frontmatter
from byheart.model.encoding import decode
from byheart.model.frontmatter import Document, fold_key

_BEFORE_A_SENTENCE = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？])|(?=\n)")


class Conflict(Exception):
    """Both sides changed the same thing, each in its own way."""


def merge_item(base: bytes, wanted: bytes, current: bytes) -> bytes:
    """Merge an item's fields one by one and its text line by line, or raise `Conflict`."""
    saved = decode(current)
    base_document = frontmatter.parse(decode(base).raw)
    wanted_document = frontmatter.parse(decode(wanted).raw)
    current_document = frontmatter.parse(saved.raw)
    spans = _merge_fields(_spans(base_document), _spans(wanted_document), _spans(current_document))
    body = _merge_lines(_lines(base_document), _lines(wanted_document), _lines(current_document))
    return saved.encode(frontmatter.splice(current_document, spans, body, saved.newline))


def merge_text(base: str, wanted: str, current: str) -> str:
    """Merge a text sentence by sentence, or raise `Conflict`."""
    return _merge_lines(*(_BEFORE_A_SENTENCE.split(text) for text in (base, wanted, current)))


def _spans(document: Document) -> dict[str, str]:
    """Return each field's source text, by its folded key."""
    raw = document.raw
    return {fold_key(entry.key): raw[entry.start : entry.end] for entry in document.entries}


def _lines(document: Document) -> list[str]:
    return document.raw[document.body_start :].splitlines(keepends=True)


def _merge_fields(
    base: dict[str, str], wanted: dict[str, str], current: dict[str, str]
) -> dict[str, str]:
    """Return the new source text of each field that must change, which is "" to drop it."""
    changes = {}
    for key in {**wanted, **base}:
        if base.get(key) != wanted.get(key):
            if current.get(key) not in (base.get(key), wanted.get(key)):
                raise Conflict(key)
            changes[key] = wanted.get(key, "")
    return changes


def _hunks(base: list[str], other: list[str]) -> set[tuple[int, int, str]]:
    """Return each change as the start and end of some lines of `base`, and their new text."""
    steps = SequenceMatcher(None, base, other, autojunk=len(base) > 2000).get_opcodes()
    return {
        (start, end, "".join(other[new_start:new_end]))
        for tag, start, end, new_start, new_end in steps
        if tag != "equal"
    }


def _merge_lines(base: list[str], one: list[str], other: list[str]) -> str:
    """Return `base` with the changes of both sides, or raise `Conflict` where they overlap."""
    merged = []
    position = 0
    last_start = -1
    for start, end, text in sorted(_hunks(base, one) | _hunks(base, other)):
        if start < position or start == last_start:
            raise Conflict("text")
        merged += [*base[position:start], text]
        position = end
        last_start = start
    return "".join([*merged, *base[position:]])


def merge_list(base: bytes | None, wanted: bytes | None, current: bytes | None) -> bytes | None:
    """Merge a file of independent lines, such as an index. Return None if no line is left.

    It never conflicts: an added line goes after the nearest earlier line that is still there.
    """
    saved = decode(current or wanted or b"")
    old, new = (decode(data or b"").text.splitlines() for data in (base, wanted))
    lines = saved.raw.splitlines(keepends=True) if current else []
    gone = set(old) - set(new)
    lines = [line for line in lines if line.rstrip("\r\n") not in gone]
    present = [line.rstrip("\r\n") for line in lines]
    known = set(old)
    for number, line in enumerate(new):
        if line not in known and line not in present:
            anchor = next(
                (earlier for earlier in reversed(new[:number]) if earlier in present), None
            )
            position = 0 if anchor is None else present.index(anchor) + 1
            if position and not lines[position - 1].endswith(("\n", "\r")):
                lines[position - 1] += saved.newline
            lines.insert(position, line + saved.newline)
            present.insert(position, line)
    return saved.encode("".join(lines)) if lines else None
