"""Files of one JSON object a line, read so that a bad line costs only itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from byheart.formats.draft import Skipped, Source

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")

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
    end = len(text) if (found := text.find("\n", start)) < 0 else found
    # Only an indented object may go on: a line that was cut short must not swallow the next.
    spans_lines = text[start:end].strip() == "{"
    try:
        if spans_lines:
            return json.JSONDecoder().raw_decode(text, start)
        value, length = _DECODER.raw_decode(text[start:end])
    except (ValueError, RecursionError):
        return None, end
    return value, start + length if isinstance(value, dict) else end
