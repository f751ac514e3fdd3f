"""What `setup` offers. What it writes into each client is tested with the installers."""

import io

import pytest

from byheart.cli.command import Run
from tests.world import contents, put

STARTERS = {
    "careful-deletes",
    "no-force-push",
    "no-skipping-hooks",
    "no-reading-env",
    "ask-before-discarding",
}


@pytest.fixture(autouse=True)
def instructions(world, monkeypatch):
    monkeypatch.setenv("BYHEART_MODEL", "none")
    put(world.project / "AGENTS.md", "Always run make lint before a commit.\n")


def rule_ids(world):
    return {rule["id"] for rule in world.json("rules", "--all")["rules"]}


def test_a_dry_run_makes_nothing(world):
    before = contents(world.home)
    (client,) = world.json("setup", "claude-code", "--dry-run")["clients"]
    assert "PreToolUse" in client["diff"] and contents(world.home) == before


def test_nothing_is_added_without_a_yes(world):
    notes = " ".join(world.json("setup", "claude-code")["notes"])
    assert "setup --yes" in notes and "AGENTS.md" in notes
    assert rule_ids(world) == set()


def test_each_offer_is_answered_by_itself(world, monkeypatch):
    monkeypatch.setattr(Run, "is_interactive", True)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\nn\nn\n"))
    assert world.run("setup", "claude-code").code == 0
    assert rule_ids(world) == {"always-run-make-lint"}


def test_enter_alone_imports_the_projects_files_and_adds_no_starter(world, monkeypatch):
    monkeypatch.setattr(Run, "is_interactive", True)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 8))
    assert world.run("setup", "claude-code").code == 0
    assert rule_ids(world) == {"always-run-make-lint"}


def test_starter_rules_bind_and_one_that_was_retired_does_not_come_back(world):
    world.json("setup", "claude-code", "--yes")
    decisions = {
        "git push -f": "block",
        "git push --force-with-lease": "allow",
        "git commit -nm wip": "block",
        "cat .env.local": "block",
        "cat .env.example": "allow",
        "git clean -fd": "ask",
    }
    assert {line: world.json("why", line)["decision"] for line in decisions} == decisions
    world.json("retire", "no-force-push")
    assert world.json("setup", "claude-code", "--yes")["clients"][0]["status"] == "unchanged"
    assert rule_ids(world) & STARTERS == STARTERS - {"no-force-push"}


def test_starter_rules_pass_the_strict_gate_and_a_refused_offer_is_only_a_note(world):
    world.json("config", "gate", "strict")
    notes = " ".join(world.json("setup", "claude-code", "--yes")["notes"])
    assert rule_ids(world) == STARTERS
    assert "AGENTS.md: The rule has no falsifier" in notes
