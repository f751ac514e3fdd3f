"""Read and replace what Claude Code shows the model of a search or a shell command."""

from __future__ import annotations

from byheart.clients.fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json


def read(payload: Json) -> str:
    """Return the output in a payload that follows a tool."""
    response = payload.get("tool_response")
    return text(response, "stdout", "content") if isinstance(response, dict) else ""


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    response = nested(payload, "tool_response")
    key = "stdout" if "stdout" in response else "content"
    specific = {
        **nested(reply, "hookSpecificOutput"),
        "hookEventName": "PostToolUse",
        "updatedToolOutput": {**response, key: output},
    }
    return {**reply, "hookSpecificOutput": specific}
