"""Codex, over OpenAI Responses. A turn with `tokens=990_000` makes it compact."""

import json
from dataclasses import replace

from .driver import DUMMY_KEY, Driver, save
from .script import Call

CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "RIG_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false
"""


def marked(mark, text):
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


class Codex(Driver):
    """The default models reach every tool through JavaScript sent to one `exec` tool."""

    name = "codex"
    program = "codex"
    trust_hooks = True
    """Whether to stand in for the user's trusting each hook."""

    def configure(self):
        save(self.home / ".codex/config.toml", CONFIG.format(url=self.model.url))

    def client_env(self):
        return {"RIG_API_KEY": DUMMY_KEY}

    def argv(self, prompt, resume, approve):
        # Codex's own sandbox needs user namespaces, which many CI containers lack.
        args = ["exec", "--json", "--sandbox", "danger-full-access" if approve else "read-only"]
        if self.trust_hooks:
            args.append("--dangerously-bypass-hook-trust")
        return [*args, *(["resume", "--last"] if resume else []), prompt]

    def tool(self, name, args):
        """The turn that calls one tool from `exec` and prints its result."""
        return Call("exec", f"text(await tools.{name}({json.dumps(args)}));")

    def patch(self, body):
        return self.tool("apply_patch", f"*** Begin Patch\n{body}*** End Patch")

    def shell(self, command):
        return self.tool("exec_command", {"cmd": command})

    def read(self, path):
        """Codex has no tool for reading."""
        return self.shell(f"cat {path}")

    def write(self, path, content):
        return self.patch(f"*** Add File: {path}\n{marked('+', content)}")

    def edit(self, path, old, new):
        return self.patch(f"*** Update File: {path}\n@@\n{marked('-', old)}{marked('+', new)}")

    def mcp(self, tool, args):
        return self.tool(f"mcp__byheart__{tool}", args)

    def subagent(self, prompt, turns):
        """The subagent runs beside its parent, so each turn says whose it is."""
        task = {"task_name": "task", "message": prompt, "fork_turns": "none"}
        return [
            Call("spawn_agent", task, "collaboration"),
            Call("wait_agent", {"timeout_ms": 60_000}, "collaboration"),
            *(replace(turn, subagent=True) for turn in turns),
        ]
