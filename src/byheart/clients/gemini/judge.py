"""Start Gemini CLI to answer one question, with its tools and hooks off."""

from __future__ import annotations

import json
from pathlib import Path

from byheart.clients.parts import Launch


def launch(program: str, folder: Path) -> Launch:
    """Write settings and a policy that deny every tool, and return the flags that use them."""
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    (folder / ".gemini").mkdir()
    (folder / ".gemini/settings.json").write_text(json.dumps(settings))
    policy = folder / "no-tools.toml"
    policy.write_text('[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    flags = ["--policy", str(policy), "--extensions", "none", "--allowed-mcp-server-names", "none"]
    return Launch([*flags, "--prompt", "Answer now."], {"GEMINI_CLI_TRUST_WORKSPACE": "true"})
