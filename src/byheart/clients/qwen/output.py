"""Read and replace what Qwen Code shows the model of a search or a shell command."""

from __future__ import annotations

from byheart.clients.dialect import joined
from byheart.clients.fields import nested, text
from byheart.clients.gemini.output import read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json

__all__ = ["read", "replace"]


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    # After a tool, this stops only the call: the model gets the reason as its result, and goes on.
    context = text(nested(reply, "hookSpecificOutput"), "additionalContext")
    return {**reply, "continue": False, "stopReason": joined(output, context)}
