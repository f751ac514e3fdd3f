"""Learning from the transcripts that the real clients write, and having them judge."""

import json
import os

import pytest

from tests.rig import DRIVERS, TESTED_IN_DEPTH, Say
from tests.rig.driver import BIN
from tests.world import World, contents, put

pytestmark = pytest.mark.client

CORRECTION = "From now on, always use pnpm here, never npm."


@pytest.fixture(scope="module", params=TESTED_IN_DEPTH)
def set_up(request):
    """Both tests share a home, because a client's first start in one is slow."""
    with DRIVERS[request.param]() as client:
        client.extra_env |= {"BYHEART_UNATTENDED": "0", "BYHEART_MODEL": "none"}
        assert client.byheart("setup", client.name).returncode == 0
        yield client


@pytest.fixture
def client(set_up, monkeypatch):
    path = f"{BIN}{os.pathsep}{set_up.env()['PATH']}"
    for name, value in (set_up.env() | {"PATH": path, "GEMINI_MODEL": "gemini-2.5-pro"}).items():
        monkeypatch.setenv(name, value)
    set_up.model.stock = "Done."
    return set_up


@pytest.fixture
def byheart(client, tmp_path):
    world = World(tmp_path)
    return lambda *arguments: world.json(*arguments, cwd=client.project)


def test_a_correction_is_learnt_replayed_confirmed_and_then_blocks(client, byheart):
    byheart("remember", "Always sign commits.", "--rule")
    put(client.home / "bin/npm", "#!/bin/sh\ntouch ~/ran-npm\n").chmod(0o755)
    npm = client.shell('export PATH="$HOME/bin:$PATH"; npm install; echo Never use tabs.')

    first = client.run(CORRECTION, [npm, Say("Done."), Say("Done again.")])
    (client.home / "ran-npm").unlink()
    # A headless OpenCode ends as soon as it is idle.
    assert len(first.steps_with("nothing was remembered")) == (client.name != "opencode")

    learnt = byheart("learn")
    [proposal] = learnt["proposals"]
    assert (proposal["quote"], proposal["project"]) == (CORRECTION, "shop")
    assert (learnt["messages"], learnt["repeated"]) == (1, [])
    assert not any(learnt["skipped"].values())
    assert "pnpm" not in json.dumps(byheart("rules"))
    assert byheart("why", "npm install")["decision"] == "allow"
    assert byheart("replay", proposal["id"])["blocked"] == 1
    assert byheart("confirm", proposal["id"])["replay"]["blocked"] == 1

    second = client.run("Get it going.", [npm, Say("Done.")])
    assert second.model_saw(f"rule [{proposal['id']}]")
    assert not (client.home / "ran-npm").exists()
    assert byheart("replay")["blocked"] == 2


def tools_in(request):
    """Gemini CLI sends a group of tools even when it is empty."""
    groups = request.body.get("tools", [])
    named = [tool for group in groups for tool in group.get("functionDeclarations", [group])]
    return named + [t for item in request.body.get("input", []) for t in item.get("tools", [])]


def test_a_client_judges_with_no_tools_and_no_hooks(client, byheart):
    byheart("remember", "Review each change.", "--rule", "--global", "--always")
    typed = "# aider chat started at 2026-01-06 16:27:57\n\n#### just use uv pip  \n"
    history = put(client.home / "history.md", typed)
    verdict = {"quote": "use uv pip", "text": "Install packages with uv pip."}
    byheart("remember", "A timestamp keeps its zone.", "--rule", "--id", "zones")
    check = {"forbid_text": ["utcnow("], "must_stop": ["utcnow()"], "must_allow": ["now(UTC)"]}
    checks = [{"id": "personal:zones", "fields": check}]
    client.model.stock = json.dumps({"verdicts": [verdict], "checks": checks})
    seen, messages = len(client.model.requests), byheart("learn", "--dry-run")["messages"]
    hooked = contents(client.home / ".local/state/byheart/conversations")

    judged = byheart("learn", history, "--judge", client.name)
    enforced = byheart("enforce", "zones", "--judge", client.name, "--yes")
    requests = client.model.requests[seen:]
    assert [entry["fields"] for entry in enforced["enforced"]] == [check], enforced["warnings"]
    assert any("keeps its zone" in request.text for request in requests)
    assert [p["text"] for p in judged["proposals"]] == [verdict["text"]], judged["warnings"]
    assert any("use uv pip" in request.text for request in requests)
    assert not any(map(tools_in, requests))
    assert not any("Review each change" in request.text for request in requests)
    assert contents(client.home / ".local/state/byheart/conversations") == hooked
    assert byheart("learn", "--dry-run")["messages"] == messages
