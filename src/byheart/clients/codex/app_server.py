"""Ask Codex itself which hooks it has, and whether it trusts them."""

from __future__ import annotations

import contextlib
import json
import shutil
import subprocess
import threading
from typing import IO, Any

from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import dig
from byheart.model import VERSION

_SECONDS = 15
_LISTING = 2
"""The id of the request for the hooks."""
_MESSAGES = (
    {
        "id": 1,
        "method": "initialize",
        "params": {"clientInfo": {"name": "byheart", "version": VERSION}},
    },
    {"method": "initialized"},
    {"id": _LISTING, "method": "hooks/list", "params": {}},
)


def listed_hooks(environ: Environ, cwd: str) -> list[Any]:
    """Return the hooks that Codex has in a folder. Empty if it is not on PATH or does not say."""
    program = shutil.which("codex", path=environ.get("PATH", ""))
    if program is None:
        return []
    hooks: list[Any] = []
    with contextlib.suppress(OSError):
        server = subprocess.Popen(
            [program, "app-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=cwd,
            env=environ,
            encoding="utf-8",
            errors="replace",
        )
        assert server.stdin and server.stdout
        reader = threading.Thread(target=_read_hooks, args=(server.stdout, hooks), daemon=True)
        try:
            with server.stdin:  # It stops answering when this is closed.
                print(*map(json.dumps, _MESSAGES), sep="\n", file=server.stdin, flush=True)
                reader.start()
                reader.join(_SECONDS)
        finally:
            server.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.wait(_SECONDS)
    return hooks


def _read_hooks(lines: IO[str], hooks: list[Any]) -> None:
    """Add the hooks in the answer to `hooks`, once it has come."""
    with lines, contextlib.suppress(ValueError, TypeError):
        for message in map(json.loads, lines):
            if dig(message, "id") == _LISTING:
                hooks += dig(message, "result", "data", 0, "hooks") or ()
                return
