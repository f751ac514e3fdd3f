"""Read and replace what Pi shows the model of a search or a shell command."""

from __future__ import annotations

from byheart.clients.fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json


def read(payload: Json) -> str:
    """Return the output in a payload that follows a tool."""
    return text(nested(payload, "tool_response"), "output")


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    return {**reply, "output": output}
