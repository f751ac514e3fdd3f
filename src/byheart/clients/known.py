"""The table of clients, and the way to each client's folder.

A row holds only what the hook must know of every client without importing them all. The rest is
in the client's folder, whose contents `parts.py` describes.
"""

from __future__ import annotations

import os
import sys

from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    from byheart.clients import parts
    from byheart.clients.fields import Environ
    from byheart.clients.installers.plugin import Plugin
    from byheart.model.json_object import Json


class Client:
    """A row of the table. A plain class, because `dataclasses` is slow to import."""

    def __init__(
        self,
        name: str,
        recognises: Callable[[Json, bool], bool],
        *,
        shell_variables: tuple[str, ...] = (),
        unattended_when: Mapping[str, str] | None = None,
        home_variable: str = "",
        xdg_folder: str = "",
        memory_folder: str = "",
        plans_folder: str = "",
        uninstaller: str = "",
        hooks_file: str = "",
        plugin_record: str = "",
    ) -> None:
        self.name = name
        """What users call it. Its folder has the same name, with `_` for `-`."""
        self.recognises = recognises
        """Says whether a payload is this client's, given whether the hook's line names it."""
        self.shell_variables = shell_variables
        """Environment variables that it sets for the commands that its agent runs."""
        self.unattended_when = unattended_when or {}
        """Environment variables, each with the value that it has when nobody is watching."""
        self.home_variable = home_variable
        """Its own environment variable that moves its config folder."""
        self.xdg_folder = xdg_folder
        """The name of its config folder, if that is in `XDG_CONFIG_HOME`."""
        self.memory_folder = memory_folder
        """A folder name that is in the path of every file of its private memory."""
        self.plans_folder = plans_folder
        """Where its agent writes plans, from its config folder or from `~/`."""
        self.uninstaller = uninstaller
        """Its program, if that has a command that can remove or disable byheart."""
        self.hooks_file = hooks_file
        """If it takes the plugin: where setup puts the hooks, from its config folder."""
        self.plugin_record = plugin_record
        """The file there that names the plugin, in its path or its text, while it is installed."""


def _transcript_name(payload: Json) -> str:
    return os.path.basename(str(payload.get("transcript_path")))


def _is_cursor(payload: Json, hinted: bool) -> bool:
    return "cursor_version" in payload or "conversation_id" in payload


def _is_kilo(payload: Json, hinted: bool) -> bool:
    return payload.get("client") == "kilo"


def _is_opencode(payload: Json, hinted: bool) -> bool:
    return "directory" in payload and "input" in payload


def _is_pi(payload: Json, hinted: bool) -> bool:
    return payload.get("client") == "pi"


def _is_qwen(payload: Json, hinted: bool) -> bool:
    folder = os.path.basename(os.path.dirname(str(payload.get("transcript_path"))))
    return hinted or ("timestamp" in payload and "permission_mode" in payload and folder == "chats")


def _is_codex(payload: Json, hinted: bool) -> bool:
    if "prompt_id" in payload:
        return False
    return hinted or "turn_id" in payload or _transcript_name(payload).startswith("rollout-")


def _is_gemini(payload: Json, hinted: bool) -> bool:
    event = str(payload.get("hook_event_name"))
    if event not in ("SessionStart", "SessionEnd"):
        return event.startswith(("Before", "After", "PreCompress"))
    return hinted or ("timestamp" in payload and _transcript_name(payload).startswith("session-"))


def _is_copilot(payload: Json, hinted: bool) -> bool:
    keys = ("timestamp", "sessionId", "toolName", "hookEventName")
    return "prompt_id" not in payload and any(key in payload for key in keys)


_ROWS = (
    Client("cursor", _is_cursor, shell_variables=("CURSOR_AGENT",), plans_folder="plans"),
    Client(
        "kilo",
        _is_kilo,
        shell_variables=("KILO_PID",),
        xdg_folder="kilo",
        plans_folder="~/.local/share/kilo/plans",
    ),
    Client(
        "opencode",
        _is_opencode,
        shell_variables=("OPENCODE",),
        xdg_folder="opencode",
        plans_folder="~/.local/share/opencode/plans",
    ),
    Client(
        "pi",
        _is_pi,
        shell_variables=("PI_CODING_AGENT", "PI_SESSION_ID"),
        home_variable="PI_CODING_AGENT_DIR",
        uninstaller="pi",
    ),
    Client(
        "qwen",
        _is_qwen,
        shell_variables=("QWEN_CODE",),
        home_variable="QWEN_HOME",
        memory_folder="memory",
        plans_folder="plans",
        uninstaller="qwen",
    ),
    Client(
        "codex",
        _is_codex,
        shell_variables=("CODEX_THREAD_ID", "CODEX_SANDBOX"),
        home_variable="CODEX_HOME",
        memory_folder="memories",
        uninstaller="codex",
        hooks_file="hooks.json",
        plugin_record="config.toml",
    ),
    Client(
        "gemini",
        _is_gemini,
        shell_variables=("GEMINI_CLI",),
        home_variable="GEMINI_CLI_HOME",
        memory_folder="memory",
        plans_folder="tmp",
        uninstaller="gemini",
        hooks_file="settings.json",
        plugin_record="extensions/byheart/.gemini-extension-install.json",
    ),
    Client(
        "copilot",
        _is_copilot,
        shell_variables=("COPILOT_CLI",),
        home_variable="COPILOT_HOME",
        plans_folder="session-state",
        uninstaller="copilot",
        hooks_file="hooks/byheart.json",
        plugin_record="settings.json",
        memory_folder="memories",
    ),
    Client(
        "claude-code",
        lambda payload, hinted: True,
        shell_variables=("CLAUDECODE",),
        unattended_when={"CLAUDE_CODE_SESSION_ATTENDED": "0"},
        home_variable="CLAUDE_CONFIG_DIR",
        memory_folder="memory",
        plans_folder="plans",
        uninstaller="claude",
        hooks_file="settings.json",
        plugin_record="plugins/installed_plugins.json",
    ),
)
"""The first to recognise a payload reads it.

Claude Code is last, because the others borrow its payload's shape and add to it.
"""

CLIENTS = {client.name: client for client in _ROWS}

MEMORY_CUE = "memor"
"""What every client's `memory_folder` starts with."""

WITHOUT_HOOKS = ("aider", "specstory")
"""Tools whose transcripts byheart reads, and whose folders hold nothing else."""


def module_name(client: str) -> str:
    """Return the name of a client's folder."""
    return client.replace("-", "_")


def has_part(client: str, part: str) -> bool:
    """Return whether a client's folder has this module, such as `judge`, without importing it."""
    folder = os.path.join(os.path.dirname(__file__), module_name(client))
    return os.path.exists(os.path.join(folder, f"{part}.py"))


def names_with(part: str) -> list[str]:
    """Return the names of the clients whose folder has this module, in alphabetical order."""
    return sorted(name for name in CLIENTS if has_part(name, part))


def with_transcripts() -> list[str]:
    """Return the names of all whose transcripts byheart reads, with hooks or without."""
    return [name for name in (*CLIENTS, *WITHOUT_HOOKS) if has_part(name, "transcripts")]


def _import(client: str, part: str = "") -> Any:
    """Import a client's package or one of its modules. `importlib` is itself slow to import."""
    name = f"byheart.clients.{module_name(client)}"
    if part:
        name += f".{part}"
    __import__(name)
    return sys.modules[name]


def adapter(client: str) -> parts.Adapter:
    """Import and return a client's `__init__.py`, which reads payloads and writes answers."""
    module: parts.Adapter = _import(client)
    return module


def setup(client: str) -> parts.Setup:
    """Import and return a client's `setup.py`."""
    module: parts.Setup = _import(client, "setup")
    return module


def transcripts(client: str) -> parts.Transcripts:
    """Import and return the `transcripts.py` of a client that has one."""
    module: parts.Transcripts = _import(client, "transcripts")
    return module


def output(client: str) -> parts.Output:
    """Import and return the `output.py` of a client that has one."""
    module: parts.Output = _import(client, "output")
    return module


def memory(client: str) -> parts.Memory:
    """Import and return the `memory.py` of a client that has one."""
    module: parts.Memory = _import(client, "memory")
    return module


def switches(client: str) -> parts.Switches:
    """Import and return the `switches.py` of a client that has one."""
    module: parts.Switches = _import(client, "switches")
    return module


def judge(client: str) -> parts.Judge:
    """Import and return the `judge.py` of a client that has one."""
    module: parts.Judge = _import(client, "judge")
    return module


def plugin(client: str) -> Plugin:
    """Return how byheart is a plugin of a client that has a `plugin.py`."""
    module: parts.AsPlugin = _import(client, "plugin")
    return module.PLUGIN


def has_plugin(client: str, environ: Environ) -> bool:
    """Return whether a client has byheart's plugin, enabled or not. Cheap enough for the hook."""
    name = CLIENTS[client].plugin_record
    record = _config_bytes(client, name, environ)
    return bool(record) if "byheart" in name else b"byheart@byheart" in record


def has_own_hooks(client: str, environ: Environ) -> bool:
    """Return whether a client that takes the plugin may have hooks from setup."""
    config = _config_bytes(client, CLIENTS[client].hooks_file, environ)
    return b"byheart.hook" in config or b"byheart hook" in config


def _config_bytes(client: str, name: str, environ: Environ) -> bytes:
    return stash.read(os.path.join(adapter(client).folder(environ), name)) if name else b""


def title(client: str) -> str:
    """Return a client's name as its makers write it."""
    return adapter(client).TITLE


def instruction_texts(client: str, root: str | None, cwd: str, environ: Environ) -> Iterator[str]:
    """Yield the text of each instruction file that a client reads when it starts in `cwd`."""
    if has_part(client, "loaded"):
        module: parts.Loaded = _import(client, "loaded")
        yield from module.instruction_texts(root or cwd, cwd, environ)


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return every file, present or not, that holds byheart's hooks or could switch them off."""
    paths: list[str] = []
    for name in CLIENTS:
        paths += adapter(name).config_files(environ, project_root)
    return list(dict.fromkeys(map(os.path.normpath, paths)))


def memory_owner(path: str, environ: Environ) -> str | None:
    """Return the client in whose private memory a file lies, going by its path alone."""
    folders = path.split(os.sep)
    for client in _ROWS:
        if client.memory_folder and client.memory_folder in folders:
            module: parts.PrivateMemory = _import(client.name)
            if module.is_private_memory(path, environ):
                return client.name
    return None


def is_plan_or_memory(path: str) -> bool:
    """Return whether a file is one of the plans or private memories of some client."""
    for client in _ROWS:
        if client.plans_folder and os.path.basename(client.plans_folder) in path.split(os.sep):
            config = _import(client.name).folder(os.environ)
            plans = os.path.join(config, os.path.expanduser(client.plans_folder))
            if path.startswith(os.path.normpath(plans) + os.sep):
                return True
    return memory_owner(path, os.environ) is not None


def calling_agent() -> str | None:
    """Return the client in whose shell this process runs, or None if a person started it.

    If one client runs inside another, the first in alphabetical order is named.
    """
    for client in sorted(_ROWS, key=lambda row: row.name):
        if any(os.environ.get(variable) for variable in client.shell_variables):
            return client.name
    return None


def is_unattended(headless: bool = False) -> bool:
    """Return whether nobody is there to approve a write. `BYHEART_UNATTENDED` has the last word.

    `headless` says that the client has reported a run without a terminal.
    """
    override = os.environ.get("BYHEART_UNATTENDED", "").strip().lower()
    if override:
        return override not in ("0", "false", "no")
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    signs = (sign for client in _ROWS for sign in client.unattended_when.items())
    return headless or in_ci or any(os.environ.get(name) == value for name, value in signs)
