"""`why` takes any action that the hook does. `World.tool` compares the two on every call."""

import pytest

import byheart
from tests.world import put


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", '{"file_path": ".env"}'),
        ("read_file", '{"file_path": ".env"}'),
        ("read", '{"filePath": ".env"}'),
        ("view", '{"path": ".env"}'),
        ("mcp_files_read_text_file", '{"path": ".env"}'),
        ("files-read_text_file", '{"path": ".env"}'),
    ],
)
def test_a_tool_call_is_read_in_its_clients_spelling(world, tool, arguments):
    world.rule("it", forbid_read=[".env"])
    assert world.json("why", "--tool", tool, "--input", arguments)["decision"] == "block"
    assert world.json("why", "--tool", tool)["decision"] == "allow"


def test_a_client_that_cannot_ask_blocks(world):
    world.rule("it", forbid_command=["npm"], action="ask")
    with byheart.open() as brain:
        for client, decision in ((None, "ask"), ("copilot", "ask"), ("opencode", "block")):
            why = brain.why(tool="bash", input={"command": "npm i"}, client=client)
            assert why.decision == decision


def test_finishing_is_held_back_as_by_the_hook(world):
    assert world.json("why", "--finish")["decision"] == "allow"
    world.rule("it", moments=["finish"], run_first=["pytest"])
    world.write("a.py", "pass")
    assert world.json("why", "--finish")["decision"] == world.hook("Stop").decision == "block"


@pytest.mark.parametrize(
    "arguments",
    [
        ("ls", "--finish"),
        ("--input", "{}"),
        ("--tool", "Read", "--input", "{"),
        ("--tool", "Read", "--input", "[1]"),
        ("--tool", "Read", "--input", '{"file_path": 1}'),
        ("ls", "--client", "emacs"),
    ],
)
def test_an_unclear_question_is_refused(world, arguments):
    assert world.refused("why", *arguments)["code"] in ("invalid_action", "unknown_client")


def test_custody_is_included_and_says_what_is_true(world):
    world.rule("it", forbid_command=["npm install"])
    why = world.json("why", "rm -rf ~")
    assert why["decision"] == "ask"
    assert f"deletes {world.home}, which holds the brain" in why["custody"]
    assert "it" in world.run("why", "byheart retire it").out.partition("approval")[2]
    assert (world.brain / "rules/it.md").exists()

    put(world.project / ".claude/settings.json", "{}")
    assert world.shell("npx prettier --write .claude/settings.json").decision == ""
    assert "without showing its text" in world.shell("./gen > .claude/settings.json").reason


def test_text_added_to_an_existing_file_brings_up_a_rule_that_quotes_it(world):
    world.rule("it", "Fetch in a loader, not in `useEffect`.")
    put(world.project / "cart.tsx", "let a\n")
    [rule] = world.json("why", "--path", "cart.tsx", "--text", "useEffect(load)")["rules"]
    assert rule["cause"] == "it quotes `useEffect`"
