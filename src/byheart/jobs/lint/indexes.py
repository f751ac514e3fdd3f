"""Find the problems in a brain's lesson indexes: its MEMORY.md files, and the hubs they link to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from byheart.clients.loaded_files import MOST_INDEX_BYTES, MOST_INDEX_LINES
from byheart.jobs.lint.finding import Finding
from byheart.model import layout
from byheart.model.encoding import tidy
from byheart.model.item import Item
from byheart.model.sync_copies import is_conflicted_copy
from byheart.verbs.index_page import is_generated_for, listed_file, targets
from byheart.verbs.lesson_index import UNTAGGED_KEPT

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain

LONGEST_LINE = 300
LONGEST_SECTION = UNTAGGED_KEPT
"""The most hand-written lines under one heading. byheart keeps its own lines in bounds."""


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that is outside code fences, with its number."""
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced:
            yield number, line


def _links_in(folder: ReadableBrain, page: str, line: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each link in a line, with the files that it may mean. A wikilink may lead anywhere."""
    for name in targets(line):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), name))
        if folder.has(path):
            yield name, [path]
        elif f"[[{name.removesuffix('.md')}" in line:
            matches = folder.find(layout.stem(name))
            yield name, [match for match in matches if not match.startswith("archive/")]
        else:
            yield name, []


def unlisted(folder: ReadableBrain, pages: Mapping[str, str], items: Collection[Item]) -> list[str]:
    """Return the lessons and hubs that no chain of links from a MEMORY.md leads to."""
    to_visit = [path for path in pages if not layout.is_hub(path)]
    reached = set(to_visit)
    while to_visit:
        page = to_visit.pop()
        for _, line in _prose_lines(pages[page]):
            linked = {path for _, paths in _links_in(folder, page, line) for path in paths}
            to_visit += (linked & pages.keys()) - reached
            reached |= linked
    lessons = [
        item.path
        for item in items
        if item.path.startswith("memory/") and item.enabled and not is_conflicted_copy(item.path)
    ]
    return [
        path for path in (*pages, *lessons) if tidy(path) not in reached and path not in reached
    ]


def check_indexes(
    folder: ReadableBrain, pages: Mapping[str, str], items: Collection[Item]
) -> Iterator[Finding]:
    """Yield the problems in the index `pages`, given as text by path, and each unlisted file."""
    by_path = {item.path: item for item in items}
    for path, text in pages.items():
        yield from _check_lines(folder, path, text)
        if not layout.is_hub(path):
            yield from _check_length(folder.name, path, text, by_path)
    for path in unlisted(folder, pages, items):
        if path in pages:
            fix = f"Link to it from {layout.LESSON_INDEX}, or delete it."
            yield Finding(folder.name, path, "unlisted_hub", "No index leads to this hub.", fix)
        else:
            cause = "No index lists this lesson, so agents do not see it at the start."
            yield Finding(folder.name, path, "unlisted", cause, "Run `byheart lint --fix`.")


def _check_lines(folder: ReadableBrain, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each dead link and each line that is too long."""
    for number, line in _prose_lines(text):
        for name, paths in _links_in(folder, path, line):
            if not paths:
                cause = f"{name[:100]} is not there."
                fix = "Correct the link, or delete the line."
                yield Finding(folder.name, path, "dead_link", cause, fix, number)
        length = len(re.sub(r"\]\([^()]*\)", "]", line))
        if length > LONGEST_LINE:
            cause = f"This line has {length:,} characters; the limit is {LONGEST_LINE}."
            fix = "Keep a short summary here, and the detail in a lesson."
            yield Finding(folder.name, path, "long_line", cause, fix, number)


def _is_generated(page: str, line: str, items: Mapping[str, Item]) -> bool:
    """Return whether byheart wrote this line of an index."""
    name = listed_file(line) or ""
    item = items.get(f"{posixpath.dirname(page)}/{name}")
    return name.startswith(layout.HUB) or bool(item and is_generated_for(line, item))


def _check_length(brain: str, path: str, text: str, items: Mapping[str, Item]) -> Iterator[Finding]:
    """Yield a finding if an index is too long, and for each section that is."""
    fix = f"Move lines to a {layout.HUB}TOPIC.md beside it, and link to that."
    lines, size = len(text.splitlines()), len(text.encode())
    if lines > MOST_INDEX_LINES or size > MOST_INDEX_BYTES:
        cause = (
            f"It has {lines:,} lines and {size:,} bytes. An agent is given no more than "
            f"{MOST_INDEX_LINES} lines or {MOST_INDEX_BYTES:,} bytes of an index."
        )
        yield Finding(brain, path, "long_index", cause, fix)
    heading_line = 1
    section_lengths = {heading_line: 0}
    for number, line in _prose_lines(text):
        if line.startswith("#"):
            heading_line = number
            section_lengths[heading_line] = 0
        elif line.strip() and not _is_generated(path, line, items):
            section_lengths[heading_line] += 1
    for number, length in section_lengths.items():
        if length > LONGEST_SECTION:
            cause = f"This section has {length} lines of your own; the limit is {LONGEST_SECTION}."
            yield Finding(brain, path, "long_section", cause, fix, number)
