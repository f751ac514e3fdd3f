"""Turn a tool call, as SpecStory renders it in Markdown, into an action."""

from __future__ import annotations

import html
import json
import re
from dataclasses import dataclass
from typing import Literal

from byheart.clients.fields import absolute
from byheart.guard.action import Action, Write

Kind = Literal["shell", "read", "write", "delete", "other"]

_KIND_BY_TYPE: dict[str, Kind] = {
    "shell": "shell",
    "bash": "shell",
    "read": "read",
    "write": "write",
}
_NAMES_BY_KIND: dict[Kind, str] = {
    "shell": r"run_?in_?terminal|run_terminal_\w+|(?:run_)?shell(?:_command)?|bash|exec_command",
    "read": r"read(?:_?file(?:_v2)?)?",
    "write": r"write|(?:multi_?)?edit|(?:edit|create|write)_?file(?:_v2)?|search_replace"
    r"|apply_?patch|(?:multi_?)?replace_?string\w*|insert_?edit\w*",
    "delete": r"delete_?file",
}
_TAG = re.compile(r'<tool-use data-tool-type="(\w+)" data-tool-name="([^"]*)"')
_TOOL_USE = re.compile(r"Tool use: \*\*([^*]+)\*\*")
_UNNAMED_CALLS = {
    "bash": re.compile(r"`{3,}bash$"),
    "read_file": re.compile(r"Read file: "),
    "edit_file": re.compile(r"<details><summary>Edit file: "),
}
"""Early versions name no tool. These are the first lines of their calls."""

_CODE_BLOCK = re.compile(r"^(`{3,}+)(\w*)\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)
_INLINE_COMMAND = re.compile(r"^`([^`\n]+)`$|\*\* `([^`\n]+)`</summary>", re.MULTILINE)
_SHELLS = ("bash", "sh", "shell", "zsh")
_PATH = re.compile(r"(?:(?:Read|Edit|Delete) file:|Apply patch for) ([^<\n]+)|`([^`\n]+)`")
_PATH_KEYS = ("filePath", "file_path", "target_file", "path")


@dataclass(frozen=True)
class Tool:
    """The tool that a call is of."""

    name: str
    kind: Kind
    is_tagged: bool = False
    """Whether the call ends at `</tool-use>`, and not at the next line of dashes."""


def tool_opened_by(line: str, starts_section: bool) -> Tool | None:
    """Return the tool whose call begins at this line of an agent's turn, or None.

    A call without tags has a section to itself. A `bash` block amid prose is only advice.
    """
    if tag := _TAG.match(line):
        return Tool(tag[2], _kind(tag[2], tag[1]), is_tagged=True)
    if named := _TOOL_USE.match(line):
        return Tool(named[1], _kind(named[1]))
    for name, opening in _UNNAMED_CALLS.items():
        if starts_section and opening.match(line):
            return Tool(name, _kind(name))
    return None


def _kind(name: str, tool_type: str = "") -> Kind:
    """Return what a tool does, by its name or else by the type that SpecStory gave it."""
    for kind, names in _NAMES_BY_KIND.items():
        if re.fullmatch(rf"(?:copilot_)?(?:{names})", name, re.IGNORECASE):
            return kind
    return _KIND_BY_TYPE.get(tool_type, "other")


def action_of(tool: Tool, body: str, cwd: str) -> Action | None:
    """Return as much of a call as its rendering shows, or None if it shows no command or file."""
    blocks: dict[str, str] = {}
    for _, language, code in _CODE_BLOCK.findall(body):
        blocks.setdefault(language, code)
    before_code = body.partition("```")[0]
    parameters = _parameters(blocks.get("json", "")) if "Parameters:" in before_code else {}
    if tool.kind == "shell":
        command = _command(body, blocks, parameters)
        return Action(tool.name, cwd, command=command) if command else None

    if named := _PATH.search(before_code):
        written: object = named[1] or named[2]
    else:
        written = next((parameters[key] for key in _PATH_KEYS if key in parameters), None)
    if not isinstance(written, str) or written.strip() == "undefined":
        return None
    path = absolute(html.unescape(written).strip(), cwd)
    if tool.kind == "read":
        return Action(tool.name, cwd, reads=[path])
    if tool.kind == "delete":
        return Action(tool.name, cwd, deletes=[path])
    if "diff" in blocks:
        lines = blocks["diff"].splitlines()
        old = "\n".join(line[1:] for line in lines if line.startswith("-"))
        new = "\n".join(line[1:] for line in lines if line.startswith("+"))
        return Action(tool.name, cwd, writes=[Write(path, edits=[(old, new, False)])])
    content = parameters.get("content") if parameters else next(iter(blocks.values()), None)
    write = Write(path, content=content if isinstance(content, str) else None)
    return Action(tool.name, cwd, writes=[write])


def _parameters(block: str) -> dict[str, object]:
    """Return the arguments of a call that is rendered as JSON, or none if that is damaged."""
    try:
        parameters = json.loads(block)
    except (ValueError, RecursionError):
        return {}
    return parameters if isinstance(parameters, dict) else {}


def _command(body: str, blocks: dict[str, str], parameters: dict[str, object]) -> str | None:
    """Return the command line of a call to a shell tool, or None if it is not shown."""
    line = parameters.get("commandLine") or parameters.get("command")
    if isinstance(line, dict):  # VS Code keeps each version of a command that was edited.
        line = line.get("userEdited") or line.get("toolEdited") or line.get("original")
    if isinstance(line, str):
        return html.unescape(line)
    inline = _INLINE_COMMAND.search(body.partition("```")[0])
    in_block = next((code for language, code in blocks.items() if language in _SHELLS), None)
    return (inline[1] or inline[2]) if inline else in_block
