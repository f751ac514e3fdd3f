"""Put one question to an agent client, with its tools and hooks off, in an empty folder."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from byheart.clients import codex
from byheart.model.refusal import Failure, Refusal
from byheart.model.secrets import redact

SECONDS = 180.0
_LONGEST_ANSWER = 4 * 1024 * 1024
_CODEX_FEATURES = (
    "hooks shell_tool unified_exec view_image multi_agent apps plugins goals memories "
    "browser_use computer_use image_generation sleep_tool tool_suggest"
).split()
_NO_MODEL_TOOLS: dict[str, object] = {
    **dict.fromkeys(("apply_patch_tool_type", "tool_mode", "multi_agent_version")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}

Launch = tuple[list[str], dict[str, str]]
"""Arguments, and variables to add to the environment. The question goes to standard input."""


def _claude_code(folder: Path) -> Launch:
    quiet = ["--settings", '{"disableAllHooks": true}', "--disable-slash-commands"]
    return ["-p", "--tools", "", "--strict-mcp-config", "--no-session-persistence", *quiet], {}


def _codex(folder: Path) -> Launch:
    try:
        config = tomllib.loads(Path(codex.folder(os.environ), "config.toml").read_text("utf-8"))
    except (OSError, ValueError):
        config = {}
    servers = ", ".join(f"{json.dumps(n)}={{enabled=false}}" for n in config.get("mcp_servers", ()))
    settings = [f"features.{name}=false" for name in _CODEX_FEATURES]
    settings += [f"mcp_servers={{{servers}}}", 'web_search="disabled"', "notify=[]"]
    settings += ["agents.enabled=false", "tools.experimental_request_user_input.enabled=false"]
    settings += _codex_models_without_tools(folder)
    flags = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    return [*flags, *(word for setting in settings for word in ("-c", setting)), "-"], {}


def _codex_models_without_tools(folder: Path) -> list[str]:
    """Some tools have no switch but their place in Codex's catalogue of models.

    A version that does not print its catalogue is left with the read-only sandbox to hold them.
    """
    command, file = [program("codex"), "debug", "models"], folder / "models.json"
    try:
        printed = subprocess.run(command, input=b"", cwd=folder, capture_output=True, timeout=20)
        models = [model | _NO_MODEL_TOOLS for model in json.loads(printed.stdout)["models"]]
    except (subprocess.TimeoutExpired, ValueError, KeyError, TypeError):
        return []
    file.write_text(json.dumps({"models": models}))
    return [f"model_catalog_json={json.dumps(str(file), ensure_ascii=False)}"]


def _gemini(folder: Path) -> Launch:
    settings = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
    (folder / ".gemini").mkdir()
    (folder / ".gemini/settings.json").write_text(json.dumps(settings))
    policy = folder / "no-tools.toml"
    policy.write_text('[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    flags = ["--policy", str(policy), "--extensions", "none", "--allowed-mcp-server-names", "none"]
    return [*flags, "--prompt", "Answer now."], {"GEMINI_CLI_TRUST_WORKSPACE": "true"}


def _opencode(folder: Path) -> Launch:
    agent = {"mode": "primary", "permission": {"*": "deny"}, "prompt": "Answer the question."}
    config = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    config |= {"agent": {"byheart-judge": agent}, "share": "disabled"}
    flags = ["run", "--pure", "--agent", "byheart-judge", "--title", "byheart learn"]
    return flags, {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}


CLIENTS: dict[str, tuple[str, Callable[[Path], Launch]]] = {
    "claude-code": ("claude", _claude_code),
    "codex": ("codex", _codex),
    "gemini": ("gemini", _gemini),
    "opencode": ("opencode", _opencode),
}


def program(client: str) -> str:
    if client not in CLIENTS:
        raise Refusal("unknown_client", f"{client} cannot judge.", f"Name {', '.join(CLIENTS)}.")
    name = CLIENTS[client][0]
    if not (found := shutil.which(name)):
        raise Refusal("no_client", f"`{name}` is not on the PATH.", "Install it, or name another.")
    return os.path.abspath(found)


def ask(client: str, question: str) -> str:
    with (
        tempfile.TemporaryDirectory(prefix="byheart-judge-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(question.encode())
        given.seek(0)
        try:
            arguments, variables = CLIENTS[client][1](Path(folder))
            process = subprocess.Popen(
                [program(client), *arguments],
                cwd=folder,
                env={**os.environ, **variables, "PWD": folder, "BYHEART_UNATTENDED": "1"},
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise _failure(client, f"could not be started ({error})") from error
        try:
            trouble = _wait(process, out, err)
        finally:
            _end(process)
        if trouble:
            raise _failure(client, trouble)
        if process.returncode:
            said = (_text(err).strip() or _text(out).strip()).rpartition("\n")[2]
            raise _failure(client, f"failed ({redact(said)[:200] or process.returncode})")
        return _text(out)


def _wait(process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> str | None:
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            return None
        if any(os.fstat(file.fileno()).st_size > _LONGEST_ANSWER for file in outputs):
            return "would not stop talking"
    return f"gave no answer in {SECONDS:g} seconds"


def _end(process: subprocess.Popen[bytes]) -> None:
    """Clients are launchers, so what they started goes too."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(max(os.fstat(file.fileno()).st_size - _LONGEST_ANSWER, 0))
    return file.read().decode("utf-8", "replace")


def _failure(client: str, what: str) -> Failure:
    fix = f"Check that `{CLIENTS[client][0]}` is signed in and up to date, and run this again."
    return Failure("judge_failed", f"{client} {what}.", fix)
