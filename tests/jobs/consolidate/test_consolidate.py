import json
import shlex

import numpy as np
import pytest

from byheart.jobs.consolidate.neighbours import two_nearest
from tests.search.models import FOLDER
from tests.world import contents, put


def rule(world, id, text, **fields):
    return world.rule(id, text, **{"category": "decision", **fields})


def note(world, path, text, **fields):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return put(world.brain / f"{path}.md", f"---\n{lines}---\n{text}\n")


def found(world, *options):
    listed = world.json("consolidate", *options)["candidates"]
    return [(candidate["detector"], *sorted(candidate["ids"])) for candidate in listed]


def follow(world, candidate):
    for line in candidate["suggestion"].split(" && "):
        program, *arguments = shlex.split(line)
        assert program == "byheart"
        world.json(*arguments)


@pytest.fixture
def with_model(monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(FOLDER))


@pytest.fixture
def untidy(world, with_model):
    rule(world, "pnpm", "Use pnpm.", created="2026-02-01")
    rule(world, "npm", "Use npm.", created="2026-01-01")
    note(world, "memory/old-host", "Mail leaves from the box in the cellar.")
    note(world, "memory/new-host", "A provider relays newsletters.", supersedes=["old-host"])
    note(world, "memory/list-a", "Tag it first.", title="Release checklist")
    note(world, "memory/list-b", "Warn support.", title="The release checklist")
    note(
        world, "memory/slow-a", "The test suite is slow because the database is rebuilt each time."
    )
    note(world, "memory/slow-b", "Tests take ages since the DB gets recreated for every run.")
    rule(world, "push-a", "History is sacred.", forbid_command=["git push --force"])
    rule(world, "push-b", "Colleagues lose work that way.", forbid_command=["git push --force"])
    rule(world, "office", "The office is in Leeds.", category="fact")
    world.rule("plain", "Answer politely.")
    world.rule("plain-too", "Spell out acronyms.")
    return world


def test_each_detector_finds_its_own_and_nothing_is_changed(untidy):
    before = contents(untidy.brain)
    assert found(untidy) == [
        ("declared_supersession", "new-host", "old-host"),
        ("contradiction", "npm", "pnpm"),
        ("similar_title", "list-a", "list-b"),
        ("semantic_similarity", "slow-a", "slow-b"),
        ("shared_context", "push-a", "push-b"),
        ("rule_demotion", "office"),
        ("kind_promotion", "plain", "plain-too"),
    ]
    assert contents(untidy.brain) == before
    assert "Consider: byheart retire old-host" in untidy.run("consolidate").out


def test_following_the_suggestions_settles_every_candidate(untidy):
    untidy.json("revise", "pnpm", "--contradicts", "npm")
    for candidate in untidy.json("consolidate")["candidates"]:
        follow(untidy, candidate)
    assert found(untidy) == []
    assert (untidy.brain / "rules/pnpm.md").exists()


def test_without_the_model_the_rest_runs_and_says_so(untidy, monkeypatch):
    monkeypatch.delenv("HF_HUB_CACHE")
    report = untidy.json("consolidate")
    assert (report["mode"], report["total"]) == ("lexical", 6)
    assert "semantic_similarity did not run" in untidy.run("consolidate").out


def test_three_alike_in_three_projects_become_one_global_lesson(world, with_model):
    note(world, "memory/blog/a", "Flaky tests are usually caused by the system clock.")
    note(world, "memory/wiki/b", "The system clock is the usual cause of flaky tests.")
    assert found(world) == []
    note(world, "memory/docs/c", "When tests are flaky, the system clock is often the cause.")
    (candidate,) = world.json("consolidate")["candidates"]
    assert (candidate["detector"], len(candidate["ids"])) == ("semantic_similarity", 3)
    follow(world, candidate)
    assert world.json("recall", "flaky")["hits"][0]["project"] is None


def test_the_wider_duplicate_is_kept_and_a_check_is_not_lost_unsaid(world, with_model):
    rule(world, "wide", "Never force-push to a shared branch.")
    text = "Do not force-push to shared branches."
    rule(world, "narrow", text, project="shop", forbid_command=["git push -f"])
    (candidate,) = world.json("consolidate")["candidates"]
    assert candidate["suggestion"] == "read them, and if they say the same, keep only wide"
    assert "carry over the forbid_command of narrow" in candidate["evidence"]


def test_two_wordings_of_one_rule_are_found_by_words_alone(world):
    rule(world, "a", "Always run the tests before you commit.")
    rule(world, "b", "Before committing, make sure the test suite has been run.")
    assert found(world) == [("shared_context", "a", "b")]


def test_items_that_only_look_alike_are_left_alone(world, with_model):
    for day in (1, 2):
        note(world, f"library/log/d{day}", f"Ticket {day} is about login.", title=f"Day {day}")
        note(world, f"library/log/c{day}", "A page of the manual.", kind="chunk")
    rule(world, "h1", "Continuous integration guidelines > Workflows: Name each job")
    rule(world, "h2", "Continuous integration guidelines > Workflows: Cache downloads")
    assert found(world) == []


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ({"project": "shop"}, {"project": "Shop"}, True),
        ({"project": "shop"}, {"project": "blog"}, False),
        ({"project": "shop"}, {}, True),
        ({"profile": "review"}, {"profile": "build"}, False),
        ({"profile": "review"}, {"agent": "builder"}, True),
        ({"subtree": "web"}, {"subtree": "web.ui"}, True),
        ({"subtree": "web"}, {"subtree": "website"}, False),
        ({"paths": ["web/**"]}, {"paths": ["api/**"]}, False),
        ({"paths": ["web/**"]}, {"paths": ["*.json"]}, True),
        ({"paths": ["*.py"]}, {"paths": ["*.{ts,tsx}"]}, False),
        ({"paths": ["test_*"]}, {"paths": ["*.ts"]}, True),
        ({"paths": ["package.json"]}, {"paths": ["*.md"]}, False),
        ({"paths": ["old/app/**"]}, {"except_paths": ["old/**"]}, False),
        ({"paths": ["old/**"]}, {"except_paths": ["old/app/**"]}, True),
        ({"project": "shop", "overrides": ["b"]}, {}, False),
        ({"project": "shop", "contradicts": ["b"]}, {"project": "blog"}, False),
        ({"enabled": False}, {}, False),
    ],
)
def test_rules_contradict_only_where_both_hold(world, one, other, clash):
    rule(world, "a", "Use pnpm", **one)
    rule(world, "b", "Use npm", **other)
    assert found(world) == [("contradiction", "a", "b")] * clash


def test_an_exception_is_offered_an_override_that_keeps_its_others(world):
    rule(world, "wide", "Use npm.")
    rule(world, "other", "Be brief.")
    rule(world, "narrow", "Use pnpm.", project="shop", overrides=["other"])
    follow(world, world.json("consolidate")["candidates"][0])
    assert found(world) == []
    assert [rule["id"] for rule in world.json("rules")["rules"]] == ["narrow"]


def test_a_repository_cannot_override_the_owner_but_the_owner_can_override_it(world):
    world.json("remember", "Use pnpm.", "--rule", "--repo", "--id", "team")
    rule(world, "elsewhere", "Use yarn.", project="blog")
    rule(world, "mine", "Use npm.", project="blog")
    assert found(world) == [("contradiction", "elsewhere", "mine")]
    world.json("retire", "elsewhere")
    rule(world, "mine", "Use npm.")
    (candidate,) = world.json("consolidate")["candidates"]
    assert candidate["suggestion"] == "byheart revise mine --overrides repo:team"
    follow(world, candidate)
    assert found(world) == []


def test_declarations_and_checks_contradict_whatever_the_wording(world):
    note(world, "memory/a", "The moon matters.", contradicts=["b"], created="2020-01-01")
    note(world, "memory/b", "Tides are a myth.", created="2026-01-01")
    rule(world, "c", "Be sure.", run_first=["make test"], moments=["commit"])
    rule(world, "d", "It is slow.", forbid_command=["make test"])
    assert found(world) == [("contradiction", "a", "b"), ("contradiction", "c", "d")]
    assert world.json("consolidate")["candidates"][0]["suggestion"] == "byheart retire b"


def test_retired_excluded_and_broken_files_take_no_part(world):
    rule(world, "a", "Use pnpm.")
    note(world, "archive/rules/b", "Use npm.")
    note(world, "library/x/c", "Use yarn.")
    put(world.brain / "memory/huge.md", "x" * 2**21)
    world.json("exclude", "c")
    assert found(world) == []
    assert "could not be read: 1" in world.run("consolidate").out


def test_the_limit_is_fifty_and_hides_no_detector(world):
    for n in range(55):
        rule(world, f"a{n}", "Use pnpm.", project=f"p{n}")
        rule(world, f"b{n}", "Use npm.", project=f"p{n}")
    rule(world, "office", "The office is in Leeds.", category="fact")
    report = world.json("consolidate")
    assert (len(report["candidates"]), report["total"]) == (50, 56)
    assert [each[0] for each in found(world, "--limit", 2)] == ["contradiction", "rule_demotion"]
    assert found(world, "--detector", "rule_demotion") == [("rule_demotion", "office")]


def test_the_pair_budget_is_reported_and_spent_on_rules_first(world):
    for n in range(30):
        note(world, f"library/jobs/n{n}", f"Job {n} waits for the nightly queue.")
    rule(world, "a", "Use pnpm.")
    rule(world, "b", "Use npm.")
    assert world.json("consolidate")["pair_budget"] == {"limit": 50_000, "reached": False}
    report = world.json("consolidate", "--pairs", 10)
    assert report["pair_budget"] == {"limit": 10, "reached": True}
    assert [candidate["detector"] for candidate in report["candidates"]] == ["contradiction"]
    assert "budget of 10 pairs was reached" in world.run("consolidate", "--pairs", 10).out


def test_dismissed_candidates_stay_so_under_any_detector_until_undone(untidy, monkeypatch):
    note(untidy, "memory/twin-a", "Staging is reset every Monday morning.")
    note(untidy, "memory/twin-b", "Every Monday morning, staging is reset.")
    ids = [candidate["id"] for candidate in untidy.json("consolidate")["candidates"]]
    done = untidy.json("consolidate", *(word for id in ids for word in ("--dismiss", id)))
    untidy.json("revise", "pnpm", "--tag", "tools")
    assert (found(untidy), untidy.json("consolidate")["dismissed"]) == ([], 7)
    monkeypatch.setenv("BYHEART_MODEL", "none")
    untidy.rule("newcomer", "Greet the user.")
    assert found(untidy) == [("kind_promotion", "newcomer")]
    untidy.json("undo", done["op"])
    assert ("shared_context", "twin-a", "twin-b") in found(untidy)


def test_only_the_owner_dismisses(world, monkeypatch):
    world.rule("a")
    id = world.json("consolidate")["candidates"][0]["id"]
    assert world.shell("byheart consolidate --json").decision == ""
    assert world.shell(f"byheart consolidate --dismiss {id}").decision == "ask"
    assert world.refused("consolidate", "--dismiss", id, "--dismiss", "a")["code"] == (
        "unknown_candidate"
    )
    monkeypatch.setenv("BYHEART_UNATTENDED", "1")
    assert world.refused("consolidate", "--dismiss", id)["code"] == "needs_owner"


def test_a_damaged_dismissal_is_counted_and_a_newer_one_refused(world):
    put(world.brain / ".dismissed", '<<<<<<<\n[]\n{"format": 1, "items": 3}\n')
    assert "could not be read: 3" in world.run("consolidate").out
    put(world.brain / ".dismissed", '{"format": 2}\n')
    assert world.refused("consolidate")["code"] == "newer_format"


@pytest.mark.parametrize("options", [("--limit", 0), ("--pairs", -1), ("--detector", "dupes")])
def test_options_out_of_range_are_refused(world, options):
    assert world.refused("consolidate", *options)["code"] == "usage"


def test_a_missing_brain_has_no_candidates_and_is_not_made(world):
    assert "No candidates" in world.run("consolidate").out
    assert not world.brain.exists()


def test_suggestions_name_odd_and_clashing_files_safely(world):
    rule(world, "it's $(odd)", "The office is in Leeds.", category="fact")
    rule(world, "-x", "We moved in May.", category="episode")
    note(world, "memory/shop/host", "Mail leaves from the cellar.")
    note(world, "memory/blog/host", "Pages are static.")
    note(world, "memory/shop/new", "A provider relays newsletters.", supersedes=["host"])
    for candidate in world.json("consolidate")["candidates"]:
        follow(world, candidate)
    assert (world.brain / "archive/memory/shop/host.md").exists()
    assert (world.brain / "memory/blog/host.md").exists()
    assert not list((world.brain / "rules").glob("*.md"))


def test_a_credential_in_a_file_is_not_repeated(world):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    note(world, "memory/a", f"The deploy token is {secret} today.")
    note(world, "memory/b", f"Today the deploy token is {secret}.")
    out = world.run("consolidate", "--json").out
    assert "shared_context" in out
    assert "a1b2c3d4e5" not in out.lower()


def test_untagged_lessons_on_one_subject_are_offered_a_hub(world):
    for thing in "ant bee cat dog eel fox gnu hen ibis jay koi lark".split():
        world.json("remember", f"Docker {thing}.")
    (hub,) = world.json("consolidate")["indexes"]
    follow(world, hub)
    assert (world.brain / "memory/shop/MEMORY.md").read_text().count("](") == 1
    assert (world.brain / "memory/shop/hub-docker.md").exists()
    assert world.json("consolidate")["indexes"] == []


def test_a_long_index_is_offered_cuts(world):
    lines = ["# Lessons", "- [Gone](gone.md)", "- Twice", "- Twice", "## Build notes"]
    put(world.brain / "memory/MEMORY.md", "\n".join(lines))
    assert world.json("consolidate")["indexes"] == []
    put(world.brain / "memory/MEMORY.md", "\n".join(lines + [f"- Tip {n}" for n in range(200)]))
    (cut,) = world.json("consolidate")["indexes"]
    assert cut["suggestion"] == (
        "Edit memory/MEMORY.md: delete what leads to no lesson (line 2); "
        "delete what is said twice (line 4); "
        "move lines 6 to 205 to memory/hub-build-notes.md, and link to it."
    )
    world.json("consolidate", "--dismiss", cut["id"])
    assert world.json("consolidate")["indexes"] == []


def test_close_neighbours_are_found_in_a_brain_too_large_to_compare_whole():
    chance = np.random.default_rng(1)
    vectors = chance.normal(size=(13_000, 48)).astype(np.float32)
    vectors[:200] = vectors[-200:] + 0.4 * vectors[:200]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = two_nearest(vectors, 0.8)
    assert sum(list(nearest[at]) == [12_800 + at] for at in range(200)) >= 195
    assert not any(nearest[200:12_800])


def test_reports_cover_this_project_unless_told_otherwise(world):
    for project in ("shop", "blog"):
        rule(world, f"{project}-npm", "Use npm.", project=project)
        rule(world, f"{project}-pnpm", "Use pnpm.", project=project)
    for report in (["consolidate"], ["rules", "--health"]):
        for options, covered in {
            "": ["shop"],
            "--all-projects": ["shop", "blog"],
            "--json": ["shop", "blog"],
            "--json --project blog": ["blog"],
        }.items():
            printed = world.run(*report, *options.split()).out
            assert [name for name in ("shop", "blog") if f"{name}-npm" in printed] == covered


def test_wording_alone_never_gets_a_rule_retired(world):
    rule(world, "npm", "Use npm.")
    rule(world, "pnpm", "Use pnpm.")
    rule(world, "small", "Keep functions small and focused.")
    rule(world, "focused", "Keep functions focused and small, please.")
    candidates = world.json("consolidate")["candidates"]
    assert [candidate["detector"] for candidate in candidates] == [
        "contradiction",
        "shared_context",
    ]
    assert not any("retire" in candidate["suggestion"] for candidate in candidates)
