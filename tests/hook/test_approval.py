"""Rules that ask, allowing an action once, and an agent that mends its own new rule."""

import shlex

import pytest

from byheart.core import items
from byheart.core.caller import LocalCaller
from byheart.model.changes import Actor


def test_a_rule_with_no_check_asks_at_each_matching_action(world):
    flags = "--rule", "--id", "ask", "--moment", "commit", "--action", "ask"
    written = world.json("remember", "Commit only when asked.", *flags, "--example=git commit")
    assert "Asks you before each matching action." in written["effect"]
    assert [world.shell("git commit -m x").decision for _ in range(2)] == ["ask", "ask"]
    assert world.shell("git commit -m x", turn_id="codex-cannot-ask").decision == "deny"
    assert world.shell("git status").decision == ""
    assert "blocking rule ask" in world.shell("byheart retire ask").reason


def test_the_line_that_the_owner_is_given_allows_one_action(world):
    world.rule("no-yarn", forbid_command=["yarn"])
    world.rule("no-npm", forbid_command=["npm"])
    blocked = world.shell("yarn")
    assert "allow" not in blocked.reason + blocked.context
    program, *arguments = shlex.split(blocked.notice.split("`")[1])
    assert program == "byheart"
    world.json(*arguments)
    assert world.json("why", "yarn")["decision"] == "allow"
    assert world.shell("yarn && npm i").decision == "deny"
    assert world.shell("yarn", unlike_why="It uses the waiver up.").decision == ""
    assert world.shell("yarn").decision == "deny"


def add_by_command(world, monkeypatch):
    line = "byheart remember 'No yarn.' --rule --id mine --forbid-command yarn"
    assert world.shell(line).decision == ""
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        world.json(*shlex.split(line)[1:])


def add_by_file(world, monkeypatch):
    text = "---\nforbid_command: [yarn]\n---\nNo yarn.\n"
    assert world.write(world.brain / "rules/mine.md", text).decision == ""
    world.rule("mine", forbid_command=["yarn"])


@pytest.mark.parametrize("add", [add_by_command, add_by_file])
@pytest.mark.parametrize("hand_over", ["stop", "prompt", "block"])
def test_an_agent_mends_its_rule_until_it_is_the_owners(world, monkeypatch, add, hand_over):
    world.rule("owners", forbid_command=["npm"])
    add(world, monkeypatch)
    file = world.brain / "rules/mine.md"
    assert world.edit(file, "yarn", "bun").decision == ""
    assert world.shell("byheart retire mine").decision == ""
    assert (
        world.edit(file, "forbid_command", "overrides: [owners]\nforbid_command").decision == "ask"
    )
    assert world.edit(file, "yarn", "bun", session="two").decision == "ask"
    if hand_over == "stop":
        world.hook("Stop")
    elif hand_over == "prompt":
        world.prompt("Next.")
    else:
        world.shell("yarn")
    assert world.edit(file, "yarn", "bun").decision == "ask"


def test_over_mcp_only_the_agents_own_new_rule_is_retired_at_once(world, monkeypatch):
    world.rule("owners", forbid_command=["npm"])
    add_by_command(world, monkeypatch)
    for id, status in (("owners", "proposed"), ("mine", "stored")):
        world.tool("mcp__byheart__retire", {"id": id})
        agent = LocalCaller(cwd=str(world.project), actor=Actor("agent", agent=True, remote=True))
        assert items.retire(agent, id, reason="A slip.").status == status
