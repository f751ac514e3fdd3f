"""Logging in and out, and where the token goes."""

import io
import json
import stat

import pytest

from byheart.core.team.connection import checked_url, in_the_clear
from tests.core.team.relay import Relay
from tests.jobs.sync.machines import holding
from tests.world import put


def test_the_token_is_kept_for_its_owner_alone_and_never_shown(world, team):
    world.json("remember", "So that there is a brain.")
    (file,) = map(world.home.joinpath, holding(world.home, team.token))
    assert file.parent == world.home / ".config/byheart"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for verb in ("config", "status", "doctor"):
        assert team.token not in repr(world.run(verb, "--json"))
    assert team.url in world.run("config").out


def test_a_login_that_fails_changes_nothing(world, tenant, relay):
    assert world.refused("login", relay.url, "--token", "byh_unknown")["code"] == "unauthorized"
    assert world.refused("login", relay.url)["code"] == "missing_token"
    assert world.refused("login", relay.url, "--token", "a\r\nX: 1")["code"] == "invalid_token"
    relay.before = lambda _: (200, {}, b"<html>Sign in to the hotel's network</html>")
    assert "not as a byheart server" in world.run("login", relay.url, "--token", "t").err
    relay.down()
    assert world.json("login", relay.url, "--token", "t", code=3)["error"]["code"] == "unreachable"
    assert not (world.home / ".config/byheart").exists()
    for command in (["remember", "Hello.", "--team"], ["project", "shop", "--team"], ["logout"]):
        assert world.refused(*command)["code"] == "not_logged_in"


def test_the_token_can_come_from_the_environment_or_standard_input(world, tenant, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{tenant.reader.token}\n"))
    assert world.json("login", f"{tenant.url}/v1/", "--token", "-")["role"] == "reader"
    assert world.refused("remember", "Hello.", "--team")["code"] == "forbidden"
    monkeypatch.setenv("BYHEART_TOKEN", tenant.writer.token)
    assert world.json("remember", "Hello.", "--team")["status"] == "stored"
    assert world.json("login", tenant.url)["role"] == "writer"


def test_another_tenants_token_in_the_environment_lifts_no_rule(
    world, team, new_tenant, monkeypatch
):
    team.forbid("npm")
    monkeypatch.setenv("BYHEART_TOKEN", new_tenant().admin.token)
    why = world.json("why", "npm i")
    assert why["decision"] == "block" and "another tenant" in why["warnings"][0]


def test_a_redirect_is_not_followed(world, tenant, relay):
    other = Relay(tenant.url)
    relay.before = lambda request: (307, {"Location": other.url + request.path}, b"")
    ran = world.run("login", relay.url, "--token", tenant.writer.token)
    other.close()
    assert ran.code == 3 and "redirects" in ran.err and other.seen == []


def test_the_kept_token_goes_to_no_other_address(world, team, tenant):
    other, config = Relay(tenant.url), world.home / ".config/byheart/config.toml"
    put(config, config.read_text().replace(team.url, other.url))
    warnings = world.json("recall", "anything")["warnings"]
    other.close()
    assert other.seen == [] and "lost its token" in " ".join(warnings)


@pytest.mark.parametrize(
    ("url", "warns"),
    [
        ("http://brain.example.com", True),
        ("http://127.0.0.1.example.com", True),
        ("https://brain.example.com", False),
        ("HTTP://LocalHost:8000/", False),
        ("http://[::1]:8000", False),
    ],
)
def test_plain_http_to_another_host_warns(url, warns):
    assert bool(in_the_clear(checked_url(url))) == warns


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "file:///x", "http://", "http://a:pw@127.0.0.1:1", "http://127.0.0.1:x"]
)
def test_what_is_no_plain_address_is_refused(world, url):
    assert world.refused("login", url, "--token", "t")["code"] == "invalid_url"


def test_logout_leaves_neither_the_token_nor_the_teams_items(world, team):
    team.mate.remember("Ask the zebra.", kind="rule", id="pnpm", forbid_command="npm")
    world.json("project", "shop", "--team")
    assert world.json("recall", "zebra")["hits"] and world.shell("npm i").decision == "deny"
    world.json("remember", "A zebra crossing is near.", "--team")
    world.json("logout")
    assert holding(world.home, team.token) == holding(world.home, "zebra") == []
    assert world.shell("npm i").decision == ""
    world.json("login", team.url, "--token", team.token)
    assert world.json("remember", "Tuesdays are quiet.")["brain"] == "personal"


def test_a_queue_is_sent_to_its_own_tenant_alone(world, team, new_tenant):
    team.relay.down()
    world.json("remember", "Tuesdays are quiet.", "--team")
    assert world.json("logout")["kept"] == 1
    team.relay.up()
    world.json("login", team.url, "--token", new_tenant().admin.token)
    assert b"Tuesdays" not in team.relay.sent()
    world.json("login", team.url, "--token", team.token)
    assert team.mate.recall("tuesdays")


def test_status_gives_the_replicas_age_and_doctor_a_server_out_of_reach(world, team, later):
    team.forbid("npm")
    team.relay.down()
    later(3 * 3600)
    status = world.json("status")
    assert status["team"]["age"] // 3600 == 3 and not status["team"]["reachable"]
    assert {"name": "team", "items": {"rule": 1}}.items() <= status["brains"][-1].items()
    assert "refreshed 3 hours ago" in world.run("status").out
    assert "unreachable" in json.dumps(world.json("doctor", code=1)["problems"])
    team.relay.up()
    assert world.json("status")["team"]["age"] < 60
