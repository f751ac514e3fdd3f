"""The format of a ledger file: one operation on each line, in JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime
from typing import Any

from byheart.model.changes import Operation, Touch

FOLDER = ".ledger"

_REQUIRED_TEXTS = ("op", "at", "by", "verb", "id", "kind")
_OPTIONAL_TEXTS = ("reason", "session", "undoes")
_LARGEST_SEQ = 2**62


def is_ledger(path: str) -> bool:
    """Return whether a path in a brain is a ledger file."""
    return path.startswith(f"{FOLDER}/") and path.endswith(".jsonl")


def read_lines(data: bytes) -> Iterator[tuple[bytes, Operation | None]]:
    """Yield each complete line of a ledger file with its operation, or None if it is damaged."""
    for raw in data.split(b"\n")[:-1]:
        try:
            operation = decode(raw)
        except ValueError:
            operation = None
        yield raw + b"\n", operation


def encode(operation: Operation) -> bytes:
    """Return an operation's line. Empty values are left out, except for `id`."""
    line = {f.name: getattr(operation, f.name) for f in fields(operation)}
    line["files"] = [[file.path, file.before, file.after] for file in operation.files]
    kept = {key: value for key, value in line.items() if value not in ("", None) or key == "id"}
    return json.dumps(kept).encode() + b"\n"


def decode(raw: bytes) -> Operation:
    """Return the operation on a line. Raises ValueError if the line is damaged."""
    line = parse(raw)
    line["files"] = tuple(Touch(*file) for file in line["files"])
    return Operation(**{f.name: line[f.name] for f in fields(Operation) if f.name in line})


def parse(raw: bytes) -> dict[str, Any]:
    """Return the values on a line. Raises ValueError unless each has its proper type."""
    try:
        line = json.loads(raw)
    except RecursionError:
        raise ValueError("the line nests too deep") from None
    if not isinstance(line, dict):
        raise ValueError("the line is not an object")
    line = {key: value for key, value in line.items() if value is not None}
    texts = [line.get(key) for key in _REQUIRED_TEXTS]
    texts += [line.get(key, "") for key in _OPTIONAL_TEXTS]
    seq = line.get("seq")
    files = line.get("files")
    has_texts = all(isinstance(text, str) for text in texts)
    has_seq = isinstance(seq, int) and 0 <= seq < _LARGEST_SEQ
    has_files = isinstance(files, list) and all(map(_is_touch, files))
    if not (has_texts and has_seq and has_files):
        raise ValueError("a value is missing, or has the wrong type")
    datetime.fromisoformat(line["at"])  # Raises ValueError if it is no time.
    return line


def _is_touch(value: object) -> bool:
    """Return whether a value is a path with its hashes before and after."""
    match value:
        case [str(), str() | None, str() | None]:
            return True
    return False
