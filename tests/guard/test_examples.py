"""`must_stop` and `must_allow`: each example is judged as the action that it is."""

import pytest

import byheart

RULES = [
    ({"forbid_command": "tk close"}, ["tk close 4"], ["tk ready", "echo tk close"]),
    (
        {"forbid_text": "export default"},
        ["export default Cart", "echo 'export default a' > a.js"],
        ["export const a = 1", "grep -rn 'export default' src"],
    ),
    (
        {"forbid_text": "npm install", "paths": "docs/*.md"},
        ["npm install -g a", "echo npm install >> docs/a.md"],
        ["pnpm add a", "echo npm install >> a.sh"],
    ),
    (
        {"text_of": "commit", "require_pattern": r"\A(feat|fix): "},
        ["make it faster", "git commit -m 'Add it'"],
        ["fix: it", "git commit -am 'feat: it'", "git log"],
    ),
    (
        {"text_of": "pull_request", "forbid_text": "Test plan"},
        ["Fix\n\nTest plan", "gh pr edit 4 -b 'Test plan'"],
        ["Fix it", "echo Test plan > qa.md"],
    ),
    ({"text_of": "branch", "forbid_pattern": "^bot/"}, ["bot/a"], ["fix/a", "git branch -d bot/a"]),
    (
        {"text_of": "command", "commands": "psql", "forbid_pattern": "(?i)drop|truncate"},
        ["DROP TABLE a", "truncate table a", "psql -c 'drop table a'"],
        ["select 1", 'grep "DROP TABLE" db/'],
    ),
    (
        {"text_of": "tool", "tools": "mcp__db__query", "forbid_text": "DROP"},
        ["DROP TABLE a", '{"sql": "DROP TABLE a"}'],
        ['{"DROP": "select 1"}'],
    ),
    (
        {"text_of": "tool", "tools": "shell", "forbid_pattern": r"release.*&$"},
        ["nohup ./release > log 2>&1 &"],
        ["./release > log 2>&1"],
    ),
    ({"forbid_tool": "mcp__github__merge*"}, ["mcp__github__merge_pull_request"], ["Read"]),
    ({"forbid_read": "~/.ssh/**"}, ["~/.ssh/id", "cat ~/.ssh/id"], ["ssh/id", "ls ~/.ssh"]),
    ({"keep_path": "db/a.sql"}, ["db/a.sql", "rm -r db"], ["rm db/b.sql", "echo a > db/a.sql"]),
    (
        {"keep_text": "MIT", "paths": "LICENSE"},
        ["Apache", "echo Apache > LICENSE", "rm LICENSE"],
        ["MIT licence", "echo 2026 >> LICENSE"],
    ),
    ({"require": "SPDX", "paths": "*.py"}, ["import os", "echo pass > a.py"], ["# SPDX"]),
    (
        {"forbid_command": ["git commit", "git push"], "branches": "main"},
        ["git commit -m x", "git push"],
        ["git switch -c fix && git commit -m x", "git push origin fix"],
    ),
    (
        {"pass_first": "pytest", "moments": "commit", "paths": "src/**"},
        ["git commit -m x", "pytest; git commit -m x"],
        ["pytest && git commit -m x"],
    ),
]


@pytest.mark.parametrize(("fields", "stopped", "allowed"), RULES)
def test_each_example_is_accepted_on_its_own_side_only(world, fields, stopped, allowed):
    with byheart.open() as brain:
        with pytest.raises(byheart.Refusal) as swapped:
            brain.remember("A rule.", kind="rule", must_stop=allowed, must_allow=stopped, **fields)
        brain.remember("A rule.", kind="rule", must_stop=stopped, must_allow=allowed, **fields)
    codes = [problem.code for problem in swapped.value.problems]
    assert codes.count("example_not_stopped") == len(allowed)
    assert codes.count("example_stopped") >= 1


@pytest.mark.parametrize(
    "fields",
    [
        {"moments": "commit", "forbid_text": "WIP", "example": "git commit -m WIP"},
        {"forbid_text": "--no-verify", "example": "git commit --no-verify"},
        {"forbid_text": "debugger", "paths": "src/**", "example": "echo debugger > a.js"},
    ],
)
def test_an_example_that_the_hook_would_allow_is_refused(world, fields):
    with byheart.open() as brain, pytest.raises(byheart.Refusal, match="read as a command line"):
        brain.remember("A rule.", kind="rule", **fields)


def test_lint_runs_the_examples_again(world):
    world.rule("it", forbid_command=["npm"], must_stop=["yarn"], must_allow=["npm test"])
    findings = world.json("lint", code=1)["findings"]
    assert {finding["code"] for finding in findings} == {"example_not_stopped", "example_stopped"}
