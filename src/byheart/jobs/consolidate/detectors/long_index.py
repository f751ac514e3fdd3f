"""Detect a lesson index that is nearly too long for agents to be given in full."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from byheart.clients.loaded_files import MOST_INDEX_BYTES, MOST_INDEX_LINES
from byheart.jobs.consolidate.candidate import Detection
from byheart.jobs.consolidate.inventory import Inventory
from byheart.model import layout
from byheart.model.scope import fold, slug
from byheart.verbs.index_page import targets

_NEARLY_FULL = 0.75
_LONG_LINE = 300
_LONG_SECTION = 12
_MOST_LINES_NAMED = 8


def find(inventory: Inventory) -> Iterator[Detection]:
    """Yield each index that is near its limit, with the cuts that would save most."""
    for page in inventory.pages:
        item, lines = page.item, page.item.text.splitlines()
        size = len(item.text.encode("utf-8", "replace"))
        fullness = max(len(lines) / MOST_INDEX_LINES, size / MOST_INDEX_BYTES)
        if fullness > _NEARLY_FULL:
            evidence = (
                f"{item.path} has {len(lines):,} lines and {size:,} bytes. An agent is given no "
                f"more than {MOST_INDEX_LINES} lines or {MOST_INDEX_BYTES:,} bytes of an index."
            )
            folder = posixpath.dirname(item.path)
            dead_links = {
                number for number, line in enumerate(lines, 1) if _is_dead_link(line, inventory)
            }
            cuts = "; ".join([*_deletions(lines, dead_links), *_moves(lines, folder)])
            yield Detection((page,), evidence, f"Edit {item.path}: {cuts}.", fullness)


def _is_dead_link(line: str, inventory: Inventory) -> bool:
    """Whether the line links to lessons, none of which exists."""
    names = [name for name in targets(line) if name.endswith(".md")]
    return bool(names) and not any(fold(layout.stem(name)) in inventory.stems for name in names)


def _name_lines(numbers: list[int]) -> str:
    more = (
        f" and {len(numbers) - _MOST_LINES_NAMED} more" if len(numbers) > _MOST_LINES_NAMED else ""
    )
    noun = "lines" if len(numbers) > 1 else "line"
    return f"{noun} {', '.join(map(str, numbers[:_MOST_LINES_NAMED]))}{more}"


def _deletions(lines: list[str], dead_links: set[int]) -> Iterator[str]:
    """Yield advice on dead links, repeated lines and overlong lines."""
    numbered = [(n, line.strip()) for n, line in enumerate(lines, 1) if line.lstrip()[:2] == "- "]
    first = {line: number for number, line in reversed(numbered)}
    if dead_links:
        yield f"delete what leads to no lesson ({_name_lines(sorted(dead_links))})"
    if repeats := [number for number, line in numbered if first[line] != number]:
        yield f"delete what is said twice ({_name_lines(repeats)})"
    if long := [number for number, line in enumerate(lines, 1) if len(line) > _LONG_LINE]:
        yield f"move the detail of {_name_lines(long)} into lessons"


def _moves(lines: list[str], folder: str) -> Iterator[str]:
    """Yield advice on moving the longest sections to hubs."""
    starts = [at for at, line in enumerate(lines) if line.startswith("##")]
    sections = sorted(
        zip(starts, [*starts[1:], len(lines)], strict=False), key=lambda s: s[0] - s[1]
    )
    large = [(start, end) for start, end in sections[:3] if end - start > _LONG_SECTION]
    for start, end in large:
        hub = f"{folder}/{layout.HUB}{slug(lines[start].lstrip('# ')[:40] or 'more')}.md"
        yield f"move lines {start + 2} to {end} to {hub}, and link to it"
    if not large:
        yield f"move the older half to {folder}/{layout.HUB}earlier.md, and link to it"
