"""Which writes go to the team, and what never does."""

import json
import shutil

import pytest

from byheart.core.caller import LocalCaller
from byheart.model.changes import Actor
from byheart.server.mcp import tools
from tests.world import put

KEY = "AKIA" + "A1B2C3D4E5F6G7H8"
AGENT = Actor("mcp:test", "one", agent=True, remote=True)


def over_mcp(tool, **arguments):
    reason = {} if tool in ("recall", "lookup", "rules", "proposals") else {"reason": "A test."}
    return tools.call(LocalCaller(actor=AGENT), tool, arguments | reason)


def test_a_write_is_personal_unless_it_says_team(world, team):
    assert world.json("remember", "I like walnuts.")["brain"] == "personal"
    shared = world.json("remember", "Deploys are on Tuesdays.", "--team", "--tag", "ops")
    assert (shared["brain"], shared["status"]) == ("team", "stored")
    item = team.mate.get(shared["id"])
    assert (item.project, item.tags, item.version) == ("shop", ("ops",), shared["version"])
    assert b"walnuts" not in team.relay.sent()


def test_every_change_reaches_a_team_item_but_only_when_asked(world, team):
    id = team.mate.remember("Deploys are on Tuesdays.").id
    world.json("recall", "deploys")
    assert "--team" in world.refused("revise", id, "Deploys are on Fridays.")["fix"]
    world.json("revise", id, "Deploys are on Fridays.", "--team")
    world.json("retire", f"team:{id}")
    assert not team.mate.recall("deploys")
    world.json("restore", id, "--team")
    assert team.mate.recall("deploys")[0].text == "Deploys are on Fridays."
    assert world.refused("revise", id, "No.", "--team", "--version", "0")["code"] == "stale_version"


def test_undo_goes_back_through_both_brains_in_order(world, team):
    for text, flag in [("Apples.", "--team"), ("Pears.", "--no-team"), ("Plums.", "--team")]:
        world.json("remember", text, flag)
    undone = [world.json("undo") for _ in range(3)]
    assert [(w["brain"], w["id"]) for w in undone] == [
        ("team", "plums"),
        ("personal", "pears"),
        ("team", "apples"),
    ]
    assert world.json("undo", team.mate.remember("Figs.").op)["id"] == "figs"


def test_a_bound_project_shares_its_own_items_and_nothing_else(world, team):
    old = world.json("remember", "An old walnut lesson.")["id"]
    world.json("project", "shop", "--team")
    shared = world.json("remember", "Deploys are on Tuesdays.")
    assert shared["brain"] == world.json("revise", shared["id"], "On Fridays.")["brain"] == "team"
    elsewhere = world.clone("blog")
    private = [
        world.json("remember", "Walnut one.", "--no-team"),
        world.json("remember", "Answer with a walnut.", "--rule", "--global"),
        world.json("remember", "Walnut of mine.", "--tag", "Personal"),
        world.json("remember", "Walnut for the blog.", cwd=elsewhere),
        world.json("shelve", "The walnut tree needs pruning.", "--shelf", "home"),
        world.json("revise", old, "A newer walnut lesson."),
    ]
    assert {each["brain"] for each in private} == {"personal"}
    assert world.json("remember", "Walnut in git.", "--repo")["brain"] == "repo"
    assert b"walnut" not in team.relay.sent().lower()
    world.json("project", "--no-team")
    assert world.json("remember", "Figs.")["brain"] == "personal"


@pytest.mark.parametrize("online", [True, False])
def test_a_secret_or_a_shelf_is_refused_before_it_is_sent_or_queued(world, team, online):
    world.json("remember", "--never-store", "Project Falcon", "--global")
    world.json("remember", "--never-store", "Project Heron", "--team")
    if not online:
        team.relay.down()
    for code, *command in [
        ("credential", "remember", f"The key is {KEY}."),
        ("credential", "remember", "Fine.", "--title", KEY),
        ("credential", "retire", "anything", "--reason", KEY),
        ("never_store", "remember", "About project falcon."),
        ("never_store", "revise", "anything", "About project heron."),
        ("invalid_shelf", "shelve", "The falcon is back.", "--shelf", "home"),
    ]:
        assert world.refused(*command, "--team")["code"] == code
    assert world.json("status")["team"]["queued"] == 0
    assert not any(word in team.relay.sent().lower() for word in (b"akia", b"falcon", b"heron"))


def test_with_nobody_watching_a_team_write_is_a_proposal_that_a_person_decides(
    world, team, monkeypatch
):
    monkeypatch.setenv("CI", "1")
    ids = [world.json("remember", text, "--team")["id"] for text in ("Apples.", "Pears.", "Figs.")]
    assert world.refused("confirm", ids[0])["code"] == "needs_owner"
    monkeypatch.delenv("CI")
    listed = world.json("proposals")["proposals"]
    assert {(entry["id"], entry["brain"]) for entry in listed} == {(id, "team") for id in ids}
    assert "for the team" in world.run("proposals").out
    assert world.json("proposals", "--local")["proposals"] == []
    world.json("confirm", ids[0], "Green apples.")
    world.json("reject", ids[1])
    world.json("confirm", "--all", "--team")
    assert {hit.text for hit in team.mate.recall("apples pears figs")} == {"Green apples.", "Figs."}


def test_an_import_to_the_team_leaves_out_what_is_personal_or_secret(world, team):
    put(world.project / "CLAUDE.md", f"- Always sign commits.\n- Never print {KEY} in logs.\n")
    put(world.project / "CLAUDE.local.md", "- Always call me Walnut.\n")
    assert world.json("import", "--team", "--dry-run")["status"] == "preview"
    assert not team.mate.rules().rules
    imported = world.json("import", "--team")
    assert (imported["brain"], len(imported["items"])) == ("team", 2)
    assert "CLAUDE.local.md" in [entry["path"] for entry in imported["skipped"]]
    assert "Always sign commits." in [rule.text for rule in team.mate.rules()]
    assert b"Walnut" not in team.relay.sent() and b"AKIA" not in team.relay.sent()


def test_the_local_mcp_server_makes_the_same_choices(world, team):
    assert over_mcp("remember", text="Apples.")["brain"] == "personal"
    assert over_mcp("remember", text="Pears.", team=True)["brain"] == "team"
    world.json("project", "shop", "--team")
    assert over_mcp("remember", text="Figs.")["brain"] == "team"
    assert over_mcp("undo")["id"] == "figs"
    team.mate.remember("Plums.")
    assert [hit["brain"] for hit in over_mcp("recall", query="plums")["hits"]] == ["team"]
    assert over_mcp("recall", query="plums", local=True)["hits"] == []


def test_over_mcp_loosening_a_team_rule_is_only_proposed(world, team):
    id = team.forbid("npm")
    assert over_mcp("retire", id=f"team:{id}")["status"] == "proposed"
    rule = {"kind": "rule", "scope": "shop", "standing": True, "falsifier": "Never."}
    own = over_mcp("remember", text="Anything goes.", overrides=[f"team:{id}"], **rule)
    assert own["status"] == "proposed" and world.json("why", "npm i")["decision"] == "block"


def test_an_agent_in_a_shell_opens_no_project_of_the_teams_unasked(world, team, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert world.refused("remember", "Hi.", "--team", "--project", "shpo")["code"] == (
        "unknown_project"
    )


def test_a_slip_in_a_bound_project_takes_nothing_personal_to_the_server(world, team):
    world.json("project", "shop", "--team")
    shelved = world.json("shelve", "The walnut tree needs pruning.", "--shelf", "home")["id"]
    waiting = world.json("remember", "A walnut fell.", "--no-team", "--propose")["id"]
    assert world.json("log", shelved)["operations"]
    for command in (["log"], ["retire"], ["restore"]):
        assert world.refused(*command, f"{shelved}x")["code"] == "unknown_item"
    assert shelved in world.refused("revise", f"{shelved}x", "The walnut is pruned.")["fix"]
    assert world.refused("confirm", f"{waiting}x", "Two walnuts.")["code"] == "unknown_proposal"
    diary = put(world.home / "diary.jsonl", '{"text": "I ate a walnut."}\n')
    assert world.json("import", diary)["brain"] == "personal"
    rows = '{"text": "Figs."}\n{"text": "A walnut post.", "project": "blog"}\n'
    imported = world.json("import", put(world.project / "notes.jsonl", rows))
    assert (imported["brain"], len(imported["items"]), len(imported["skipped"])) == ("team", 1, 1)
    assert b"walnut" not in team.relay.sent().lower()

    newer = team.mate.remember("Deploys are on Tuesdays.").id
    assert world.json("revise", newer, "On Fridays.")["brain"] == "team"
    assert "--team" in world.refused("purge", newer)["fix"]


def test_a_recipe_goes_to_the_team_once_and_holds_here(world, team):
    (added,) = world.json("recipes", "add", "no-commits-on-main", "--team")["recipes"]
    assert team.mate.get(added["id"]).branches == ("main",)
    assert world.json("why", "git commit -m x")["decision"] == "block"
    (again,) = world.json("recipes", "add", "no-commits-on-main", "--team")["recipes"]
    assert again["outcome"] == "present"


def test_a_never_store_rule_without_an_id_reaches_the_team_once(world, team):
    rule = {"kind": "rule", "text": "Keep a client's name out.", "never_store": ["Blue Heron"]}
    file = put(world.project / "rules.jsonl", json.dumps(rule))
    world.json("import", file, "--no-team")  # This copy has a salt of its own.
    other = put(world.project / "other.jsonl", json.dumps(rule | {"never_store": ["Red Kite"]}))
    for path in (file, other):
        assert len(world.json("import", path, "--team")["items"]) == 1
        shutil.rmtree(team.replica)  # As on a machine that has not caught up.
        again = world.json("import", path, "--team")
        assert (again["items"], again["unchanged"]) == ([], 1)
    assert b"Heron" not in team.relay.sent()
