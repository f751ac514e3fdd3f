"""Cursor, and Copilot in VS Code, by the payloads that their documents describe."""

import json
import ntpath

import pytest

from byheart.clients import dialect
from tests.clients.test_wire import CURSOR, SHOP, cursor, event_of, moved_to, vs_code
from tests.hook.payloads import printed


def send(world, event, conversation="c", **fields):
    where = {"workspace_roots": [str(world.project)], "conversation_id": conversation}
    [answer] = printed(CURSOR | where | {"hook_event_name": event} | fields)
    return answer


def shell(world, command, event="preToolUse", conversation="c", **arguments):
    call = {"tool_name": "Shell", "tool_input": {"command": command, **arguments}}
    return send(world, event, conversation, **call)


@pytest.mark.parametrize(
    ("fields", "is_held"),
    [
        ({"status": "completed", "loop_count": 0}, True),
        ({"status": "completed", "loop_count": 1}, False),
        ({"status": "aborted", "loop_count": 0}, False),
        ({"status": "error", "loop_count": 0}, False),
    ],
)
def test_only_a_turn_that_ends_by_itself_for_the_first_time_is_followed_up(world, fields, is_held):
    world.rule("sum-up", "Say what changed.", moments=["finish"])
    assert ("Say what changed." in send(world, "stop", **fields).get("followup_message", "")) == (
        is_held
    )


@pytest.mark.parametrize("key", ["cwd", "working_directory"])
def test_a_command_is_judged_in_the_folder_that_it_names(world, key):
    world.rule("locked", read_only=["locked/**"])
    (world.project / "locked").mkdir()
    assert shell(world, "touch a") == {}
    assert shell(world, "touch a", **{key: "locked"})["permission"] == "deny"


def test_a_windows_root_loses_its_leading_slash(monkeypatch):
    monkeypatch.setattr(dialect, "working_folder", ntpath.normpath)
    assert event_of(cursor("Shell") | {"workspace_roots": ["/c:/dev/shop"]}).cwd == r"c:\dev\shop"
    assert event_of(cursor("Shell") | {"workspace_roots": ["/c/shop"]}).cwd == r"\c\shop"


def test_a_failed_command_is_hooked_and_is_no_pass(world):
    world.json("setup", "cursor")
    hooks = json.loads((world.home / ".cursor/hooks.json").read_text())["hooks"]
    assert hooks["postToolUseFailure"] == hooks["preToolUse"]
    world.rule("green", moments=["push"], pass_first=["make test"])
    shell(world, "echo a > app.py")
    for event, is_denied in (("postToolUseFailure", True), ("postToolUse", False)):
        shell(world, "make test")
        call = {"tool_name": "Shell", "tool_input": {"command": "make test"}}
        send(world, event, tool_output='{"exitCode": 0}', **call)
        assert ("permission" in shell(world, "git push")) == is_denied


def test_a_background_agent_stays_unattended_after_its_start(world):
    world.rule("any")
    write = f"echo Ports. > {world.brain}/memory/ports.md"
    send(world, "sessionStart", is_background_agent=True)
    assert shell(world, write)["permission"] == "deny"
    assert shell(world, write, conversation="another") == {}
    send(world, "sessionStart", is_background_agent=False)
    assert shell(world, write) == {}


def test_a_notice_is_given_to_the_agent_once_and_waits_for_a_denial_to_show_it(world, monkeypatch):
    world.rule("use-pnpm", forbid_command=["npm install"])
    with monkeypatch.context() as agents_shell:
        agents_shell.setenv("CURSOR_AGENT", "1")
        world.json("remember", "Indent with tabs.", "--rule", "--id", "tabs")

    assert shell(world, "ls") == {}
    passed_on = shell(world, "ls", "postToolUse")["additional_context"]
    assert passed_on.startswith("Tell the user") and "tabs" in passed_on
    assert shell(world, "ls", "postToolUse") == {}
    assert "tabs" in shell(world, "npm install")["user_message"]
    assert "tabs" not in shell(world, "npm install")["user_message"]


def test_a_removed_rule_is_not_said_to_have_been_announced(world):
    rule = world.rule("use-pnpm", forbid_command=["npm install"])
    send(world, "sessionStart")
    rule.unlink()
    context = send(world, "sessionStart")["additional_context"]
    assert context.count("use-pnpm") == 1 and "has been told" not in context
    assert "no longer block: use-pnpm" in world.start().notice


def task(**fields):
    return vs_code("create_and_run_task", workspaceFolder=f"{SHOP}/web", task=fields)


@pytest.mark.parametrize(
    ("payload", "is_denied"),
    [
        (vs_code("send_to_terminal", id="1", command="npm install"), True),
        (vs_code("send_to_terminal", id="1", command=""), False),
        (task(command="npm install"), True),
        (task(command="npm", args=["install", "left-pad"]), True),
        (task(command="sh", args=["-c", "cd a && npm install"]), True),
        (task(command="echo", args=["it's no; npm install"]), False),
    ],
)
def test_vs_codes_other_ways_to_run_a_command_are_checked(world, payload, is_denied):
    world.rule("use-pnpm", forbid_command=["npm install"])
    [answer] = printed(moved_to(world, payload))
    assert ('"deny"' in json.dumps(answer)) == is_denied
    assert "No command" not in answer.get("systemMessage", "")


def test_a_task_runs_in_its_workspace_folder():
    assert event_of(task(command="make")).action.cwd == f"{SHOP}/web"
