"""Wherever a check is suggested or an agent adds one, it is tried on the project first."""

import json

import pytest

import byheart
from tests.jobs.learn.histories import claude_code
from tests.server.mcp.test_tools import RULE, call
from tests.world import put

BAN = "Never run `git stash`."
DOUBT = "`git stash list`, which Makefile prescribes"


def prescribe(root):
    put(root / "Makefile", "status:\n\tgit stash list\n")


def decision(world, line):
    return world.json("why", line)["decision"]


@pytest.fixture(params=[False, True], ids=["free", "prescribed"])
def is_prescribed(request, world):
    if request.param:
        prescribe(world.project)
    return request.param


def test_the_note_of_remember(world, is_prescribed):
    with byheart.open() as brain:
        from_python = brain.remember(BAN, kind="rule", project="global").notes[0]
    for note in (world.json("remember", BAN, "--rule")["notes"][0], from_python):
        assert ("--forbid-command" not in note, DOUBT in note) == (is_prescribed, is_prescribed)


def test_remember_with_enforce(world, is_prescribed):
    notes = " ".join(world.json("remember", BAN, "--enforce")["notes"])
    assert (decision(world, "git stash") == "allow") == (DOUBT in notes) == is_prescribed


def test_the_suggestions_of_import(world, is_prescribed):
    put(world.project / "CLAUDE.md", f"- {BAN}\n- Never run `git clean`.\n")
    for flags in (["--dry-run"], []):
        suggestions = " ".join(world.json("import", *flags)["suggestions"])
        assert "'git clean'" in suggestions and ("'git stash'" not in suggestions) == is_prescribed


def test_learn_tries_a_check_in_the_project_where_it_was_said(world, is_prescribed):
    claude_code(world.home, world.project, "From now on, never run `git stash` in this repository.")
    [proposal] = world.json("learn", cwd=world.clone("blog"))["proposals"]
    assert proposal.get("forbid_command") == (None if is_prescribed else ["git stash"])


def test_another_projects_rule_is_not_tried_on_this_one(world):
    prescribe(world.project)
    note = world.json("remember", BAN, "--rule", "--project", "blog")["notes"][0]
    assert "not tried" in note and "--forbid-command" in note


def test_the_answer_over_mcp_carries_a_check_that_revise_takes(world):
    written = call("remember", text=BAN, standing=True, **RULE)
    assert decision(world, "git stash") == "allow"
    fields = json.loads(written["notes"][0].partition("revise it with ")[2])
    assert call("revise", id=written["id"], **fields)["status"] == "stored"
    assert decision(world, "git stash") == "block"


def test_the_answer_over_mcp_carries_no_check_that_is_in_doubt(world):
    prescribe(world.project)
    note = call("remember", text=BAN, standing=True, **RULE)["notes"][0]
    assert DOUBT in note and "forbid_command" not in note


def test_an_agent_is_told_what_its_new_rule_stops_and_may_mend_it(world):
    prescribe(world.project)
    world.json("init")
    world.tool("mcp__byheart__remember", {"text": BAN})
    written = call("remember", text=BAN, forbid_command=["git stash"], **RULE)
    assert written["status"] == "stored" and DOUBT in written["notes"][0]
    mended = call("revise", id=written["id"], except_commands=["git stash list"])
    assert mended["status"] == "stored" and DOUBT not in " ".join(mended["notes"])


def test_an_agents_check_on_the_owners_rule_waits_if_it_stops_what_is_prescribed(world):
    prescribe(world.project)
    id = world.json("remember", BAN, "--rule")["id"]
    held = call("revise", id=id, forbid_command=["git stash"])
    assert held["status"] == "proposed" and decision(world, "git stash list") == "allow"
    assert DOUBT in world.json("proposals")["proposals"][0]["cause"]
    narrower = call("revise", id=id, forbid_command=["git stash"], except_commands="git stash list")
    assert narrower["status"] == "stored" and decision(world, "git stash") == "block"
