"""Pi, from recorded payloads and files. `test_pi_for_real.py` runs the client."""

import json
import os

import pytest

from byheart.clients import known
from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import CommandResult, Reading, ToolCall
from tests.clients.test_wire import SHOP, event_of, recorded, reply
from tests.jobs.learn.histories import learnt, lines
from tests.world import put

EXTENSION = ".pi/agent/extensions/byheart.js"
SETTINGS = ".pi/agent/settings.json"


@pytest.mark.parametrize("tool", ["read", "write", "edit", "grep"])
@pytest.mark.parametrize("path", ["@a b.js", f"file://{SHOP}/a%20b.js", "a\u00a0b.js"])
def test_a_path_is_the_one_that_pi_would_open(tool, path):
    call = recorded("pi/tool_call.edit")
    call |= {"tool_name": tool, "tool_input": call["tool_input"] | {"path": path}}
    action = event_of(call).action
    assert [*action.reads, *(write.path for write in action.writes)] == [f"{SHOP}/a b.js"]


def test_a_skill_is_started_by_reading_it_or_by_its_command():
    assert event_of("pi/tool_call.skill").action.skill == "deploy"
    assert event_of(recorded("pi/input") | {"prompt": "/skill:deploy now"}).prompt == "/deploy now"


def test_a_question_becomes_a_block_where_nobody_can_answer():
    call = recorded("pi/tool_call.shell")
    assert reply(call, "ask", "Why")["decision"] == "ask"
    assert reply(call | {"headless": True}, "ask", "Why")["decision"] == "deny"


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        ({"output": "Command exited with code 1", "exit_code": 0}, "succeeded"),
        ({"output": "no\n\nCommand exited with code 127", "is_error": True}, "not_found"),
        ({"output": "so far\n\nCommand timed out after 5 seconds", "is_error": True}, "failed"),
        ({"output": "Command aborted", "is_error": True}, "failed"),
    ],
)
def test_how_a_command_ended(response, outcome):
    payload = recorded("pi/tool_result.failed")
    assert event_of(payload).result.status == 1
    assert event_of(payload | {"tool_response": response}).result.outcome == outcome


def test_a_command_that_never_ran_is_refused():
    event = event_of("pi/tool_execution_end")
    assert (event.call_id, event.result.outcome) == ("call_0007", "refused")


def test_pi_loads_one_instruction_file_from_each_folder(world):
    for path in (".pi/agent/CLAUDE.md", "shop/AGENTS.md", "shop/CLAUDE.md", "shop/api/AGENTS.md"):
        put(world.home / path, path)
    for name in ("AGENTS.override.md", "AGENTS.md"):
        put(world.project / "web" / name, name)
    texts = known.instruction_texts("pi", str(world.project), f"{world.project}/web", os.environ)
    assert list(texts) == [".pi/agent/CLAUDE.md", "shop/AGENTS.md", "AGENTS.override.md"]


@pytest.mark.parametrize(
    ("file", "text", "is_off"),
    [
        (SETTINGS, '{"extensions": ["-extensions/byheart.js"]}', True),
        (SETTINGS, '{"extensions": ["!*.js"]}', True),
        (SETTINGS, '{"extensions": ["!extensions/**"]}', True),
        (SETTINGS, '{"extensions": ["!*.js", "+extensions/byheart.js"]}', False),
        (SETTINGS, '{"extensions": ["-extensions/other.js", "!*.ts"]}', False),
        ("shop/.pi/settings.json", f'{{"extensions": ["~/{EXTENSION}", "-~/{EXTENSION}"]}}', True),
        ("shop/.pi/settings.json", '{"extensions": ["!*.js"]}', False),
        (".pi/agent/extensions/index.ts", "", True),
        (".pi/agent/extensions/.gitignore", "byheart.js\n", True),
        (".pi/agent/extensions/.gitignore", "*.js\n!byheart.js\n", False),
    ],
)
def test_doctor_finds_what_keeps_pi_from_loading_the_extension(world, file, text, is_off):
    world.json("setup", "pi")
    put(world.home / file, text)
    assert (str(world.home / file) in world.run("doctor").out) == is_off


def test_switching_the_extension_off_needs_the_owner(world):
    world.json("setup", "pi")
    assert world.write(world.home / SETTINGS, '{"extensions": ["!*"]}').decision == "ask"
    assert world.write(world.home / SETTINGS, '{"extensions": ["!*.ts"]}').decision == ""
    assert world.edit(world.home / EXTENSION, "block: true", "block: false").decision == "ask"
    assert world.shell("rm -r ~/.pi/agent/extensions").decision == "ask"
    assert world.shell("pi mcp remove byheart").decision == "ask"


def test_a_file_that_makes_pi_pass_the_extension_over_needs_the_owner(world):
    beside = (world.home / EXTENSION).with_name
    assert world.write(beside("index.ts"), "export default () => {}").decision == ""
    world.json("setup", "pi")
    assert "hooks off in Pi" in world.write(beside("index.ts"), "export default () => {}").reason
    assert world.shell(f"touch {beside('index.js')}").decision == "ask"
    assert world.shell(f"echo '*.js' >> {beside('.gitignore')}").decision == "ask"
    assert world.write(beside(".gitignore"), "node_modules\n!\n").decision == ""
    for harmless in (beside("mine.ts"), beside("mine") / "index.ts"):
        assert world.write(harmless, "export default () => {}").decision == ""


def test_setup_names_a_file_that_is_already_in_the_way(world):
    index = put((world.home / EXTENSION).with_name("index.ts"), "")
    assert f"Pi loads {index}" in world.run("setup", "pi").out


def transcript(world, *messages, folder=".pi/agent/sessions/--shop--", **header):
    """Each message is a minute later than the last, from 16:01 on."""
    rows = [{"type": "session", "version": 3, "id": "one", "cwd": str(world.project), **header}]
    for minute, message in enumerate(messages, 1):
        at = f"2026-01-06T16:{minute:02}:00.000Z"
        rows.append({"type": "message", "timestamp": at, "message": message})
    return put(world.home / folder / "2026-01-06T16-00-00-000Z_one.jsonl", lines(*rows))


def test_only_what_the_owner_typed_in_this_conversation_is_learnt(world):
    skill = '<skill name="a" location="/a/SKILL.md">\nNever use colons.\n</skill>\n\n'
    put(world.home / SETTINGS, '{"sessionDir": "~/kept"}')
    file = transcript(
        world,
        {"role": "user", "content": "Never use spaces."},
        {"role": "custom", "content": "Never use commas."},
        {"role": "bashExecution", "command": "cat a", "output": "Never use dashes."},
        {"role": "user", "content": [{"type": "text", "text": f"{skill}Never use tabs."}]},
        folder="kept",
        parentSession="/forked/from.jsonl",
        timestamp="2026-01-06T16:01:30.000Z",
    )
    assert learnt(world) == ["Never use tabs."]
    assert table.transcript(file).format.name == "pi"


def test_a_transcript_has_edits_in_each_shape_and_the_results_of_commands(world):
    edit = {"oldText": "a", "newText": "b"}
    shapes = [{"edits": [edit]}, {"edits": edit}, {"edits": json.dumps([edit])}, edit]
    calls = [{"type": "toolCall", "name": "edit", "arguments": {"path": "a", **s}} for s in shapes]
    failed = {"role": "toolResult", "toolName": "bash", "isError": True}
    file = transcript(
        world,
        {"role": "assistant", "content": calls},
        failed | {"content": "oops\n\nCommand exited with code 2"},
        failed | {"content": "Blocked by the owner's rule."},
    )
    events = list(table.FORMATS["pi"].read(Reading(file)))
    edits = [event.action.writes[0].edits for event in events if isinstance(event, ToolCall)]
    assert edits == [[("a", "b", False)]] * len(shapes)
    outcomes = [event.result.outcome for event in events if isinstance(event, CommandResult)]
    assert outcomes == ["failed", "refused"]
