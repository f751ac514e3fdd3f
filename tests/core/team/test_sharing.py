"""Moving a personal rule to the team, and giving the team's rules their checks."""

from tests.world import put


def blocked_by(world, line="yarn"):
    return [rule["brain"] for rule in world.json("why", line)["rules"] if rule["effect"] == "block"]


def test_a_rule_moves_to_the_team_and_back_in_one_step_each(world, team):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn")
    assert world.shell("byheart revise no-yarn --team").decision == "ask"
    for how_to_undo in ([], ["--team"]):
        assert world.json("revise", "no-yarn", "--team")["brain"] == "team"
        theirs = team.mate.get("no-yarn")
        assert (theirs.project, theirs.forbid_command) == ("shop", ("yarn",))
        assert blocked_by(world) == ["team"]
        world.json("undo", *how_to_undo)
        assert blocked_by(world) == ["personal"] and not team.mate.rules(all=True).rules
    world.json("revise", "no-yarn", "--team")
    assert "purge personal:no-yarn" in world.json("purge", "team:no-yarn", "--yes")["notes"][0]


def test_a_rule_stays_personal_unless_the_team_has_stored_it(world, team, tenant):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn")
    world.json("login", tenant.url, "--token", tenant.client("proposer").token)
    assert world.json("revise", "no-yarn", "--team")["status"] == "proposed"
    assert blocked_by(world) == ["personal"]
    [waiting] = world.json("rules", "--all")["proposed"]
    assert (waiting["id"], waiting["brain"]) == ("no-yarn", "team")
    assert waiting["checks"] == ["forbid_command"]
    assert team.mate.rules(all=True).proposed[0].id == "no-yarn"


def test_a_move_is_never_queued(world, team):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn")
    team.relay.close()
    world.json("revise", "no-yarn", "--team", code=3)
    assert blocked_by(world) == ["personal"] and world.json("proposals")["proposals"] == []


def test_enforce_covers_the_teams_rules_where_the_project_writes_to_the_team(world, team):
    put(world.project / "Makefile", "tidy:\n\tgit clean -fd\n")
    notes = {
        name: world.json("remember", f"Never run `git {name}`.", "--rule", "--team")["notes"][0]
        for name in ("stash", "clean", "rebase")
    }
    assert "revise team:never-run-git-stash" in notes["stash"] and "Makefile" in notes["clean"]
    out = world.run("enforce", "--yes").out
    assert "Left out 3 rules of the team's" in out and "No rule's words" not in out
    assert "team:" in world.refused("enforce", "never-run-git-rebase")["fix"]
    world.json("enforce", "team:never-run-git-rebase", "--yes")
    assert blocked_by(world, "git rebase main") == ["team"]

    world.json("project", "shop", "--team")
    report = world.json("enforce", "--yes")
    assert [entry["id"] for entry in report["unsure"]] == ["never-run-git-clean"]
    assert report["coverage"] == {"enforced": 2, "shown": 0, "listed": 1}
    assert team.mate.get("never-run-git-stash").forbid_command == ("git stash",)
    world.json("undo")
    assert blocked_by(world, "git stash") == []
    assert "Blocks `yarn`" in world.json("remember", "Don't use yarn.", "--enforce")["effect"]


def test_a_team_rule_is_said_once_to_contradict_another(world, team):
    team.mate.remember("Use tabs, not spaces.", kind="rule", project="shop")
    notes = world.json("remember", "Use spaces, not tabs.", "--rule", "--team")["notes"]
    assert sum("contradict use-tabs-not-spaces" in note for note in notes) == 1
    written = team.mate.remember("Indent with tabs.", kind="rule", project="shop")
    assert "contradict use-spaces-not-tabs" in written.notes[0]
