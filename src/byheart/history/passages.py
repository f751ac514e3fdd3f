"""Cut a conversation into the passages that are searched, and choose what to show of one."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from byheart.history.digest import EDITED, OWNER, RAN, TODO, Entry
from byheart.search.words import terms

_PASSAGE_LENGTH = 800
_EXCERPT_LENGTH = 450
_PATH_PARTS = 3


class Passage(NamedTuple):
    """A part of one turn."""

    speaker: str
    """`owner` or `agent`."""
    at: str
    line: int
    text: str


def passages_of(entries: Iterable[Entry]) -> Iterator[Passage]:
    """Yield each turn, cut at line ends into passages."""
    for is_owners, turn in groupby(entries, key=lambda entry: entry.kind == OWNER):
        speaker = "owner" if is_owners else "agent"
        passage: Passage | None = None
        for entry in turn:
            for line in _lines(entry):
                if passage and len(passage.text) + len(line) < _PASSAGE_LENGTH:
                    passage = Passage(speaker, passage.at, passage.line, f"{passage.text}\n{line}")
                    continue
                if passage:
                    yield passage
                passage = Passage(speaker, entry.at, entry.line, line)
        if passage:
            yield passage


def _lines(entry: Entry) -> Iterator[str]:
    """Yield the lines of an entry that are searched, none longer than a passage."""
    if entry.kind == TODO:
        return  # The list comes again at each change, and would crowd out everything else.
    text = entry.text
    if entry.kind == EDITED:
        text = f"Edited {'/'.join(text.split('/')[-_PATH_PARTS:])}"
    elif entry.kind == RAN:
        text = f"$ {text}"
    for line in text.split("\n"):
        if len(line) > _PASSAGE_LENGTH:
            yield from textwrap.wrap(line, _PASSAGE_LENGTH)
        elif line.strip():
            yield line


def excerpt(text: str, weights: Mapping[str, float]) -> str:
    """Return the run of a passage's lines that holds the most weight of a query's terms."""
    lines = text.split("\n")
    terms_by_line = [weights.keys() & terms(line) for line in lines]
    best, best_weight = text, 0.0
    for start in range(len(lines)):
        end = start + 1
        while end < len(lines) and len("\n".join(lines[start : end + 1])) <= _EXCERPT_LENGTH:
            end += 1
        matched = set().union(*terms_by_line[start:end])
        weight = sum(weights[term] for term in sorted(matched))
        if weight > best_weight:
            best, best_weight = "\n".join(lines[start:end]), weight
    return best
