"""The hook holds agents to the team's rules, from the replica alone."""

import re
import time

import pytest

from tests.world import git, put


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_rules_why_and_the_hook_agree(world, team):
    world.json("remember", "Answer briefly.", "--rule", "--global")
    team.mate.remember("Name branches after the ticket.", kind="rule", id="branches")
    team.mate.remember("Posts need a picture.", kind="rule", project="blog")
    team.mate.remember("The kiln controller hangs unless flushed twice.", id="kiln")
    team.forbid("npm")
    listed, context = world.json("rules"), world.start().context
    assert listed["block"] in context and "picture" not in context
    assert set(re.findall(r"\[team:(\S+)\]", listed["block"])) == {"branches", "no-npm"}
    assert "kiln" in context
    assert "flushed twice" in world.prompt("Why does the kiln controller hang?").context
    stopped = world.shell("cd web && npm i")
    assert stopped.decision == "deny" and "the team's rule [no-npm]" in stopped.reason
    assert world.json("why", "cd web && npm i")["rules"][0]["brain"] == "team"
    assert world.json("log", "--blocked")["blocked"][0]["brain"] == "team"


@pytest.mark.parametrize("fault", ["down", "hang"])
def test_without_the_server_the_hook_answers_and_still_enforces(world, team, fault):
    team.forbid("npm")
    team.relay.seen.clear()
    getattr(team.relay, fault)()
    before = team.membership.record()
    assert "no-npm" in world.start().context
    assert world.shell("npm i").decision == "deny"
    if fault == "hang":  # The hook has answered twice, and its refresh is waiting still.
        until(lambda: team.relay.seen)
        assert team.membership.record() == before


def test_the_hook_has_new_rules_fetched_and_the_queue_sent_in_the_background(world, team):
    team.relay.down()
    world.json("remember", "Tuesdays are quiet.", "--team")
    team.relay.up()
    team.mate.remember("Use pnpm.", kind="rule", forbid_command="npm", id="pnpm")
    assert world.shell("npm i").decision == ""
    world.start()
    until((team.replica / "rules/pnpm.md").exists)
    assert world.shell("npm i").decision == "deny" and team.mate.recall("tuesdays")


def test_a_refresh_is_started_once_a_minute_and_not_at_every_action(team, later):
    assert team.membership.claim_refresh(60)
    assert not team.membership.claim_refresh(60)
    later(61)
    assert team.membership.claim_refresh(60)


def test_an_agent_cannot_lift_a_team_rule_unasked(world, team):
    id = team.forbid("npm")
    team.relay.seen.clear()
    file = team.replica / f"rules/{id}.md"
    assert world.edit(file, "npm", "nothing").decision == "deny"
    for line in [
        f"rm -r {team.membership.folder}",
        "byheart logout",
        f"byheart login {team.url} --token other",
        f"byheart retire {id} --team",
        f"byheart revise team:{id} --no-enabled",
        "byheart undo",
        f"byheart exclude team:rules/{id}.md",
        f"byheart remember 'Anything goes.' --rule --overrides {id} --team",
    ]:
        assert world.shell(line).decision in ("ask", "deny"), line
    assert world.shell("byheart remember 'Tuesdays are quiet.' --team").decision == ""
    assert {method for method, *_ in team.relay.seen} <= {"GET"}  # Its refresh, and no write.


def test_a_logout_that_no_hook_saw_is_announced(world, team):
    team.forbid("npm")
    world.start()
    put(world.home / ".config/byheart/config.toml", "")
    assert "no-npm. This machine has logged out." in world.start().notice


def test_the_owner_can_let_a_team_rule_off_and_the_team_cannot_lift_theirs(world, team):
    world.json("remember", "No yarn.", "--rule", "--id", "mine", "--forbid-command", "yarn")
    team.mate.remember("Yarn is fine.", kind="rule", overrides="personal:mine")
    id = team.forbid("npm")
    assert world.json("why", "yarn")["decision"] == "block"
    world.json("allow", id)
    assert world.shell("npm i").decision == ""
    assert team.mate.why("npm i").decision == "block"


def test_check_holds_a_change_to_the_teams_rules(world, team):
    world.json("remember", "No debugger.", "--rule", "--forbid-text", "debugger", "--team")
    put(world.project / "app.js", "debugger\n")
    git(world.project, "add", ".")
    assert world.json("check", code=1)["findings"][0]["brain"] == "team"


def test_a_conversation_starts_with_the_teams_lesson_indexes_after_the_owners(world, team):
    world.json("remember", "Refunds round down.")
    team.mate.remember("Deploys are on Tuesdays.", id="deploys")
    team.mate.remember("Reviews take a day.", project="global")
    team.mate.remember("Posts need a picture.", project="blog")
    team.mate.retire(team.mate.remember("Faxes are answered.").id)
    world.json("status")
    team.relay.down()
    context = world.start().context
    said = ["Refunds round", "(team:memory/shop/)", "Deploys are", "(team:memory/)", "Reviews take"]
    assert sorted(said, key=context.index) == said
    assert "picture" not in context and "Faxes" not in context
    assert world.json("open", "team:memory/shop/deploys.md")["text"] == "Deploys are on Tuesdays."
    assert "deploys.md" in world.json("open", "team:memory/shop/MEMORY")["text"]
