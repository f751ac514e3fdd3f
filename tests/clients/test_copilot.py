"""Copilot CLI: its recorded payloads put to the hook, and one real run in a terminal."""

import json

import pytest

from byheart.clients import copilot
from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import CommandResult, Reading, ToolCall, UserMessage
from tests.clients.test_wire import event_of, moved_to, recorded
from tests.hook.payloads import printed
from tests.hook.test_real_clients import teach
from tests.rig import Call, Copilot, Say
from tests.rig.terminal import run_in_terminal
from tests.world import put

CONVERSATION = recorded("copilot/sessionStart")["sessionId"]


def payload_of(world, name, **changes):
    return moved_to(world, recorded(f"copilot/{name}")) | changes


def send(world, name, **changes):
    [answer] = printed(payload_of(world, name, **changes))
    return answer


def is_denied(world, command, name="preToolUse.shell"):
    return send(world, name, toolArgs={"command": command}).get("permissionDecision") == "deny"


def ends(world, command, report):
    result = {"resultType": "success", "textResultForLlm": report}
    return send(world, "postToolUse.failed", toolArgs={"command": command}, toolResult=result)


def test_subagents_at_any_depth_are_part_of_the_users_conversation():
    for name, kind, agent_type in (
        ("subagentStart", "subagent", "general-purpose"),
        ("userPromptSubmitted.subagent", "prompt", "general-purpose"),
        ("subagentStart.nested", "subagent", "explore"),
        ("preToolUse.shell-in-nested-subagent", "before_tool", "explore"),
        ("PreToolUse.plugin-in-nested-subagent", "before_tool", "explore"),
        ("agentStop.subagent", "other", "general-purpose"),
    ):
        event = event_of(f"copilot/{name}")
        assert (event.session, event.kind, event.agent_type) == (CONVERSATION, kind, agent_type)
        assert event.agent_id and not event.prompt


def test_a_rule_for_one_agent_stops_only_that_agent(world):
    world.rule("look-only", "Only look.", agent="explore", forbid_command=["make"])
    assert send(world, "subagentStart") == {}
    assert "Only look." in send(world, "subagentStart.nested")["additionalContext"]
    assert is_denied(world, "make", "preToolUse.shell-in-nested-subagent")
    assert not is_denied(world, "make", "preToolUse.shell-in-subagent")
    assert not is_denied(world, "make")


def test_a_subagents_edit_calls_for_another_run(world):
    world.rule("tested", moments=["push"], run_first=["make test"])
    send(world, "subagentStart")
    send(world, "subagentStart.nested")
    assert not is_denied(world, "echo a > a.py", "preToolUse.shell-in-nested-subagent")
    assert is_denied(world, "git push")
    assert not is_denied(world, "make test", "preToolUse.shell-in-subagent")
    assert not is_denied(world, "git push")


@pytest.mark.parametrize("has_passed", [True, False])
@pytest.mark.parametrize(
    "name", ["postToolUse.polled", "notification", "userPromptSubmitted.shell-ended"]
)
def test_a_slow_command_counts_once_it_has_ended(world, name, has_passed):
    world.rule("green", moments=["push"], pass_first=["make test"])
    send(world, "preToolUse.write")
    assert not is_denied(world, "make test")
    ends(world, "make test", "a\n<command with shellId: 1 is still running after 30 seconds.>")
    assert is_denied(world, "git push")
    ending = json.dumps(payload_of(world, name))
    if not has_passed:
        ending = ending.replace("exit code 0", "exit code 2")
        ending = ending.replace("completed successfully", "exited with exit code 2")
    printed(json.loads(ending))
    assert is_denied(world, "git push") != has_passed
    assert event_of(json.loads(ending)).prompt == ""


@pytest.mark.parametrize("name", ["postToolUse.failed", "PostToolUse.plugin"])
def test_a_failed_command_has_its_status_and_output(name):
    result = event_of(f"copilot/{name}").result
    assert (result.outcome, result.status, result.output) == ("failed", 3, "broken")


def test_a_failed_tool_is_hooked_and_a_plugins_stop_is_not_taken_for_vs_codes(world):
    world.json("setup", "copilot")
    hooks = json.loads((world.home / ".copilot/hooks/byheart.json").read_text())["hooks"]
    assert hooks["postToolUseFailure"] == hooks["preToolUse"]
    assert event_of("copilot/postToolUseFailure").kind == "after_tool"
    assert event_of("copilot/Stop.plugin").client is copilot.CLI


def test_context_is_given_at_the_start_at_a_prompt_and_before_a_tool(world):
    world.rule("pin", "Write British English.", always=True)
    world.rule("result", "Return a Result.", paths=["*.py"])
    world.rule("host", "That host is production.", mentions=["db.example.com"])
    start = send(world, "sessionStart")["additionalContext"]
    assert "Write British English." in start and "Look up before you guess." in start
    assert "Look up before you guess." not in world.start().context
    prompt = send(world, "userPromptSubmitted", prompt="Query db.example.com now.")
    assert "That host is production." in prompt["additionalContext"]
    assert "Return a Result." in send(world, "preToolUse.write")["additionalContext"]
    # Compaction drops the start's context, and no event follows it.
    assert "Write British English." in send(world, "userPromptSubmitted")["additionalContext"]


def test_only_the_main_agent_is_held_and_the_reason_is_not_the_owners_words(world):
    world.rule("sum-up", "Always say what changed.", moments=["finish"])
    assert send(world, "agentStop.subagent") == {}
    reason = send(world, "agentStop")["reason"]
    assert "Always say what changed." in reason
    assert event_of(payload_of(world, "userPromptSubmitted.held", prompt=reason)).prompt == ""


def test_a_notice_waits_for_a_version_that_can_show_it(world, monkeypatch):
    with monkeypatch.context() as agents_shell:
        agents_shell.setenv("COPILOT_CLI", "1")
        world.json("remember", "Indent with tabs.", "--rule", "--id", "tabs")
    call = payload_of(world, "preToolUse.shell")
    assert printed(call, COPILOT_CLI_BINARY_VERSION="1.0.54") == [{}]
    progress, answer = printed(call, COPILOT_CLI_BINARY_VERSION="1.0.102")
    assert (progress["type"], answer) == ("progress", {}) and "tabs" in progress["message"]
    assert printed(call, COPILOT_CLI_BINARY_VERSION="1.0.102") == [{}]


@pytest.mark.parametrize("verb", ["remove", "disable"])
def test_taking_byheart_out_of_copilot_needs_the_owner(world, verb):
    assert world.shell(f"copilot mcp {verb} byheart").decision == "ask"
    assert world.shell(f"copilot mcp {verb} another").decision == ""


@pytest.mark.client
def test_a_real_conversation_in_a_terminal_and_its_transcript():
    with Copilot() as client:
        assert client.byheart("setup", "copilot").returncode == 0
        for id, text, *flags in (
            ("green", "Pass first.", "--command", "touch shipped", "--pass-first", "./check"),
            ("look", "Only look.", "--agent", "explore", "--forbid-command", "mkdir"),
            ("sum-up", "Always say what changed.", "--moment", "finish"),
        ):
            teach(client, id, text, *flags)
        put(client.project / "check", "#!/bin/sh\ntest -e made\n").chmod(0o755)
        rule = {"kind": "rule", "id": "tabs", "text": "Indent with tabs.", "scope": "shop"}
        rule |= {"standing": True, "falsifier": "Spaces win.", "reason": "The owner said so."}
        todo = "INSERT INTO todos (id, title) VALUES ('a', 'Port it')"
        inner = [client.shell("mkdir refused"), client.shell("echo a > a.py"), Say("Looked.")]
        outer = [*client.subagent("Look.", inner, "explore"), client.shell("./check"), Say("Ran.")]
        turns = [
            *client.subagent("Delegate.", outer),
            client.shell("touch shipped early"),
            client.shell("mkdir made"),
            Call("bash", {"command": "./check", "description": "Check", "mode": "async"}),
            Call("read_bash", {"shellId": "3", "delay": 20}),
            client.shell("touch shipped"),
            Call("sql", {"description": "Plan", "query": todo}),
            client.mcp("remember", rule),
            Say("Done."),
            Say("Summed up."),
        ]

        run = run_in_terminal(client, ["-i", "Ship it.", "--allow-all"], turns)

        made = {path.name for path in client.project.iterdir()} - {".git", "check"}
        assert made == {"a.py", "made", "shipped"}, run.stdout
        assert run.model_saw("rule [look]") and run.model_saw("the last run of `./check` failed")
        assert run.steps_with("Before you finish:") == run.steps_with("")[-1:]
        assert (client.home / "byheart/rules/tabs.md").exists()
        assert "byheart: The agent added the rule tabs".replace(" ", "") in run.stdout

        [file] = client.home.glob(".copilot/session-state/*/events.jsonl")
        reading = Reading(file, prose=True)
        events = list(table.transcript(file).format.read(reading))
        assert not reading.skipped
        assert [event.text for event in events if isinstance(event, UserMessage)] == ["Ship it."]
        calls = [event for event in events if isinstance(event, ToolCall)]
        results = {e.call_id: e.result.outcome for e in events if isinstance(e, CommandResult)}
        checks = [results[call.call_id] for call in calls if call.action.command == "./check"]
        assert checks == ["failed", "succeeded"]
        [listed] = [call.action.arguments for call in calls if call.action.tool == "todo_write"]
        assert listed == {"todos": [{"content": "Port it", "status": "pending"}]}
