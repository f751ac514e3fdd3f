"""What is saved can be found again, and a wrong guess at a command leads to the right one."""

import pytest

from byheart.core.caller import LocalCaller
from byheart.server.mcp import schemas
from tests.server.mcp.test_tools import call, refusal


@pytest.mark.parametrize(
    ("saved_as", "asked_as"),
    [
        *((name, name) for name in ("agent_class", "agent", "skill", "profile", "instance")),
        *(("subtree", "address"), ("realm", "realm")),
    ],
)
def test_recall_lists_each_scope_that_an_agent_can_save_in(world, saved_as, asked_as):
    listed = {tool["name"]: tool["inputSchema"]["properties"] for tool in schemas.definitions()}
    assert saved_as in listed["remember"] and asked_as in listed["recall"]
    id = call("remember", text="Walnuts are in the shed.", **{saved_as: "ours"})["id"]
    assert [hit["id"] for hit in call("recall", query="walnuts", **{asked_as: "ours"})["hits"]] == [
        id
    ]
    assert call("recall", query="walnuts", **{asked_as: "theirs"})["hits"] == []


def test_a_key_with_no_scope_is_said_to_work_only_here(world):
    [note] = call("remember", text="5432", key="db-port")["notes"]
    assert "only in shop" in note and '`scope` "global"' in note
    assert call("remember", text="6379", key="cache-port", scope="shop")["notes"] == []
    [note] = world.json("remember", "8080", "--key", "web-port")["notes"]
    world.json(*note.split("`")[1].split()[1:])
    assert world.json("open", "web-port", cwd=world.home)["text"] == "8080"


def test_lookup_of_an_unknown_key_gives_the_nearest_items_that_hold_here(world):
    call("remember", text="https://stg.example.com", key="staging-url")
    call("remember", text="The staging database is reset on Mondays.", id="reset")
    world.json("remember", "Staging is down.", "--project", "blog")
    error = refusal(world, "lookup", key="staging_host")
    assert error.code == "unknown_item" and "down" not in error.fix
    assert "- reset: The staging database" in error.fix and "stg.example.com" in error.fix
    assert world.json("log", "--reads")["reads"] == []
    for key in ("walnuts", "--"):
        assert "nearest" not in refusal(world, "lookup", key=key).fix


def test_a_new_item_with_no_reason_is_stored_and_a_change_with_none_is_not(world):
    written = call("remember", text="Deploys are on Tuesdays.", reason=None)
    assert written["status"] == "stored" and "Send a `reason`" in written["notes"][-1]
    assert refusal(world, "retire", id=written["id"], reason=None).code == "missing_reason"
    [remember] = (tool for tool in schemas.definitions() if tool["name"] == "remember")
    assert remember["inputSchema"]["required"] == ["text"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["rules", "list"], "`byheart rules` is the whole command"),
        (["rules", "add", "No yarn."], '`byheart remember "TEXT" --rule`'),
        (["rules", "add", "No yarn.", "--forbid-command", "yarn"], "`byheart remember"),
        (["rules", "rm", "no-yarn"], "`byheart retire ID`"),
        (["proposals", "list"], "`byheart proposals` is the whole command"),
        (["status", "please"], "only options"),
        (["remember", "No", "yarn"], "in quotes"),
    ],
)
def test_a_guessed_subcommand_gets_the_real_command(world, words, advice):
    fix = world.refused(*words)["fix"]
    assert advice in fix and ("quotes" in fix) == ("quotes" in advice)


def test_all_rules_include_the_proposed_ones_under_their_own_key(world):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn", "--propose")
    world.json("remember", "Squash.", "--rule", "--repo", "--propose")
    world.json("remember", "Only a lesson.", "--propose")
    listing = world.json("rules", "--all")
    assert listing["rules"] == world.json("rules")["proposed"] == []
    assert [(r["id"], r["state"], r["brain"], r["checks"]) for r in listing["proposed"]] == [
        ("no-yarn", "proposed", "personal", ["forbid_command"]),
        ("squash", "proposed", "repo", []),
    ]
    assert "no-yarn  proposed" in world.run("rules", "--all").out


def test_the_log_says_who_read_what_and_a_purge_forgets_it(world, monkeypatch):
    for id in ("walnuts", "pears"):
        world.json("remember", f"I like {id}.", "--id", id)
    call("recall", query="walnuts")
    monkeypatch.setattr("byheart.machine.events._COMPACT_AT", 0)
    LocalCaller().events.compact()
    world.json("open", "pears")

    def reads(*id):
        return [(r["by"], r["how"], r["id"]) for r in world.json("log", "--reads", *id)["reads"]]

    assert reads() == [("owner", "opened", "pears"), ("mcp:test", "recalled", "walnuts")]
    assert reads("walnuts") == reads()[1:]
    assert "mcp:test  recalled  walnuts" in world.run("log", "--reads").out
    assert world.json("log", "--blocked")["blocked"] == []
    world.json("purge", "walnuts", "--yes")
    assert reads() == [("owner", "opened", "pears")]
