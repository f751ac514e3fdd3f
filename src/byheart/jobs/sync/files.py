"""Merge two versions of one file. What sort of file it is decides how."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from byheart.jobs.sync.committing import has_markers
from byheart.machine.projects import REGISTER
from byheart.model import layout
from byheart.model.encoding import decode
from byheart.model.merging import Conflict, merge_item, merge_list
from byheart.model.refusal import Refusal
from byheart.search.schema import is_markdown
from byheart.stores import ledger
from byheart.verbs.checkin import TODAY

_LISTS = (layout.EXCLUDED, layout.DISMISSED, ".gitignore", ".gitattributes")
_MARKER = re.compile(rb"(?m)^(?:[<>|]{7} .*|={7}\r?)(?:\n|\Z)")


def is_list(path: str, *versions: bytes | None) -> bool:
    """Whether its lines are independent, so that two sides cannot disagree."""
    return path in _LISTS or all(layout.is_listing(path, data) for data in versions)


def merged_list(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    if base and ours and theirs:
        with suppress(Conflict):  # Where it works, this also carries lines that were moved.
            return merge_item(base, ours, theirs)
    return merge_list(base, ours, theirs)


def without_markers(path: str, data: bytes) -> bytes:
    """For an index that someone merged with git and committed as it was."""
    return _MARKER.sub(b"", data) if has_markers(path, data) else data


def merged_record(path: str, ours: bytes, theirs: bytes) -> bytes:
    """For a file of the ledger, which only grows. A line that a purge has shortened wins."""
    if ours == theirs:
        return ours
    if path == REGISTER:  # Its last line on a remote wins, so order counts and repeats do too.
        known = theirs.splitlines()
        own = ours.splitlines()
        for line in known:
            with suppress(ValueError):
                own.remove(line)
        return b"".join(line + b"\n" for line in (*known, *own))
    lines: dict[str | bytes, bytes] = {}
    for raw, operation in (*ledger.read_lines(theirs), *ledger.read_lines(ours)):
        key = operation.op if operation else raw
        lines[key] = min(lines.get(key, raw), raw, key=lambda line: (len(line), line))
    return b"".join(lines.values())


def merged_text(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """Raises `Conflict` where the two sides truly disagree."""
    if has_markers(path, theirs):
        raise Conflict("text")
    if theirs in (base, ours) or ours == base:
        return theirs if ours == base else ours
    try:
        if path == TODAY and len({_day(ours), _day(theirs)} - {""}) == 2:
            return max(ours, theirs, key=_day)
        if not is_markdown(path):
            raise Conflict("contents")
        if base is not None:
            return merge_item(base, ours, theirs)
        if _undated(ours) == _undated(theirs):
            return theirs
    except Refusal:
        pass
    raise Conflict("text")


def _day(data: bytes) -> str:
    found = re.search(r"(?m)^date:\W*(\d{4}-\d\d-\d\d)", decode(data).text)
    return found[1] if found else ""


def _undated(data: bytes) -> str:
    return re.sub(r"(?m)^created: .*\n", "", decode(data).text, count=1)


def merged_settings(base: bytes | None, ours: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """Key by key: the file with each disagreement settled their way, and settled ours."""
    import tomlkit

    try:
        was, mine, yours = (
            dict(_leaves(tomllib.loads(decode(data or b"").text))) for data in (base, ours, theirs)
        )
    except (Refusal, tomllib.TOMLDecodeError):
        return theirs, ours
    saved = decode(theirs)
    changed = [keys for keys in {**was, **mine} if was.get(keys) != mine.get(keys)]

    def having(chosen: list[tuple[str, ...]]) -> bytes:
        document = tomlkit.parse(saved.raw)
        for keys in (keys for keys in chosen if mine.get(keys) != yours.get(keys)):
            table: Any = document
            for key in keys[:-1]:
                table = table.setdefault(key, tomlkit.table())
            if keys in mine:
                table[keys[-1]] = mine[keys]
            else:
                del table[keys[-1]]
        return saved.encode(tomlkit.dumps(document))

    try:
        return having([keys for keys in changed if yours.get(keys) == was.get(keys)]), having(
            changed
        )
    except (AttributeError, TypeError):  # One side has a table where the other has a value.
        return theirs, ours


def _leaves(
    table: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        keys = (*above, key)
        yield from _leaves(value, keys) if isinstance(value, dict) else [(keys, value)]
