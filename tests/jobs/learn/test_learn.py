"""What `learn` proposes, and what it leaves alone."""

import pytest

from byheart.core.caller import LocalCaller
from byheart.jobs.learn.repeats import repeated
from tests.jobs.learn.histories import learnt, say
from tests.search.models import FOLDER
from tests.world import contents

PNPM = "No, always use pnpm here, never npm."
TOKEN = "ghp_" + "a1B2" * 9


def test_a_proposal_is_disabled_and_binds_nothing_until_it_is_confirmed(world):
    file = say(world, "Add a cart.", f"That broke the lockfile. {PNPM} Now fix it.")
    assert learnt(world, "--dry-run") == ["Always use pnpm here, never npm."]
    assert not world.brain.exists()

    [made] = world.json("learn")["proposals"]
    [waiting] = world.json("proposals")["proposals"]
    for entry in (made, waiting):
        assert (entry["quote"], entry["origin"]) == (PNPM, f"{file}:2")
        assert (entry["enabled"], entry["confidence"], entry["source"]) == (False, 0.5, "learned")
    assert "pnpm" not in world.start().context
    assert world.json("why", "npm install")["decision"] == "allow"
    assert not world.json("recall", "pnpm")["hits"]

    world.json("confirm", made["id"])
    assert world.json("why", "npm install")["decision"] == "block"
    assert learnt(world) == []


def test_from_now_on_needs_no_known_verb(world):
    say(world, "From now on, spell colour the British way.", "Abbreviate nothing from now on.")
    assert len(learnt(world, "--dry-run")) == 2


def test_tasks_questions_and_requirements_are_not_proposed(world):
    say(
        world,
        "Fix the login bug and commit.",
        "Don't write code yet, just tell me the plan.",
        "The sidebar should always be visible.",
        "Should we always pin versions?",
        "It never finishes loading.",
        "Never mind, go on.",
    )
    assert learnt(world) == []


@pytest.mark.parametrize(
    ("said", "suggested"),
    [
        ("Don't use npm. Use pnpm instead.", {"forbid_command": ["npm"]}),
        ("Never run `git reset --hard`.", {"forbid_command": ["git reset --hard"]}),
        ("Never edit the files in vendor/.", {"read_only": ["vendor/**"], "checked_by": ["hook"]}),
        ("Never read prod.pem again.", {"forbid_read": ["prod.pem"]}),
        ("Never delete db/schema.sql.", {"keep_path": ["db/schema.sql"]}),
        ("Always test the dashboard too, not just API/core.", {}),
        (
            "Always run `make lint` before you commit.",
            {"run_first": ["make lint"], "moments": ["commit"]},
        ),
        ("Always ask me before you deploy.", {"moments": ["deploy"]}),
        ("Never run git push without asking.", {"forbid_command": ["git push"]}),
        ("Never run `find` from `/`.", {}),
        ("Never edit and/or move my notes.", {}),
    ],
)
def test_a_check_is_suggested_only_where_the_words_are_plain(world, said, suggested):
    say(world, said)
    [made] = world.json("learn", "--dry-run")["proposals"]
    assert {key: value for key, value in made.items() if isinstance(value, list)} == suggested


def test_scope_follows_where_it_was_said(world):
    blog, private = world.clone("blog"), world.clone("private")
    world.json("project", "--off", cwd=private)
    say(world, "Never use tabs.", "Always sign commits.", "Never use emojis in any project.")
    say(world, "Always sign commits.", "Never mock the database.", cwd=blog, session="blog")
    say(world, "Never squash merges.", cwd=private, session="private")
    assert {p["text"]: p["project"] for p in world.json("learn")["proposals"]} == {
        "Never use tabs.": "shop",
        "Never mock the database.": "blog",
        "Always sign commits.": None,
        "Never use emojis in any project.": None,
    }


def test_nothing_from_a_project_that_is_off_is_shortlisted(world):
    private = world.clone("private")
    world.json("project", "--off", cwd=private)
    first = say(world, "Never use tabs. Acme is buying us.", cwd=private, session="private")
    listed = world.json("learn", first, say(world, "Never use tabs."), "--shortlist")["shortlist"]
    assert [entry["message"] for entry in listed] == ["Never use tabs."]


def test_the_five_best_come_first_and_repeats_rank_higher(world):
    names = "alpha beta gamma delta kappa sigma omega theta zeta iota lambda".split()
    say(world, *(f"From now on, never import {name}." for name in names), "Stop adding comments.")
    say(world, "Please stop adding comments!", "stop adding comments", session="two")
    first = world.json("learn", "--dry-run")
    assert (len(first["proposals"]), first["more"]) == (5, 7)
    assert first["proposals"][0]["text"] == "Stop adding comments."
    assert first["proposals"][0]["conversations"] == 2
    assert len(learnt(world, "--all")) == 12


@pytest.mark.parametrize(
    "pair",
    [
        ("Always use pnpm, not npm.", "Always use npm, not pnpm."),
        ("Always squash commits.", "Never squash commits."),
        ("Always wrap lines at 80 columns.", "Always wrap lines at 100 columns."),
        ("Never push to main.", "Never push to staging."),
        ("Always lint before merging.", "Always lint after merging."),
        ("Always run the tests.", "Always run the tests in docker."),
        ("Never use any in TypeScript.", "Never use enums in TypeScript."),
    ],
)
def test_instructions_that_differ_are_not_merged(world, pair):
    say(world, *pair)
    assert sorted(learnt(world, "--dry-run")) == sorted(pair)


def test_what_was_rejected_retired_or_reworded_is_not_proposed_again(world):
    say(world, "Never use tabs.", "Always sign commits.", "Never mock the database.")
    assert len(learnt(world)) == 3
    world.json("reject", "never-use-tabs")
    world.json("confirm", "always-sign-commits", "Every change carries a signature.")
    world.json("confirm", "never-mock-the-database")
    world.json("retire", "never-mock-the-database")
    again = "I told you: don't ever use tabs!", "Always sign commits.", "We never mock the database"
    say(world, *again, session="two")
    assert learnt(world) == []


def test_secrets_are_neither_shown_nor_kept(world):
    world.json("remember", "--never-store", "Project Falcon")
    say(world, f"Always deploy with the token {TOKEN}.", "Never mention project falcon in docs.")
    assert "falcon" not in world.run("learn", "--shortlist").out
    assert learnt(world) == ["Always deploy with the token [redacted]."]
    kept = contents(world.home, without=(".claude",))
    assert not [path for path, data in kept.items() if TOKEN.encode() in data]


def test_what_is_cached_goes_with_its_transcript(world):
    file = say(world, "Never use tabs.")
    world.json("learn", "--dry-run")
    file.unlink()
    assert "No transcripts were found" in world.run("learn").out
    assert not any(b"tabs" in data for data in contents(world.home / ".cache").values())


def test_a_correction_repeated_after_its_rule_was_made_is_recorded(world):
    world.rule("use-pnpm", "Use pnpm, not npm.", project="shop", created="2026-01-01")
    say(world, PNPM, session="before", at="2025-12-01T10:00:00Z")
    file = say(world, PNPM, "Stop using npm!", session="after")
    assert world.json("learn", "--dry-run")["repeated"] == ["personal:use-pnpm"]
    assert repeated(LocalCaller()) == {}
    assert learnt(world) + learnt(world) == []
    [once] = repeated(LocalCaller())["personal:use-pnpm"]
    assert (once["at"], once["origin"].rpartition(":")[0]) == ("2026-01-06T16:28:01Z", str(file))

    say(world, PNPM, cwd=world.clone("blog"), session="blog")
    assert [p["project"] for p in world.json("learn")["proposals"]] == ["blog"]


def test_a_strict_gate_takes_proposals_too(world):
    world.json("config", "gate", "strict")
    say(world, "Never use tabs.", PNPM)
    assert len(learnt(world)) == 2


def test_the_model_finds_more_and_joins_other_words_for_the_same(world, monkeypatch):
    terse = "Don't swallow errors silently."
    say(world, terse, "Never put emojis in commit messages.")
    say(world, "Never use emojis in commits.", "Don't move the logo.", session="two")
    assert terse not in learnt(world, "--dry-run", "--all")
    monkeypatch.setenv("HF_HUB_CACHE", str(FOLDER))
    answer = world.json("learn", "--all")
    assert answer["mode"] == "hybrid"
    assert [p["conversations"] for p in answer["proposals"]] == [2, 1]
    assert answer["proposals"][1]["text"] == terse


def test_setup_offers_to_learn(world):
    say(world, "Never use tabs.")
    assert "`byheart learn` proposes rules" in world.run("setup", "claude-code").out
    assert not world.json("proposals")["proposals"]
    assert "Never use tabs." in world.run("setup", "claude-code", "--yes").out
    assert [p["text"] for p in world.json("proposals")["proposals"]] == ["Never use tabs."]
