"""A lesson index that agents will soon see only part of, and the cuts that would save most."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from byheart.clients.loaded_files import MOST_INDEX_BYTES, MOST_INDEX_LINES
from byheart.jobs.consolidate.candidate import Lead
from byheart.jobs.consolidate.survey import Survey
from byheart.model import layout
from byheart.model.scope import fold, slug
from byheart.verbs.index_page import targets

_NEARLY = 0.75
_LONG_LINE = 300
_LONG_SECTION = 12
_NAMED = 8


def find(survey: Survey) -> Iterator[Lead]:
    for page in survey.pages:
        item, lines = page.item, page.item.text.splitlines()
        size = len(item.text.encode("utf-8", "replace"))
        fullness = max(len(lines) / MOST_INDEX_LINES, size / MOST_INDEX_BYTES)
        if fullness > _NEARLY:
            evidence = (
                f"{item.path} has {len(lines):,} lines and {size:,} bytes. An agent is given no "
                f"more than {MOST_INDEX_LINES} lines or {MOST_INDEX_BYTES:,} bytes of an index."
            )
            folder = posixpath.dirname(item.path)
            gone = {
                number
                for number, line in enumerate(lines, 1)
                if (names := [name for name in targets(line) if name.endswith(".md")])
                and not any(fold(layout.stem(name)) in survey.stems for name in names)
            }
            cuts = "; ".join([*_deletions(lines, gone), *_moves(lines, folder)])
            yield Lead((page,), evidence, f"Edit {item.path}: {cuts}.", fullness)


def _numbers(numbers: list[int]) -> str:
    more = f" and {len(numbers) - _NAMED} more" if len(numbers) > _NAMED else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_NAMED]))}{more}"


def _deletions(lines: list[str], gone: set[int]) -> Iterator[str]:
    numbered = [(n, line.strip()) for n, line in enumerate(lines, 1) if line.lstrip()[:2] == "- "]
    first = {line: number for number, line in reversed(numbered)}
    if gone:
        yield f"delete what leads to no lesson ({_numbers(sorted(gone))})"
    if repeats := [number for number, line in numbered if first[line] != number]:
        yield f"delete what is said twice ({_numbers(repeats)})"
    if long := [number for number, line in enumerate(lines, 1) if len(line) > _LONG_LINE]:
        yield f"move the detail of {_numbers(long)} into lessons"


def _moves(lines: list[str], folder: str) -> Iterator[str]:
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
