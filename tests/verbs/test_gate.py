"""Each refusal has a code and a fix, and writes nothing."""

import shlex

import pytest

from tests.world import contents

TOKEN = "ghp_" + "aB3" * 12


@pytest.fixture
def stocked(world):
    world.json("remember", "Staging uses PostgreSQL 16.", "--id", "staging")
    world.json("remember", "https://s.example", "--key", "url", "--id", "address")
    world.json("remember", "Use pnpm.", "--rule", "--id", "pnpm", "--forbid-command", "npm install")
    world.json("remember", "--never-store", "Project Falcon")
    world.json("shelve", "The boiler is new.", "--shelf", "home")
    return world


REFUSALS = [
    ("remember ''", "missing_text", "Say what"),
    ("remember X --forbid-command npm", "wrong_kind", "Make its kind rule"),
    ("remember X --expires 2030-01-01", "wrong_kind", "Make its kind report"),
    ("remember X --rule --kind note", "wrong_kind", "Keep one"),
    ("remember X --kind lookup", "missing_key", "Add `key`"),
    ("remember X --kind report --global", "missing_project", "Name one"),
    ("remember X --kind chunk --global", "missing_project", "Name one"),
    (f"remember {'x' * 301} --rule", "too_long", "after a blank line"),
    (f"remember X --reason {'x' * 2001}", "too_long", "in a sentence"),
    ("remember X --id Staging", "invalid_id", "a-z"),
    ("remember X --id nul", "invalid_id", "reserves"),
    ("remember X --id ../x", "invalid_id", "a-z"),
    (f"remember X --id {'x' * 65}", "invalid_id", "up to 64"),
    ("remember X --id staging", "id_in_use", "Revise staging"),
    ("remember X --key URL", "key_in_use", "Revise address"),
    ("remember 'staging uses postgresql 16'", "near_duplicate", "Revise staging"),
    (f"remember 'Use {TOKEN}'", "credential", "say where it is kept"),
    (f"remember X --title {TOKEN}", "credential", "Leave the secret out"),
    (f"remember X --kind {TOKEN}", "credential", "Leave the secret out"),
    (f"retire staging --reason {TOKEN}", "credential", "Leave the secret out"),
    (f"revise staging --tag {TOKEN}", "credential", "Leave the secret out"),
    ("remember 'About project falcon.'", "never_store", "Leave the phrase out"),
    ("remember X --id project-falcon", "never_store", "Leave the phrase out"),
    ("undo --reason 'Project Falcon'", "never_store", "Leave the phrase out"),
    ("remember 'Hide Osprey.' --never-store Osprey", "never_store", "other words"),
    (
        "remember X --rule --forbid-command yarn --example 'pnpm i'",
        "example_not_stopped",
        "Correct",
    ),
    ("remember X --rule --keep-text MIT", "incomplete_check", "`paths`"),
    ("remember X --rule --action ask", "no_check", "Add one"),
    ("remember X --rule --moment lunch", "invalid_field", "commit, push"),
    ("remember X --rule --forbid-pattern '('", "invalid_field", "regular expression"),
    ("remember X --rule --path ../other", "invalid_field", "inside the project"),
    ("remember X --confidence 1.5", "invalid_field", "0 to 1"),
    ("remember X --created 01/02/2026", "invalid_field", "2026-03-31"),
    (f"remember X --project {'x' * 129}", "invalid_field", "at most 128"),
    ("remember X --rule --project shop --global", "conflicting_scope", "Keep one"),
    ("remember X --repo --global", "conflicting_scope", "Drop the scope"),
    ("remember X --rule --scope file", "invalid_scope", "`paths`"),
    ("remember X --rule --scope agent", "invalid_scope", "`agent`"),
    ("remember X --project home", "invalid_scope", "shelve"),
    ("shelve X --shelf shop", "invalid_shelf", "another name"),
    ("revise staging --shelf home", "invalid_shelf", "Drop the project"),
    ("remember X --supersedes nothing", "unknown_item", "existing item"),
    ("remember X --rule --overrides personal:nothing", "unknown_item", "existing item"),
    ("remember X --rule --overrides staging", "invalid_field", "`supersedes`"),
    ("revise pnpm --overrides pnpm", "invalid_field", "another item"),
    ("revise stagin X", "unknown_item", "Did you mean staging?"),
    ("revise staging", "no_change", "Give new text"),
    ("revise staging ''", "empty_value", "Retire"),
    ("revise staging --title ''", "empty_value", "`unset`"),
    ("revise staging --tag ''", "empty_value", "`unset`"),
    ("revise staging --tag a --unset tags", "invalid_field", "Keep one"),
    ("revise staging --unset titel", "unknown_field", "Did you mean title?"),
    ("revise staging X --version 0", "stale_version", "Read it again"),
    ("restore staging", "not_retired", "nothing to restore"),
    ("undo abc", "unknown_operation", "byheart log"),
    ("exclude ~/byheart", "whole_brain", "Name a file"),
    ("exclude ../../etc", "outside_brain", "Name a file"),
    ("exclude --remove staging", "no_change", ".excluded"),
]


def test_each_refusal_gives_its_fix_and_writes_nothing(stocked):
    ledger = contents(stocked.brain / ".ledger", without=("local/lock",))
    for command, code, fix in REFUSALS:
        error = stocked.refused(*shlex.split(command))
        assert (command, error["code"]) == (command, code)
        assert fix in error["fix"] and TOKEN not in str(error), command
    assert contents(stocked.brain / ".ledger", without=("local/lock",)) == ledger


def test_a_refusal_lists_every_problem(stocked):
    error = stocked.refused(
        "remember", "x" * 301, "--rule", "--id", "pnpm", "--key", "k", "--moment", "x"
    )
    codes = {problem["code"] for problem in error["problems"]}
    assert codes == {"too_long", "id_in_use", "wrong_kind", "invalid_field"}


def test_a_refused_first_write_makes_no_brain(world):
    ran = world.run("remember", "Squash before merging.", "--rule", cwd=world.home)
    assert ran.code == 2 and not world.brain.exists()
    assert "--global" in ran.err and "Nothing was written." in ran.err


def test_the_opposite_is_stored_and_a_repeat_may_answer_the_original(stocked):
    stocked.json("remember", "Staging does not use PostgreSQL 16.")
    stocked.json("remember", "Staging uses PostgreSQL 16.", "--global")
    stocked.json("remember", "Staging uses PostgreSQL 16!", "--supersedes", "personal:staging")
    assert stocked.json("open", "staging")["text"] == "Staging uses PostgreSQL 16."


def test_a_retired_id_stays_taken_and_cannot_return_as_a_duplicate(stocked):
    stocked.json("retire", "staging")
    assert stocked.refused("remember", "X", "--id", "staging")["code"] == "id_in_use"
    stocked.json("remember", "Staging uses PostgreSQL 16.")
    assert stocked.refused("restore", "staging")["code"] == "near_duplicate"


def test_a_never_store_phrase_is_nowhere_on_disk_and_holds_in_its_scope(stocked):
    assert not any(b"falcon" in data.lower() for data in contents(stocked.home, ()).values())
    stocked.json("remember", "Project Falcon is a film.", cwd=stocked.clone("blog"))


def test_a_repo_brain_passes_the_same_gate(stocked):
    stocked.json("remember", "Builds are cached.", "--repo")
    stocked.json("remember", "8080", "--key", "port", "--repo")
    report = stocked.json("remember", "Findings.", "--kind", "report", "--repo")
    assert stocked.refused("remember", "Builds are cached.", "--repo")["code"] == "near_duplicate"
    assert stocked.refused("remember", "9090", "--key", "port", "--repo")["code"] == "key_in_use"
    assert stocked.refused("remember", "Project Falcon", "--repo")["code"] == "never_store"
    assert (
        stocked.refused("revise", report["id"], "--project", "blog")["code"] == "conflicting_scope"
    )
    assert stocked.json("revise", report["id"], "More findings.")["brain"] == "repo"


def test_a_strict_gate_asks_people_for_delivery_and_a_falsifier(world):
    world.json("config", "gate", "strict")
    error = world.refused("remember", "Squash.", "--rule")
    assert [p["code"] for p in error["problems"]] == ["missing_delivery", "missing_falsifier"]
    world.json("remember", "Squash.", "--rule", "--standing", "--falsifier", "We rebase.")


def test_an_agent_opens_a_collection_only_on_the_owners_word(stocked, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    error = stocked.refused("remember", "X", "--project", "shpo")
    assert error["code"] == "unknown_project" and "Did you mean shop?" in error["fix"]
    assert "Open projects: shop. Shelves: home." in error["message"]
    shelve = ("shelve", "The car is blue.", "--shelf", "car", "--new-collection-named-by-owner")
    assert stocked.refused(*shelve, "other")["code"] == "unopened_collection"
    assert stocked.json(*shelve, "car")["path"].startswith("library/car/")


def test_pins_are_counted_where_they_hold_together(world):
    def pin(number, *scope):
        return world.run("remember", f"{number} {'x' * 98}", "--rule", "--always", *scope)

    world.json("config", "budget.pinned_characters", "300")
    assert pin(1, "--global").code == 0
    assert pin(2, "--project", "blog").code == pin(3, "--project", "blog").code == 0
    assert pin(4, "--subtree", "web").code == pin(5, "--subtree", "web/ui").code == 0
    assert pin(6, "--subtree", "api").code == 0
    for scope in (["--global"], ["--project", "blog"], ["--subtree", "web"], []):
        assert "would take 400 characters" in pin(7, *scope).err


@pytest.mark.parametrize(
    ("check", "stopped", "let_through"),
    [
        ("--forbid-command 'git push --force'", "git push -f", "git push"),
        ("--forbid-text debugger --path 'src/**'", "debugger;", "print()"),
        ("--forbid-pattern 'TODO\\(\\d+\\)'", "TODO(12)", "TODO"),
        ("--keep-text MIT --path LICENSE", "Apache", "MIT licence"),
        ("--keep-path db/schema.sql", "rm -r db", "rm db/other.sql"),
        ("--read-only 'dist/**'", "echo x > dist/a.js", "cat dist/a.js"),
        ("--forbid-read .env", "cat .env", "cat README"),
        ("--require=--staged --command 'git restore'", "git restore a", "git restore --staged a"),
        ("--require SPDX --path '*.py'", "import os", "# SPDX"),
        ("--run-first pytest --moment commit", "git commit -m x", "git status"),
    ],
)
def test_each_check_must_stop_its_example(world, check, stopped, let_through):
    remember = ("remember", "A rule.", "--rule", *shlex.split(check), "--example")
    assert world.refused(*remember, let_through)["code"] == "example_not_stopped"
    assert "Blocks" in world.json(*remember, stopped)["effect"]


def test_an_item_may_not_pass_one_mebibyte(world):
    size = len(b"---\ncreated: 2026-01-01\n---\n\n")
    options = ("--global", "--created", "2026-01-01")
    assert world.refused("remember", "x" * (2**20 - size + 1), *options)["code"] == "too_large"
    assert world.refused("remember", "X", "--title", "x" * 65_536)["code"] == "too_large"
    path = world.json("remember", "x" * (2**20 - size), *options)["path"]
    assert (world.brain / path).stat().st_size == 2**20


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("Never run `npm run <script>`.", "--forbid-command 'npm run'"),
        ("FORBIDDEN: `git stash`", "--forbid-command 'git stash'"),
        ("**Never** run `npm` or `yarn`.", "--forbid-command npm --forbid-command yarn"),
        ("Never use `npm`, `pnpm` is better.", "--forbid-command npm"),
        ("The database is shared. Never truncate it.", None),
        ("Never run `git push` without asking.", "--forbid-command 'git push' --action ask"),
    ],
)
def test_a_rule_that_plainly_forbids_a_command_is_offered_the_check(world, text, check):
    notes = world.json("remember", text, "--rule", "--id", "ban")["notes"]
    offered = [note.partition("byheart revise ban ")[2] for note in notes if "enforce" in note]
    assert offered == ([check] if check else [])


def test_the_offered_check_can_be_run_as_it_is_printed(world):
    notes = world.json("remember", "Use pnpm, not npm.", "--rule", "--id", "ban")["notes"]
    [flags] = [note.partition("byheart revise ban ")[2] for note in notes if "enforce" in note]
    world.json("revise", "ban", *shlex.split(flags))
    assert world.json("why", "npm test")["decision"] == "block"
    assert world.json("why", "pnpm test")["decision"] == "allow"
