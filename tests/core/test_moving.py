"""Moving a personal rule to the repository, as one step."""

import pytest

import byheart
from tests.server.mcp.test_tools import refusal
from tests.world import contents


@pytest.fixture
def world(world):
    flags = ("--forbid-command", "yarn", "--must-allow", "pnpm i", "--tag", "js")
    world.json("remember", "No yarn.\n\nIt has its own lock file.", "--rule", *flags)
    return world


def blocked_by(world):
    return [rule["brain"] for rule in world.json("why", "yarn")["rules"]]


def test_a_move_keeps_the_rule_whole_and_one_undo_reverses_it(world):
    before, files = world.json("open", "no-yarn"), contents(world.brain)
    moved = world.json("revise", "no-yarn", "--repo")
    after = world.json("open", "no-yarn")
    assert (moved["brain"], after["project"], blocked_by(world)) == ("repo", None, ["repo"])
    for name in ("text", "forbid_command", "must_allow", "tags", "created"):
        assert after[name] == before[name]
    said = world.shell("yarn")
    assert said.decision == "deny" and "no longer" not in world.start().notice

    undone = world.json("undo")
    assert (undone["brain"], blocked_by(world)) == ("personal", ["personal"])
    assert contents(world.brain) == files
    assert not list((world.project / ".byheart").rglob("*.md"))
    assert world.json("undo", undone["op"])["brain"] == "repo"
    assert blocked_by(world) == ["repo"]


def test_an_undo_that_cannot_reverse_both_halves_reverses_neither(world):
    with byheart.open() as brain:
        op = brain.revise("no-yarn", repo=True).op
    assert "that checkout" in world.refused("undo", op, cwd=world.home)["fix"]
    world.json("revise", "no-yarn", "No yarn, ever.")
    assert world.refused("undo", op)["code"] == "undo_conflict"
    assert blocked_by(world) == ["repo"]


def test_a_purge_of_a_moved_rule_names_the_copy_that_was_left_behind(world):
    world.json("revise", "no-yarn", "--repo")
    note = world.json("purge", "repo:no-yarn", "--yes")["notes"][0]
    world.json(*note.split("`")[1].split()[1:], "--yes")
    assert not any(b"own lock file" in data for data in contents(world.brain, ()).values())


def test_an_agent_needs_the_owner_to_move_a_rule_or_to_move_it_back(world, monkeypatch):
    assert world.shell("byheart revise no-yarn --repo").decision == "ask"
    assert refusal(world, "revise", id="no-yarn", team=True).code == "needs_owner"
    with monkeypatch.context() as unattended:
        unattended.setenv("BYHEART_UNATTENDED", "1")
        assert world.refused("revise", "no-yarn", "--repo")["code"] == "needs_owner"
    assert not (world.project / ".byheart").exists()
    op = world.json("revise", "no-yarn", "--repo")["op"]
    assert world.shell(f"byheart undo {op}").decision == "ask"
    assert refusal(world, "undo", op=op).code == "needs_owner"


def test_a_move_that_would_change_what_holds_is_refused_or_says_so(world):
    def cause(*arguments):
        return world.refused("revise", *arguments, "--repo")["message"]

    world.rule("theirs", "Squash.", project="blog")
    world.rule("but-here", "Yarn is fine in web.", overrides=["no-yarn"], paths=["web/**"])
    assert "holds in blog" in cause("theirs")
    assert "would stop doing so" in cause("no-yarn")
    assert "could not from there" in cause("but-here")
    assert "at once" in cause("no-yarn", "No yarn!")
    world.json("remember", "Sign.", "--rule", "--global")
    assert "proposal" in cause("sign", "--propose")
    assert "only in this repository" in " ".join(world.json("revise", "sign", "--repo")["notes"])
    assert "only a personal item" in cause("sign")
