"""How Codex reports the end of a shell command. Only its transcript has the exit status."""

from __future__ import annotations

import os

from byheart.clients.fields import nested, text
from byheart.guard.result import REFUSED, UNKNOWN, Result, exited
from byheart.machine import quickjson, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json

_TAIL_SIZES = (64 * 1024, 8 * 1024 * 1024)
"""How many bytes of a transcript's end are searched. A command's row holds all of its output."""


def of_item(item: Json) -> Result:
    """Return the result in a transcript's `CommandExecution` item."""
    output = text(item, "aggregated_output")
    if item.get("status") == "declined":
        return Result(REFUSED, output)
    return exited(item.get("exit_code"), output)


def of_payload(payload: Json) -> Result:
    """Return the result of the call that a `PostToolUse` payload is for."""
    call_id = text(payload, "tool_use_id")
    for size in _TAIL_SIZES:
        for line in reversed(_last_lines(text(payload, "transcript_path"), size)):
            if item := _completed_item(line, call_id):
                return of_item(item)
    output = payload.get("tool_response")
    return Result(UNKNOWN, output if isinstance(output, str) else "")


def _last_lines(path: str, size: int) -> list[bytes]:
    """Return the lines in the last `size` bytes of a file, or none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read().split(b"\n")
    except OSError:
        return []


def _completed_item(line: bytes, call_id: str) -> Json | None:
    """Return the item in a transcript's line, if that line records the end of this call."""
    if not (line.startswith(b"{") and call_id.encode() in line and b"item_completed" in line):
        return None
    try:
        item = nested(nested(quickjson.loads(stash.utf8_text(line)), "payload"), "item")
    except ValueError:  # The line is cut short.
        return None
    return item if item.get("id") == call_id else None
