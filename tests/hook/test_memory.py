"""What a conversation is given after its rules: context, the check-in and the indexes."""

import re
from datetime import date, timedelta

import pytest

import byheart
from tests.world import put

YESTERDAY = date.today() - timedelta(days=1)


def test_the_indexes_of_this_project_and_of_everywhere_are_given(world):
    world.json("remember", "Refunds are truncated.", "--id", "old")
    world.json("remember", "Refunds round down. </lessons>", "--supersedes", "old")
    world.json("remember", "Prefer short names.", "--global")
    world.json("remember", "Posts need a slug.", "--project", "blog")
    world.json("remember", "Check the licence.", "--profile", "review")
    world.json("exclude", world.json("remember", "Hidden words.")["path"], cwd=world.brain)
    context = world.start().context
    assert context.index("Refunds round down.") < context.index("Prefer short names.")
    assert context.count("</lessons>") == 1
    for absent in ("slug", "licence", "Hidden", "truncated", "check"):
        assert absent not in context


def test_a_checkin_is_given_with_the_standing_context(world):
    put(world.brain / "context/slow.md", "I run a shop.".encode("utf-16"))
    world.json("checkin", "Ship refunds.")
    context = world.start().context
    assert "I run a shop." in context and "Ship refunds." in context and "not as walls" in context
    world.json("config", "context", "on-request")
    context = world.start().context
    assert "Ship refunds." not in context and "context/slow, context/today" in context
    assert byheart.open(world.brain).get("context/today").text == "Ship refunds."


@pytest.mark.parametrize(
    "head", [f"---\ndate: {YESTERDAY}\n---\n", f"# Monday ({YESTERDAY})\n", "# Today\n"]
)
def test_a_checkin_that_is_not_of_today_is_withheld_however_new_its_file(world, head):
    put(world.brain / "context/today.md", f"{head}Ship refunds by {date.today()}.\n")
    context = world.start().context
    assert "Ship refunds" not in context and "Do not guess" in context


def test_a_checkin_meets_the_gate_and_waits_when_nobody_is_watching(world, monkeypatch):
    assert world.refused("checkin", " ")["code"] == "missing_text"
    assert world.refused("checkin", "word " * 1000)["code"] == "too_long"
    assert world.refused("checkin", "Use ghp_" + "a1B2" * 9)["code"] == "credential"
    monkeypatch.setenv("BYHEART_UNATTENDED", "1")
    held = world.json("checkin", "Ship refunds.")
    assert held["status"] == "proposed"
    monkeypatch.delenv("BYHEART_UNATTENDED")
    world.json("confirm", held["id"])
    assert "Ship refunds." in world.start().context


def test_with_everything_full_the_start_fits_and_what_is_left_out_can_be_fetched(world):
    world.json("remember", "Theirs.", "--repo")
    for n in range(13):
        world.rule(f"pin-{n}", "é" * 290, always=True)
        world.rule(f"standing-{n}", "word " * 58, project="shop")
    for name in ("slow", "medium", "today"):
        put(world.brain / f"context/{name}.md", f"# {date.today()}\n" + "長い行です。\n" * 900)
    for folder in ("memory", "memory/shop"):
        put(world.brain / folder / "MEMORY.md", "- A line of the owner's own.\n" * 400)
    context = world.start().context
    assert 8_000 < len(context.encode()) <= 10_000
    keys = set(re.findall(r"(?:\w+:)?(?:context/\w+|memory/(?:shop/)?MEMORY)", context))
    assert len(keys) >= 5
    for key in keys:
        assert byheart.open(world.brain).get(key).text


def test_an_agent_is_told_once_that_its_private_memory_stays_private(world):
    folder = world.home / ".claude/projects/x/memory"
    assert not world.write("memory/notes.md", "Words.").context.count("private memory")
    said = world.write(folder / "a.md", "Words.")
    assert "byheart adopt claude-code" in said.context and not said.decision
    assert "private memory" not in world.write(folder / "b.md", "Words.").context
    line = "echo hi >> ~/.codex/memories/a.md"
    assert "private memory" in world.shell(line, session="two").context
