import json
import subprocess
import sys
from pathlib import Path

import pytest

from byheart.clients.events import Answer
from byheart.clients.known import CLIENTS, config_files
from byheart.clients.wire import read_event, write_answer

PAYLOADS = Path(__file__).with_name("payloads")
RECORDED = sorted(f"{path.parent.name}/{path.stem}" for path in PAYLOADS.glob("*/*.json"))
SHOP = "/home/dev/shop"
APP = f"{SHOP}/src/app.py"
CURSOR = {"conversation_id": "c", "cursor_version": "2", "workspace_roots": [SHOP]}
COPILOT = {"sessionId": "s", "timestamp": 1, "cwd": SHOP}
VS_CODE = {"timestamp": "now", "hookEventName": "PreToolUse", "sessionId": "s", "cwd": SHOP}


def recorded(name):
    return json.loads((PAYLOADS / f"{name}.json").read_text())


def moved_to(world, payload):
    """A payload with the world's project in place of the one that it was recorded in."""
    return json.loads(json.dumps(payload).replace(SHOP, str(world.project)))


def event_of(payload, hint="", **environ):
    return read_event(recorded(payload) if isinstance(payload, str) else payload, hint, environ)


def reply(payload, *answer, **more):
    payload = recorded(payload) if isinstance(payload, str) else payload
    return write_answer(event_of(payload), Answer(*answer, **more), payload)


def claude(tool, **arguments):
    return {
        "hook_event_name": "PreToolUse",
        "cwd": SHOP,
        "tool_name": tool,
        "tool_input": arguments,
    }


def gemini(tool, **arguments):
    return {**claude(tool, **arguments), "hook_event_name": "BeforeTool"}


def cursor(tool, **arguments):
    return {**CURSOR, "hook_event_name": "preToolUse", "tool_name": tool, "tool_input": arguments}


def copilot(tool, **arguments):
    return {**COPILOT, "toolName": tool, "toolArgs": json.dumps(arguments)}


def vs_code(tool, **arguments):
    return {**VS_CODE, "tool_name": tool, "tool_input": arguments}


def effects(payload):
    """An action's fields that hold something, with each write as its path and what is known."""
    action = event_of(payload).action
    found = {key: value for key, value in vars(action).items() if value}
    found = {key: found[key] for key in found.keys() - {"tool", "arguments", "cwd"}}
    if action.writes:
        found["writes"] = [tuple(filter(None, vars(write).values())) for write in action.writes]
    return found


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_payload_is_recognised_whoever_installed_the_hook(name):
    for hint in ("", "claude-code", "cursor", "copilot", "unheard-of"):
        event = event_of(name, hint)
        assert event.client.name == name.partition("/")[0]
        assert event.session
        assert event.cwd.startswith(SHOP)


@pytest.mark.parametrize("name", RECORDED)
def test_no_answer_approves_a_call(name):
    assert reply(name) == {}
    for decision in ("allow", "ask", "block"):
        assert '"allow"' not in json.dumps(reply(name, decision, "why", "context", "notice"))


@pytest.mark.parametrize(
    ("payload", "hint", "client", "kind"),
    [
        (claude("Bash"), "", "claude-code", "before_tool"),
        (claude("Bash"), "gemini", "claude-code", "before_tool"),
        ({"hook_event_name": "SessionStart"}, "", "claude-code", "start"),
        ({"hook_event_name": "SessionStart", "transcript_path": None}, "codex", "codex", "start"),
        ({"hook_event_name": "SessionStart", "timestamp": "now"}, "gemini", "gemini", "start"),
        ({"hook_event_name": "Invented"}, "", "claude-code", "other"),
        ({}, "", "claude-code", "other"),
        (cursor("Shell"), "claude-code", "cursor", "before_tool"),
        ({**CURSOR, "hook_event_name": "stop"}, "", "cursor", "stop"),
        (vs_code("create_file"), "claude-code", "copilot", "before_tool"),
        ({**COPILOT, "source": "new", "initialPrompt": "Hi"}, "", "copilot", "start"),
        ({**COPILOT, "prompt": "Hi"}, "", "copilot", "prompt"),
        ({**copilot("bash"), "toolResult": {}}, "", "copilot", "after_tool"),
        ({**COPILOT, "agentName": "explore"}, "", "copilot", "subagent"),
        ({**COPILOT, "stopReason": "end_turn"}, "", "copilot", "stop"),
        ({**COPILOT, "reason": "user_exit"}, "", "copilot", "end"),
        ({**CURSOR, "hook_event_name": "sessionEnd"}, "", "cursor", "end"),
        ("claude-code/SessionEnd", "", "claude-code", "end"),
        ("gemini/SessionEnd", "", "gemini", "end"),
    ],
)
def test_the_payload_decides_the_client_and_the_hint_settles_the_rest(payload, hint, client, kind):
    event = event_of(payload, hint)
    assert (event.client.name, event.kind) == (client, kind)


EDITED = {"writes": [(APP, [("hi", "hello", False)])]}
WRITTEN = {"writes": [(APP, 'print("hi")\n')]}
SEARCHED = {"reads": [APP], "searches": [APP]}
CHANGE = {"oldString": "hi", "newString": "hello"}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        ("claude-code/PreToolUse.shell", {"command": "npm --version"}),
        ("claude-code/PreToolUse.edit", EDITED),
        ("claude-code/PreToolUse.write", WRITTEN),
        ("claude-code/PreToolUse.skill", {"skill": "release"}),
        ("claude-code/PreToolUse.spawn", {"spawns": "general-purpose"}),
        ("claude-code/PostToolUse.mcp", {"mcp": ("byheart", "recall")}),
        ("codex/PreToolUse.spawn", {"spawns": "default"}),
        ("codex/PreToolUse.patch-add", {"writes": [(APP, 'print("hello")\n')]}),
        ("gemini/BeforeTool.edit", EDITED),
        ("gemini/BeforeTool.write", WRITTEN),
        ("gemini/BeforeTool.skill", {"skill": "release"}),
        ("gemini/AfterTool.mcp", {"mcp": ("byheart", "recall")}),
        ("qwen/PreToolUse.edit", EDITED),
        ("qwen/PreToolUse.write", WRITTEN),
        ("qwen/PreToolUse.read", {"reads": [APP]}),
        ("qwen/PreToolUse.skill", {"skill": "release"}),
        ("qwen/PreToolUse.spawn", {"spawns": "general-purpose"}),
        ("qwen/PreToolUse.mcp", {"mcp": ("byheart", "recall")}),
        ("qwen/PreToolUse.monitor", {"command": "echo mon"}),
        ("kilo/tool.execute.before.background-in-subfolder", {"command": "npm --version"}),
        ("kilo/tool.execute.before.background-list", {}),
        ("opencode/tool.execute.before.edit", EDITED),
        ("opencode/tool.execute.before.write", WRITTEN),
        ("opencode/tool.execute.before.spawn", {"spawns": "general"}),
        ("opencode/tool.execute.after.shell", {"command": "npm --version"}),
        ("opencode/tool.execute.before.mcp", {"mcp": ("byheart", "recall")}),
        (claude("Read", file_path="src/../src/app.py"), {"reads": [APP]}),
        (claude("Grep", pattern="x", path="src/app.py"), SEARCHED),
        (
            claude("Grep", pattern="x", glob="**/.env"),
            {"reads": [f"{SHOP}/.env"], "searches": [SHOP]},
        ),
        (claude("Grep", pattern="x", path=".", glob="**/*"), {"searches": [SHOP]}),
        (claude("Edit", file_path=APP, old_string="", new_string="x"), {"writes": [(APP, "x")]}),
        (claude("MultiEdit", file_path=APP, edits=[CHANGE]), EDITED),
        (claude("NotebookEdit", notebook_path=APP, new_source="x"), {"writes": [(APP, "x")]}),
        (claude("mcp__files__Write", file_path=APP), {"mcp": ("files", "Write")}),
        (claude("WebFetch", url="https://example.com"), {}),
        (gemini("read_many_files", include=["src/app.py"]), {"reads": [APP]}),
        (gemini("grep_search", dir_path="src/app.py"), SEARCHED),
        (cursor("Write", path=APP, contents='print("hi")\n'), WRITTEN),
        (cursor("Write", file_path=APP, old_string="hi", new_string="hello"), EDITED),
        (cursor("Write", file_path=APP), {"writes": [(APP,)]}),
        (cursor("Delete", path="src/app.py"), {"deletes": [APP]}),
        ({**CURSOR, "hook_event_name": "beforeShellExecution", "command": "ls"}, {"command": "ls"}),
        (copilot("create", path=APP, file_text='print("hi")\n'), WRITTEN),
        (copilot("edit", path=APP, old_str="hi", new_str="hello"), EDITED),
        (copilot("byheart-recall"), {"mcp": ("byheart", "recall")}),
        (
            {**copilot("apply_patch"), "toolArgs": "*** Begin Patch\n*** Delete File: src/app.py"},
            {"deletes": [APP]},
        ),
        (vs_code("run_in_terminal", command="ls"), {"command": "ls"}),
        (vs_code("replace_string_in_file", filePath=APP, **CHANGE), EDITED),
        (
            vs_code("multi_replace_string_in_file", replacements=[{"filePath": APP, **CHANGE}]),
            EDITED,
        ),
        (vs_code("mcp_byheart_recall"), {"mcp": ("byheart", "recall")}),
        ({**claude("mcp__byheart__recall"), "timestamp": "now"}, {"mcp": ("byheart", "recall")}),
    ],
)
def test_a_tool_call_becomes_its_effects(payload, expected):
    assert effects(payload) == expected


@pytest.mark.parametrize("name", [name for name in RECORDED if name.endswith("in-subfolder")])
def test_a_shell_call_runs_in_the_folder_that_it_names(name):
    assert event_of(name).action.cwd == f"{SHOP}/src"


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (claude("Bash", command=["ls"]), "`command` .* must be text"),
        (claude("Write", file_path=APP, content=3), "`content` .* must be text"),
        (claude("MultiEdit", file_path=APP, edits=["x"]), "each of `edits`"),
        ({**claude("Bash"), "tool_input": "ls"}, "arguments of Bash .* must be an object"),
        ({**claude("Bash"), "cwd": 3}, "`cwd`"),
        (claude(None), "names no tool"),
        ([], "JSON object"),
    ],
)
def test_a_field_of_the_wrong_type_is_named(payload, message):
    with pytest.raises(ValueError, match=message):
        read_event(payload, "", {})


def test_a_prompt_is_only_the_users_own_words():
    for name in ("claude-code/UserPromptSubmit", "gemini/BeforeAgent", "opencode/chat.message"):
        assert event_of(name).prompt == "Add a greeting script."
    notification = {"hook_event_name": "UserPromptSubmit", "prompt": "<task-notification>done"}
    assert event_of(notification).prompt == ""


def test_clearing_the_conversation_is_a_startup():
    assert event_of({"hook_event_name": "SessionStart", "source": "clear"}).source == "startup"
    assert event_of("codex/SessionStart.compact").source == "compact"


def test_a_run_is_headless_only_when_its_own_client_says_so(tmp_path):
    assert event_of(claude("Bash"), CLAUDE_CODE_SESSION_ATTENDED="0").headless
    assert not event_of(claude("Bash")).headless
    assert not event_of("gemini/BeforeAgent", CLAUDE_CODE_SESSION_ATTENDED="0").headless
    transcript = tmp_path / "rollout-1.jsonl"
    for source, headless in (("exec", True), ("cli", False)):
        transcript.write_text(f'{{"payload":{{"source":"{source}"}}}}\n')
        assert event_of({"transcript_path": str(transcript)}).headless is headless


def specific(**fields):
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


ASKED = {"permissionDecision": "ask", "permissionDecisionReason": "why"}
DENIED = {**ASKED, "permissionDecision": "deny"}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (claude("Bash"), specific(**ASKED)),
        ("codex/PreToolUse.shell", specific(**DENIED, additionalContext="why")),
        ("gemini/BeforeTool.shell", {"decision": "deny", "reason": "why"}),
        ("opencode/tool.execute.before.shell", {"decision": "deny", "reason": "why"}),
        (cursor("Shell"), {"permission": "deny", "agent_message": "why", "user_message": "why"}),
        (copilot("bash"), ASKED),
        (vs_code("run_in_terminal"), specific(**ASKED, additionalContext="why")),
        ("claude-code/Stop", {"decision": "block", "reason": "why"}),
        ({**CURSOR, "hook_event_name": "stop"}, {"followup_message": "[byheart] why"}),
        ("claude-code/UserPromptSubmit", {}),
    ],
)
def test_asking_becomes_a_block_where_the_client_cannot_ask(payload, expected):
    assert reply(payload, "ask", "why") == expected


def test_context_alone_carries_no_decision():
    assert reply(claude("Bash"), context="a rule") == specific(additionalContext="a rule")
    assert reply({**COPILOT, "source": "new"}, context="a rule") == {"additionalContext": "a rule"}
    start = {**CURSOR, "hook_event_name": "sessionStart"}
    assert reply(start, context="a rule") == {"additional_context": "a rule"}


def test_a_subagent_that_gets_no_event_gets_the_context_in_its_prompt():
    assert reply("gemini/BeforeTool.spawn", context="a rule")["hookSpecificOutput"][
        "tool_input"
    ] == {
        "agent_name": "generalist",
        "prompt": "List the files in src.\n\na rule",
    }


def test_config_files_follow_the_clients_variables():
    files = config_files({"HOME": "/h", "CODEX_HOME": "/c", "XDG_CONFIG_HOME": "/x"}, SHOP)
    assert {
        "/h/.claude/settings.json",
        f"{SHOP}/.claude/settings.local.json",
        "/c/config.toml",
        "/x/opencode/plugins/byheart.js",
    } <= set(files)


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "opencode"])
def test_reading_a_payload_imports_nothing_heavy_and_no_other_client(client):
    payload = recorded(next(n for n in RECORDED if n.startswith(client) and n.endswith(".shell")))
    code = (
        "import sys, __future__, _json; before = set(sys.modules)\n"
        "from byheart.clients.wire import read_event\n"
        f"read_event({payload!r}, '', {{}}); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split()
    assert [name for name in loaded if not name.startswith("byheart")] == []
    adapters = {f"byheart.clients.{name.replace('-', '_')}" for name in CLIENTS}
    assert len(adapters & set(loaded)) == 1
