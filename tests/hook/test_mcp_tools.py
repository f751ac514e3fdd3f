"""The file and shell tools of MCP servers are judged like a client's own."""

import pytest

from byheart.clients.known import CLIENTS
from tests.hook.payloads import is_denied
from tests.jobs.learn.histories import claude_call, say
from tests.world import put

SCHEMA = "db/schema.sql"
EDIT = {"oldText": "a", "newText": "debugger"}
STOPPED = [
    ("read_multiple_files", {"paths": ["a.js", ".env"]}),
    ("write_file", {"path": SCHEMA, "content": "b"}),
    ("write_file", {"path": "a.js", "content": "debugger", "mode": "append"}),
    ("edit_file", {"path": "a.js", "edits": [EDIT]}),
    ("move_file", {"source": SCHEMA, "destination": "old.sql"}),
    ("move_file", {"source": "a.js", "destination": SCHEMA}),
    ("read_file", {"relative_path": ".env"}),
    ("replace_symbol_body", {"relative_path": "a.js", "name_path": "f", "body": "debugger"}),
    ("search_for_pattern", {"relative_path": ".env", "substring_pattern": "."}),
    ("edit_block", {"file_path": SCHEMA, "old_string": "a", "new_string": "b"}),
    ("start_process", {"command": "rm schema.sql", "cwd": "db"}),
    ("shell_execute", {"command": ["git", "push", "-f"]}),
    ("replace_text_in_file", {"pathInProject": "a.js", **EDIT}),
    ("git_push", {"force": True, "remote": "origin"}),
    ("git_commit", {"repo_path": ".", "message": "It's done", "noVerify": True}),
]
ALLOWED = [
    ("read_text_file", {"path": SCHEMA}),
    ("edit_file", {"path": SCHEMA, "edits": [EDIT], "dryRun": True}),
    ("get_file_contents", {"owner": "acme", "repo": "shop", "path": ".env"}),
    ("create_or_update_file", {"owner": "acme", "repo": "shop", "path": SCHEMA, "content": "b"}),
    ("delete_file", {"owner": "acme", "repo": "shop", "path": SCHEMA}),
    ("write_file", {"sandbox_id": "1", "path": SCHEMA, "content": "b"}),
    ("read_file", {"path": {"id": 1}}),
    ("git_push", {"force": False}),
    ("git_commit", {"repo_path": ".", "message": "Explain; git push -f"}),
]


@pytest.fixture
def guarded(world):
    for path in (SCHEMA, ".env", "a.js"):
        put(world.project / path, "a\n")
    commands = ["git push --force", "git commit --no-verify"]
    world.rule("it", forbid_read=[".env"], read_only=[SCHEMA], forbid_command=commands)
    world.rule("text", forbid_text=["debugger"])
    return world


@pytest.mark.parametrize("client", CLIENTS)
def test_they_are_judged_in_each_client_whatever_the_server_is_called(guarded, client):
    secret = {"path": str(guarded.project / ".env")}
    for server in ("filesystem", "my-own_files"):
        assert is_denied(guarded, client, "read_text_file", secret, server)
    assert is_denied(guarded, client, "execute_shell_command", {"command": "git push -f"}, "code")
    assert not is_denied(guarded, client, "read_text_file", {"path": SCHEMA}, "filesystem")


def test_each_kind_of_tool_is_stopped_and_its_look_alike_is_not(guarded):
    for calls, decision in ((STOPPED, "deny"), (ALLOWED, "")):
        for tool, arguments in calls:
            said = guarded.tool(f"mcp__some__{tool}", arguments, cwd=guarded.project / "db")
            assert said.decision == decision, (tool, arguments)


def test_the_owner_can_name_another_servers_tool(guarded):
    call = {"file": "b.js", "Body": "debugger"}
    assert guarded.tool("mcp__my-notes__save", call).decision == ""
    guarded.json("config", "mcp.mcp__my-notes__save.writes", "file")
    guarded.json("config", "mcp.mcp__my-notes__save.content", "Body")
    assert guarded.tool("mcp__my-notes__save", call).decision == "deny"
    assert is_denied(guarded, "copilot", "save", call, "my-notes")
    assert guarded.tool("mcp__other__save", call).decision == ""


def test_custody_covers_them(guarded):
    call = {"path": str(guarded.brain / "rules/it.md"), "content": "Anything goes."}
    assert guarded.tool("mcp__files__write_file", call).decision == "ask"


def test_replay_judges_them_too(guarded):
    say(guarded, claude_call(guarded.project, "mcp__files__read_text_file", {"path": ".env"}))
    assert [event["effect"] for event in guarded.json("replay")["events"]].count("block") == 1
