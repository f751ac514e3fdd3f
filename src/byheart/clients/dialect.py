"""Read and write the hook JSON that began with Claude Code, and that most clients follow."""

from __future__ import annotations

from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import own_words, start_source, text, working_folder
from byheart.clients.tools import read_action
from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from byheart.clients.events import Kind
    from byheart.clients.tools import Reader
    from byheart.model.json_object import Json

KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "SubagentStart": "subagent",
    "Stop": "stop",
    "SessionEnd": "end",
}


def read(
    client: Traits,
    payload: Json,
    kinds: Mapping[str, Kind],
    readers: Mapping[str, Reader],
    *,
    mcp: tuple[str, str] | None,
    headless: bool,
) -> Event:
    """Return the event that a payload in this shape describes.

    `kinds` maps the client's event names and `readers` its tool names. `mcp` is the server and the
    tool, if the call is to an MCP server.
    """
    name = text(payload, "hook_event_name")
    event = Event(
        client,
        kinds.get(name, "other"),
        name=name,
        session=text(payload, "session_id"),
        cwd=working_folder(text(payload, "cwd")),
        agent_id=text(payload, "agent_id"),
        agent_type=text(payload, "agent_type"),
        headless=headless,
    )
    if event.kind == "start":
        event.source = start_source(payload)
    elif event.kind == "prompt" and not event.agent_id:
        event.prompt = own_words(text(payload, "prompt"))
    elif event.kind in ("before_tool", "after_tool"):
        tool = text(payload, "tool_name")
        event.action = read_action(readers, tool, payload.get("tool_input"), event.cwd, mcp)
        event.call_id = text(payload, "tool_use_id") or _digest(event.action.command or "")
    return event


def _digest(line: str) -> str:
    """Return a number that stands for a shell line, where a client gives its calls no ids."""
    _readable_part, _, number = places.key(line).rpartition("-")
    return number


def follows_command(event: Event) -> bool:
    """Return whether an event comes after a shell command, and so should have a result."""
    return event.kind == "after_tool" and bool(event.action and event.action.command)


def joined(*parts: str) -> str:
    """Return the parts that are not empty, as paragraphs."""
    return "\n\n".join(filter(None, parts))


def permission(answer: Answer) -> dict[str, object]:
    """Return the fields that deny a call or ask about it.

    No objection gives no fields, because an `allow` would skip the user's own approval.
    """
    if answer.decision == "allow":
        return {}
    decision = "ask" if answer.decision == "ask" else "deny"
    return {"permissionDecision": decision, "permissionDecisionReason": answer.reason}


def write(event: Event, answer: Answer, context: str) -> dict[str, object]:
    """Return an answer in this shape, with `context` as the text for the model."""
    reply: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if event.kind == "stop":
        if answer.decision == "block":
            reply |= {"decision": "block", "reason": answer.reason}
        return reply
    specific = permission(answer)
    if context:
        specific["additionalContext"] = context
    if specific:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    return reply
