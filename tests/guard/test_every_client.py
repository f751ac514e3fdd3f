"""Each check, through the real hook, with the payloads of the clients other than Claude Code."""

import json

import pytest

from byheart.guard.checks import load_check
from tests import warm
from tests.clients.test_wire import SHOP, copilot, cursor, moved_to, recorded, vs_code
from tests.guard.test_every_check import ON_ACTIONS, ROWS, commit_files, remember
from tests.world import HOOK


def codex(tool, **arguments):
    return recorded("codex/PreToolUse.shell") | {"tool_name": tool, "tool_input": arguments}


def gemini(tool, **arguments):
    return recorded("gemini/BeforeTool.shell") | {"tool_name": tool, "tool_input": arguments}


def opencode(tool, **arguments):
    payload = recorded("opencode/tool.execute.before.shell")
    payload["input"]["tool"] = tool
    return payload | {"output": {"args": arguments}}


def shell_calls(line):
    return [
        codex("Bash", command=line),
        gemini("run_shell_command", command=line),
        opencode("bash", command=line),
        cursor("Shell", command=line),
        copilot("bash", command=line),
        vs_code("run_in_terminal", command=line),
    ]


def write_calls(path, text):
    path = f"{SHOP}/{path}"
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return [
        codex(
            "apply_patch", command=f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
        ),
        gemini("write_file", file_path=path, content=text),
        opencode("write", filePath=path, content=text),
        cursor("Write", path=path, contents=text),
        copilot("create", path=path, file_text=text),
        vs_code("create_file", filePath=path, content=text),
    ]


def mcp_calls(name, arguments):
    _, server, tool = name.split("__")
    context = {"mcp_context": {"server_name": server, "tool_name": tool}}
    return [
        codex(name, **arguments),
        gemini(f"mcp_{server}_{tool}", **arguments) | context,
        opencode(f"{server}_{tool}", **arguments),
        cursor(f"MCP:{tool}", **arguments),
        copilot(f"{server}-{tool}", **arguments),
        vs_code(f"mcp_{server}_{tool}", **arguments),
    ]


def calls_of(action):
    """Return an action in each client's spelling. `echo TEXT > FILE` is done by its write tool."""
    if not isinstance(action, str):
        return mcp_calls(*action)
    text, redirect, path = action.removeprefix("echo ").partition(" > ")
    is_plain_write = action.startswith("echo ") and redirect and " " not in path
    return write_calls(path, text.strip("'") + "\n") if is_plain_write else shell_calls(action)


def stopped(world, calls):
    """Return whether the hook names the rule in a denial, for each call."""
    payloads = [json.dumps(moved_to(world, call)) for call in calls]
    answers = [warm.run(HOOK, payload).stdout for payload in payloads]
    return ["Blocked by the owner's rule [it]" in answer for answer in answers]


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_each_client_is_stopped_at_the_action_and_not_at_its_look_alike(world, name):
    row = ROWS[name]
    if load_check(name).ONLY_DELAYS:  # It may wait for an edit in the same conversation.
        stopped(world, write_calls("app.py", "pass"))
    commit_files(world, row)
    world.json(*remember(row))
    assert stopped(world, calls_of(row.breaks)) == [True] * 6
    assert stopped(world, calls_of(row.look_alike)) == [False] * 6


def test_each_clients_commit_message_is_judged(world):
    world.rule("it", text_of=["commit"], forbid_text=["WIP"])
    assert stopped(world, shell_calls("git commit -F - <<E\nWIP\nE")) == [True] * 6
    assert stopped(world, write_calls("notes.md", "WIP")) == [False] * 6
