"""What is judged, and by which version of the rules."""

import shlex

import pytest

from tests.world import git, put

BAD = {"app.py": "start()\nprint(1)\n"}
FOUND = [("no-print", "app.py", 2)]

LIFTINGS = {
    "deleted": lambda repo: (repo.root / ".byheart/rules/no-print.md").unlink(),
    "weakened": lambda repo: repo.rule("no-print", forbid_text=["print("], action="warn"),
    "narrowed": lambda repo: repo.rule("no-print", forbid_text=["print("], paths=["x"]),
    "disabled": lambda repo: repo.rule("no-print", forbid_text=["print("], enabled=False),
    "overridden": lambda repo: repo.rule("mine", overrides=["no-print"], priority=99),
    "too-new": lambda repo: repo.put({".byheart/byheart.toml": "format = 99"}),
}


def test_the_index_is_judged_and_not_the_working_tree(repo):
    repo.put(BAD)
    assert repo.passes()
    repo.stage()
    repo.put({"app.py": "start()\n"})
    assert repo.found() == FOUND


def test_it_needs_no_trust_and_no_personal_brain_and_makes_none(repo):
    repo.stage(BAD)
    status = repo.git("status", "--porcelain")
    assert repo.found() == FOUND
    assert not repo.world.brain.exists()
    assert not (repo.world.home / ".config").exists()
    assert repo.git("status", "--porcelain") == status


def test_paths_are_from_the_root_wherever_it_runs(repo):
    repo.stage(BAD | {"web/ui/a.js": ""})
    inside = repo.root / "web/ui"
    assert repo.found(cwd=inside) == repo.found("--all", cwd=inside) == FOUND
    repo.commit()
    repo.git("worktree", "add", "-q", repo.world.home / "second")
    assert repo.found("HEAD", cwd=repo.world.home / "second/web") == FOUND


def test_the_first_commit_is_judged_by_its_own_rules(fresh):
    assert fresh.check(code=0)["rules"] == 0
    fresh.rule("no-print", forbid_text=["print("])
    fresh.stage(BAD)
    assert fresh.found() == FOUND
    fresh.commit()
    assert fresh.found("HEAD") == FOUND


@pytest.mark.parametrize("lift", LIFTINGS.values(), ids=LIFTINGS)
def test_a_change_cannot_lift_the_rule_that_it_breaks(repo, lift):
    lift(repo)
    repo.stage(BAD)
    assert repo.found() == FOUND
    repo.commit()
    repo.commit()
    for revisions in ("HEAD~1", "HEAD~2..HEAD", "HEAD~2...HEAD", "HEAD~2.."):
        assert repo.found(revisions) == FOUND
    repo.stage({"more.py": "print(2)"})
    repo.check(code=0)


def test_a_new_rule_binds_the_staged_changes_but_not_its_own_range(repo):
    repo.stage({"a.py": "eval(x)"})
    repo.rule("no-eval", forbid_text=["eval("])
    assert repo.found() == [("no-eval", "a.py", 1)]
    repo.stage()
    repo.rule("no-eval", enabled=False)
    assert repo.found() == [("no-eval", "a.py", 1)]
    repo.git("commit", "-qm", "A change")
    assert repo.passes("HEAD")


def test_a_file_may_arrive_with_the_rule_that_freezes_it(repo):
    repo.rule("frozen", read_only=["db/"])
    repo.stage({"db/a.sql": "a"})
    assert repo.passes()
    repo.commit()
    repo.rule("frozen", "Reworded.", read_only=["db/"])
    repo.stage({"db/b.sql": "b"})
    assert repo.found() == [("frozen", "db/b.sql", None)]


@pytest.mark.parametrize("dots", ["..", "..."])
def test_a_branch_answers_for_its_own_changes_to_todays_rules(fresh, dots):
    fresh.commit({"app.py": "start()\n"})
    fresh.git("branch", "topic")
    fresh.rule("no-print", forbid_text=["print("])
    fresh.rule("keep", keep_path=["NEW"])
    fresh.commit({"NEW": "print("})
    fresh.git("checkout", "-q", "topic")
    fresh.commit(BAD)
    assert fresh.found(f"main{dots}topic") == FOUND


def test_a_merge_answers_only_for_what_it_resolves(repo):
    repo.git("checkout", "-qb", "other")
    repo.commit({"theirs.py": "print(0)\n", "app.py": "theirs()\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"app.py": "ours()\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", "other")
    assert repo.check(code=2)["error"]["code"] == "unmerged"
    repo.stage(BAD)
    assert repo.found() == FOUND


def test_all_judges_every_file_as_it_stands(repo):
    repo.rule("frozen", read_only=["*.py"])
    repo.commit(BAD | {"fixed.py": "print(", "gone.py": "print(", ".gitignore": "out/\n"})
    repo.put({"fixed.py": "log(", "untracked.py": "print(", "out/a.py": "print("})
    (repo.root / "gone.py").unlink()
    assert [path for _, path, _ in repo.found("--all")] == ["app.py", "untracked.py"]
    assert [path for _, path, _ in repo.found("--all", "HEAD")] == ["app.py", "fixed.py", "gone.py"]
    assert repo.check("--all", "HEAD~1..HEAD", code=2)["error"]["code"] == "usage"


@pytest.mark.parametrize(
    "revisions",
    ["nope", "", "nope..HEAD", "HEAD..nope", "HEAD:app.py", "^HEAD", "a..b..c", "0" * 40 + ".."],
)
def test_a_bad_revision_is_refused(repo, revisions):
    assert repo.check(revisions, code=2)["error"]["code"] == "unknown_revision"


@pytest.mark.parametrize("revisions", ["--output=x", "--output=x..HEAD", "HEAD..--output=x"])
def test_a_range_is_never_an_option(repo, revisions):
    assert repo.check("--", revisions, code=2)["error"]["code"] == "unknown_revision"
    assert repo.git("status", "--porcelain") == ""


def test_a_tag_or_a_branch_may_share_a_files_name(repo):
    repo.commit(BAD)
    repo.git("tag", "-am", "A release", "app.py")
    assert repo.found("app.py") == FOUND


def test_a_shallow_clone_is_told_what_it_lacks(repo):
    repo.git("branch", "base")
    repo.commit(BAD)
    clone = repo.world.home / "shallow"
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.root.as_uri(), clone)
    lacks = {"HEAD~1..": "unknown_revision", "origin/base...HEAD": "no_merge_base"}
    for revisions, code in lacks.items():
        error = repo.check(revisions, code=2, cwd=clone)["error"]
        assert error["code"] == code and "--unshallow" in error["fix"]
    assert repo.found("origin/base..HEAD", cwd=clone) == repo.found("--all", cwd=clone) == FOUND

    clone = repo.world.home / "one-commit"
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), clone)
    assert repo.check("HEAD", code=2, cwd=clone)["error"]["code"] == "shallow_clone"


def test_a_repository_of_sha_256_is_read_too(world):
    folder = world.home / "modern"
    git(world.home, "init", "-q", "--object-format=sha256", folder)
    world.rule("no-print", folder=folder / ".byheart", forbid_text=["print("])
    put(folder / "app.py", "print(1)")
    git(folder, "add", ".")
    assert world.json("check", cwd=folder, code=1)["findings"][0]["path"] == "app.py"


def test_in_another_users_checkout_it_gives_the_fix_that_works(world, monkeypatch):
    checkout = world.clone("their shop")
    inside = put(checkout / "src/app.py", "a = 1").parent
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    fix = world.refused("check", cwd=inside)["fix"]
    git(world.home, *shlex.split(fix.split("`")[1])[1:])
    assert world.json("check", cwd=inside)["findings"] == []


def test_it_says_when_there_is_no_repository_or_no_git(world, monkeypatch):
    assert world.refused("check", cwd=world.home)["code"] == "no_repository"
    monkeypatch.setenv("PATH", str(world.home))
    assert world.json("check", code=3)["error"]["code"] == "no_git"
