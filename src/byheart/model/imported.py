"""What is particular to a rule that was imported from an instruction file.

Its first paragraph may stop short of its answer: with a colon that leads into code or a list, or
with a mark where a long statement was cut. Agents are then shown the next paragraph too.
"""

from __future__ import annotations

import re

from byheart.model import wording
from byheart.model.item import Item

ASIDE = "From the file:"
"""Starts a paragraph of leftover text, which is kept only so that nothing is lost."""
GOES_ON = "…"
"""Ends a first paragraph whose statement follows in full."""
MORE = "(open this rule for the rest)"
"""Stands for `GOES_ON` where the statement is too long to show, and in older imports."""
MAX_ANSWER = 1000
"""The most characters that are shown of a rule whose first paragraph goes on."""

_SHORTEST_OVERLAP = 20
_CODE_BLOCK = re.compile(r"^(`{3,}|~{3,})[^\n]*\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


def is_from_document(item: Item) -> bool:
    """Return whether an item was imported from a page of instructions, and not from data."""
    is_data = (item.origin or "").endswith((".jsonl", ".ndjson", ".json"))
    return item.source == "imported" and bool(item.origin) and not is_data


def without_aside(text: str) -> str:
    """Return the text without the extra lines that an import appended to it."""
    return text.partition(f"\n\n{ASIDE}")[0]


def without_mark(shown: str) -> str:
    """Return a first paragraph without the mark which says that it goes on."""
    return shown.removesuffix(f" {MORE}").removesuffix(f" {GOES_ON}")


def full_text(text: str) -> str:
    """Return a rule's first paragraph and its detail, less the aside and what the two repeat."""
    shown, _, detail = without_aside(text).partition("\n\n")
    shown = without_mark(shown)
    for overlap in range(len(shown), _SHORTEST_OVERLAP, -1):
        if detail.startswith(shown[-overlap:]):
            return shown + detail[overlap:]
    return f"{shown}\n\n{detail}".strip()


def with_answer(item: Item) -> str:
    """Return what agents are shown: the first paragraph, and what it leads into if that fits."""
    shown = item.shown
    if without_mark(shown) == shown and not wording.leads_in(shown):
        return shown
    whole = _CODE_BLOCK.sub(_on_one_line, full_text(item.text))
    whole = " ".join(whole.split())
    return whole if len(whole) <= MAX_ANSWER else shown


def _on_one_line(code_block: re.Match[str]) -> str:
    lines = filter(None, map(str.strip, code_block[2].split("\n")))
    return f"`{' ⏎ '.join(lines)}`"


def firmness(item: Item) -> int:
    """Return how firmly a rule is worded, from 0 for a description to 3 for "never" or "must"."""
    _, _, after_heading = item.shown.partition(": ")
    return int(max(wording.stance(item.shown), wording.stance(after_heading)))
