"""Carry out a call of an MCP tool, whichever transport it came by."""

from __future__ import annotations

import json

from byheart.core.caller import Caller
from byheart.core.results import as_json
from byheart.model.json_object import Json
from byheart.model.limits import check_request_size
from byheart.model.refusal import Refusal
from byheart.model.values import did_you_mean
from byheart.server.mcp.schemas import TOOLS


def call(caller: Caller, name: str, arguments: Json) -> Json:
    """Run the named tool, and return its answer with any warnings about the brain."""
    if name not in TOOLS:
        fix = f"{did_you_mean(name, TOOLS)}The tools are {', '.join(TOOLS)}."
        raise Refusal("unknown_tool", f"There is no tool {name!r}.", fix)
    check_request_size(len(json.dumps(arguments, ensure_ascii=False).encode("utf-8", "replace")))
    answer: Json = as_json(TOOLS[name].run(caller, arguments))
    return {"warnings": list(caller.warnings())} | answer
