"""Copilot CLI's transcripts: a row of `type` and `data` a line, the first about the session."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from byheart.clients import copilot, tools
from byheart.clients.copilot import todos
from byheart.clients.copilot.results import shell_id
from byheart.clients.fields import decoded, nested, text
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
from byheart.guard.action import Action
from byheart.guard.result import FAILED, REFUSED, RUNNING, Result, exited
from byheart.model.json_object import Json

_SIGNATURE = re.compile(rb'"type"\s*:\s*"(?:session\.start|user\.message|assistant\.turn_start)"')
_BOOKKEEPING = tuple(
    "session. assistant. tool. hook. permission. subagent. system. skill. user_input. model. "
    "external_tool. abort".split()
)
_REFUSAL = "The user rejected this tool call. User feedback: "
_OWN_ANSWER = "User responded: "
_SHELLS = ("bash", "powershell")
_END_OF_OUTPUT = re.compile(r"^<(?:shellId: |exited with |command with |command started )", re.M)


class _Session:
    """Reads the rows of one transcript in order, keeping what later rows depend on."""

    def __init__(self, reading: Reading) -> None:
        head = streams.first_row(reading).get("data")
        start = head if isinstance(head, dict) else {}
        context = start["context"] if isinstance(start.get("context"), dict) else {}
        self._reading = reading
        self._conversation = str(start.get("sessionId") or reading.path.parent.name)
        self._cwd = str(context.get("cwd") or "")
        self._branch = str(context.get("branch") or "")
        self._running_tools: dict[str, str] = {}
        """The tool of each call that has not ended, by the call's id."""
        self._background_calls: dict[str, str] = {}
        """The call that started each command in the background, by its shell's id."""
        self._todo_scripts: dict[str, str] | None = None
        """The SQL about to-dos so far, by the call's id. None until some is met."""
        self._todos: list[dict[str, str]] = []
        self._reason_for_holding = ""
        """What a hook said when it held a stop. It comes back as an unmarked user's message."""

    def understand(self, mark: Mark, row: Json) -> Iterator[Event]:
        """Yield the events in one row, or raise ValueError for an unknown kind."""
        kind, data = text(row, "type"), nested(row, "data")
        time = epoch_seconds(row.get("timestamp"))
        position = Position(self._conversation, self._cwd, time, mark, self._branch)
        is_subagents = bool(row.get("agentId") or data.get("parentToolCallId"))
        if kind == "user.message":
            message = text(data, "content")
            is_injected = data.get("source") not in (None, "user")
            if not (is_subagents or is_injected or message.strip() == self._reason_for_holding):
                was_queued = data.get("delivery") in ("steering", "queued")
                channel = Channel.QUEUED if was_queued else Channel.PROMPT
                yield from user_message(position, message, channel)
        elif kind == "assistant.message":
            if self._reading.prose and not is_subagents:
                yield from agent_message(position, text(data, "content"))
        elif kind == "tool.execution_start":
            yield from self._started(position, data)
        elif kind == "tool.execution_complete":
            yield from self._ended(position, data)
        elif kind == "system.notification":
            notice = nested(data, "kind")
            if notice.get("exitCode") is not None:
                result = exited(notice["exitCode"], "")
                yield from self._ended_in_background(position, text(notice, "shellId"), result)
        elif kind == "hook.end" and data.get("hookType") == "agentStop":
            self._reason_for_holding = text(nested(data, "output"), "reason").strip()
        elif kind in ("session.resume", "session.context_changed"):
            context = nested(data, "context") or data
            self._cwd = text(context, "cwd") or self._cwd
            self._branch = text(context, "branch") or self._branch
        elif not kind.startswith(_BOOKKEEPING):
            raise ValueError(kind)

    def _started(self, position: Position, data: Json) -> Iterator[ToolCall]:
        tool, call_id = text(data, "toolName"), text(data, "toolCallId")
        self._running_tools[call_id] = tool
        if self._reading.actions:
            arguments = decoded(data.get("arguments"))
            mcp = copilot.split_mcp(tool)
            action = tools.read_action(copilot.TOOLS, tool, arguments, self._cwd, mcp)
            yield ToolCall(position, action, call_id)
        if self._reading.prose and (script := _todo_script(data)):
            if self._todo_scripts is None:
                self._todo_scripts = _todo_scripts_before(self._reading.path, position.mark)
            self._todo_scripts[call_id] = script

    def _ended(self, position: Position, data: Json) -> Iterator[Event]:
        """Yield a command's result, and what the owner typed to refuse or answer the call."""
        call_id = text(data, "toolCallId")
        tool = self._running_tools.pop(call_id, "")
        error = text(nested(data, "error"), "message")
        content = text(nested(data, "result"), "content")
        if error.startswith(_REFUSAL):
            yield from user_message(position, error.removeprefix(_REFUSAL), Channel.REFUSAL)
        elif tool == "ask_user" and content.startswith(_OWN_ANSWER):
            yield from user_message(position, content.removeprefix(_OWN_ANSWER), Channel.ANSWER)
        if self._todo_scripts and call_id in self._todo_scripts:
            if error:
                del self._todo_scripts[call_id]
            elif (listed := todos.after(self._todo_scripts.values())) != self._todos:
                self._todos = listed
                action = Action("todo_write", self._cwd, arguments={"todos": listed})
                yield ToolCall(position, action)
        if tool in copilot.POLLING_TOOLS:
            if not error and (result := _result(data)).outcome != RUNNING:
                yield from self._ended_in_background(position, shell_id(content), result)
        elif self._reading.actions and (tool in _SHELLS or "shellExecution" in data):
            result = _result(data)
            if result.outcome == RUNNING:
                self._background_calls[shell_id(content)] = call_id
            yield CommandResult(position, call_id, result)
        elif self._reading.prose and error:
            yield CommandResult(position, call_id, Result(REFUSED))

    def _ended_in_background(
        self, position: Position, shell: str, result: Result
    ) -> Iterator[CommandResult]:
        if shell in self._background_calls:
            yield CommandResult(position, self._background_calls.pop(shell), result)


def _todo_script(call: Json) -> str:
    """Return the SQL of a call that is about the to-do list, or an empty text."""
    arguments = decoded(call.get("arguments"))
    if call.get("toolName") != "sql" or not isinstance(arguments, dict):
        return ""
    script = str(arguments.get("query"))
    return script if "todo" in script.lower() else ""


def _todo_scripts_before(path: Path, end: Mark) -> dict[str, str]:
    """Return the earlier SQL about to-dos, which a reading that resumes has not seen."""
    scripts = {}
    for mark, row in streams.rows(Reading(path)):
        if mark >= end:
            break
        data = row.get("data")
        if not isinstance(data, dict):
            continue
        if row.get("type") == "tool.execution_start" and (script := _todo_script(data)):
            scripts[str(data.get("toolCallId"))] = script
        elif row.get("type") == "tool.execution_complete" and data.get("error"):
            scripts.pop(str(data.get("toolCallId")), None)
    return scripts


def _result(data: Json) -> Result:
    """Return the result in the row that ends a shell call."""
    if error := nested(data, "error"):
        was_refused = error.get("code") in ("denied", "rejected")
        return Result(REFUSED if was_refused else FAILED, text(error, "message"))
    content = text(nested(data, "result"), "content")
    output, *after_output = _END_OF_OUTPUT.split(content, maxsplit=1)
    status = nested(data, "shellExecution").get("exitCode")
    if status is None and after_output:  # Earlier versions give it only in the last line.
        ended = re.search(r"exit code (-?\d+)>", after_output[0])
        if not ended:
            return Result(RUNNING, output.rstrip())
        status = ended[1]
    return exited(status, output.rstrip())


def _read(reading: Reading) -> Iterator[Event]:
    return streams.events(reading, streams.rows(reading), _Session(reading).understand)


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    return Path(copilot.folder(environ), "session-state").glob("*/events.jsonl")


def _recognises(head: bytes) -> bool:
    return bool(_SIGNATURE.search(head))


FORMATS = (Format("copilot", Layout.JSON_LINES, _recognises, _read, _find),)
