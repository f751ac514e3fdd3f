"""Writes made offline arrive in order, and once."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from byheart.core.team import exchange
from tests.world import put

BYHEART = [sys.executable, "-I", "-m", "byheart"]
FRUIT = ["Apples.", "Pears.", "Plums.", "Figs."]


def queue(world, team, *commands):
    team.relay.down()
    written = [world.json(*command, "--team") for command in commands]
    assert {each["status"] for each in written} == {"queued"}
    team.relay.up()
    return written


def test_offline_writes_are_queued_and_arrive_in_order(world, team):
    written = queue(
        world,
        team,
        ["remember", "No npm.", "--rule", "--forbid-command", "npm"],
        ["remember", "Apples."],
        ["revise", "apples", "Green apples."],
        ["retire", "apples"],
        ["import", put(world.project / "AGENTS.md", "- Always sign commits.\n")],
    )
    assert written[0].items() >= {"id": "no-npm", "kind": "rule", "path": "rules/no-npm.md"}.items()
    assert team.log() == []
    assert world.json("why", "npm i")["decision"] == "block"
    assert [verb for verb, _ in team.log()] == "remember remember revise retire import".split()
    assert world.json("status")["team"]["queued"] == 0


def test_a_new_write_never_overtakes_the_queue(world, team):
    queue(world, team, ["remember", "Apples."])
    assert world.json("remember", "Pears.", "--team")["status"] == "stored"
    assert team.log() == [("remember", "apples"), ("remember", "pears")]


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_server_in_trouble_costs_no_write(world, team, status):
    error = json.dumps({"error": {"code": "busy", "message": "Later.", "fix": "Wait."}})
    team.relay.before = lambda _: (status, {}, b"Bad gateway" if status == 502 else error.encode())
    assert "Queued apples" in world.run("remember", "Apples.", "--team").out
    assert world.json("status")["team"]["queued"] == 1
    team.relay.up()
    world.json("status")
    assert team.log() == [("remember", "apples")]


def test_a_write_to_a_server_that_hangs_is_queued(world, team, monkeypatch):
    monkeypatch.setattr(exchange, "WRITE_SECONDS", 0.2)
    team.relay.hang()
    assert world.json("remember", "Apples.", "--team")["status"] == "queued"


def test_a_write_whose_answer_was_lost_is_not_doubled(world, team):
    team.relay.lose_answers()
    for _ in range(2):
        world.json("remember", "A chunk may repeat.", "--kind", "chunk", "--team")
        world.json("status")
    team.relay.up()
    status = world.json("status")["team"]
    assert (len(team.log()), status["queued"], status["refused"]) == (2, 0, 0)


def test_a_kill_between_the_servers_commit_and_its_answer_doubles_nothing(world, team):
    queue(world, team, *(["remember", text, "--kind", "chunk"] for text in FRUIT))
    process = None

    def kill_at_the_second(request):
        if sum(method == "POST" for method, *_ in team.relay.seen) == 2:
            process.kill()
            process.wait()
        return True

    team.relay.after = kill_at_the_second
    process = subprocess.Popen([*BYHEART, "rules"], stdout=subprocess.DEVNULL)
    assert process.wait() != 0 and len(team.log()) == 2
    team.relay.up()
    racing = [subprocess.Popen([*BYHEART, "rules"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [each.wait() for each in racing] == [0, 0, 0]
    assert [id for _, id in team.log()] == ["apples", "pears", "plums", "figs"]


def test_a_refused_write_is_kept_and_shown_until_it_is_retried_or_dropped(world, team):
    team.mate.remember("Deploys are on Tuesdays.", id="theirs")
    team.mate.remember("Releases are tagged.", id="tagged")
    repeat, other, _ = queue(
        world,
        team,
        ["remember", "Deploys are on Tuesdays."],
        ["remember", "Releases are tagged."],
        ["remember", "Apples."],
    )
    status = world.json("status")
    assert status["team"]["refused"] == 2 and "theirs already says this" in str(status["warnings"])
    assert team.mate.get("apples") and "refused 2 writes" in world.start().notice
    assert "Deploys are on Tuesdays." in world.run("proposals").out
    assert world.refused("confirm", repeat["op"])["code"] == "near_duplicate"
    retried = world.json("confirm", repeat["op"], "Hotfixes go out on any day.")
    assert team.mate.get(retried["id"]).text == "Hotfixes go out on any day."
    world.json("reject", other["op"])
    assert world.json("proposals")["proposals"] == [] and "refused" not in world.start().notice


def test_a_queued_revision_never_overwrites_a_teammates(world, team):
    id = world.json("remember", "Deploys are on Tuesdays.", "--team")["id"]
    mine, then = queue(world, team, ["revise", id, "On Fridays."], ["retire", id])
    theirs = team.mate.revise(id, "On Mondays.")
    assert world.json("status")["team"]["refused"] == 2
    assert team.mate.recall("mondays")
    world.json("confirm", mine["op"], "--version", theirs.version)
    world.json("confirm", then["op"])
    assert (team.mate.get(id).text, team.mate.get(id).retired) == ("On Fridays.", True)


def test_a_later_write_follows_an_item_whose_id_a_teammate_took(world, team):
    queue(world, team, ["remember", "Apples."], ["revise", "apples", "Green apples."])
    team.mate.remember("The orchard shuts in May.", id="apples")
    world.json("status")
    assert team.mate.get("apples").text == "The orchard shuts in May."
    assert team.mate.get("apples-2").text == "Green apples."


def test_undo_takes_back_a_queued_write_wherever_it_has_got_to(world, team):
    team.relay.down()
    world.json("remember", "Walnuts.", "--team")
    world.json("status")
    world.json("undo")
    (arrived,) = queue(world, team, ["remember", "Apples."])
    world.json("status")
    world.json("undo", arrived["op"])
    team.relay.lose_answers()
    world.json("remember", "Pears.", "--team")
    assert world.json("undo")["status"] == "queued"
    team.relay.up()
    world.json("status")
    assert [verb for verb, _ in team.log()] == ["remember", "undo", "remember", "undo"]
    assert b"Walnuts" not in team.relay.sent() and not team.mate.recall("apples pears")


def test_the_queue_outlives_a_revoked_token(world, team, tenant):
    queue(world, team, ["remember", "Apples."])
    tenant.revoke(tenant.admin)
    assert world.json("status")["team"]["queued"] == 1
    world.json("login", team.url, "--token", tenant.writer.token)
    assert team.log() == [("remember", "apples")]


def test_a_damaged_entry_stops_no_other_and_a_newer_one_is_left_alone(world, team):
    queue(world, team, *(["remember", text] for text in FRUIT[:3]))
    first, _, third = sorted(Path(team.membership.queued).iterdir())
    put(first, "{")
    newer = third.read_text().replace('"format": 1', '"format": 2')
    put(third, newer)
    assert "Upgrade byheart" in str(world.json("status")["warnings"])
    assert team.log() == [("remember", "pears")] and third.read_text() == newer
