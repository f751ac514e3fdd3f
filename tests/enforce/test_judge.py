"""`enforce --judge` against a stand-in for a client, which gives prepared answers in turn."""

import json
import os

import pytest

from tests.world import contents, put

RULE = "personal:zones"
GOOD = {
    "forbid_pattern": [r"\butcnow\("],
    "paths": ["*.py"],
    "must_stop": ["now = utcnow()"],
    "must_allow": ["now = clock()"],
}
STAND_IN = """#!/bin/sh
number=$(ls ~/sent | wc -l | tr -d ' ')
cat > ~/sent/$number
cat ~/answers/$number
"""


@pytest.fixture
def answers(world, monkeypatch):
    """Return a function that sets the fields of each answer. A text is the whole answer."""
    monkeypatch.setenv("PATH", f"{world.home}/bin{os.pathsep}{os.environ['PATH']}")
    put(world.home / "bin/claude", STAND_IN).chmod(0o755)
    (world.home / "sent").mkdir()
    world.json("remember", "A timestamp keeps its zone.", "--rule", "--id", "zones")

    def prepare(*replies):
        for number, reply in enumerate(replies):
            if not isinstance(reply, str):
                reply = json.dumps({"checks": [{"id": RULE, "fields": reply}]})
            put(world.home / f"answers/{number}", reply)

    return prepare


def sent(world):
    return [text.decode() for _, text in sorted(contents(world.home / "sent").items())]


def judged(world, *flags):
    return world.json("enforce", "--judge", "claude-code", *flags)


def test_it_says_what_it_sends_and_a_check_that_passes_its_trial_blocks(world, answers):
    answers(GOOD)
    ran = world.run("enforce", "--judge", "claude-code", "--dry-run")
    assert "would send 1 rule" in ran.err and not sent(world)

    ran = world.run("enforce", "--judge", "claude-code")
    assert "This sends 1 rule" in ran.err and "Nothing was changed" in ran.out
    [entry] = judged(world, "--yes")["enforced"]
    assert (entry["id"], entry["source"]) == ("zones", "claude-code")
    [question] = sent(world)
    assert "A timestamp keeps its zone." in question and "`text_of`" in question
    assert world.write("clock.py", "utcnow()").decision == "deny"


@pytest.mark.parametrize(
    ("first", "objection"),
    [
        (GOOD | {"must_stop": ["utc_now()"]}, "No check of this rule stops its example"),
        (GOOD | {"must_allow": []}, "has no `must_allow`"),
        (GOOD | {"forbid_pattern": ["(utc"]}, "regular expression"),
        (GOOD | {"overrides": ["no-force"], "always": True}, "'overrides' is no field of a check"),
        (["forbid_pattern"], "is not an object"),
        (
            {"forbid_command": ["date"], "must_stop": ["date"], "must_allow": ["ls"]},
            "`date -u`, which Makefile prescribes",
        ),
    ],
)
def test_an_objection_goes_back_for_a_second_try(world, answers, first, objection):
    put(world.project / "Makefile", "stamp:\n\tdate -u\n")
    answers(first, GOOD)
    [entry] = judged(world, "--yes")["enforced"]
    assert entry["fields"] == GOOD
    assert [objection in question for question in sent(world)] == [False, True]


def test_what_fails_twice_or_is_doubted_is_not_taken(world, answers):
    answers(GOOD | {"enabled": False}, GOOD | {"project": "blog"})
    before = contents(world.brain)
    report = judged(world, "--yes")
    assert "The check for zones was dropped" in report["warnings"][0]
    assert contents(world.brain) == before and len(sent(world)) == 2

    world.json("revise", "zones", "--text", "A time keeps its zone.")
    doubted = {"id": RULE, "fields": GOOD, "doubt": "Tests \ud800 may need it."}
    answers("", "", json.dumps({"checks": [doubted, {"id": "personal:other", "fields": GOOD}, 7]}))
    report = judged(world, "--yes")
    assert not report["enforced"] and "may need it" in report["unsure"][0]["doubts"][0]


@pytest.mark.parametrize(
    ("replies", "warning"), [((), "claude-code failed"), (["A poem."], "has not answered for 1")]
)
def test_the_sure_checks_need_no_judge_and_outlast_one_that_fails(world, answers, replies, warning):
    world.json("remember", "Never run `git stash`.", "--rule", "--id", "no-stash")
    world.rule("keys", f"Mind @secrets.txt and sk-ant-{'a1' * 15}.", project="shop")
    world.json("revise", "zones", "--forbid-text", "utcnow")
    answers(*replies)
    report = judged(world, "--yes")
    assert [entry["id"] for entry in report["enforced"]] == ["no-stash"]
    assert warning in report["warnings"][0]
    [question] = sent(world)
    assert "Mind" in question
    assert not [part for part in ("git stash", "@secrets", "sk-ant") if part in question]


def test_an_agent_needs_the_owner_to_send_the_rules(world, answers):
    assert world.shell("byheart enforce --judge claude-code").decision == "ask"
