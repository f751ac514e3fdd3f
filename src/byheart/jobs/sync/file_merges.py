"""Merge two machines' versions of one file, in the way that suits its kind.

`ours` is this machine's version, `theirs` is the remote's, and `base` is the last that they shared.
"""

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
from byheart.stores import ledger_format
from byheart.verbs.checkin import TODAY

_LISTS = (layout.EXCLUDED, layout.DISMISSED, ".gitignore", ".gitattributes")
_MARKER = re.compile(rb"(?m)^(?:[<>|]{7} .*|={7}\r?)(?:\n|\Z)")


def is_list(path: str, *versions: bytes | None) -> bool:
    """Return whether a file's lines are independent, so that two sides cannot conflict."""
    return path in _LISTS or all(layout.is_listing(path, data) for data in versions)


def merged_list(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    """Merge a file of independent lines. Return None if no line is left."""
    if base and ours and theirs:
        with suppress(Conflict):  # Where it works, this also carries lines that were moved.
            return merge_item(base, ours, theirs)
    return merge_list(base, ours, theirs)


def without_markers(path: str, data: bytes) -> bytes:
    """Return an index without the conflict markers that someone committed in it."""
    return _MARKER.sub(b"", data) if has_markers(path, data) else data


def merged_ledger_file(path: str, ours: bytes, theirs: bytes) -> bytes:
    """Merge a file in .ledger/ by keeping the lines of both sides.

    Where both have an operation the shorter line wins, because a purge has shortened it.
    """
    if ours == theirs:
        return ours
    if path == REGISTER:  # The last line about a remote wins, so order and repeats matter.
        their_lines = theirs.splitlines()
        only_ours = ours.splitlines()
        for line in their_lines:
            with suppress(ValueError):
                only_ours.remove(line)
        return b"".join(line + b"\n" for line in (*their_lines, *only_ours))
    lines: dict[str | bytes, bytes] = {}
    for raw, operation in (*ledger_format.read_lines(theirs), *ledger_format.read_lines(ours)):
        key = operation.op if operation else raw
        lines[key] = min(lines.get(key, raw), raw, key=lambda line: (len(line), line))
    return b"".join(lines.values())


def merged_text(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """Merge an item or any other file. Raises `Conflict` if the two sides disagree."""
    if has_markers(path, theirs):
        raise Conflict("text")
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    try:
        if path == TODAY and _are_of_different_days(ours, theirs):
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


def _are_of_different_days(ours: bytes, theirs: bytes) -> bool:
    our_day, their_day = _day(ours), _day(theirs)
    return bool(our_day and their_day) and our_day != their_day


def _day(data: bytes) -> str:
    """Return a check-in's date, or "" if it has none."""
    match = re.search(r"(?m)^date:\W*(\d{4}-\d\d-\d\d)", decode(data).text)
    return match[1] if match else ""


def _undated(data: bytes) -> str:
    """Return an item's text without its `created` line."""
    return re.sub(r"(?m)^created: .*\n", "", decode(data).text, count=1)


def merged_settings(base: bytes | None, ours: bytes, theirs: bytes) -> tuple[bytes, bytes]:
    """Merge the settings key by key, and return two results.

    Where both sides changed a key, the first has their value and the second has ours.
    """
    import tomlkit

    try:
        base_values, our_values, their_values = (
            dict(_leaves(tomllib.loads(decode(data or b"").text))) for data in (base, ours, theirs)
        )
    except (Refusal, tomllib.TOMLDecodeError):
        return theirs, ours
    saved = decode(theirs)
    changed = [
        keys for keys in base_values | our_values if base_values.get(keys) != our_values.get(keys)
    ]
    changed_only_here = [
        keys for keys in changed if their_values.get(keys) == base_values.get(keys)
    ]

    def theirs_with(chosen: list[tuple[str, ...]]) -> bytes:
        document = tomlkit.parse(saved.raw)
        for keys in chosen:
            if our_values.get(keys) == their_values.get(keys):
                continue
            table: Any = document
            for key in keys[:-1]:
                table = table.setdefault(key, tomlkit.table())
            if keys in our_values:
                table[keys[-1]] = our_values[keys]
            else:
                del table[keys[-1]]
        return saved.encode(tomlkit.dumps(document))

    try:
        return theirs_with(changed_only_here), theirs_with(changed)
    except (AttributeError, TypeError):  # One side has a table where the other has a value.
        return theirs, ours


def _leaves(
    table: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each value in nested tables, after the keys that lead to it."""
    for key, value in table.items():
        keys = (*above, key)
        if isinstance(value, dict):
            yield from _leaves(value, keys)
        else:
            yield keys, value
