"""Real agent clients, run headless in a scratch home against a scripted model on loopback.

    with DRIVERS["codex"]() as client:
        client.byheart("setup", client.name)
        run = client.run("Install it.", [client.shell("npm install"), Say("Done.")])
        assert run.model_saw("Use pnpm here")

A driver writes only the settings that reach the scripted model; hooks come from setup. The
clients are those in `package.json`, installed into `.tools/clients`. Telemetry and updates are
off, and `HTTPS_PROXY` points at the scripted server, which refuses to tunnel.
"""

from .claude_code import ClaudeCode
from .codex import Codex
from .driver import Driver, Run
from .gemini import Gemini
from .opencode import OpenCode
from .script import Call, Say

DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Gemini, OpenCode)}

__all__ = ["DRIVERS", "Call", "ClaudeCode", "Codex", "Driver", "Gemini", "OpenCode", "Run", "Say"]
