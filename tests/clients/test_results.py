"""Each client's report of how a command ended, as one kind of result."""

import json
import os
import sys

import pytest

from byheart.clients import installing
from byheart.clients.codex import transcripts as codex_transcripts
from byheart.clients.gemini import transcripts as gemini_transcripts
from byheart.clients.transcripts.events import CommandResult, Reading, ToolCall
from tests.clients.test_wire import copilot, cursor, event_of, gemini, recorded, vs_code
from tests.jobs.learn.histories import lines
from tests.world import put


def after_gemini(report, **more):
    response = {"llmContent": f"<untrusted_context>\n{report}\n</untrusted_context>", **more}
    payload = gemini("run_shell_command", command="make")
    return payload | {"hook_event_name": "AfterTool", "tool_response": response}


def after_opencode(name="tool.execute.after", **output):
    return recorded("opencode/tool.execute.after.shell") | {
        "hook_event_name": name,
        "output": output,
    }


def after_qwen(report):
    return recorded("qwen/PostToolUse.shell") | {"tool_response": {"llmContent": report}}


def after_copilot(report, kind="success"):
    result = {"resultType": kind, "textResultForLlm": report}
    return copilot("bash", command="make") | {"toolResult": result}


def after_cursor(name, **more):
    return cursor("Shell", command="make") | {"hook_event_name": name, **more}


@pytest.mark.parametrize(
    ("payload", "outcome", "status", "output"),
    [
        ("claude-code/PostToolUse.shell", "succeeded", 0, "11.19.1"),
        ("claude-code/PostToolUseFailure", "failed", 3, "out-text\nerr-text"),
        ("claude-code/PostToolUse.background", "running", None, ""),
        ("claude-code/UserPromptSubmit.notification", "failed", 4, ""),
        ("codex/PostToolUse.shell", "unknown", None, "11.19.1\n"),
        ("gemini/AfterTool.shell", "succeeded", 0, "11.19.1"),
        ("gemini/AfterTool.failed", "failed", 3, "out-text\nerr-text"),
        ("gemini/AfterTool.background", "running", None, ""),
        (after_gemini("Output: Exit Code: 1\nok"), "succeeded", 0, "Exit Code: 1\nok"),
        (
            after_gemini("Output: </untrusted_context>\nExit Code: 1"),
            "failed",
            1,
            "</untrusted_context>",
        ),
        (after_gemini("Output: a\nSignal: 9\nProcess Group PGID: 1"), "failed", None, "a"),
        (after_gemini("Denied.", error={"type": "x"}), "refused", None, "Denied."),
        (after_opencode(output="a", metadata={"exit": 0}), "succeeded", 0, "a"),
        (after_opencode(output="a", metadata={"exit": 127}), "not_found", 127, "a"),
        (after_opencode(output="a", metadata={"exit": None}), "failed", None, "a"),
        (after_opencode(), "unknown", None, ""),
        (after_opencode("tool.execute.error", error="No."), "refused", None, "No."),
        ("kilo/tool.execute.after.failed", "failed", 3, "(no output)"),
        ("kilo/tool.execute.after.background", "running", None, ""),
        ("qwen/PostToolUse.shell", "succeeded", 0, "10.9.8"),
        ("qwen/PostToolUse.no-match", "failed", 1, "(empty)"),
        ("qwen/PostToolUseFailure", "failed", 3, "out\nerr"),
        ("qwen/PostToolUse.background", "running", None, ""),
        ("qwen/PostToolUse.monitor", "running", None, ""),
        (after_qwen("\nOutput: \nExit Code: 0\nExit Code: 2"), "failed", 2, "\nExit Code: 0"),
        (after_qwen("\nOutput: a\nExit Code: (none)\nSignal: 9"), "failed", None, "a"),
        (
            after_qwen("Command timed out.\nExit Code: 0"),
            "failed",
            None,
            "Command timed out.\nExit Code: 0",
        ),
        (after_copilot("a\n<shellId: 1 completed with exit code 3>"), "failed", 3, "a"),
        (after_copilot("\n<shellId: 2 completed with exit code 0>"), "succeeded", 0, ""),
        (after_copilot("No.", "denied"), "refused", None, "No."),
        (copilot("bash", command="make") | {"error": "Bad."}, "failed", None, "Bad."),
        (
            vs_code("run_in_terminal", command="make") | {"hookEventName": "PostToolUse"},
            "unknown",
            None,
            "",
        ),
        (
            after_cursor("postToolUse", tool_output='{"exitCode":0,"stdout":"a"}'),
            "succeeded",
            0,
            "a",
        ),
        (after_cursor("postToolUseFailure", error_message="a"), "failed", None, "a"),
        (after_cursor("postToolUseFailure", failure_type="permission_denied"), "refused", None, ""),
    ],
)
def test_a_payload_gives_the_result_of_its_command(payload, outcome, status, output):
    event = event_of(payload)
    assert vars(event.result) == {"outcome": outcome, "status": status, "output": output}
    assert event.call_id


def test_a_copilot_subagent_works_in_its_parents_conversation():
    event = event_of(copilot("bash", command="make") | {"agentId": "s", "parentAgentId": "parent"})
    assert (event.session, event.agent_id) == ("parent", "s")


def codex_row(call_id, status, output=""):
    item = {"type": "CommandExecution", "id": call_id, "command": ["make"], "exit_code": status}
    payload = {"type": "item_completed", "item": item | {"aggregated_output": output}}
    return {"type": "event_msg", "payload": payload}


def test_codex_has_the_status_in_its_transcript_behind_any_amount_of_output(tmp_path):
    rows = codex_row("it", 2, "x" * 200_000), codex_row("other", 0, "it")
    path = put(tmp_path / "rollout-1.jsonl", lines(*rows) + '{"item_completed": "it')
    payload = recorded("codex/PostToolUse.shell") | {"tool_use_id": "it"}
    assert event_of(payload | {"transcript_path": str(path)}).result.status == 2


def test_a_transcript_gives_a_call_and_then_its_result(tmp_path):
    call = {"id": "a", "name": "run_shell_command", "args": {"command": "make"}}
    result = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}]
    gemini_rows = [
        {"type": "gemini", "toolCalls": [one]} for one in (call, call | {"result": result})
    ]
    for module, rows in (
        (codex_transcripts, [codex_row("a", 2)]),
        (gemini_transcripts, gemini_rows),
    ):
        started, ended = module.FORMATS[0].read(Reading(put(tmp_path / "a.jsonl", lines(*rows))))
        assert (type(started), type(ended)) == (ToolCall, CommandResult)
        assert (ended.call_id, ended.result.status) == (started.call_id, 2)


def test_setup_adds_codexs_hook_for_results_and_moves_no_other(world):
    world.json("setup", "codex")
    path = world.home / ".codex/hooks.json"
    config = json.loads(path.read_text())
    ours, for_results = config["hooks"]["PostToolUse"]
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    config["hooks"]["PostToolUse"] = [ours, theirs]
    path.write_text(json.dumps(config))
    report = installing.inspect("codex", os.environ, sys.executable)
    assert [problem.code for problem in report.problems] == ["hooks_untrusted"]
    assert "`byheart setup codex` adds" in report.notes[0]

    world.json("setup", "codex")

    config["hooks"]["PostToolUse"].append(for_results)
    assert json.loads(path.read_text()) == config
    assert not installing.inspect("codex", os.environ, sys.executable).notes
