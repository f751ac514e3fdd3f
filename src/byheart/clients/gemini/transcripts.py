"""Gemini CLI's transcripts: a header, then a message a line; earlier, one JSON document."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients import gemini, tools
from byheart.clients.fields import decoded, items, nested, text
from byheart.clients.gemini import results
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import (
    Channel,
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
from byheart.clients.transcripts.typed import own_answers
from byheart.guard.result import REFUSED, Result
from byheart.machine import stash
from byheart.model.json_object import Json

_SIGNATURE = re.compile(rb'"projectHash"\s*:|"type"\s*:\s*"gemini"')
_DOCUMENT = re.compile(rb'\A[^{]{0,3}\{[^{}]*"messages"\s*:\s*\[')
_RECENT_CALLS = 200


def _events(
    reading: Reading, header: Json, records: Iterator[tuple[Mark, Json]]
) -> Iterator[Event]:
    """Yield the events in the messages of one conversation, in either layout."""
    conversation = str(header.get("sessionId") or reading.path.stem)
    roots = (stash.read_lines(str(folder / ".project_root")) for folder in reading.path.parents)
    cwd = next((lines[0].strip() for lines in roots if lines), "")
    seen: deque[str] = deque(maxlen=_RECENT_CALLS)  # A row comes again as its calls progress.

    def understand(mark: Mark, row: Json) -> Iterator[Event]:
        kind = text(row, "type")
        position = Position(conversation, cwd, epoch_seconds(row.get("timestamp")), mark)
        if kind == "user":
            if header.get("kind") != "subagent":
                yield from user_message(position, _text(row))
        elif kind == "gemini":
            message_key = f"message {row.get('id', mark)}"
            is_new_prose = reading.prose and message_key not in seen
            if is_new_prose and header.get("kind") != "subagent" and _text(row):
                seen.append(message_key)
                yield from agent_message(position, _text(row))
            for answer in _own_answers(row):
                if (answer_key := f"answer {row.get('id', mark)} {answer}") not in seen:
                    seen.append(answer_key)
                    yield from user_message(position, answer, Channel.ANSWER)
            calls: list[Json] = items(row, dict, "toolCalls") if reading.actions else []
            for number, call in enumerate(calls):
                key = text(call, "id") or f"{row.get('id', mark)} {number}"
                if key not in seen:
                    seen.append(key)
                    tool = text(call, "name")
                    mcp = tools.split_mcp(tool, "mcp_", "_")
                    action = tools.read_action(gemini.TOOLS, tool, call.get("args"), cwd, mcp)
                    yield ToolCall(position, action, key)
                if call.get("name") == "run_shell_command":
                    yield from _results(position, key, call)
                elif reading.prose and call.get("status") in ("error", "cancelled"):
                    yield CommandResult(position, key, Result(REFUSED))
        elif kind not in ("info", "warning", "error") and not _is_bookkeeping(row):
            raise ValueError(kind)

    return streams.events(reading, records, understand)


def _results(position: Position, call_id: str, call: Json) -> Iterator[CommandResult]:
    """Yield the result of a shell call, if its row has one yet."""
    for part in items(call, dict, "result"):
        if response := nested(nested(part, "functionResponse"), "response"):
            report = text(response, "output", "error")
            result = results.of_report(report, is_error="error" in response)
            yield CommandResult(position, call_id, result)


def _own_answers(row: Json) -> Iterator[str]:
    """Yield what the owner wrote in answer to the `ask_user` calls of one of the agent's rows."""
    for call in items(row, dict, "toolCalls"):
        if call.get("name") != "ask_user":
            continue
        questions = items(nested(call, "args"), dict, "questions")
        for part in items(call, dict, "result"):
            output = decoded(nested(nested(part, "functionResponse"), "response").get("output"))
            if isinstance(output, dict):
                yield from own_answers(questions, nested(output, "answers").values())


def _is_bookkeeping(row: Json) -> bool:
    return "sessionId" in row or any(key.startswith("$") for key in row)


def _text(row: Json) -> str:
    if isinstance(row.get("content"), str):
        return text(row, "content")
    parts = items(row, dict, "content")
    if any("functionResponse" in part for part in parts):
        return ""
    return "\n\n".join(text(part, "text") for part in parts if not part.get("thought"))


def _chats(environ: Mapping[str, str], pattern: str) -> Iterator[Path]:
    return Path(gemini.folder(environ), "tmp").glob(f"*/chats/**/{pattern}")


FORMATS = (
    Format(
        "gemini",
        Layout.JSON_LINES,
        recognises=lambda head: bool(_SIGNATURE.search(head)),
        read=lambda reading: _events(reading, streams.first_row(reading), streams.rows(reading)),
        find=lambda environ, project: _chats(environ, "*.jsonl"),
    ),
    Format(
        "gemini-document",
        Layout.DOCUMENT,
        recognises=lambda head: bool(_DOCUMENT.search(head) and _SIGNATURE.search(head)),
        read=lambda reading: _events(reading, *streams.document(reading)),
        find=lambda environ, project: _chats(environ, "session-*.json"),
    ),
)
