"""Qwen Code's transcripts: a row a line, each of which names its conversation and folder."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients import qwen, tools
from byheart.clients.fields import items, nested, text
from byheart.clients.qwen import results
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
from byheart.guard.result import REFUSED, UNKNOWN, Result
from byheart.model.json_object import Json

_SIGNATURE = re.compile(
    rb'^\{\s*"uuid"[^\n{]*"message"\s*:\s*\{\s*"role"\s*:\s*"\w+"\s*,\s*"parts"', re.MULTILINE
)
_CHANNELS = {"": Channel.PROMPT, "mid_turn_user_message": Channel.QUEUED}
"""By `subtype`. A user's row with any other is a notification or a scheduled prompt."""


class _Conversation:
    """Reads the rows of one file, in order."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.questions: list[Json] = []
        """What the agent last asked the owner."""
        self.commands: set[str] = set()
        """The ids of the shell calls that have no result yet."""

    def understand(self, mark: Mark, row: Json) -> Iterator[Event]:
        """Yield the events in one row, or raise ValueError for an unknown type."""
        kind, at = text(row, "type"), epoch_seconds(row.get("timestamp"))
        position = Position(
            text(row, "sessionId"), text(row, "cwd"), at, mark, text(row, "gitBranch")
        )
        parts: list[Json] = items(nested(row, "message"), dict, "parts")
        is_subagents = bool(row.get("isSidechain"))
        if kind == "user":
            channel = _CHANNELS.get(text(row, "subtype"))
            if channel and not is_subagents and row.get("provenance", "real_user") == "real_user":
                yield from user_message(position, _typed(row, parts), channel)
        elif kind == "assistant":
            if self.reading.prose and not is_subagents:
                yield from agent_message(position, _text(parts))
            for part in parts:
                yield from self._call(position, nested(part, "functionCall"))
        elif kind == "tool_result":
            yield from self._answers(position, nested(row, "toolCallResult").get("resultDisplay"))
            for part in parts:
                yield from self._result(position, nested(part, "functionResponse"))
        elif kind != "system":
            raise ValueError(kind)

    def _call(self, position: Position, call: Json) -> Iterator[ToolCall]:
        tool, arguments = qwen.unwrapped(text(call, "name"), call.get("args"))
        if tool == "ask_user_question" and isinstance(arguments, dict):
            self.questions = items(arguments, dict, "questions")
        if tool and self.reading.actions:
            mcp = tools.split_mcp(tool, "mcp__", "__")
            action = tools.read_action(qwen.TOOLS, tool, arguments, position.cwd, mcp)
            if action.command:
                self.commands.add(text(call, "id"))
            yield ToolCall(position, action, text(call, "id"))

    def _result(self, position: Position, reply: Json) -> Iterator[CommandResult]:
        call_id, response = text(reply, "id"), nested(reply, "response")
        is_error = "error" in response
        is_command = call_id in self.commands or reply.get("name") == "run_shell_command"
        if is_command and self.reading.actions:
            self.commands.discard(call_id)
            report = text(response, "output", "error")
            result = results.of_report(report, otherwise=REFUSED if is_error else UNKNOWN)
            yield CommandResult(position, call_id, result)
        elif is_error and self.reading.prose:
            yield CommandResult(position, call_id, Result(REFUSED))

    def _answers(self, position: Position, shown: object) -> Iterator[Event]:
        """Yield what the owner wrote in answer to the agent's questions."""
        if isinstance(shown, dict) and shown.get("type") == "ask_user_question_answers":
            answers = [pair.get("answer") for pair in items(shown, dict, "answers")]
            for answer in own_answers(self.questions, answers) if self.questions else ():
                yield from user_message(position, answer, Channel.ANSWER)


def _typed(row: Json, parts: list[Json]) -> str:
    """Return a user's row without the context that a hook added to it."""
    about = nested(row, "systemPayload")
    return text(about, "displayText") if "hookContext" in about else _text(parts)


def _text(parts: list[Json]) -> str:
    return "\n\n".join(text(part, "text") for part in parts if not part.get("thought"))


def _read(reading: Reading) -> Iterator[Event]:
    return streams.events(reading, streams.rows(reading), _Conversation(reading).understand)


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    projects = Path(qwen.projects_folder(environ))
    for pattern in ("*/chats/**/*.jsonl", "*/subagents/*/agent-*.jsonl"):
        yield from projects.glob(pattern)


FORMATS = (
    Format(
        "qwen",
        Layout.JSON_LINES,
        recognises=lambda head: bool(_SIGNATURE.search(head)),
        read=_read,
        find=_find,
    ),
)
