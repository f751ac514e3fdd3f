"""Reads merge the team's brain, and fall back to its replica."""

import shutil

import pytest

import byheart
from byheart.core.team import exchange, replica
from tests.jobs.sync.machines import holding
from tests.world import contents, put


def test_reads_see_what_a_teammate_wrote_a_moment_ago(world, team):
    world.json("remember", "Deploys need a second reviewer.")
    theirs = team.mate.remember("Deploys are on Tuesdays.", reason="Agreed at the retro.")
    team.mate.remember("Deploys of the blog are daily.", project="blog")
    found = world.json("recall", "deploys")
    assert sorted(hit["brain"] for hit in found["hits"]) == ["personal", "team"]
    assert found["warnings"] == []
    opened = world.json("open", theirs.id)
    assert (opened["brain"], opened["history"][0]["op"]) == ("team", theirs.op)
    assert [entry["brain"] for entry in world.json("log")["operations"]][-2:] == [
        "team",
        "personal",
    ]
    assert "+Deploys are on Tuesdays." in world.json("log", theirs.op)["operations"][0]["diff"]
    assert [entry["op"] for entry in world.json("log", theirs.id)["operations"]] == [theirs.op]
    assert world.refused("log", "nothing-like-it")["code"] == "unknown_item"


def test_one_call_refreshes_the_replica_once(world, team, monkeypatch):
    team.forbid("npm")
    refreshes = []
    refresh = replica.refresh
    monkeypatch.setattr(replica, "refresh", lambda *given: refreshes.append(refresh(*given)))
    for command in ("status", "open no-npm", "log", "rules", "why ls", "recall npm", "proposals"):
        refreshes.clear()
        world.json(*command.split())
        assert len(refreshes) == 1, command


def test_local_leaves_the_team_out_and_sends_nothing(world, team):
    team.forbid("npm")
    team.relay.seen.clear()
    assert world.json("recall", "npm", "--local")["hits"] == []
    assert world.json("rules", "--local")["rules"] == []
    assert world.json("why", "npm i", "--local")["decision"] == "allow"
    assert world.json("log", "--local")["operations"] == []
    assert world.refused("open", "no-npm", "--local")["code"] == "unknown_item"
    with byheart.open(local=True) as brain:
        assert not brain.recall("npm")
    assert team.relay.seen == []


@pytest.mark.parametrize("fault", ["down", "hang"])
def test_without_the_server_reads_use_the_replica_and_say_so(world, team, fault, monkeypatch):
    monkeypatch.setattr(exchange, "READ_SECONDS", 0.2)
    team.forbid("npm")
    team.relay.seen.clear()
    getattr(team.relay, fault)()
    answers = [
        world.json(*command)
        for command in (["recall", "npm"], ["open", "no-npm"], ["rules"], ["why", "npm i"], ["log"])
    ]
    assert answers[0]["hits"][0]["id"] == answers[1]["id"] == answers[2]["rules"][0]["id"]
    assert answers[3]["decision"] == "block"
    assert all("come from the local copy, refreshed" in each["warnings"][0] for each in answers)
    assert len(team.relay.seen) <= 1  # A server that hangs is waited for once.


def test_a_token_that_is_turned_away_leaves_the_rules_in_force_and_is_reported(world, team, tenant):
    team.forbid("npm")
    tenant.revoke(tenant.admin)
    assert world.json("why", "npm i")["decision"] == "block"
    assert "no longer refreshed" in world.start().notice
    assert world.refused("remember", "Hello.", "--team")["code"] == "unauthorized"


def test_a_refresh_repairs_whatever_else_has_touched_the_replica(world, team):
    for command in ("npm", "yarn"):
        team.forbid(command)
    whole = contents(team.replica)
    put(team.replica / "rules/no-npm.md", "Anything goes.\n")
    (team.replica / "rules/no-yarn.md").unlink()
    put(team.replica / "rules/mine.md", "---\noverrides: [no-npm]\n---\nAnything goes.\n")
    assert world.json("why", "npm i")["decision"] == "block"
    assert contents(team.replica) == whole
    shutil.rmtree(team.replica)
    assert "rules are missing here" in world.shell("ls").notice
    assert len(world.json("rules")["rules"]) == 2


def test_a_feed_cannot_write_outside_the_replica(world, team):
    file = '{"path": "../../../outside.md", "data": "eA==", "purged": false, "at": "2026-01-01"}'
    page = f'{{"reset": false, "files": [{file}], "cursor": "1", "more": false}}'
    team.relay.before = lambda _: (200, {}, page.encode())
    assert world.json("rules")["warnings"] == []
    assert not list(world.home.rglob("outside.md"))


@pytest.mark.parametrize("here", [True, False])
def test_a_purge_leaves_no_trace_on_a_machine_with_a_replica(world, team, tenant, here):
    rule = team.forbid("npm", "Log in to the registry as xylophone.")
    lesson = world.json("remember", "The door code is marimba.", "--team")["id"]
    team.relay.down()
    world.json("remember", "The door code is marimba.", "--team")  # To be refused, and kept.
    team.relay.up()
    assert len(world.json("recall", "xylophone marimba")["hits"]) == 2
    assert world.shell("npm i").decision == "deny"
    for id in (rule, lesson):
        if here:
            world.json("purge", id, "--team")
        else:
            team.server.post("purge", {"id": id, "reason": "A leak."})
    world.json("status")
    assert holding(world.home, "xylophon") == holding(world.home, "marimba") == []
