"""The table of clients.

Each has an adapter in this package, on the hook's path, and an installer of the same module
name in `installers`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Protocol

    from byheart.clients.events import Answer, Event
    from byheart.model.json_object import Json

    class Adapter(Protocol):
        def read(self, payload: Json, environ: Mapping[str, str]) -> Event: ...
        def write(self, event: Event, answer: Answer, payload: Json) -> dict[str, object]: ...
        def config_files(self, environ: Mapping[str, str], project_root: str) -> list[str]: ...


def _transcript(payload: Json) -> str:
    return os.path.basename(str(payload.get("transcript_path")))


def _is_cursor(payload: Json, hinted: bool) -> bool:
    return "cursor_version" in payload or "conversation_id" in payload


def _is_opencode(payload: Json, hinted: bool) -> bool:
    return "directory" in payload and "input" in payload


def _is_codex(payload: Json, hinted: bool) -> bool:
    if "prompt_id" in payload:
        return False
    return hinted or "turn_id" in payload or _transcript(payload).startswith("rollout-")


def _is_gemini(payload: Json, hinted: bool) -> bool:
    name = str(payload.get("hook_event_name"))
    if name in ("SessionStart", "SessionEnd"):
        return hinted or ("timestamp" in payload and _transcript(payload).startswith("session-"))
    return name.startswith(("Before", "After", "PreCompress"))


def _is_copilot(payload: Json, hinted: bool) -> bool:
    marks = ("timestamp", "sessionId", "toolName", "hookEventName")
    return "prompt_id" not in payload and any(mark in payload for mark in marks)


CLIENTS: dict[str, Callable[[Json, bool], bool]] = {
    "cursor": _is_cursor,
    "opencode": _is_opencode,
    "codex": _is_codex,
    "gemini": _is_gemini,
    "copilot": _is_copilot,
    "claude-code": lambda payload, hinted: True,
}
"""Each name, and whether a payload is that client's, given whether the command line names it.

The first match wins. Claude Code is last because the others borrow its shape and add to it.
"""


def module_name(client: str) -> str:
    return client.replace("-", "_")


def adapter(client: str) -> Adapter:
    """Import one client's adapter, without the cost of importing `importlib`."""
    name = f"byheart.clients.{module_name(client)}"
    __import__(name)
    module: Adapter = sys.modules[name]
    return module


def config_files(environ: Mapping[str, str], project_root: str) -> list[str]:
    """Every file, present or not, that holds byheart's hooks or could switch them off."""
    files = (path for name in CLIENTS for path in adapter(name).config_files(environ, project_root))
    return list(dict.fromkeys(os.path.normpath(path) for path in files))
