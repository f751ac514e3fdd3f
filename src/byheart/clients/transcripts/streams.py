"""Read files of any size in little memory, counting what cannot be read."""

from __future__ import annotations

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from byheart.clients.transcripts.events import START, Event, Mark, Reading
from byheart.model.encoding import decode
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal

LONGEST_RECORD = 4 * 1024 * 1024
_CHUNK = 1024 * 1024
_MESSAGES = re.compile(r'"messages"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.?)*+("?)|[{}\[\]]', re.DOTALL)


def _wide_encoding(path: Path) -> str | None:
    """Return "utf_16" or "utf_32" for a file whose byte order mark says so, or else None.

    Clients write UTF-8, but PowerShell saves what one printed as UTF-16.
    """
    with path.open("rb") as file:
        try:
            start = decode(file.read(4))
        except Refusal:
            return None
    is_wide = start.mark and start.codec != "utf_8"
    return start.codec.rpartition("_")[0] if is_wide else None


def opened(path: Path) -> TextIO:
    """Open a transcript as text."""
    return path.open(encoding=_wide_encoding(path) or "utf-8-sig", errors="replace")


def _wide_lines(reading: Reading) -> Iterator[tuple[Mark, bytes]]:
    with opened(reading.path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), ""), 1):
            yield (0, number), line.encode()


def lines(reading: Reading) -> Iterator[tuple[Mark, bytes]]:
    """Yield each line from `reading.position` on, and count those that are too long.

    A last line with no end may still be being written, so the position stays before it.
    """
    offset, number = reading.position
    reported = offset
    if _wide_encoding(reading.path):
        yield from _wide_lines(reading)
        return
    with reading.path.open("rb") as file:
        file.seek(offset)
        while line := file.readline(LONGEST_RECORD):
            mark = offset, number
            size = len(line)
            end = line  # The last piece of it, if the line is too long to read at once.
            while size >= LONGEST_RECORD and end and not end.endswith(b"\n"):
                end = file.readline(_CHUNK)
                size += len(end)
            offset += size
            number += 1
            if end.endswith(b"\n"):
                reading.position = offset, number
            if reading.advance and offset - reported > _CHUNK:
                reported = offset
                reading.advance(offset)
            if size > len(line):
                reading.skipped["huge"] += 1
            else:
                yield mark, line.removeprefix(BOM_UTF8)


def text_lines(reading: Reading) -> Iterator[tuple[Mark, str]]:
    """Yield each line as text, without its line ending."""
    for mark, line in lines(reading):
        yield mark, line.decode("utf-8", "replace").rstrip("\r\n")


def decoded(reading: Reading, data: bytes | str) -> Json | None:
    """Return the JSON object in a record, or None after counting the record as skipped."""
    try:
        row = json.loads(data if isinstance(data, str) else data.decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        reading.skipped["torn"] += 1
        return None
    if not isinstance(row, dict):
        reading.skipped["unknown"] += 1
        return None
    return row


def rows(reading: Reading) -> Iterator[tuple[Mark, Json]]:
    """Yield the objects of a file that has one on each line."""
    for mark, line in lines(reading):
        if not line.isspace() and (row := decoded(reading, line)) is not None:
            yield mark, row


def first_row(reading: Reading) -> Json:
    """Return the first object of a file that has one on each line, wherever the reading is."""
    for _, row in rows(Reading(reading.path, position=START)):
        return row
    return {}


def events(
    reading: Reading,
    records: Iterator[tuple[Mark, Json]],
    understand: Callable[[Mark, Json], Iterator[Event]],
) -> Iterator[Event]:
    """Yield the events in each record. `understand` raises ValueError for an unknown shape."""
    for mark, record in records:
        try:
            yield from understand(mark, record)
        except ValueError:
            reading.skipped["unknown"] += 1


def document(reading: Reading) -> tuple[Json, Iterator[tuple[Mark, Json]]]:
    """Return the fields before the long `messages` list of a JSON object, and its members."""
    with opened(reading.path) as file:
        head = file.read(_CHUNK)
    opening = _MESSAGES.search(head)
    if not opening:
        reading.skipped["torn"] += 1
        return {}, iter(())
    fields = decoded(reading, head[head.find("{") : opening.end()] + "]}")
    return fields or {}, _members(reading, opening.end())


def _members(reading: Reading, start: int) -> Iterator[tuple[Mark, Json]]:
    """Yield the objects of the list that begins at `start`, with little of the file in memory."""
    decoder = json.JSONDecoder()
    number = 0
    with opened(reading.path) as file:
        file.read(start)
        buffer, at = "", 0
        consumed = start
        has_more = True
        while True:
            if has_more and len(buffer) - at < LONGEST_RECORD:
                added = file.read(LONGEST_RECORD)
                buffer, at = buffer[at:] + added, 0
                has_more = bool(added)
                consumed += len(added)
                if reading.advance:
                    reading.advance(consumed)
            if gap := _BETWEEN.match(buffer, at):
                at = gap.end()
            if not buffer.startswith("{", at):
                if not buffer.startswith("]", at):
                    reading.skipped["torn"] += 1
                return
            number += 1
            member: Any
            try:
                member, at = decoder.raw_decode(buffer, at)
            except (ValueError, RecursionError):
                rest, size = _past_object(buffer[at:], file.read)
                reading.skipped["huge" if size >= LONGEST_RECORD else "torn"] += 1
                if rest is None:
                    return
                buffer, at = rest, 0
            else:
                yield (number, 0), member


def _past_object(buffer: str, read: Callable[[int], str]) -> tuple[str | None, int]:
    """Skip the object that opens `buffer`.

    Return the text after it, or None if it never closes, and about how long it was.
    """
    depth = size = 0
    while True:
        carried = ""
        for token in _STRING_OR_BRACKET.finditer(buffer):
            closing_quote = token[1]  # None for a bracket.
            if closing_quote == "":  # The string goes on in the next chunk, perhaps mid-escape.
                slashes = len(buffer) - len(buffer.rstrip("\\"))
                carried = '"\\' if slashes % 2 else '"'
            elif closing_quote is None:
                depth += 1 if token[0] in "{[" else -1
                if not depth:
                    return buffer[token.end() :], size + token.end()
        size += len(buffer)
        if not (more := read(_CHUNK)):
            return None, size
        buffer = carried + more
