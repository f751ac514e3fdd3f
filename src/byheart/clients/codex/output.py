"""Read and replace what Codex shows the model of a search or a shell command."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json


def read(payload: Json) -> str:
    """Return the output in a payload that follows a tool."""
    response = payload.get("tool_response")
    return response if isinstance(response, str) else ""


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    # After a tool, a block only means that the model is given the reason as the result.
    return {**reply, "decision": "block", "reason": output}
