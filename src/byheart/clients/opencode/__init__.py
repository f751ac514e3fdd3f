"""OpenCode's callbacks, as `plugin.js` passes them on, and the plugin's answers."""

from __future__ import annotations

import os

from byheart.clients import tools
from byheart.clients.dialect import follows_command, joined
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, items, nested, start_source, text, working_folder
from byheart.guard.result import FAILED, REFUSED, RUNNING, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.guard.action import Action
    from byheart.model.json_object import Json

TITLE = "OpenCode"
PROGRAMS = ("opencode",)
TRAITS = Traits("opencode", context_before_tool=False, reports_end=False)
KINDS: dict[str, Kind] = {
    "experimental.chat.system.transform": "start",
    "chat.message": "prompt",
    "tool.execute.before": "before_tool",
    "tool.execute.after": "after_tool",
    "session.idle": "stop",
}
TOOLS = {
    "bash": tools.shell,
    "read": tools.read,
    "grep": tools.search,
    "write": tools.write,
    "edit": tools.edit,
    "multiedit": tools.edit,
    "apply_patch": tools.patch,
    "patch": tools.patch,
    "skill": tools.skill,
    "task": tools.spawn,
}


class Variant:
    """OpenCode, or a fork of it that has its own name for its folders, files and variables."""

    def __init__(self, traits: Traits, background_tool: str = "") -> None:
        self.traits = traits
        self.name = traits.name
        self.background_tool = background_tool
        """A tool that starts a `command` in the background, and without one lists or stops them."""
        self.tools = {**TOOLS, background_tool: tools.shell} if background_tool else TOOLS

    def read(self, payload: Json) -> Event:
        """Return the event that a payload describes."""
        name = text(payload, "hook_event_name")
        inputs, output = nested(payload, "input"), nested(payload, "output")
        session, parent = text(inputs, "sessionID"), text(payload, "parent")
        kind = KINDS.get(name, "other")
        event = Event(
            self.traits,
            "subagent" if parent and kind == "start" else kind,
            name=name,
            session=parent or session,
            cwd=working_folder(text(payload, "directory")),
            agent_id=session if parent else "",
            agent_type=text(payload, "agent") if parent else "",
            headless=payload.get("headless") is True,
        )
        event.call_id = text(inputs, "callID")
        if event.kind == "start":
            event.source = start_source(payload)
        elif kind == "prompt" and not parent:
            parts = [part for part in items(output, dict, "parts") if not part.get("synthetic")]
            event.prompt = joined(*(text(part, "text") for part in parts))
        elif kind in ("before_tool", "after_tool"):
            tool = text(inputs, "tool")
            arguments = (output if kind == "before_tool" else inputs).get("args")
            mcp = _split_mcp(tool, items(payload, str, "servers") or ["byheart"])
            event.action = self.action(tool, arguments, event.cwd, mcp)
        if follows_command(event) or name == "tool.execute.error":
            event.result = self.result(text(inputs, "tool"), output)
        return event

    def action(self, tool: str, arguments: object, cwd: str, mcp: tuple[str, str] | None) -> Action:
        """Return the action of one tool call."""
        if tool == self.background_tool:
            starts = isinstance(arguments, dict) and arguments.get("action", "start") == "start"
            return tools.read_action(self.tools if starts else {}, tool, arguments, cwd)
        return tools.read_action(self.tools, tool, arguments, cwd, mcp)

    def result(self, tool: str, state: Json) -> Result:
        """Return the result in a shell call's output, or in its state as a transcript has it."""
        if tool and tool == self.background_tool and not state.get("error"):
            return Result(RUNNING)
        return _result_of(state)

    def folder(self, environ: Environ) -> str:
        """Return the folder of the user's config."""
        base = environ.get("XDG_CONFIG_HOME") or os.path.join(home(environ), ".config")
        return os.path.join(base, self.name)

    def data_folder(self, environ: Environ) -> str:
        """Return the folder of the database of conversations."""
        base = environ.get("XDG_DATA_HOME") or os.path.join(home(environ), ".local", "share")
        return os.path.join(base, self.name)

    def plugin(self, environ: Environ) -> str:
        """Return the path of byheart's plugin."""
        return os.path.join(self.folder(environ), "plugins", "byheart.js")


VARIANT = Variant(TRAITS)


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    return VARIANT.read(payload)


def _result_of(state: Json) -> Result:
    if error := text(state, "error"):  # A command that merely fails is no error.
        return Result(FAILED if "aborted" in error else REFUSED, error)
    metadata, output = nested(state, "metadata"), text(state, "output")
    was_killed = "exit" in metadata and metadata["exit"] is None
    return Result(FAILED, output) if was_killed else exited(metadata.get("exit"), output)


def _split_mcp(tool: str, servers: list[str]) -> tuple[str, str] | None:
    """Return the server and the tool in a name SERVER_TOOL, or None for a built-in tool."""
    owners = [server for server in servers if tool.startswith(f"{server}_")]
    if not owners or tool in TOOLS:
        return None
    server = max(owners, key=len)
    return server, tool[len(server) + 1 :]


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives the plugin this answer."""
    reply: dict[str, object] = {"notice": answer.notice} if answer.notice else {}
    if answer.decision == "block":
        return {**reply, "decision": "deny", "reason": joined(answer.reason, answer.context)}
    return {**reply, "context": answer.context} if answer.context else reply


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return VARIANT.folder(environ)


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    return [VARIANT.plugin(environ)]
