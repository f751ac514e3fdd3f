"""A rule that would not do what it seems to is refused, or the write and `lint` say so."""

import shlex

import pytest

from tests.world import put


def remember(flags):
    return "remember", "A rule.", "--rule", "--id", "it", *shlex.split(flags)


@pytest.mark.parametrize(
    ("flags", "code", "advice"),
    [
        ("--moment commit --forbid-text Co-Authored-By", "judges_files", "`text_of` to `commit`"),
        ("--tool mcp__db__query --forbid-pattern drop", "judges_files", "`text_of` to `tool`"),
        ("--command psql --forbid-text DROP", "judges_files", "`text_of` to `command`"),
        ("--command 'gh pr create' --forbid-text WIP", "judges_files", "to `pull_request`"),
        ("--forbid-command npm --checked-by check", "never_fires", "can never fire"),
        ("--read-only '/**'", "whole_project", "`write_within`"),
        ("--path 'the config file'", "dead_path", "reads as words"),
        ("--path LICENSE --keep-text Apache", "stale_check", "none of its files holds"),
        ("--keep-path LICENCE", "stale_check", "does not exist"),
    ],
)
def test_the_write_and_lint_say_what_is_doubtful(world, flags, code, advice):
    put(world.project / "LICENSE", "MIT")
    assert advice in " ".join(world.json(*remember(flags))["notes"])
    assert code in [finding["code"] for finding in world.json("lint")["hints"]]


@pytest.mark.parametrize(
    "flags",
    [
        "--moment commit --forbid-text debugger --text-of files",
        "--tool edit --forbid-text debugger",
        "--path LICENSE --keep-text MIT",
        "--path 'My Notes'",
        "--forbid-create '/*/'",
        "--global --keep-path NOTICE",
    ],
)
def test_a_sound_rule_raises_no_doubt(world, flags):
    put(world.project / "LICENSE", "MIT")
    put(world.project / "My Notes/a.md", "A note.")
    assert world.json(*remember(flags), "--falsifier", "It goes.")["notes"] == []
    linted = world.json("lint")
    assert linted["findings"] == linted["hints"] == []


@pytest.mark.parametrize("statement", ["DROP TABLE", "truncate table", "DELETE FROM users"])
def test_sql_as_a_command_is_refused_with_a_rule_that_works(world, statement):
    pattern = world.refused(*remember(""), "--forbid-command", statement)["fix"].split("`")[-2]
    world.json(*remember("--command psql --text-of command"), "--forbid-pattern", pattern)
    assert world.shell(f"psql -c '{statement} where 1'").decision == "deny"


def test_curly_quotes_around_a_glob_are_no_part_of_it(world):
    put(world.brain / "rules/it.md", "---\nread_only: [“*.js”]\n---\nA rule.\n")
    assert world.write("a.js", "let a").decision == "deny"


def test_a_shared_rule_with_a_newer_field_says_that_teammates_must_upgrade(world):
    newer = "--forbid-text WIP --text-of commit"
    assert "must upgrade" not in " ".join(world.json(*remember(newer))["notes"])
    world.json("undo")
    notes = world.json(*remember(newer), "--repo")["notes"]
    assert "Teammates must upgrade: byheart 0.1.0 ignores `text_of`." in notes


def test_lint_hints_at_a_field_of_a_rule_that_it_does_not_know(world):
    world.rule("it", standing=True, falsifier="It goes.", aliases=["x"], only_on_tuesdays=True)
    [hint] = world.json("lint")["hints"]
    assert hint["code"] == "unknown_field" and "`only_on_tuesdays`" in hint["cause"]
