"""Start Codex to answer one question, with its tools and hooks off."""

from __future__ import annotations

import json
import os
import subprocess
import tomllib
from pathlib import Path

from byheart.clients import codex
from byheart.clients.parts import Launch

_FEATURES = (
    "hooks shell_tool unified_exec view_image multi_agent apps plugins goals memories "
    "browser_use computer_use image_generation sleep_tool tool_suggest"
).split()
_NO_MODEL_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def launch(program: str, folder: Path) -> Launch:
    """Return the flags of a read-only run, with a setting that switches off each kind of tool."""
    servers = ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in _server_names())
    settings = [
        *(f"features.{name}=false" for name in _FEATURES),
        f"mcp_servers={{{servers}}}",
        'web_search="disabled"',
        "notify=[]",
        "agents.enabled=false",
        "tools.experimental_request_user_input.enabled=false",
        *_models_without_tools(program, folder),
    ]
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    for setting in settings:
        arguments += ["-c", setting]
    return Launch([*arguments, "-"])


def _server_names() -> list[str]:
    """Return the names of the MCP servers in the user's config."""
    try:
        config = tomllib.loads(Path(codex.folder(os.environ), "config.toml").read_text("utf-8"))
    except (OSError, ValueError):
        return []
    return list(config.get("mcp_servers", ()))


def _models_without_tools(program: str, folder: Path) -> list[str]:
    """Save Codex's catalogue of models without their tools, and return the setting that uses it.

    Some tools have no other switch. A version that does not print its catalogue is left with the
    read-only sandbox to hold them.
    """
    command = [program, "debug", "models"]
    try:
        printed = subprocess.run(command, input=b"", cwd=folder, capture_output=True, timeout=20)
        models = [model | _NO_MODEL_TOOLS for model in json.loads(printed.stdout)["models"]]
    except (subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return []
    catalogue = folder / "models.json"
    catalogue.write_text(json.dumps({"models": models}))
    return [f"model_catalog_json={json.dumps(str(catalogue), ensure_ascii=False)}"]
