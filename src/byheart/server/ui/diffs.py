"""A unified diff as rows to draw, with the words that changed highlighted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from byheart.model import layout
from byheart.server.ui.prose import visible

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_WORD = re.compile(r"\w+|\W")
_KINDS = {"+": "added", "-": "removed", " ": "kept"}
_MOST_ROWS = 400
_LONGEST_COMPARED = 2000
_LEAST_SIMILARITY = 0.4
"""Two lines that are less alike than this are shown as a whole line removed and one added."""


class Part(NamedTuple):
    """A piece of a row's text."""

    text: str
    changed: bool = False


@dataclass
class Row:
    """One line to draw."""

    kind: str
    """`added`, `removed`, `kept`, `file`, `gap` or `note`."""
    parts: list[Part]


class _Line(NamedTuple):
    kind: str
    text: str


def rows(diff: str) -> list[Row]:
    """Return the rows of a unified diff, cut short with a note if there are too many."""
    lines = _without_lesson_indexes(list(_parse(diff)))
    shown = [Row(line.kind, [Part(visible(line.text))]) for line in lines[:_MOST_ROWS]]
    runs = [list(run) for _, run in groupby(shown, key=lambda row: row.kind)]
    for run, next_run in pairwise(runs):
        if run[0].kind == "removed" and next_run[0].kind == "added":
            for removed, added in zip(run, next_run, strict=False):
                _highlight(removed, added)
    if len(lines) > _MOST_ROWS:
        shown.append(Row("note", [Part("The rest is too long to show here.")]))
    return shown


def _parse(diff: str) -> Iterator[_Line]:
    """Yield the lines of a diff, each with its kind.

    A hunk's lines are counted off, since a removed line can look like a file's heading.
    """
    if not diff:
        return
    left_in_hunk = 0  # Old lines plus new lines, so a kept line counts twice.
    old_name = ""
    is_first_hunk = True
    for line in diff.removesuffix("\n").split("\n"):
        if left_in_hunk > 0:
            left_in_hunk -= 2 if line.startswith(" ") else 1
            yield _Line(_KINDS.get(line[:1], "kept"), line[1:])
        elif hunk := _HUNK.match(line):
            left_in_hunk = sum(int(size or 1) for size in hunk.groups())
            if not is_first_hunk:
                yield _Line("gap", "⋯")
            is_first_hunk = False
        elif line.startswith("--- "):
            old_name = line.removeprefix("--- ")
        elif line.startswith("+++ "):
            new_name = line.removeprefix("+++ ")
            yield _Line("file", old_name if new_name == "(no file)" else new_name)
            is_first_hunk = True
        else:
            yield _Line("note", line)


def _without_lesson_indexes(lines: list[_Line]) -> list[_Line]:
    """Drop the changes to lesson indexes, which repeat the lessons, unless there are no others."""
    if all(layout.is_lesson_index(line.text) for line in lines if line.kind == "file"):
        return lines
    kept = []
    in_index = False
    for line in lines:
        if line.kind in ("file", "note"):
            in_index = line.kind == "file" and layout.is_lesson_index(line.text)
        if not in_index:
            kept.append(line)
    return kept


def _highlight(removed: Row, added: Row) -> None:
    """Split two rows into the words that they share and the words that changed."""
    old_text, new_text = removed.parts[0].text, added.parts[0].text
    if max(len(old_text), len(new_text)) > _LONGEST_COMPARED:
        return
    old_words, new_words = _WORD.findall(old_text), _WORD.findall(new_text)
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    if matcher.ratio() < _LEAST_SIMILARITY:
        return
    removed.parts, added.parts = [], []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_end > old_start:
            removed.parts.append(Part("".join(old_words[old_start:old_end]), tag != "equal"))
        if new_end > new_start:
            added.parts.append(Part("".join(new_words[new_start:new_end]), tag != "equal"))
