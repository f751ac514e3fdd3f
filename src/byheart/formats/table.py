"""List the formats, and work out which one a file is in."""

from __future__ import annotations

import re

from byheart.formats import (
    agents,
    claude,
    cline,
    copilot,
    cursor,
    gemini,
    instructions,
    jsonl,
    kiro,
    memory_server,
    native,
    skill,
    windsurf,
)
from byheart.formats.draft import Reading, Source
from byheart.formats.format import Format
from byheart.formats.header import ALWAYS, split_header
from byheart.formats.includes import IncludeSyntax

FORMATS = {
    format.name: format
    for format in (
        claude.FORMAT,
        agents.FORMAT,
        gemini.FORMAT,
        cursor.FORMAT,
        copilot.FORMAT,
        windsurf.FORMAT,
        cline.FORMAT,
        kiro.FORMAT,
    )
}
"""The clients' instruction files, which are both read and written."""

_OTHER_READERS = (memory_server, jsonl, skill, native)
"""Modules with `claims` and `read`, for files that are not cut into rules. The first claim wins."""

# For a file that belongs to no client.
PLAIN = Format(
    name="plain",
    places=(),
    activation=lambda header, _: header.by_file(ALWAYS),
    includes=IncludeSyntax(),
)


def format_by_place(path: str) -> Format | None:
    """Return the format of the client that would load a file at this path, or None.

    Of several, it is the one whose pattern matches the most of the path.
    """
    candidates = [format for format in FORMATS.values() if format.folder_of(path) is not None]
    return min(candidates, key=lambda format: len(format.folder_of(path) or ""), default=None)


def format_by_place_or_name(path: str) -> Format | None:
    """Return the format of a file by its place, or else by its name, or None."""
    if format := format_by_place(path):
        return format
    name = path.rpartition("/")[2]
    for format in FORMATS.values():
        if format.loose and re.fullmatch(format.loose, name, re.IGNORECASE):
            return format
    return None


def read(source: Source) -> Reading:
    """Parse a file of any format into drafts, without following its includes."""
    if reading := read_whole(source):
        return reading
    format = format_of(source)
    return instructions.read(source, format, instructions.delivery_of(source, format))


def read_whole(source: Source) -> Reading | None:
    """Parse a file that is not cut into rules, such as data or a skill. None for any other."""
    for module in _OTHER_READERS:
        if module.claims(source):
            reading: Reading = module.read(source)
            return reading
    return None


def format_of(source: Source) -> Format:
    """Return a file's format by its place, its name or its frontmatter, or else the plain one."""
    if by_path := format_by_place_or_name(source.path):
        return by_path
    header, _ = split_header(source.text)
    for format in FORMATS.values():
        if any(key in header.values for key in format.keys):
            return format
    return PLAIN
