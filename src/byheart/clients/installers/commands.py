"""The command lines that setup writes.

They must not change between releases: a client may stop trusting a hook whose line has changed.
"""

from __future__ import annotations

import json
import os
import re
import shlex

TIMEOUT_SECONDS = 30
WARNING = "byheart did not run, so your rules are not being checked. Run: byheart doctor"
SILENCE = " 2>/dev/null"
HOW_TO_INSTALL = (
    "It is on no package registry: run `uv tool install PATH` with a clone of its repository, or"
    " `uv tool install git+URL`."
)
PLUGIN_WARNING = (
    "byheart did not run, so your rules are not being checked. The plugin needs the byheart"
    f" program on PATH. {HOW_TO_INSTALL} If it is installed, run: byheart doctor"
)
WARNINGS = (WARNING, PLUGIN_WARNING)
_CODE = "import byheart.hook as h; h.main()"
_FALLBACK = json.dumps({"systemMessage": WARNING})
_OURS = re.compile(r"""\bimport byheart\.hook\b|(?:^|[\s/\\'"])byheart(?:\.exe)?['"]? hook\b""")


def hook_argv(python: str, client: str) -> list[str]:
    """Return the words of the command that runs the hook."""
    return [python, "-I", "-c", _CODE, client]


def server_argv(python: str) -> list[str]:
    """Return the words of the command that runs the MCP server."""
    return [python, "-I", "-m", "byheart", "mcp"]


def server_fields(python: str) -> dict[str, object]:
    """Return the MCP server's `command` and `args`, as most configs have them."""
    program, *args = server_argv(python)
    return {"command": program, "args": args}


def sh_line(python: str, client: str, *, warn: bool = True) -> str:
    """Return the hook's line for a POSIX shell.

    Some clients take a failed hook as a block of everything. So if byheart cannot start, the line
    answers with a warning, or without `warn` exits with the harmless status 1.
    """
    line = f'{shlex.quote(python)} -I -c "{_CODE}" {client}'
    return f"{line}{SILENCE} || echo '{_FALLBACK}'" if warn else f"{line} || exit 1"


def powershell_line(python: str, client: str, *, warn: bool = True) -> str:
    """Return what `sh_line` does, for PowerShell."""
    quoted = python.replace("'", "''")
    fallback = f"'{_FALLBACK}'" if warn else "exit 1"
    return _powershell_or(f"& '{quoted}' -I -c '{_CODE}' {client}", fallback)


def _powershell_or(run: str, fallback: str) -> str:
    return f"try {{ {run}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {fallback} }}"


def native_line(python: str, client: str, *, warn: bool = True) -> str:
    """Return the hook's line for a client that uses the platform's own shell."""
    if os.name == "nt":
        return powershell_line(python, client, warn=warn)
    return sh_line(python, client, warn=warn)


def plugin_line(client: str, event: str, shell: str) -> str:
    """Return a plugin's line for an event. `shell` is the key that the line is kept under.

    Without the program it answers with how to install that. Not every client shows a warning, so at
    a conversation's start the agent is told as well.
    """
    answer: dict[str, object] = {"systemMessage": PLUGIN_WARNING}
    told = {"additionalContext": f"Tell the user: {PLUGIN_WARNING}"}
    if event == "SessionStart":
        answer["hookSpecificOutput"] = {"hookEventName": event, **told}
    elif event == "sessionStart":
        answer |= told
    run, fallback = f"byheart hook {client} --plugin", f"'{json.dumps(answer)}'"
    if shell == "powershell":
        return _powershell_or(run, fallback)
    return f"{run}{SILENCE} || echo {fallback}"


def is_ours(line: str) -> bool:
    """Return whether a line in a config runs byheart's hook."""
    return bool(_OURS.search(line))


def shell_argv(line: str) -> list[str]:
    """Return the command that runs a hook's line in the shell that it was written for."""
    if line.startswith("try {"):
        return ["powershell", "-NoProfile", "-Command", line]
    return ["/bin/sh" if os.name == "posix" else "sh", "-c", line]


def program_of(line: str) -> str:
    """Return the program that a hook's line starts."""
    if match := re.match(r"try \{ & '((?:[^']|'')*)'", line):
        return match[1].replace("''", "'")
    try:
        return os.path.expanduser(os.path.expandvars(shlex.split(line)[0]))
    except ValueError:
        return line
