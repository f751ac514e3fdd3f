"""Start OpenCode to answer one question, with its tools and hooks off."""

from __future__ import annotations

import json
import os
from pathlib import Path

from byheart.clients.parts import Launch


def launch(program: str, folder: Path) -> Launch:
    """Return the flags and config of a run with no plugins, by an agent that may use no tool."""
    agent = {"mode": "primary", "permission": {"*": "deny"}, "prompt": "Answer the question."}
    config = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    config |= {"agent": {"byheart-judge": agent}, "share": "disabled"}
    flags = ["run", "--pure", "--agent", "byheart-judge", "--title", "byheart learn"]
    return Launch(flags, {"OPENCODE_CONFIG_CONTENT": json.dumps(config)})
