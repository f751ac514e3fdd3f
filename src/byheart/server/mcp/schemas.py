"""What an MCP client is told about the tools. Every conversation pays for it, so it is short."""

from __future__ import annotations

from byheart.model.json_object import Json
from byheart.server.operations import reads, writes
from byheart.server.operations.operation import Operation, declared_in

INSTRUCTIONS = """\
byheart is the owner's memory and rules, shared by all their agents and machines.

Look up before you guess. Call `recall` when you start a task, meet an error, or are about to ask \
something the owner may have said before. `lookup` gives one item whole, by key or id. `rules` \
lists what must be obeyed here; call it if you were shown no <rules> block.

Remember when the owner corrects you, states a preference or says "always" or "never", and when \
you learn something that the code does not show and a later conversation would need. Use \
`remember`, not your own memory files. One sentence that makes sense alone; never a secret.
- A lesson is kind "note".
- Something to obey is kind "rule". It needs `scope` (the project, or "global"), a `falsifier`, \
and when to show it: `standing`, `always`, a trigger or a check. If it forbids a command or some \
text, add `forbid_command` or `forbid_text`, and byheart will stop the action.
To correct an item, `revise` it. A refusal says how to fix the call. A write that is "proposed" \
waits for the owner: tell them."""

TOOLS = {operation.name: operation for operation in declared_in(writes, reads) if operation.tool}
"""Each tool by its name. The other modules of operations have none, and are slow to import."""

READ_ONLY = tuple(name for name, operation in TOOLS.items() if not operation.writes)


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
