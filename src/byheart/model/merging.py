"""Three-way merges: carry the change from `base` to `wanted` onto a file that has moved on."""

from __future__ import annotations

from difflib import SequenceMatcher

from byheart.model import frontmatter
from byheart.model.encoding import decode
from byheart.model.frontmatter import Document, fold_key


class Conflict(Exception):
    """Both sides changed the same thing, each in its own way."""


def merge_item(base: bytes, wanted: bytes, current: bytes) -> bytes:
    """Field by field, and the text line by line."""
    saved = decode(current)
    old, new, now = (frontmatter.parse(decode(data).raw) for data in (base, wanted, current))
    was, will_be, stands = _spans(old), _spans(new), _spans(now)
    spans = {}
    for key in {**will_be, **was}:
        if was.get(key) != will_be.get(key):
            if stands.get(key) not in (was.get(key), will_be.get(key)):
                raise Conflict(key)
            spans[key] = will_be.get(key, "")
    bodies = (d.raw[d.body_start :].splitlines(keepends=True) for d in (old, new, now))
    return saved.encode(frontmatter.splice(now, spans, _merge_lines(*bodies), saved.newline))


def _spans(document: Document) -> dict[str, str]:
    return {fold_key(e.key): document.raw[e.start : e.end] for e in document.entries}


def _hunks(base: list[str], other: list[str]) -> set[tuple[int, int, str]]:
    steps = SequenceMatcher(None, base, other, autojunk=len(base) > 2000).get_opcodes()
    return {(a, b, "".join(other[c:d])) for tag, a, b, c, d in steps if tag != "equal"}


def _merge_lines(base: list[str], one: list[str], other: list[str]) -> str:
    merged, at, last_start = [], 0, -1
    for start, end, text in sorted(_hunks(base, one) | _hunks(base, other)):
        if start < at or start == last_start:
            raise Conflict("text")
        merged += [*base[at:start], text]
        at, last_start = end, start
    return "".join([*merged, *base[at:]])


def merge_list(base: bytes | None, wanted: bytes | None, current: bytes | None) -> bytes | None:
    """For a file of independent lines, such as an index, where neighbours never conflict."""
    saved = decode(current or wanted or b"")
    old, new = (decode(data or b"").text.splitlines() for data in (base, wanted))
    lines = saved.raw.splitlines(keepends=True) if current else []
    gone = set(old) - set(new)
    lines = [line for line in lines if line.rstrip("\r\n") not in gone]
    present, known = [line.rstrip("\r\n") for line in lines], set(old)
    for number, line in enumerate(new):
        if line not in known and line not in present:
            anchor = next(
                (earlier for earlier in reversed(new[:number]) if earlier in present), None
            )
            at = 0 if anchor is None else present.index(anchor) + 1
            if at and not lines[at - 1].endswith(("\n", "\r")):
                lines[at - 1] += saved.newline
            lines.insert(at, line + saved.newline)
            present.insert(at, line)
    return saved.encode("".join(lines)) if lines else None
