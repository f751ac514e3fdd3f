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
from .copilot import Copilot
from .driver import Driver, Run
from .gemini import Gemini
from .kilo import Kilo
from .opencode import OpenCode
from .pi import Pi
from .qwen import Qwen
from .script import Call, Say

# Each of these runs the main scenario, in `tests/hook/test_real_clients.py`.
DRIVERS = {
    driver.name: driver
    for driver in (
        ClaudeCode,
        Codex,
        Copilot,
        Gemini,
        OpenCode,
        Pi,
        Kilo,
        Qwen,
    )
}
# A real run is slow, so only these run the other scenarios too.
TESTED_IN_DEPTH = ("claude-code", "codex", "gemini", "opencode")

__all__ = [
    "DRIVERS",
    "TESTED_IN_DEPTH",
    "Call",
    "ClaudeCode",
    "Codex",
    "Copilot",
    "Driver",
    "Gemini",
    "OpenCode",
    "Pi",
    "Run",
    "Say",
]
