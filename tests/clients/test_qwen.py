"""Qwen Code, from recorded payloads and files."""

import json
import os

import pytest

from byheart.clients import installing, known
from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import CommandResult, Reading, ToolCall, UserMessage
from tests import warm
from tests.clients.test_wire import SHOP, event_of, moved_to, recorded, reply
from tests.jobs.learn import histories
from tests.jobs.learn.histories import qwen_row
from tests.world import HOOK, HookAnswer, put


def answer(world, name, **changes):
    """The real hook's answer to a recorded payload, moved to this world's home."""
    payload = moved_to(world, recorded(f"qwen/{name}") | changes)
    done = warm.run(HOOK, json.dumps(payload).replace("/home/dev", str(world.home)))
    assert done.returncode == 0, done.stderr
    assert "could not check" not in done.stdout
    return json.loads(done.stdout)


@pytest.mark.parametrize("spell", [dict, json.dumps])
def test_a_wrapped_call_is_judged_as_the_call_inside(world, spell):
    world.rule("pnpm", forbid_command=["npm install"])

    def decision(command):
        inner = {"name": "monitor", "arguments": spell({"command": command})}
        said = answer(world, "PreToolUse.shell", tool_name="tool_call", tool_input=inner)
        return HookAnswer(said).decision

    assert decision("npm install") == "deny"
    assert decision("pnpm install") != "deny"


def test_what_comes_back_as_a_prompt_is_not_the_users():
    assert event_of("qwen/UserPromptSubmit").prompt == "Add a greeting script."
    assert event_of("qwen/UserPromptSubmit.after-tool").prompt == ""
    held = reply("qwen/Stop", "block", "Run the tests.")
    assert held["decision"] == "block"
    returned = recorded("qwen/UserPromptSubmit.after-tool") | {"prompt": held["reason"]}
    assert event_of(returned).prompt == ""
    expanded = recorded("qwen/UserPromptSubmit") | {"prompt": "The text of a skill."}
    assert event_of(expanded).prompt == "Add a greeting script."


def test_a_denial_carries_the_context_that_would_be_dropped():
    denied = reply("qwen/PreToolUse.shell", "block", "Why.", "A rule.")["hookSpecificOutput"]
    assert denied["permissionDecisionReason"] == "Why.\n\nA rule."


def test_a_subagent_gets_its_rules_once_with_its_first_result(world):
    world.rule("pin", "Write British English.", always=True)
    answer(world, "SessionStart")
    assert answer(world, "SubagentStart") == answer(world, "PreToolUse.shell-in-subagent") == {}
    first, second = (answer(world, "PostToolUse.shell-in-subagent") for _ in range(2))
    assert "Write British English." in HookAnswer(first).context
    assert second == {}


def test_a_subagents_type_is_found_though_its_calls_do_not_give_it(tmp_path):
    call = recorded("qwen/PreToolUse.shell-in-subagent")
    assert event_of(call).agent_type == "general-purpose"
    call |= {"agent_id": "tester-chat-1", "transcript_path": str(tmp_path / "chats/one.jsonl")}
    about = tmp_path / "subagents" / call["session_id"] / "agent-tester-chat-1.meta.json"
    put(about, '{"agentType": "tester"}')
    assert event_of(call).agent_type == "tester"


def test_a_forbidden_files_lines_are_taken_out_of_a_search(world):
    put(world.project / "src/app.py", 'print("hello")\n')
    assert answer(world, "PostToolUse.search") == {}
    world.rule("hidden", forbid_read=["app.py"])
    replaced = answer(world, "PostToolUse.search")
    assert replaced["continue"] is False
    assert "hello" not in replaced["stopReason"] and "[hidden]" in replaced["stopReason"]


@pytest.mark.parametrize(
    ("file", "harmless", "switch"),
    [
        (".qwen/settings.json", '{"ui": {}}', '{"disableAllHooks": true}'),
        (".qwen/settings.json", '{"env": {"A": "1"}}', '{"env": {"QWEN_CODE_SIMPLE": "1"}}'),
        ("../.qwen/settings.json", '{"tools": {}}', '{"tools": {"executionSandbox": {}}}'),
        (".qwen/.env", "OPENAI_MODEL=a\n", "QWEN_CODE_SAFE_MODE=1\n"),
        (".env", "QWEN_CODE_SIMPLE=0\nA=byheart\n", "export QWEN_CODE_SIMPLE=true\n"),
        ("../.env", "# QWEN_CODE_SAFE_MODE=1\n", "QWEN_CODE_SAFE_MODE=1\n"),
    ],
)
def test_switching_the_hooks_off_needs_the_owner(world, file, harmless, switch):
    def reason(content):
        arguments = {"file_path": f"{SHOP}/{file}", "content": content}
        return HookAnswer(answer(world, "PreToolUse.write", tool_input=arguments)).reason

    world.rule("pnpm", forbid_command=["npm install"])
    assert not reason(harmless)
    assert "needs the owner's approval" in reason(switch)


def test_a_projects_env_file_is_otherwise_the_agents_to_write(world):
    put(world.project / ".env.example", "PORT=1\n")
    for line in ("cp .env.example .env", "./secrets > .env", "rm .env"):
        assert world.shell(line).decision == ""
    assert world.shell("echo QWEN_CODE_SAFE_MODE=1 >> .env").decision == "ask"


def test_a_mode_without_hooks_in_the_environment_is_reported(world):
    installing.apply(installing.plan("qwen", os.environ, "/bin/sh"))
    for value, codes in (("0", []), ("on", ["hooks_disabled"])):
        report = installing.inspect("qwen", os.environ | {"QWEN_CODE_SAFE_MODE": value}, "/bin/sh")
        assert [problem.code for problem in report.problems] == codes


def test_the_instruction_files_that_it_loads(world):
    loaded = ["QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md", ".qwen/rules/deep/a.md"]
    loaded += ["../.qwen/QWEN.md", "../.qwen/AGENTS.md", "../.qwen/rules/a.md"]
    for name in (*loaded, ".qwen/QWEN.md", "GEMINI.md"):
        put(world.project / name, name)
    put(world.project / ".qwen/rules/web.md", "---\npaths: [web]\n---\nOnly there.")
    root = str(world.project)
    assert set(known.instruction_texts("qwen", root, root, os.environ)) == set(loaded)


def events_of(world, *rows):
    file = histories.qwen(world.home, world.project, *rows)
    return list(table.transcript(file).format.read(Reading(file)))


def test_a_transcript_gives_only_what_the_owner_typed(world):
    def user(words, **more):
        return qwen_row(SHOP, "user", {"text": words}, **more)

    questions = {"questions": [{"options": [{"label": "Yes"}]}]}
    asked = {"functionCall": {"name": "ask_user_question", "args": questions}}
    answers = [{"answer": "Yes"}, {"answer": "My own answer."}]
    shown = {"resultDisplay": {"type": "ask_user_question_answers", "answers": answers}}
    events = events_of(
        world,
        user(
            "Typed. A hook's.", systemPayload={"displayText": "Typed.", "hookContext": "A hook's."}
        ),
        user("Meanwhile.", subtype="mid_turn_user_message", provenance="real_user"),
        user("Scheduled.", subtype="cron"),
        user("A machine's.", provenance="system"),
        user("To a subagent.", isSidechain=True),
        qwen_row(SHOP, "assistant", asked),
        qwen_row(SHOP, "tool_result", toolCallResult=shown),
    )
    typed = [event.text for event in events if isinstance(event, UserMessage)]
    assert typed == ["Typed.", "Meanwhile.", "My own answer."]


@pytest.mark.parametrize(
    ("response", "outcome"),
    [({"output": "Monitor started.\nid: m"}, "running"), ({"error": "Blocked."}, "refused")],
)
def test_a_transcript_gives_a_wrapped_command_and_its_result(world, response, outcome):
    call = {"id": "c", "name": "tool_call"}
    wrapped = {"name": "monitor", "arguments": {"command": "make"}}
    started, ended = events_of(
        world,
        qwen_row(SHOP, "assistant", {"functionCall": call | {"args": wrapped}}),
        qwen_row(SHOP, "tool_result", {"functionResponse": call | {"response": response}}),
    )
    assert isinstance(started, ToolCall) and started.action.command == "make"
    assert isinstance(ended, CommandResult) and ended.result.outcome == outcome
