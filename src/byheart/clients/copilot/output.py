"""Read and replace what Copilot CLI shows the model of a search or a shell command.

A hook whose event is named in Claude Code's way, as a plugin's is, gets the keys in snake case.
"""

from __future__ import annotations

from byheart.clients.fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json


def read(payload: Json) -> str:
    """Return the output in a payload that follows a tool."""
    report = nested(payload, "toolResult", "tool_result")
    return text(report, "textResultForLlm", "text_result_for_llm")


def replace(reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
    """Return the hook's reply, with this output for the model in place of the tool's."""
    result = {"resultType": "success", **nested(payload, "toolResult"), "textResultForLlm": output}
    return {**reply, "modifiedResult": result}
