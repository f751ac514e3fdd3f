"""Read and replace what Gemini CLI shows the model of a search or a shell command."""

from __future__ import annotations

from byheart.clients.dialect import joined
from byheart.clients.fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json


def read(payload: Json) -> str:
    """Return the output in a payload that follows a tool."""
    content = nested(payload, "tool_response").get("llmContent")
    return content if isinstance(content, str) else ""


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    # After a tool, a denial only means that the model is given the reason as the result.
    context = text(nested(reply, "hookSpecificOutput"), "additionalContext")
    return {**reply, "decision": "deny", "reason": joined(output, context)}
