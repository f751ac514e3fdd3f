"""`forbid_tool` holds in every client, whichever client's spelling the rule uses."""

import pytest

from byheart.clients.known import CLIENTS
from tests.hook.payloads import is_denied

MERGE = "merge_pull_request"


@pytest.mark.parametrize("client", CLIENTS)
def test_an_mcp_tool_is_stopped_in_each_client(world, client):
    world.rule("it", forbid_tool=[f"mcp__github__{MERGE}", "mcp__my-db__drop_*"])
    assert is_denied(world, client, MERGE, server="github")
    assert is_denied(world, client, MERGE, server="github-mcp-server")
    assert is_denied(world, client, "drop_table", server="my-db")
    assert not is_denied(world, client, "get_pull_request", server="github")
    if client != "cursor":  # It does not name the server.
        assert not is_denied(world, client, MERGE, server="gitea")


@pytest.mark.parametrize(
    "written",
    [
        *(f"mcp_github_{MERGE}", f"github_{MERGE}", f"github-{MERGE}", f"MCP:{MERGE}", MERGE),
        *(f"mcp__plugin_dev-kit_github__{MERGE}", "mcp__github", "mcp__GitHub__*", "*merge*"),
    ],
)
def test_the_rule_may_use_any_spelling(world, written):
    world.rule("it", forbid_tool=[written])
    assert world.tool(f"mcp__github__{MERGE}", {}).decision == "deny"
    assert world.tool(f"mcp__plugin_tools_github__{MERGE}", {}).decision == "deny"
    assert world.tool("mcp__github_archive__search", {}).decision == ""


def test_a_built_in_tool_is_stopped_under_each_clients_name(world):
    world.rule("it", forbid_tool=["WebFetch", "google_web_search", "create_*"])
    for client, tool in (
        ("gemini", "web_fetch"),
        ("opencode", "webfetch"),
        ("copilot", "web_fetch"),
        ("copilot", "fetch_webpage"),
        ("claude-code", "WebSearch"),
    ):
        assert is_denied(world, client, tool)
    assert world.write("a.txt", "a").decision == ""


def test_a_glob_for_all_mcp_tools_leaves_the_clients_own_alone(world):
    world.rule("it", forbid_tool=["mcp__*"])
    assert is_denied(world, "opencode", "query", server="db")
    assert not is_denied(world, "gemini", "list_directory")
    assert world.hook("Stop").decision == ""


def test_paths_and_exceptions_narrow_it(world):
    world.rule("whole", forbid_tool=["Write"], paths=["db/**"])
    world.rule("shell", forbid_tool=["Bash"], except_commands=["git status"])
    assert [world.write(path, "a").decision for path in ("db/a", "src/a")] == ["deny", ""]
    assert [world.shell(line).decision for line in ("ls", "git status")] == ["deny", ""]


def test_a_tool_with_block_and_no_check_is_pointed_to_forbid_tool(world):
    error = world.refused("remember", "No.", "--rule", "--tool", "WebFetch", "--action", "block")
    assert "forbid_tool" in error["fix"]
