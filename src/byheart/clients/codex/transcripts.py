"""Codex's transcripts: a row of `type` and `payload` a line, the first about the conversation."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlparse

from byheart.clients import codex, tools
from byheart.clients.codex import results
from byheart.clients.fields import absolute, decoded, items, nested, text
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
from byheart.guard.action import Action, Write
from byheart.model.json_object import Json

_SIGNATURE = re.compile(rb'"type"\s*:\s*"(?:session_meta|event_msg|response_item)"')
_BOOKKEEPING = ("session_meta", "world_state", "token_usage_record", "compacted")
_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_OWN_ANSWER = "user_note: "
_STRING = r'("(?:[^"\\\n]++|\\.)*+")'
_SCRIPTED = re.compile(
    rf'tools\.(?:exec_command\(\{{\s*"?cmd"?\s*:\s*{_STRING}\s*[,}}]|apply_patch\({_STRING}\))'
)


class _Rollout:
    """Reads the rows of one transcript in order, keeping what later rows depend on."""

    def __init__(self, reading: Reading) -> None:
        head = streams.first_row(reading).get("payload")
        meta = head if isinstance(head, dict) else {}
        source = meta.get("source")
        self._actions = reading.actions
        self._prose = reading.prose
        self._conversation = str(meta.get("id") or reading.path.stem)
        self._cwd = str(meta.get("cwd") or "")
        git = meta.get("git")
        self._branch = str(git.get("branch") or "") if isinstance(git, dict) else ""
        from_subagent = isinstance(source, dict) and "subagent" in source
        self._by_owner = meta.get("thread_source") != "subagent" and not from_subagent
        self._has_items = meta.get("history_mode") == "paginated"
        """Whether it records completed items. Earlier versions record only the model's calls."""
        self._scripted: list[Action] = []
        """Calls in the running script that have not been carried out. A denied one never is."""
        self._already_yielded: set[str | None] = set()
        """Commands that outlived their script, and so have been yielded already."""

    def understand(self, mark: Mark, row: Json) -> Iterator[Event]:
        """Yield the events in one row, or raise ValueError for an unknown kind."""
        kind, payload = text(row, "type"), nested(row, "payload")
        position = Position(
            self._conversation, self._cwd, epoch_seconds(row.get("timestamp")), mark, self._branch
        )
        if kind == "turn_context":
            self._cwd = text(payload, "cwd") or self._cwd
        elif kind == "event_msg":
            if self._by_owner:
                yield from user_message(
                    position, self._message(payload, "user_message", "UserMessage")
                )
            if self._by_owner and self._prose:
                reply = self._message(payload, "agent_message", "AgentMessage")
                yield from agent_message(position, reply)
            if self._actions and payload.get("type") == "item_completed":
                yield from self._completed(position, nested(payload, "item"))
        elif kind == "response_item":
            for answer in _own_answers(payload):
                yield from user_message(position, answer, Channel.ANSWER)
            if self._actions:
                for action in self._requested_actions(payload):
                    yield ToolCall(position, action, action.command or "")
        elif kind not in _BOOKKEEPING:
            raise ValueError(kind)

    def _message(self, payload: Json, event_type: str, item_type: str) -> str:
        """Return the text of a message of this type, or nothing for another event."""
        if payload.get("type") == event_type and not self._has_items:
            return text(payload, "message")
        item = nested(payload, "item") if payload.get("type") == "item_completed" else {}
        parts = items(item, dict, "content") if item.get("type") == item_type else []
        return "\n\n".join(text(part, "text") for part in parts)

    def _completed(self, position: Position, item: Json) -> Iterator[Event]:
        """Yield the call of an item that Codex has carried out, and a command's result."""
        kind = item.get("type")
        if kind == "CommandExecution":
            action = self._shell(item.get("command"), _folder(text(item, "cwd")))
            self._scripted = [a for a in self._scripted if a.command != action.command]
            call_id = action.command or ""  # A call that is read from a script has no other id.
            if action.command in self._already_yielded:
                self._already_yielded.remove(action.command)
            else:
                yield ToolCall(position, action, call_id)
            yield CommandResult(position, call_id, results.of_item(item))
        elif kind == "FileChange":
            self._scripted = [action for action in self._scripted if action.command]
            yield ToolCall(position, _file_change(nested(item, "changes"), self._cwd))
        elif kind == "McpToolCall":
            server, tool = text(item, "server"), text(item, "tool")
            arguments = decoded(item.get("arguments"))
            name = f"mcp__{server}__{tool}"
            action = tools.read_action({}, name, arguments, self._cwd, (server, tool))
            yield ToolCall(position, action)

    def _requested_actions(self, payload: Json) -> Iterator[Action]:
        """Yield the actions that the model asked for and that no completed item reports."""
        kind, name = payload.get("type"), text(payload, "name")
        if kind == "custom_tool_call" and name == "exec":
            self._scripted = [
                self._shell(json.loads(command)) if command else self._patch(json.loads(patch))
                for command, patch in _SCRIPTED.findall(text(payload, "input"))
            ]
        elif kind == "custom_tool_call_output":
            unfinished = self._scripted
            self._scripted = []
            self._already_yielded = {action.command for action in unfinished}
            yield from unfinished
        elif self._has_items and not (self._prose and name == "update_plan"):
            return
        elif kind == "custom_tool_call" and name == "apply_patch":
            yield self._patch(text(payload, "input"))
        elif kind == "local_shell_call":
            yield self._shell(nested(payload, "action").get("command"))
        elif kind == "function_call":
            arguments = decoded(payload.get("arguments"))
            if name in _SHELLS and isinstance(arguments, dict):
                yield self._shell(
                    arguments.get("cmd") or arguments.get("command"), text(arguments, "workdir")
                )
            else:
                mcp = tools.split_mcp(name, "mcp__", "__")
                yield tools.read_action(codex.TOOLS, name, arguments, self._cwd, mcp)

    def _shell(self, command: object, folder: str = "") -> Action:
        if isinstance(command, list):
            words = [str(word) for word in command]
            in_a_shell = len(words) == 3 and words[1] in ("-c", "-lc", "-Command")
            command = words[2] if in_a_shell else shlex.join(words)
        arguments = {"command": command, "workdir": folder}
        return tools.read_action(codex.TOOLS, "Bash", arguments, self._cwd)

    def _patch(self, body: str) -> Action:
        return tools.read_action(codex.TOOLS, "apply_patch", {"command": body}, self._cwd)


def _own_answers(payload: Json) -> Iterator[str]:
    """Yield what the owner wrote in answer to `request_user_input`, if this is its output."""
    output = payload.get("output")
    if payload.get("type") != "function_call_output" or not str(output).startswith('{"answers"'):
        return
    response = decoded(output)
    by_question = nested(response, "answers") if isinstance(response, dict) else {}
    for question in by_question:
        for answer in items(nested(by_question, question), str, "answers"):
            if answer.startswith(_OWN_ANSWER):
                yield answer.removeprefix(_OWN_ANSWER)


def _folder(named: str) -> str:
    """Return the path of a folder that may be named by a `file:` URL."""
    if not named.startswith("file:"):
        return named
    from urllib.request import url2pathname

    return url2pathname(urlparse(named).path)


def _file_change(changes: Json, cwd: str) -> Action:
    """Return the action of a `FileChange` item."""
    writes, deletes = [], []
    for name in changes:
        path, change = absolute(name, cwd), nested(changes, name)
        moved = text(change, "move_path")
        if change.get("type") == "delete" or moved:
            deletes.append(path)
        if change.get("type") == "add":
            writes.append(Write(path, content=text(change, "content")))
        elif change.get("type") != "delete":
            hunks = re.split(r"(?m)^@@.*\n", text(change, "unified_diff"))[1:]
            edits = [(_side(hunk, "-"), _side(hunk, "+"), False) for hunk in hunks]
            writes.append(Write(absolute(moved, cwd) if moved else path, edits=edits))
    return Action("apply_patch", cwd, writes=writes, deletes=deletes)


def _side(hunk: str, sign: str) -> str:
    """Return the text of a hunk before its change, for `-`, or after it, for `+`."""
    return "\n".join(line[1:] for line in hunk.splitlines() if line.startswith((sign, " ")))


def _read(reading: Reading) -> Iterator[Event]:
    return streams.events(reading, streams.rows(reading), _Rollout(reading).understand)


def _find(environ: Mapping[str, str], project: Path) -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        yield from Path(codex.folder(environ), name).rglob("rollout-*.jsonl")


def _recognises(head: bytes) -> bool:
    return bool(_SIGNATURE.search(head))


FORMATS = (Format("codex", Layout.JSON_LINES, _recognises, _read, _find),)
