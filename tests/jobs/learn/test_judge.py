"""`learn --judge` against a stand-in for a client that behaves badly."""

import json
import os

import pytest

from byheart.jobs.learn import headless
from tests.jobs.learn.histories import learnt, say
from tests.world import put

TERSE = "just use uv pip"
TABS = "Never use tabs."
VERDICT = {"quote": "use uv  pip", "text": "Install packages with uv pip."}


@pytest.fixture
def client(world, monkeypatch):
    monkeypatch.setenv("PATH", f"{world.home}/bin{os.pathsep}{os.environ['PATH']}")
    say(world, "Add a cart.", TERSE, TABS)

    def behave(script="cat ~/answer", answer=""):
        put(world.home / "answer", answer)
        put(world.home / "bin/claude", f"#!/bin/sh\ncat >> ~/sent\n{script}\n").chmod(0o755)
        return world.home / "sent"

    return behave


def verdicts(*each):
    return json.dumps({"verdicts": each})


def test_only_verdicts_that_quote_a_message_are_kept(world, client):
    invented = {"quote": "always push to main", "text": "Push to main."}
    answer = verdicts(VERDICT, invented, {"quote": "use", "text": "Use it."}, 7, {"text": "No."})
    client(answer=f'Sure! "verdicts": [oh dear\n```json\n{answer}\n```\nAnything else?')
    ran = world.run("learn", "--judge", "claude-code", "--json")
    assert "This sends 3 messages" in ran.err
    data = json.loads(ran.out)
    assert [(p["text"], p["quote"]) for p in data["proposals"]] == [(VERDICT["text"], "use uv pip")]
    assert (data["judged"], data["unfounded"]) == (3, 4)


def test_no_message_is_sent_twice(world, client):
    sent = client(answer=verdicts(VERDICT))
    assert learnt(world, "--judge", "claude-code") == [VERDICT["text"]]
    sent.unlink()
    world.json("reject", "--all")
    assert learnt(world, "--judge", "claude-code") == []
    assert not sent.exists()


def test_it_sends_the_shortlist_alone_with_nothing_that_a_client_would_expand(world, client):
    sent = client(answer=verdicts())
    say(world, f"Never read @secrets.txt or $HOME. The key is sk-ant-{'a1' * 15}", session="two")
    listed = world.json("learn", "--judge", "claude-code", "--dry-run")["shortlist"]
    assert not sent.exists()
    world.json("learn", "--judge", "claude-code")
    text = sent.read_text()
    assert json.loads(text[text.index("[\n") :]) == [entry["message"] for entry in listed]
    assert len(listed) == 4
    assert not [part for part in ("@", "$", "sk-ant") if part in text]


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        ("echo 'Please log in' >&2; exit 1", "claude-code failed (Please log in)"),
        ("sleep 60", "gave no answer in 0.5 seconds"),
        ("head -c 5000000 /dev/zero; sleep 60", "kept writing without end"),
        ("echo I would rather write a poem.", "no verdicts that could be read"),
    ],
)
def test_the_detector_stands_in_for_a_client_that_fails(
    world, client, monkeypatch, script, warning
):
    client(script)
    monkeypatch.setattr(headless, "SECONDS", 0.5 if script == "sleep 60" else 30)
    answer = world.json("learn", "--judge", "claude-code")
    assert [p["text"] for p in answer["proposals"]] == [TABS]
    assert warning in answer["warnings"][0]
    client(answer=verdicts(VERDICT))
    monkeypatch.setattr(headless, "SECONDS", 30)
    assert learnt(world, "--judge", "claude-code") == [VERDICT["text"]]


def test_a_client_that_is_not_there_is_refused(world, monkeypatch):
    monkeypatch.setenv("PATH", str(world.home))
    assert world.refused("learn", "--judge", "codex")["code"] == "no_client"
    assert world.refused("learn", "--judge", "clippy")["code"] == "unknown_client"


def test_an_agent_needs_the_owners_yes_to_send_their_messages(world):
    assert world.shell("byheart learn --judge codex").decision == "ask"
    assert not world.shell("byheart learn --shortlist --json").decision
