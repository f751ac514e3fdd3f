"""Carry out a call of an MCP tool, whichever transport it came by."""

from __future__ import annotations

import json

from byheart.core.caller import Caller
from byheart.core.results import as_json
from byheart.model.json_object import Json
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import Refusal
from byheart.model.values import did_you_mean
from byheart.server.mcp.schemas import TOOLS


def call(caller: Caller, name: str, arguments: Json) -> Json:
    """Run the named tool, and return its answer with any warnings about the brain."""
    if name not in TOOLS:
        fix = f"{did_you_mean(name, TOOLS)}The tools are {', '.join(TOOLS)}."
        raise Refusal("unknown_tool", f"There is no tool {name!r}.", fix)
    if len(json.dumps(arguments, ensure_ascii=False).encode("utf-8", "replace")) > MAX_REQUEST:
        raise Refusal("too_large", "The request is over 4 MiB.", "Send less at a time.")
    answer: Json = as_json(TOOLS[name].run(caller, arguments))
    return {"warnings": list(caller.warnings())} | answer
