"""Rules that hold on some branches, and pushes that leave their destination unsaid."""

import json

import pytest

import byheart
from tests.world import git, put


@pytest.fixture
def shop(world):
    """A repository on `main`, which also has a branch `fix`, a tag and a folder `src`."""
    put(world.project / "src/cart.py", "x = 1\n")
    git(world.project, "add", ".")
    git(world.project, "commit", "-qm", "Start")
    git(world.project, "branch", "fix")
    git(world.project, "tag", "v1")
    return world


def assert_judged(world, stopped=(), allowed=(), **where):
    brain = byheart.open(cwd=world.project)
    lines = [*stopped, *allowed]
    judged = [line for line in lines if brain.why(line, **where).decision != "allow"]
    assert judged == list(stopped)


def test_a_commit_is_judged_on_the_branch_that_the_line_has_reached(shop):
    shop.rule("trunk", forbid_command=["git commit"], branches=["{main,master}"])
    assert_judged(
        shop,
        stopped=[
            "git commit -m x",
            "git commit -m x && git switch fix",
            "git checkout fix src/cart.py && git commit -m x",
            "git checkout src && git commit -m x",
            "git checkout -- . && git commit -m x",
            "git switch fix && git switch - && git commit -m x",
            "git branch other && git commit -m x",
            "git branch -m fix other && git commit -m x",
            "git worktree add ../w fix && git commit -m x",
            "git init && git commit -m x",
            "b=$(git branch --show-current); git switch fix; git checkout $b; git commit -m x",
        ],
        allowed=[
            "git switch fix && git commit -m x",
            "(cd src; git checkout -qb new origin/main); git commit -m x",
            "bash -c 'git switch -c new'; git commit -m x",
            'git switch -c "feature/$NAME" && git commit -m x',
            "git checkout --track origin/other && git commit -m x",
            "git checkout HEAD~1 && git commit -m x",
            "git branch -m other && git commit -m x",
            "git worktree add .trees/a -b new && cd .trees/a && git commit -m x",
            "mkdir demo && cd demo && git init && git commit -m x",
            "gh pr checkout 12 && git commit -m x",
        ],
    )
    git(shop.project, "switch", "-q", "fix")
    back = ["git switch main && git commit", "git checkout - && git commit"]
    assert_judged(shop, stopped=back, allowed=["git commit"])
    assert_judged(shop, stopped=["git commit"], branch="main")


def test_the_hook_reads_the_branch_of_each_worktree(shop):
    shop.rule("trunk", moments=["commit"], forbid_command=["git commit"], branches=["main"])
    shop.rule("frozen", read_only=["src/**"], except_branches=["fix"])
    tree = shop.home / "tree"
    git(shop.project, "worktree", "add", "-q", tree, "fix")
    assert shop.shell("git commit -m x").decision == "deny"
    assert shop.shell("git commit -m x", cwd=tree).decision != "deny"
    assert shop.shell("git -C ../shop commit -m x", cwd=tree).decision == "deny"
    assert shop.write("src/a.py", "x").decision == "deny"
    assert shop.write(tree / "src/a.py", "x").decision != "deny"
    git(shop.project, "switch", "-q", "--detach")
    assert shop.shell("git commit -m x").decision != "deny"
    assert shop.write("src/a.py", "x").decision == "deny"


@pytest.mark.parametrize(
    "fields",
    [
        {"forbid_command": ["git push origin main"]},
        {"forbid_command": ["git push"], "branches": ["main"]},
    ],
)
def test_a_push_is_judged_by_its_destination_named_or_not(shop, fields):
    shop.rule("push", **fields)
    current = [
        "git push",
        "git push origin",
        "git push -u origin HEAD",
        "git push origin +@",
        "git push origin $(git branch --show-current)",
        'git push origin "HEAD:$(git rev-parse --abbrev-ref HEAD)"',
        "git push origin `git symbolic-ref --short -q HEAD`",
        "git push --follow-tags",
    ]
    always = [
        "git push --all origin",
        "git push --mirror",
        "git push origin :",
        "git push origin 'refs/heads/*:refs/heads/*'",
        "git push origin fix:refs/heads/main",
        "git push origin fix main",
        "git push origin --delete main",
        "git switch main && git push",
        "git -c push.default=matching push",
    ]
    never = ["git push origin fix", "git push origin main:fix", "git push --tags", "git push -n"]
    assert_judged(shop, stopped=current + always, allowed=[*never, "git switch fix; git push"])
    assert shop.shell("git push").decision == "deny"
    git(shop.project, "switch", "-q", "fix")
    git(shop.project, "config", "branch.fix.remote", "origin")
    git(shop.project, "config", "branch.fix.merge", "refs/heads/main")
    assert_judged(shop, stopped=always, allowed=current + never)

    put(shop.home / ".gitconfig", "[Push]\n\tdefault = upstream # As at work.\n")
    assert_judged(shop, ["git push", "git push origin fix"], allowed=["git push origin HEAD"])
    git(shop.project, "config", "push.default", "current")
    assert_judged(shop, allowed=["git push"])
    git(shop.project, "config", "remote.origin.push", "HEAD:refs/heads/main")
    assert_judged(shop, stopped=["git push"])


def test_the_remote_that_is_left_out_comes_from_the_settings(shop):
    shop.rule("push", forbid_command=["git push"], except_commands=["git push fork"])
    assert_judged(shop, stopped=["git push"])
    git(shop.project, "config", "branch.main.pushRemote", "fork")
    assert_judged(shop, stopped=["git push origin"], allowed=["git push"])


def test_a_bare_pull_comes_from_the_upstream(shop):
    shop.rule("pull", forbid_command=["git pull origin main"])
    git(shop.project, "config", "branch.main.merge", "refs/heads/main")
    allowed = ["git pull origin fix", "git pull fork", "git switch fix && git pull"]
    assert_judged(shop, stopped=["git pull", "git pull --rebase origin"], allowed=allowed)


def test_one_destination_outside_the_exceptions_is_enough(shop):
    shop.rule("push", forbid_command=["git push"], except_branches=["feature/*"])
    stopped = ["git push origin feature/a main", "git push --all"]
    assert_judged(shop, stopped, allowed=["git push"], branch="feature/a")


def test_a_rule_can_override_another_on_its_branches(shop):
    shop.rule("no-force", forbid_command=["git push --force"])
    shop.rule("own", overrides=["no-force"], branches=["fix"])
    assert_judged(shop, stopped=["git push -f"], allowed=["git push -f origin fix"])


def test_rules_and_the_start_of_a_conversation_follow_the_branch(shop):
    written = shop.run("remember", "Only fixes here.", "--rule", "--id", "calm", "--branch", "fix")
    assert "on `fix`" in written.out
    assert [rule["id"] for rule in shop.json("rules")["elsewhere"]] == ["calm"]
    assert shop.json("rules", "--branch", "fix")["rules"][0]["scope"]["branches"] == ["fix"]
    assert "calm" not in shop.start().context
    git(shop.project, "switch", "-q", "fix")
    assert "[calm, on fix]" in shop.shell("ls").context
    assert "calm" in shop.start(session="two").context
    refusal = shop.refused("remember", "Odd.", "--rule", "--branch", "main or master")
    assert "No branch can be called" in refusal["message"]


def test_why_names_the_branch_of_a_near_miss(shop):
    shop.rule("trunk", forbid_command=["git commit"], branches=["main"])
    [miss] = shop.json("why", "git commit", "--branch", "fix")["near_misses"]
    assert miss["cause"] == "it holds only on main"


def test_check_takes_a_branch_and_names_what_it_skipped_without_one(shop):
    shop.rule("todo", forbid_text=["TODO"], branches=["main"])
    put(shop.project / "a.py", "# TODO\n")
    git(shop.project, "add", ".")
    assert shop.json("check", code=1)["findings"]
    assert shop.json("check", "--branch", "fix")["warnings"] == []
    git(shop.project, "switch", "-q", "--detach")
    assert "The rule todo was skipped" in shop.json("check")["warnings"][0]
    assert shop.json("check", "--branch", "main", code=1)["findings"]


def test_replay_takes_the_branch_from_the_transcript(shop):
    shop.rule("trunk", forbid_command=["git commit"], branches=["main"])
    rows = []
    for branch, line in [("fix", "git commit -m one"), ("main", "git commit -m two")]:
        call = {"type": "tool_use", "name": "Bash", "input": {"command": line}}
        row = {"type": "assistant", "parentUuid": None, "sessionId": "s", "gitBranch": branch}
        rows.append(row | {"cwd": str(shop.project), "message": {"content": [call]}})
    transcript = put(shop.home / "past.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    report = shop.run("replay", transcript).out
    assert "git commit -m two" in report and "git commit -m one" not in report


@pytest.mark.parametrize(
    "fields",
    [
        {"forbid_command": ["git push --force origin main", "git push --delete origin main"]},
        {"forbid_command": ["git push --force", "git push --delete"], "branches": ["main"]},
    ],
)
def test_the_mark_on_one_refspec_says_nothing_of_the_others(shop, fields):
    shop.rule("trunk", **fields)
    assert_judged(
        shop,
        stopped=[
            "git push origin +main fix",
            "git push origin fix :main",
            "git push -f origin :a main",
        ],
        allowed=[
            "git push origin :old main",
            "git push origin +fix main",
            "git push origin main +a :b",
        ],
    )


def test_a_fallback_switch_counts_only_if_the_first_branch_is_missing(shop):
    shop.rule("trunk", forbid_command=["git commit"], branches=["main"])
    assert_judged(
        shop,
        stopped=[
            "git checkout main || git checkout master || git checkout trunk; git commit",
            "git checkout master 2>/dev/null || git checkout main; git commit",
        ],
        allowed=[
            "git checkout fix || git checkout main; git commit",
            "git checkout new || git checkout -b new; git commit",
            "git checkout main; git rev-parse new || git checkout -b new; git commit",
        ],
    )
