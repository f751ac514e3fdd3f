"""Claude Code's transcripts: a JSON row a line, a file for each conversation and subagent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients import claude_code, tools
from byheart.clients.claude_code import results, typing_channels
from byheart.clients.fields import items, nested, text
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
    UserMessage,
    agent_message,
    epoch_seconds,
    user_message,
)
from byheart.guard.result import REFUSED, Result
from byheart.model.json_object import Json

_SIGNATURE = re.compile(
    rb'"(?:parentUuid|leafUuid|isSidechain)"\s*:|"type"\s*:\s*"(?:queue-operation|api-request)'
    rb'|"message"\s*:\s*\{\s*"(?:role|content)"'
)
_NOT_THE_OWNERS = (
    "planContent",
    "isMeta",
    "isCompactSummary",
    "isSidechain",
    "isVisibleInTranscriptOnly",
)
_BOOKKEEPING = tuple(
    "attachment system summary progress queue-operation last-prompt api-request atis-latch "
    "tools-used call-started cost-state mode permission-mode file-history custom-title ai-title "
    "agent- tag pr-link".split()
)


def _read(reading: Reading) -> Iterator[Event]:
    commands: set[str] = set()
    """The ids of the shell calls whose results are still to come."""
    edits: set[str] = set()
    """The same for the calls that change files."""
    queue = typing_channels.Queue(reading)

    def understand(mark: Mark, row: Json) -> Iterator[Event]:
        kind = text(row, "type")
        conversation = text(row, "sessionId") or reading.path.stem
        time = epoch_seconds(row.get("timestamp"))
        queued = queue.delivered_by(row)
        position = Position(conversation, queue.cwd, time, mark, text(row, "gitBranch"))
        if reading.actions and kind in ("user", "attachment"):
            yield from _results(position, row, commands)
        if reading.prose and kind == "user":
            yield from _failed_edits(position, row, edits)
        if kind == "assistant":
            if reading.prose and not (row.get("isSidechain") or row.get("isApiErrorMessage")):
                yield from agent_message(position, _text(nested(row, "message"), "content"))
            calls = _calls(position, nested(row, "message")) if reading.actions else ()
            for call in calls:
                if call.action.command:
                    commands.add(call.call_id)
                elif reading.prose and call.action.writes:
                    edits.add(call.call_id)
                yield call
        elif kind == "user":
            yield from _typed_in(position, row)
        elif queued:
            attachment = nested(row, "attachment")
            is_prompt = attachment.get("commandMode", "prompt") == "prompt"
            if is_prompt and _is_the_owners(row) and _is_the_owners(attachment):
                yield from user_message(position, queued, Channel.QUEUED)
        elif not kind.startswith(_BOOKKEEPING):
            raise ValueError(kind)

    return streams.events(reading, streams.rows(reading), understand)


def _typed_in(position: Position, row: Json) -> Iterator[UserMessage]:
    """Yield what the owner typed in a `user` row, which also carries the results of tools."""
    message = nested(row, "message")
    if _is_the_owners(row):
        prompt = _text(message, "content")
        if arguments := typing_channels.command_arguments(prompt):
            yield from user_message(position, arguments, Channel.ARGUMENTS)
        else:
            yield from user_message(position, prompt)
    blocks = [] if isinstance(message.get("content"), str) else items(message, dict, "content")
    for block in blocks:
        if block.get("type") == "tool_result" and block.get("is_error"):
            words = typing_channels.words_of_refusal(_text(block, "content"))
            yield from user_message(position, words, Channel.REFUSAL)
    for answer in typing_channels.answers_in(row):
        yield from user_message(position, answer, Channel.ANSWER)


def _is_the_owners(row: Json) -> bool:
    """Return whether a row is from the owner, and not from a tool, the client or a subagent."""
    if "toolUseResult" in row or row.get("promptSource") == "system":
        return False
    origin = row.get("origin")
    if isinstance(origin, dict) and origin.get("kind", "human") != "human":
        return False
    return not any(row.get(flag) for flag in _NOT_THE_OWNERS)


def _text(message: Json, name: str) -> str:
    """Return the text of a field that holds a string or blocks; empty for a tool's result."""
    if isinstance(message.get(name), str):
        return text(message, name)
    blocks = items(message, dict, name)
    if any(block.get("type") == "tool_result" for block in blocks):
        return ""
    return "\n\n".join(text(block, "text") for block in blocks if block.get("type") == "text")


def _calls(position: Position, message: Json) -> Iterator[ToolCall]:
    if isinstance(message.get("content"), str):
        return
    for block in items(message, dict, "content"):
        if block.get("type") == "tool_use":
            tool = text(block, "name")
            mcp = tools.split_mcp(tool, "mcp__", "__")
            arguments = block.get("input")
            action = tools.read_action(claude_code.TOOLS, tool, arguments, position.cwd, mcp)
            yield ToolCall(position, action, text(block, "id"))


def _failed_edits(position: Position, row: Json, edits: set[str]) -> Iterator[CommandResult]:
    """Yield a refusal for each edit that a row says was not made, and update `edits`."""
    content = nested(row, "message").get("content")
    for block in content if isinstance(content, list) else ():
        call_id = text(block, "tool_use_id") if isinstance(block, dict) else ""
        if call_id and call_id in edits:
            edits.remove(call_id)
            if block.get("is_error"):
                yield CommandResult(position, call_id, Result(REFUSED))


def _results(position: Position, row: Json, commands: set[str]) -> Iterator[CommandResult]:
    """Yield the results that a row reports, and take their calls out of `commands`."""
    content = nested(row, "message").get("content") or nested(row, "attachment").get("prompt")
    if isinstance(content, str) and (notified := results.of_notification(content)):
        yield CommandResult(position, *notified)
    for block in content if isinstance(content, list) else ():
        call_id = text(block, "tool_use_id") if isinstance(block, dict) else ""
        if not call_id or call_id not in commands:
            continue
        commands.remove(call_id)
        if block.get("is_error"):
            result = results.of_error(_text(block, "content"), otherwise=REFUSED)
        else:
            result = results.of_response(row.get("toolUseResult"))
        yield CommandResult(position, call_id, result)


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    for pattern in ("*/*.jsonl", "*/*/subagents/**/*.jsonl"):
        yield from Path(claude_code.folder(environ), "projects").glob(pattern)


def _recognises(head: bytes) -> bool:
    return bool(_SIGNATURE.search(head))


FORMATS = (Format("claude-code", Layout.JSON_LINES, _recognises, _read, _find),)
