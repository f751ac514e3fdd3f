"""The starter rules about git, and exceptions that depend on where a command runs."""

import pytest

from tests.guard.test_branches import assert_judged
from tests.world import git, put

NO_HOOKS = "GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null"


def test_the_starter_rules_stop_their_subject_however_it_is_done(world):
    world.json("recipes", "add", "no-force-push", "no-skipping-hooks", "ask-before-discarding")
    put(world.project / "src/cart.py", "x = 1\n")
    put(world.project / "docs/a.md", "A\n")
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Start")
    git(world.project, "branch", "docs")
    assert_judged(
        world,
        stopped=[
            "git checkout .",
            "git checkout src",
            "git checkout src/deleted.py",
            "git checkout -- src",
            "git checkout main src/cart.py",
            "git checkout -f main",
            "git switch -f main",
            "git restore src",
            "git restore --staged --worktree src",
            "git -c core.hooksPath=/dev/null commit -m x",
            "git -c core.hookspath= push",
            f"GIT_CONFIG_COUNT=1 {NO_HOOKS} git commit -m x",
            f"export GIT_CONFIG_COUNT=$N {NO_HOOKS}; git add . && git push",
            "env GIT_CONFIG_PARAMETERS=\"'core.hooksPath=/dev/null'\" git commit -m x",
            "GIT_CONFIG_PARAMETERS=\"'user.name=A B' 'core.hookspath'=''\" git merge docs",
            "EMPTY=/dev/null git --config-env=core.hooksPath=EMPTY commit -m x",
            "HUSKY=0 git commit -m x",
            "export SKIP=ruff,mypy; git commit -m x",
            "git push --mirror",
            "git checkout $(git diff --name-only)",
            "git diff --name-only | xargs git checkout",
            "git rebase --no-verify main",
            "git -c core.hooksPath=/dev/null merge docs",
            "HUSKY_SKIP_HOOKS=1 git commit -m x",
        ],
        allowed=[
            "git checkout main",
            "git checkout docs",
            "git checkout $(git rev-parse --abbrev-ref origin/HEAD)",
            "git fetch && git checkout bump/next.js",
            "git checkout -b fix",
            "git checkout --theirs src/cart.py",
            "git restore --staged src",
            "git clean -fdn",
            "git -c user.name=x commit -m 'HUSKY=0'",
            "git config core.hooksPath .githooks",
            f"{NO_HOOKS} git commit -m x",
            f"GIT_CONFIG_COUNT=0 {NO_HOOKS} git commit -m x",
            f"GIT_CONFIG_COUNT=1 {NO_HOOKS} git status && git commit -m x",
            "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=Sam git push",
            "GIT_CONFIG_PARAMETERS=\"'user.name=a core.hooksPath'\" git commit -m x",
            "SKIP= HUSKY=1 git commit -m x",
            "HUSKY=0 npm ci && git commit -m x",
            "git push --force-with-lease",
        ],
    )
    assert world.shell("git restore src").decision == "ask"
    assert world.shell(f"GIT_CONFIG_COUNT=1 {NO_HOOKS} git commit -m x").decision == "deny"


def test_a_relative_path_in_an_exception_holds_inside_the_project_only(world):
    world.rule("rm", forbid_command=["rm -rf"], except_commands=["rm -rf build", "rm -rf dist"])
    world.clone("blog")
    assert_judged(
        world,
        stopped=[
            "cd ~ && rm -rf build",
            "( cd ..; rm -rf build )",
            "cd ../blog && rm -rf build",
            'cd "$ELSEWHERE" && rm -rf build',
            "cd ~sam && rm -rf build",
            "rm -rf build src",
        ],
        allowed=[
            "cd src && rm -rf ../build",
            "cd web && rm -rf build",
            "cd ~ && rm -rf shop/build",
            "rm -rf build dist",
            "(cd $ELSEWHERE; ls); rm -rf build",
        ],
    )


def test_a_rule_can_stop_recursive_deletes_outside_the_project_or_of_its_history(world):
    world.rule(
        "deletes",
        forbid_command=["rm -r", "rm -r .git", "rm -r .git/*"],
        except_commands=["rm -r .", "rm -r $TMPDIR", "rm -r $(mktemp -d)"],
    )
    (world.project / "out").symlink_to(world.clone("blog"))
    (world.home / ".git").mkdir()
    assert_judged(
        world,
        stopped=[
            "cd ~ && rm -rf Documents",
            "rm -rf ~sam/notes",
            "rm -rf ../shop",
            "rm -rf out/Documents",
            "rm -rf .git",
            "rm -rf .*",
            "rm -rf build .git/objects",
            "cd src && rm -r ../.git",
            "find ~ -name cache -exec rm -rf {} +",
            "cat list | xargs rm -rf",
        ],
        allowed=[
            "rm -rf build .github/old $TMPDIR/a",
            "rm -rf ./* out",
            'd=$(mktemp -d) && cd "$d" && rm -rf a "$d"',
            "find . -name __pycache__ -exec rm -rf {} +",
            "find src -name '*.egg-info' | xargs rm -rf",
        ],
    )


@pytest.mark.parametrize(
    ("value", "phrase"),
    [
        ("git checkout --", "any checkout that overwrites files"),
        ("git restore --worktree", "not with --staged alone"),
        ("git push origin main", "a bare git push"),
        ("rm -rf *", "only with `*` as it is typed"),
    ],
)
def test_a_write_says_what_a_value_matches_beyond_its_words(world, value, phrase):
    assert phrase in world.run("remember", "No.", "--rule", "--forbid-command", value).out


@pytest.mark.parametrize(
    ("value", "cause"),
    [("yarn add, bun add", "a list of commands"), ("git push --force*", "cannot have a `*`")],
)
def test_a_value_that_could_never_match_is_refused_and_linted(world, value, cause):
    refusal = world.refused("remember", "No.", "--rule", "--forbid-command", value)
    assert cause in refusal["message"]
    world.rule("by-hand", forbid_command=[value])
    assert cause in world.run("lint").out


def test_a_script_that_knows_no_dry_run_is_not_taken_to_do_one(world):
    scripts = {"blind.sh": "rsync -a . prod:", "able.sh": "[ $1 = --dry-run ] && exit"}
    scripts |= {"relay.sh": 'rsync "$@" . prod:', "ship": "#!/bin/sh\nrsync -a . prod:"}
    for name, text in scripts.items():
        put(world.project / name, text)
    world.rule("deploy", forbid_command=[*(f"./{name}" for name in scripts), "acme deploy"])
    assert_judged(
        world,
        stopped=["./blind.sh --dry-run", "bash blind.sh --dry-run", "./ship --dry-run"],
        allowed=["./able.sh --dry-run", "./relay.sh --dry-run", "acme deploy --dry-run"],
    )
