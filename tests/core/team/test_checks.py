"""Each check as a rule of the team's: through the server's gate, its `why`, and the replica."""

import shlex

import pytest

from byheart.model.refusal import Refusal
from tests.guard.test_every_check import ON_ACTIONS, ROWS, as_call, commit_files, remember

NEEDS_FILES = {"add_only", "keep_path", "keep_pattern", "keep_text"}
"""Their rows break what is on disk, which a server does not see."""
SPARES_OLD_FILES = {"forbid_create", "forbid_dependency", "require"}
"""Their look-alikes are allowed for what is on disk."""


@pytest.mark.parametrize("name", ON_ACTIONS)
def test_a_teams_rule_is_tried_by_the_server_and_enforced_by_the_hook(world, team, name):
    row = ROWS[name]
    for path, text in row.files.items():
        world.write(path, text)
    commit_files(world, row)
    refusal = world.refused(*remember(row, "--team", f"--must-stop={row.not_example}"))
    assert refusal["code"] == "example_not_stopped"
    examples = f"--must-stop={row.example}", f"--must-allow={row.not_example}"
    assert f"Blocks {row.stops}" in world.json(*remember(row, "--team", *examples))["effect"]
    assert "the team's rule [it]" in world.tool(*as_call(row.breaks)).reason
    assert world.tool(*as_call(row.look_alike)).decision == ""

    for action, decision, is_blind in (
        (row.breaks, "block", name in NEEDS_FILES),
        (row.look_alike, "allow", name in SPARES_OLD_FILES),
    ):
        tool, arguments = as_call(action)
        why = team.mate.why(tool=tool, input=arguments, project="shop")
        if is_blind:
            assert why.decision != decision and f"`{name}`" in " ".join(why.warnings)
        else:
            assert why.decision == decision


def test_recipes_and_rules_on_a_commit_message_can_be_the_teams(world, team):
    names = ["no-commits-on-main", "conventional-commits", "stay-in-project"]
    added = world.run("recipes", "add", "--team", *names, "--set", "default_branch=main")
    assert added.code == 0 and "Teammates must upgrade" in added.out
    assert "the team's rule [no-commits-on-main]" in world.shell("git commit -m 'fix: a'").reason
    assert "[conventional-commits]" in world.shell("git switch -c a && git commit -m a").reason
    assert "[stay-in-project]" in world.write("../a", "x").reason
    for message, branch, decision in (
        ("fix: a", "main", "block"),
        ("Stuff", "fix", "block"),
        ("fix: a", "fix", "allow"),
    ):
        line = f"git commit -m {shlex.quote(message)}"
        assert team.mate.why(line, project="shop", branch=branch).decision == decision
    with pytest.raises(Refusal, match="do not pair up"):
        team.mate.remember("No.", kind="rule", forbid_code="f((")
