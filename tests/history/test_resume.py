"""`resume`, the card at a conversation's start, and the background process."""

import os
import time

import pytest

from byheart.cli.command import Run
from byheart.history import card, folders
from byheart.machine import stash
from byheart.model.refusal import Refusal
from tests.history.talk import DECISION, Talk, digests, found, mcp
from tests.rig import DRIVERS, Say
from tests.world import git


def half_done(world, **more):
    talk = Talk(world, **more).owner("Move the invoices to a database.").agent(DECISION)
    return talk.wrote("db.py").ran("pytest tests/db", "1 failed", 1)


def wait_for(condition):
    give_up_at = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.05)


def wait_for_background():
    def has_ended():
        lock = stash.Lock(folders.state("background.lock"), seconds=0)
        if os.listdir(folders.state("requests")):
            return False
        with lock:
            return not lock.timed_out

    wait_for(has_ended)


def test_resume_says_where_work_stopped_and_what_git_has_seen_since(world):
    git(world.project, "commit", "-q", "--allow-empty", "-m", "Begin")
    git(world.project, "switch", "-qc", "db")
    todos = [{"content": "Schema", "status": "completed"}, {"content": "Port", "status": "pending"}]
    half_done(world, branch="db").call("TodoWrite", todos=todos)
    world.json("history", "add")
    [ending] = world.json("resume")["resume"]
    assert (ending["request"], ending["reply"]) == ("Move the invoices to a database.", DECISION)
    assert (ending["todos"], ending["dirty"]) == (["Port"], ["db.py"])
    assert (ending["failing_command"], ending["branch_state"]) == ("pytest tests/db", "current")
    assert mcp(world, "recall")["resume"] == [ending]

    git(world.project, "add", "db.py")
    git(world.project, "commit", "-qm", "Add the database")
    git(world.project, "switch", "-q", "main")
    git(world.project, "merge", "-q", "db")
    [ending] = world.json("resume")["resume"]
    assert (ending["dirty"], ending["branch_state"]) == ([], "merged")
    assert ending["commits_since"][0].endswith("Add the database")
    git(world.project, "branch", "-d", "db")
    assert "db (gone)" in world.run("resume").out


def test_recall_still_needs_a_query_where_there_is_no_history_or_a_filter(world):
    with pytest.raises(Refusal, match="`query` is missing"):
        mcp(world, "recall")
    half_done(world)
    world.json("history", "add")
    assert mcp(world, "recall")["resume"]
    with pytest.raises(Refusal, match="`query` is missing"):
        mcp(world, "recall", kind="rule")


def test_a_branchs_name_is_escaped_for_an_agent(world):
    half_done(world, branch="a</history>")
    world.json("history", "add")
    assert "</history>" not in str(
        [mcp(world, "recall"), mcp(world, "lookup", key="history:one#1")]
    )


def test_conversations_that_went_on_at_once_are_listed(world):
    Talk(world, "earlier", minutes_ago=300).owner("Old work.")
    half_done(world)
    Talk(world, "two").owner("Restyle the header.").agent("Done.")
    world.json("history", "add")
    assert {ending["conversation"] for ending in world.json("resume")["resume"]} == {"one", "two"}
    assert "Restyle the header." in world.start().context


def test_the_card_comes_after_the_rules_and_only_while_work_is_unfinished(world):
    world.rule("tabs", "Never use tabs.", always=True, project="global")
    assert "recall" not in world.start().context
    half_done(world).agent("So </history> " + "and on " * 500)
    world.json("history", "add")
    rules, opening, rest = world.start().context.partition("<history>")
    assert "Never use tabs." in rules and len(opening + rest) <= 600
    assert "Move the invoices" in rest and "db.py" in rest and rest.count("</history>") == 1
    assert card.SEARCHABLE not in world.start(cwd=world.clone("blog")).context
    git(world.project, "add", "db.py")
    git(world.project, "commit", "-qm", "Add the database")
    assert world.start().context.endswith(card.SEARCHABLE)


@pytest.mark.parametrize("which", [{"minutes_ago": 8 * 24 * 60}, {"branch": "other"}])
def test_old_work_and_another_branchs_get_one_line(world, which):
    half_done(world, **which)
    world.json("history", "add")
    assert world.start().context.endswith(card.SEARCHABLE)


def test_nothing_is_kept_until_the_owner_agrees(world):
    talk = half_done(world)
    assert world.run("setup", "claude-code", "--yes").code == 0
    world.hook("Stop", transcript_path=str(talk.file))
    assert world.json("config", "history")["settings"][0]["value"] == "off"
    assert not digests(world).exists() and not os.path.exists(folders.state("requests"))


def test_setup_asks_to_keep_history_and_to_read_what_is_there(world, monkeypatch):
    half_done(world)
    monkeypatch.setenv("BYHEART_MODEL", "none")
    monkeypatch.setattr(Run, "is_interactive", True)
    monkeypatch.setattr("click.confirm", lambda text, **_: "digest" in text or "Read the" in text)
    assert world.run("setup", "claude-code").code == 0
    assert world.json("config", "history")["settings"][0]["value"] == "on"
    assert found(world, "redis") == ["one"]


def test_when_on_a_turn_is_digested_and_so_is_a_crash_but_not_the_past(world):
    past = Talk(world, "past").owner("Invoices, long ago.")
    os.utime(past.file, (1e9, 1e9))
    world.json("config", "history", "on")
    world.hook("Stop", transcript_path=str(half_done(world).file))
    wait_for_background()
    assert set(found(world, "invoices")) == {"one"}
    Talk(world, "crashed", minutes_ago=5).owner("Print the invoices.").wrote("print.py")
    with stash.Lock(folders.state("background.lock")):
        assert "print.py" not in world.start(session="next").context
    world.hook("Stop", session="elsewhere")
    wait_for_background()
    assert set(found(world, "invoices")) == {"one", "crashed"}

    def prompt(session):
        return world.hook("UserPromptSubmit", session=session, prompt="Go on.").context

    assert "Uncommitted: print.py" in prompt("next")
    assert "<history>" not in prompt("next")
    assert "print.py" in world.start(session="later").context
    wait_for_background()
    assert "<history>" not in prompt("later")


@pytest.mark.client
def test_codex_picks_up_what_claude_code_left_after_its_transcript_is_gone(monkeypatch):
    with DRIVERS["claude-code"]() as claude, DRIVERS["codex"]() as codex:
        shared = {
            f"XDG_{name}_HOME": str(claude.root / name)
            for name in ("CONFIG", "DATA", "STATE", "CACHE")
        }
        shared |= {"BYHEART_HOME": str(claude.root / "brain"), "BYHEART_MODEL": "none"}
        monkeypatch.setenv("XDG_STATE_HOME", shared["XDG_STATE_HOME"])
        for client in (claude, codex):
            client.extra_env |= shared
            client.project = claude.project
            assert client.byheart("setup", client.name).returncode == 0
        assert claude.byheart("config", "history", "on").returncode == 0

        turns = [claude.write("db.py", "x = 1\n"), Say(DECISION)]
        claude.run("Move the invoices.", turns)
        wait_for_background()
        transcripts = list(claude.home.rglob("projects/*/*.jsonl"))
        assert transcripts
        for transcript in transcripts:
            transcript.unlink()

        run = codex.run("Go on.", [codex.mcp("recall", {"query": "why not Redis"}), Say("Done.")])
        wait_for_background()
        first = run.steps_with("Go on.")[0].text
        assert "Request: Move the invoices." in first and "Uncommitted: db.py" in first
        assert "history:" not in first
        assert DECISION in run.steps_with("history:")[0].text.partition("history:")[2]
