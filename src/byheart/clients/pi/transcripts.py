"""Pi's transcripts: a header, then an entry a line."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients import pi, tools
from byheart.clients.fields import items, nested, text
from byheart.clients.loaded_files import read_settings
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import (
    CommandResult,
    Event,
    Format,
    Layout,
    Mark,
    Position,
    Reading,
    ToolCall,
    agent_message,
    epoch_seconds,
    user_message,
)
from byheart.guard.result import REFUSED, SUCCEEDED, Result
from byheart.model.json_object import Json

_HEADER = re.compile(rb'\A\s*\{\s*"type"\s*:\s*"session"\s*,[^\n]*"cwd"\s*:')
_OTHER_ROLES = (
    "system",
    "custom",
    "hookMessage",
    "bashExecution",
    "branchSummary",
    "compactionSummary",
)


def _read(reading: Reading) -> Iterator[Event]:
    header = streams.first_row(reading)
    conversation, cwd = str(header.get("id") or reading.path.stem), str(header.get("cwd") or "")
    # A fork starts with a copy of its parent's entries, which must not count twice.
    forked_at = epoch_seconds(header.get("timestamp")) if header.get("parentSession") else None

    def understand(mark: Mark, row: Json) -> Iterator[Event]:
        if not text(row, "type"):
            raise ValueError("an entry has no type")
        at = epoch_seconds(row.get("timestamp"))
        is_copied = at and forked_at and at < forked_at
        if row["type"] == "message" and not is_copied:
            position = Position(conversation, cwd, at, mark)
            yield from _message(reading, position, nested(row, "message"))

    return streams.events(reading, streams.rows(reading), understand)


def _message(reading: Reading, position: Position, message: Json) -> Iterator[Event]:
    """Yield the events in one message, or raise ValueError for an unknown role."""
    role = text(message, "role")
    if role == "user":
        yield from user_message(position, _text(message))
    elif role not in ("assistant", "toolResult", *_OTHER_ROLES):
        raise ValueError(role)
    elif role == "assistant" and reading.actions:
        if reading.prose:
            yield from agent_message(position, _text(message))
        for part in items(message, dict, "content"):
            if part.get("type") == "toolCall":
                yield _call(position, part)
    elif role == "toolResult" and reading.actions:
        yield from _calls_of_a_script(reading, position, message)
        call_id, is_error = text(message, "toolCallId"), message.get("isError") is True
        if _is_shell(text(message, "toolName")):
            yield CommandResult(position, call_id, pi.result_of(_text(message), is_error))
        elif reading.prose and is_error:
            yield CommandResult(position, call_id, Result(REFUSED))


def _calls_of_a_script(reading: Reading, position: Position, message: Json) -> Iterator[Event]:
    """Yield the calls that a tool such as `codemode` made. Their output is not on record."""
    for call in items(nested(message, "nestedCalls"), dict, "calls"):
        yield _call(position, call)
        call_id, status = text(call, "id"), call.get("status")
        if _is_shell(text(call, "name")) and status == "ok":
            yield CommandResult(position, call_id, Result(SUCCEEDED))
        elif _is_shell(text(call, "name")) and status == "error":
            yield CommandResult(position, call_id, pi.result_of(text(call, "error"), True))
        elif reading.prose and status == "error":
            yield CommandResult(position, call_id, Result(REFUSED))


def _call(position: Position, call: Json) -> ToolCall:
    tool, arguments = text(call, "name"), nested(call, "arguments")
    if tool == "edit":
        arguments = _with_list_of_edits(arguments)
    action = tools.read_action(pi.TOOLS, tool, arguments, position.cwd, pi.split_mcp(tool))
    return ToolCall(position, action, text(call, "id"))


def _with_list_of_edits(arguments: Json) -> Json:
    """Return an edit's arguments as Pi mends them: models also send one edit, or JSON in a text."""
    edits = arguments.get("edits")
    if isinstance(edits, str):
        edits = json.loads(edits)
    return {**arguments, "edits": [edits] if isinstance(edits, dict) else edits}


def _is_shell(tool: str) -> bool:
    return pi.TOOLS.get(tool) is tools.shell


def _text(message: Json) -> str:
    if isinstance(message.get("content"), str):
        return text(message, "content")
    parts = items(message, dict, "content")
    return "\n\n".join(text(part, "text") for part in parts if part.get("type") == "text")


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    """Yield the transcripts in the usual folder, and in any that a variable or a setting names."""
    config = pi.folder(environ)
    named = [
        environ.get("PI_CODING_AGENT_SESSION_DIR"),
        read_settings(config, "settings.json").get("sessionDir"),
        read_settings(str(project), ".pi", "settings.json").get("sessionDir"),
    ]
    paths = list(Path(config, "sessions").glob("*/*.jsonl"))
    for name in named:
        if name and isinstance(name, str):
            paths += Path(project, os.path.expanduser(name)).glob("*Z_*.jsonl")  # TIME_ID.jsonl
    yield from dict.fromkeys(paths)


FORMATS = (
    Format(
        "pi",
        Layout.JSON_LINES,
        recognises=lambda head: bool(_HEADER.search(head)),
        read=_read,
        find=_find,
    ),
)
