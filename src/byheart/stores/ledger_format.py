"""The format of a ledger file: one operation on each line, in JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import fields

from byheart.model.changes import Operation, Touch

FOLDER = ".ledger"


def is_ledger(path: str) -> bool:
    """Return whether a path in a brain is a ledger file."""
    return path.startswith(f"{FOLDER}/") and path.endswith(".jsonl")


def read_lines(data: bytes) -> Iterator[tuple[bytes, Operation | None]]:
    """Yield each complete line of a ledger file with its operation, or None if it is damaged."""
    for raw in data.split(b"\n")[:-1]:
        try:
            operation = decode(raw)
        except (ValueError, TypeError, KeyError):
            operation = None
        yield raw + b"\n", operation


def encode(operation: Operation) -> bytes:
    """Return an operation's line. Empty values are left out, except for `id`."""
    line = {f.name: getattr(operation, f.name) for f in fields(operation)}
    line["files"] = [[file.path, file.before, file.after] for file in operation.files]
    kept = {key: value for key, value in line.items() if value not in ("", None) or key == "id"}
    return json.dumps(kept).encode() + b"\n"


def decode(raw: bytes) -> Operation:
    """Parse a line. Raises ValueError, TypeError or KeyError if it is damaged."""
    line = json.loads(raw)
    line["files"] = tuple(Touch(*file) for file in line["files"])
    return Operation(**{f.name: line[f.name] for f in fields(Operation) if f.name in line})
