"""Files of one JSON object a line, read so that a bad line costs only itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from byheart.formats.draft import Skipped, Source

_STRICT = json.JSONDecoder()
_LENIENT = json.JSONDecoder(strict=False)
_LONG = 4096
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]|(?:```|//|#)[^\n]*)*+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[}\]])')

Record = dict[str, object]


def records(source: Source) -> Iterator[tuple[int, Record] | Skipped]:
    """Each object with its line. They may share a line, span several or stand in an array."""
    text, at, line = source.text, 0, 1
    while True:
        start = gap.end() if (gap := _BETWEEN.match(text, at)) else at
        if start == len(text):
            return
        line += text.count("\n", at, start)
        value, at = _decode(text, start)
        if isinstance(value, dict):
            yield line, value
        else:
            yield Skipped(source.path, "It is not a whole JSON object.", line)
        line += text.count("\n", start, at)


def _decode(text: str, start: int) -> tuple[object, int]:
    """The value that starts here and its end; or None and the end of the line."""
    if _opens_long_line(text, start):
        # A whole array may stand on one line, which must not be copied for each of its objects.
        with suppress(ValueError, RecursionError):
            return _STRICT.raw_decode(text, start)
    end = len(text) if (found := text.find("\n", start)) < 0 else found
    line = text[start:end]
    if re.search(r",\s*[}\]]", line):
        line = _TRAILING_COMMA.sub(lambda comma: comma[1] or " ", line)
    try:
        value, length = _LENIENT.raw_decode(line)
    except (ValueError, RecursionError):
        return None, end
    return value, start + length if isinstance(value, dict) else end


def _opens_long_line(text: str, start: int) -> bool:
    """Or an indented object. Any other line that was cut short must not swallow the next."""
    head = text[start : start + _LONG]
    first, newline, _ = head.partition("\n")
    return first.strip() == "{" or (head[0] == "{" and len(head) == _LONG and not newline)
