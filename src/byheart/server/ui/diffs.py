"""A unified diff as rows to draw, with the words that changed picked out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, islice, pairwise

from byheart.model import layout
from byheart.server.ui.prose import visible

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_SORTS = {"+": "added", "-": "removed", " ": "kept"}
_MOST_ROWS = 400
_LONGEST_COMPARED = 2000
_ALIKE = 0.4


@dataclass(frozen=True)
class Row:
    sort: str
    """`added`, `removed`, `kept`, `file`, `gap` or `note`."""
    parts: list[tuple[str, bool]]
    """Its text in pieces, each with whether it is what changed."""


def rows(diff: str) -> list[Row]:
    lines = list(islice(_without_indexes(list(_lines(diff))), _MOST_ROWS + 1))
    found = [Row(sort, [(visible(text), False)]) for sort, text in lines[:_MOST_ROWS]]
    runs = [list(run) for _, run in groupby(found, key=lambda row: row.sort)]
    for old, new in pairwise(runs):
        if (old[0].sort, new[0].sort) == ("removed", "added"):
            for pair in zip(old, new, strict=False):
                _pick_out(*pair)
    rest = [Row("note", [("The rest is too long to show here.", False)])]
    return found + (rest if len(lines) > _MOST_ROWS else [])


def _lines(diff: str) -> Iterator[tuple[str, str]]:
    """A hunk's lines are counted, since a removed line may look like a file's heading."""
    left, was, is_first = 0, "", True
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        if left > 0:
            left -= 2 if line[:1] == " " else 1
            yield _SORTS.get(line[:1], "kept"), line[1:]
        elif hunk := _HUNK.match(line):
            left = sum(int(size or 1) for size in hunk.groups())
            yield from () if is_first else [("gap", "⋯")]
            is_first = False
        elif line.startswith("--- "):
            was = line[4:]
        elif line.startswith("+++ "):
            yield "file", was if line[4:] == "(no file)" else line[4:]
            is_first = True
        else:
            yield "note", line


def _without_indexes(lines: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A lesson's line in its index only repeats the lesson."""
    has_more = any(sort == "file" and not layout.is_lesson_index(text) for sort, text in lines)
    is_hidden = False
    for sort, text in lines:
        if sort in ("file", "note"):
            is_hidden = has_more and sort == "file" and layout.is_lesson_index(text)
        if not is_hidden:
            yield sort, text


def _pick_out(old: Row, new: Row) -> None:
    texts = old.parts[0][0], new.parts[0][0]
    if max(map(len, texts)) > _LONGEST_COMPARED:
        return
    before, after = (re.findall(r"\w+|\W", text) for text in texts)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() >= _ALIKE:
        steps = matcher.get_opcodes()
        old.parts[:] = [
            ("".join(before[a:b]), tag != "equal") for tag, a, b, _, _ in steps if b > a
        ]
        new.parts[:] = [("".join(after[c:d]), tag != "equal") for tag, _, _, c, d in steps if d > c]
