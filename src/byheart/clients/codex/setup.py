"""Setup for Codex."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from byheart.clients.claude_code import setup as claude_code
from byheart.clients.codex import folder, toml_document
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Document, Environ, Installer, Problem
from byheart.clients.installers.json_document import (
    JsonDocument,
    dig,
    entry_of,
    event_of,
    grouped,
    load,
    our_hooks,
)

HOW_TO_TRUST = "Start Codex, type /hooks, and trust and enable each of byheart's hooks."
_RESULT_HOOK = "PostToolUse:Bash"
"""An entry of its own, because Codex would stop trusting the earlier one if that were widened."""
_END_SECONDS = 3
"""The most that Codex allows a hook as it shuts down. It warns of a longer timeout."""
_GRACE = "mcp_optional_startup_grace_ms"
"""How long Codex waits for MCP servers before it starts without them: a second, unless set."""
_GRACE_MS = 15_000
_LEAST_GRACE_MS = 5_000
SERVER_DEFAULTS = {"default_tools_approval_mode": "approve"}
INHERITED = (
    "BYHEART_HOME",
    "BYHEART_MODEL",
    "BYHEART_UNATTENDED",
    "BYHEART_PROJECT",
    "BYHEART_PROFILE",
    "BYHEART_ADDRESS",
    "BYHEART_AGENT",
    "BYHEART_AGENT_CLASS",
    "BYHEART_SKILL",
    "BYHEART_INSTANCE",
    "CI",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
)
"""Codex gives an MCP server only the variables that are listed, one by one."""


def _documents(environ: Environ, python: str) -> list[Document]:
    line = commands.native_line(python, "codex")
    hooks = claude_code.hook_table(line) | {
        "SessionEnd": grouped(line, _END_SECONDS),
        _RESULT_HOOK: grouped(line, commands.TIMEOUT_SECONDS, "Bash"),
    }
    return [
        JsonDocument(Path(folder(environ), "hooks.json"), hooks=hooks),
        config_document(environ, python),
    ]


def config_document(environ: Environ, python: str) -> Document:
    """Return `config.toml`, with the MCP server and the setting that has Codex wait for it."""
    in_use = sorted(n for n in environ if n.startswith("BYHEART_") and n not in INHERITED)
    return toml_document.TomlDocument(
        Path(folder(environ), "config.toml"),
        server=commands.server_fields(python),
        defaults=SERVER_DEFAULTS,
        env_vars=[*INHERITED, *in_use],
        top_level={_GRACE: _GRACE_MS},
    )


def _fingerprint(event: str, group: Any, handler: Any) -> str:
    """Return the hash under which Codex records that the user trusts a hook."""
    identity = {"event_name": event, "hooks": [{"async": False, **handler}]}
    if dig(group, "matcher"):
        identity["matcher"] = group["matcher"]
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def _obstacles(environ: Environ) -> list[Problem]:
    path = Path(folder(environ), "config.toml")
    config = toml_document.read(path)
    hooks_path = path.with_name("hooks.json")
    # Codex resolves symbolic links in CODEX_HOME, but not in the default folder.
    if environ.get("CODEX_HOME"):
        hooks_path = Path(os.path.realpath(hooks_path.parent), hooks_path.name)
    return [*skipped_hooks(load(hooks_path), str(hooks_path), config), *short_wait(path, config)]


def short_wait(path: Path, config: Any) -> list[Problem]:
    """Return a problem if Codex may give up waiting for byheart's MCP server."""
    grace = config.get(_GRACE)
    # With 0, Codex waits for each server as long as that server's own timeout.
    waits_long_enough = isinstance(grace, int) and not 0 < grace < _LEAST_GRACE_MS
    if waits_long_enough or dig(config, "mcp_servers", "byheart", "required"):
        return []
    cause = "Codex waits so briefly for MCP servers that it may start without byheart's tools."
    if grace is None:
        fix = "Run `byheart setup codex`."
    else:
        fix = f"Set {_GRACE} = {_GRACE_MS} in {path}."
    return [Problem("server_not_awaited", cause, fix)]


def skipped_hooks(hooks: Any, source: str, config: Any) -> list[Problem]:
    """Return a problem for each cause of Codex skipping some of byheart's hooks in one file.

    `source` is the name under which Codex records its trust in that file's hooks.
    """
    skipped: dict[tuple[str, str], list[str]] = {}
    for route, _ in our_hooks(hooks):
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", event_of(route)).lower()
        entry = entry_of(route)
        # Trust is recorded by the positions of the entry and of the handler in it.
        state = dig(config, "hooks", "state", f"{source}:{event}:{entry[-1]}:{route[-1]}")
        trusted = dig(state, "trusted_hash")
        if dig(state, "enabled") is False:
            why = "hooks_disabled", "they are switched off"
        elif trusted is None:
            why = "hooks_untrusted", "you have not trusted them yet"
        elif trusted != _fingerprint(event, dig(hooks, *entry), dig(hooks, *route)):
            why = "trust_outdated", "they changed after you trusted them"
        else:
            continue
        events = skipped.setdefault(why, [])
        if event_of(route) not in events:
            events.append(event_of(route))
    return [
        Problem(code, f"Codex skips byheart's hooks for {', '.join(events)}: {why}.", HOW_TO_TRUST)
        for (code, why), events in skipped.items()
    ]


SERVER_NOTES = (
    "Codex may call byheart's tools without asking each time (`default_tools_approval_mode`"
    " on the server). A change that loosens a rule still needs your agreement.",
    f"Codex starts without an MCP server that takes over a second, so `{_GRACE}` is"
    " raised, unless you have set it. It holds for your other servers too.",
)
INSTALLER = Installer(
    documents=_documents,
    before_tool="PreToolUse",
    result_hooks=(_RESULT_HOOK,),
    probe=lambda cwd, command: {**claude_code.probe(cwd, command), "turn_id": "1"},
    transcripts=lambda environ: [(Path(folder(environ), "sessions"), "*/*/*/rollout-*.jsonl")],
    obstacles=_obstacles,
    notes=(
        f"Codex skips a new or changed hook, in silence, until you trust it. {HOW_TO_TRUST}",
        *SERVER_NOTES,
    ),
    removal_notes=(
        "Codex trusts a hook by its position, so check in /hooks any that came after byheart's.",
    ),
)
