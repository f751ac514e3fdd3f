"""Read a file of JSON objects, usually one a line. A bad line is skipped and the rest are read."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from byheart.formats.draft import Skipped, Source

_STRICT = json.JSONDecoder()
_LENIENT = json.JSONDecoder(strict=False)
_LONG_LINE = 4096
_SEPARATORS = re.compile(r"(?:[\s,\[\]\ufeff]|(?:```|//|#)[^\n]*)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[}\]])')

Record = dict[str, object]


class NumberedRecord(NamedTuple):
    """A JSON object, and the line on which it starts."""

    line: int
    record: Record


def records(source: Source) -> Iterator[NumberedRecord | Skipped]:
    """Yield each object in a file. Objects may share a line, span several or be in an array."""
    text = source.text
    end = 0
    line = 1
    while True:
        gap = _SEPARATORS.match(text, end)
        start = gap.end() if gap else end
        if start == len(text):
            return
        line += text.count("\n", end, start)
        value, end = _decode(text, start)
        if isinstance(value, dict):
            yield NumberedRecord(line, value)
        else:
            yield Skipped(source.path, "It is not a whole JSON object.", line)
        line += text.count("\n", start, end)


def _decode(text: str, start: int) -> tuple[object, int]:
    """Return the value that starts here and the offset of its end, or None and the line's end."""
    if _opens_large_object(text, start):
        # A whole array may stand on one line, which must not be copied for each of its objects.
        with suppress(ValueError, RecursionError):
            return _STRICT.raw_decode(text, start)
    end = text.find("\n", start)
    if end < 0:
        end = len(text)
    line = text[start:end]
    if re.search(r",\s*[}\]]", line):
        line = _TRAILING_COMMA.sub(lambda comma: comma[1] or " ", line)
    try:
        value, length = _LENIENT.raw_decode(line)
    except (ValueError, RecursionError):
        return None, end
    return value, start + length if isinstance(value, dict) else end


def _opens_large_object(text: str, start: int) -> bool:
    """Return whether an object starts here that is indented over lines, or is on a very long one.

    Any other line is decoded by itself, so that one that was cut short does not swallow the next.
    """
    head = text[start : start + _LONG_LINE]
    first_line, newline, _ = head.partition("\n")
    is_long_line = len(head) == _LONG_LINE and not newline
    return first_line.strip() == "{" or (head[0] == "{" and is_long_line)
