"""The table of formats, and which of them a file is in."""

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
from byheart.formats.format import AT_PATH, Format
from byheart.formats.header import ALWAYS, split_header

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

_DATA = (memory_server, jsonl, skill, native)
"""Modules with `claims` and `read`, for files that are not cut into rules. The first claim wins."""

PLAIN = Format(
    name="plain", places=(), activation=lambda header, _: header.by_file(ALWAYS), includes=AT_PATH
)


def placed(path: str) -> Format | None:
    """The format whose client would find a file here."""
    found = [(f.folder_of(path), f) for f in FORMATS.values()]
    claims = [(len(folder), f) for folder, f in found if folder is not None]
    return min(claims, key=lambda claim: claim[0])[1] if claims else None


def named(path: str) -> Format | None:
    """The format of a file by its place, or else by its name."""
    name = path.rpartition("/")[2]
    loose = (f for f in FORMATS.values() if f.loose and re.fullmatch(f.loose, name, re.IGNORECASE))
    return placed(path) or next(loose, None)


def read(source: Source) -> Reading:
    for module in _DATA:
        if module.claims(source):
            reading: Reading = module.read(source)
            return reading
    return instructions.read(source, named(source.path) or _by_keys(source))


def _by_keys(source: Source) -> Format:
    keys = split_header(source.text)[0].values
    return next((f for f in FORMATS.values() if any(key in keys for key in f.keys)), PLAIN)
