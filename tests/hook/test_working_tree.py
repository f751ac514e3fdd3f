"""What has really changed, before a commit and at the finish."""

import os
import subprocess
import time
from uuid import uuid4

import pytest

from tests.world import git, put

SLIP = "printf 'let a\\ndebug%s\\n' ger"
CLOCK_MARGIN = 0.02
"""Seconds. The hook cannot tell whose a change is if it is within 10 ms of a call's start or end.
A new Python takes longer than that to start, but a forked hook may not."""


@pytest.fixture
def world(world):
    put(world.home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
    for path in ("a.js", "b.js", "dist/c.js", "CHANGES.md"):
        put(world.project / path, "let a\n")
    put(world.project / ".gitignore", "build/\n")
    git(world.project, "add", "-A")
    git(world.project, "commit", "-qm", "Start")
    world.rule("clean", forbid_text=["debugger"])
    return world


def act(world, line, really=None, reports_end=True, **more):
    """Have the agent run a line. `really` is what happens, if the line does not show that."""
    call = {"tool_use_id": uuid4().hex, **more}
    time.sleep(CLOCK_MARGIN)
    said = world.shell(line, **call)
    assert said.decision == "", said.reason
    subprocess.run(["bash", "-c", really or line], cwd=world.project, check=True)
    time.sleep(CLOCK_MARGIN)
    if reports_end:
        world.hook("PostToolUse", tool_name="Bash", tool_input={"command": line}, **call)
    return said


def generate(world, script, **more):
    act(world, "python gen.py", script, **more)


@pytest.mark.parametrize("reports_end", [True, False])
def test_slipped_text_stops_only_a_commit_that_takes_it_in(world, reports_end):
    script = f"mkdir build; {SLIP} | tee new.js build/x.js > a.js; echo b >> b.js"
    generate(world, script, reports_end=reports_end, agent_id="helper")
    for line, place in {
        "git commit -am x": "a.js:2",
        "git add new.js && git commit -m x": "new.js:2",
        "git add '*.js' && git commit -m x": "a.js:2",
        "git commit -m x a.js": "a.js:2",
    }.items():
        assert place in world.shell(line).reason, line
    assert world.json("why", "--finish")["decision"] == "block"
    assert "a.js:2" in world.hook("Stop").reason
    assert world.shell("git add b.js && git commit -m x").decision == ""
    git(world.project, "add", "a.js")
    generate(world, "git show HEAD:a.js > a.js; rm new.js")
    assert "a.js:2" in world.shell("git commit -m x").reason
    assert world.shell("git commit -am x").decision == ""
    assert world.hook("Stop").raw == {}


def test_text_that_one_line_writes_and_commits_is_caught_at_the_finish(world):
    act(world, "python gen.py && git commit -am x", f"{SLIP} > a.js; git commit -qam x")
    assert [world.hook("Stop").decision for _ in range(2)] == ["block", "block"]
    assert "still broken: a change in the working tree, at a.js:2" in world.hook("Stop").notice


def test_what_was_there_before_is_left_out_though_it_is_edited_or_renamed(world):
    put(world.project / "a.js", "debugger\n")
    put(world.project / "old.js", "debugger\nlet b\n")
    world.start()
    generate(world, "echo more >> a.js; mv old.js new.js")
    assert world.shell("git add -A && git commit -m x").raw == {}
    generate(world, f"{SLIP} >> a.js")
    assert "at a.js:4:" in world.hook("Stop").reason


@pytest.mark.parametrize(
    "line",
    [
        "git merge -q other",
        "git merge -q --no-ff --no-commit other",
        "git merge -q --squash other",
        "git switch -q other",
        "git stash pop -q",
    ],
)
def test_what_git_brings_is_left_out(world, line):
    setup = f"git switch -qc other; {SLIP} > a.js; git commit -qam x; git switch -q main"
    setup += f"; {SLIP} | tee new.js > b.js; git stash -qu"
    subprocess.run(["bash", "-c", setup], cwd=world.project, check=True)
    world.start()
    act(world, line)
    assert world.shell("git add -A && git commit -m x").raw == {}
    assert world.hook("Stop").raw == {}


def test_an_outside_change_and_a_generated_file_are_only_named(world):
    world.rule("built", read_only=["dist/**"])
    generate(world, "echo b >> dist/c.js")
    put(world.project / "a.js", "debugger\n")
    ended = world.hook("Stop")
    assert not ended.decision
    assert "a.js:1" in ended.notice and "dist/c.js" in ended.notice
    world.prompt("Go on.")
    assert "a.js:1" in act(world, "python gen.py", "echo more >> a.js").context
    assert world.shell("git commit -am x").raw == {}


def test_a_new_worktree_is_judged(world):
    act(world, "git worktree add -q ../side")
    generate(world, f"{SLIP} > ../side/a.js")
    assert world.shell("git commit -am x").decision == ""
    assert "a.js:2" in world.shell("git -C ../side commit -am x").reason


def test_git_runs_none_of_the_projects_programs(world):
    mark = world.home / "ran"
    program = put(world.home / "program", f"#!/bin/sh\ntouch {mark}\ncat\n")
    program.chmod(0o755)
    put(world.project / ".gitattributes", "*.js filter=own\n")
    for name in ("filter.own.clean", "filter.own.process", "core.fsmonitor"):
        git(world.project, "config", name, program)
    git(world.project, "config", "filter.own.required", "true")
    os.utime(world.project / "b.js", (0, 0))
    generate(world, f"{SLIP} > a.js")
    assert world.shell("git commit -am x").decision == "deny"
    assert not mark.exists()


def test_without_such_a_rule_nothing_is_kept(world):
    world.rule("clean", forbid_command=["yarn"])
    generate(world, f"{SLIP} > a.js")
    assert not [*world.home.rglob("baseline-*"), *world.home.rglob("calls")]


def test_what_the_owner_allowed_is_not_stopped_again(world, monkeypatch):
    generate(world, f"{SLIP} > a.js")
    world.json("allow", "clean", "--once")
    assert world.shell("git commit -am x", unlike_why="It uses the waiver up.").decision == ""
    git(world.project, "add", "a.js")
    world.json("check", code=1)
    with monkeypatch.context() as git_hook:
        git_hook.setenv("GIT_INDEX_FILE", str(world.project / ".git/index"))
        world.json("check", code=0)
    assert world.hook("Stop").raw == {}


def test_change_with_judges_what_a_commit_takes_in_and_the_finish(world):
    world.rule("log", paths=["*.js"], change_with=["CHANGES.md"])
    put(world.project / "a.js", "let before\n")
    assert world.hook("Stop").raw == {}
    generate(world, "echo b >> b.js")
    assert "b.js changes, and nothing in `CHANGES.md`" in world.hook("Stop").reason
    generate(world, "echo b >> CHANGES.md")
    for line, decision in {
        "git add b.js && git commit -m x": "deny",
        "git add . && git commit -m x b.js": "deny",
        "git add b.js CHANGES.md && git commit -m x": "",
        "git commit -am x": "",
        "git commit --allow-empty -m x": "",
    }.items():
        assert world.shell(line).decision == decision, line
    act(world, "git commit -qm x CHANGES.md")
    assert world.hook("Stop").raw == {}
    assert world.shell("git commit -a --amend --no-edit").decision == ""
    assert world.shell("git commit -am y").decision == "deny"
    git(world.project, "commit", "-qam", "y")
    assert world.json("check", "HEAD", code=1)["findings"]
    assert world.json("check", "HEAD~2..HEAD")["findings"] == []
    assert world.json("check", "--all")["findings"] == []


def test_a_rule_of_another_repository_follows_that_repositorys_tree(world):
    (world.brain / "rules/clean.md").unlink()
    other = world.clone("api")
    world.rule("theirs", folder=other / ".byheart", forbid_text=["debugger"])
    put(other / "old.js", "debugger\n")
    git(other, "add", "-A")
    world.json("trust", "--yes", cwd=other)
    act(world, "cd ../api && python gen.py", f"{SLIP} > ../api/new.js")
    assert world.shell("git -C ../api commit -m x").decision == ""
    assert "new.js:2" in world.shell("git -C ../api add . && git -C ../api commit -m x").reason
    assert "new.js:2" in world.hook("Stop").reason


def test_a_package_that_was_moved_to_another_manifest_is_not_new(world):
    put(world.project / "app/build.gradle", "dependencies { api 'org.a:b:1' }\n")
    git(world.project, "add", "-A")
    git(world.project, "commit", "-qm", "Depend")
    world.rule("packages", forbid_dependency=["*"])
    catalog = "printf '[libraries]\\nb = \"org.a:b:1\"\\n' > gradle/libs.versions.toml"
    (world.project / "gradle").mkdir()
    generate(world, f"{catalog}; echo 'dependencies {{ api libs.b }}' > app/build.gradle")
    assert world.shell("git add -A && git commit -m x").decision == ""
    generate(world, "echo 'c = \"org.a:c:1\"' >> gradle/libs.versions.toml")
    assert "adds `org.a:c` to" in world.shell("git add -A && git commit -m x").reason
