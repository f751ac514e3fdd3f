"""What an MCP client is told about the tools. Every conversation pays for it, so it is short."""

from __future__ import annotations

from byheart.model.json_object import Json
from byheart.server.operations import reads, writes
from byheart.server.operations.operation import Operation, declared_in

TOOLS = {operation.name: operation for operation in declared_in(writes, reads) if operation.tool}
"""Each tool by its name. The other modules of operations have none, and are slow to import."""


def definitions() -> list[Json]:
    """Return the tools as `tools/list` describes them."""
    return [_definition(operation) for operation in TOOLS.values()]


def _definition(operation: Operation) -> Json:
    required = [argument for argument in operation.arguments if argument.required]
    listed = required + [argument for argument in operation.arguments if argument.mcp]
    schema: Json = {
        "type": "object",
        "properties": {argument.name: argument.mcp_schema for argument in listed},
    }
    if needed := [argument.name for argument in required if not argument.mcp_optional]:
        schema["required"] = needed
    # No tool reaches beyond the brain, and every write can be undone.
    annotations = {"readOnlyHint": not operation.writes, "openWorldHint": False}
    if operation.writes:
        annotations["destructiveHint"] = False
    return {
        "name": operation.name,
        "description": operation.tool,
        "inputSchema": schema,
        "annotations": annotations,
    }
