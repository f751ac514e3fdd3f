"""The checks that look back on a conversation, as its commands succeed, fail or never end."""

import itertools
import json
import subprocess

import pytest

from tests.guard.judging import commit
from tests.jobs.learn import histories
from tests.world import put

COMMIT = "git commit -m x"
IDS = (f"call-{number}" for number in itertools.count())


def start(world, line, **more):
    """Start a command, and return what the later events of its call must carry."""
    call = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": next(IDS), **more}
    assert world.hook("PreToolUse", **call).decision == ""
    return call


def end(world, call, status=0, **response):
    if status:
        world.hook("PostToolUseFailure", error=f"Exit code {status}\nNo good.", **call)
    else:
        world.hook("PostToolUse", tool_response={"stdout": "", **response}, **call)


def run(world, line, status=0, **more):
    end(world, start(world, line, **more), status)


def objection(world, line=COMMIT, **more):
    return world.shell(line, **more).reason


@pytest.fixture
def edited(world):
    world.rule("green", moments=["commit"], pass_first=["pytest", "make test"])
    world.write("a.py", "x")
    return world


def test_a_commit_waits_for_a_pass_that_a_later_failure_or_edit_undoes(edited):
    assert "since `pytest` or `make test` last passed" in objection(edited)
    assert not objection(edited, session="another")
    run(edited, "pytest", 1)
    assert "failed" in objection(edited)
    run(edited, "cd . && uv run pytest > log 2>&1 && echo ok")
    assert not objection(edited)
    run(edited, "pytest | grep FAILED", 1)
    assert not objection(edited)
    run(edited, "make test", 2)
    assert "failed" in objection(edited)
    run(edited, "make test", agent_id="sub", agent_type="tester")
    assert not objection(edited)
    assert "were edited" in objection(edited, f"pytest && sed -i s/x/y/ a.py && {COMMIT}")

    running = start(edited, "pytest")
    edited.write("a.py", "y", agent_id="sub")
    end(edited, running)
    assert "were edited" in objection(edited)


def test_commands_that_are_joined_must_each_pass(world):
    world.rule("green", moments=["commit"], pass_first=["ruff check && pytest", "make all"])
    world.write("a.py", "x")
    run(world, "pytest")
    assert "since `make all` last passed" in objection(world)
    run(world, "ruff check", 1)
    assert objection(world)
    run(world, "ruff check")
    assert not objection(world)
    world.write("a.py", "y")
    assert not objection(world, f"ruff check && pytest && {COMMIT}")
    run(world, "make all")
    assert not objection(world)


def test_deleting_source_undoes_a_pass_and_deleting_build_output_does_not(world):
    commit(world, {"old/a.py": "x", "b.py": "x", "notes.md": "x"})
    put(world.project / "dist/a.py", "built")
    world.rule("green", moments=["commit"], pass_first=["pytest"], paths=["*.py"])

    def remove(path):
        run(world, f"rm -r {path}")
        subprocess.run(["rm", "-r", path], cwd=world.project, check=True)

    assert "were edited" in objection(world, f"pytest && rm b.py && {COMMIT}")
    assert not objection(world, f"pytest && rm -r dist/a.py && {COMMIT}")
    remove("dist")
    remove("notes.md")
    assert not objection(world)
    remove("old")
    assert "were edited" in objection(world)
    run(world, "pytest")
    assert not objection(world)


def test_a_run_that_proves_nothing_is_told_how_to_count(edited):
    for line, advice in (("pytest | tail", "set -o pipefail"), ("pytest --co", "run it in full")):
        run(edited, line)
        assert advice in objection(edited)
    assert "joined with `&&`" in objection(edited, f"pytest; {COMMIT}")
    run(edited, "pytest", 127)
    assert "was not found" in objection(edited)
    end(edited, start(edited, "pytest && grep -c ok log"), exitMeaning="no_match")
    assert "failed" in objection(edited)
    run(edited, "pytest", cwd=edited.clone("blog"))
    assert objection(edited)


def test_a_background_run_counts_once_it_has_ended_well(edited):
    for state, is_stopped in (("failed", True), ("completed", False)):
        call = start(edited, "pytest")
        end(edited, call, backgroundTaskId="b1")
        assert "no result" in objection(edited)
        about = f"<tool-use-id>{call['tool_use_id']}</tool-use-id><status>{state}</status>"
        edited.prompt(f"<task-notification>{about}</task-notification>")
        assert bool(objection(edited)) is is_stopped


def test_only_an_edit_in_its_paths_holds_the_agent_back_at_the_finish(world):
    world.rule("clean", moments=["finish"], pass_first=["cargo clippy"], paths=["*.rs"])
    world.write("README.md", "x")
    run(world, "cargo clippy", 1)
    assert world.hook("Stop").raw == {}
    world.write("a.rs", "x")
    run(world, "cargo clippy --all-targets", 1)
    assert "failed" in world.hook("Stop").reason
    run(world, "cargo clippy")
    assert world.hook("Stop").raw == {}


def test_run_first_counts_a_failed_or_piped_run_and_not_a_missing_program(world):
    world.rule("tried", moments=["commit"], run_first=["pytest"])
    for line, status, counts in (
        ("pytest", 127, False),
        ("pytest", 1, True),
        ("pytest|no", 127, True),
    ):
        world.write("a.py", "x")
        run(world, line, status)
        assert bool(objection(world)) is not counts, line


def test_run_first_does_not_count_a_command_that_the_user_refused(world):
    world.json("setup", "claude-code")
    world.rule("tried", moments=["commit"], run_first=["pytest"])
    run(world, "ls")
    world.write("a.py", "x")
    start(world, "pytest")  # No hook is called at the refusal.
    assert "run it first" in objection(world)
    end(world, start(world, "pytest"), backgroundTaskId="b1")
    assert not objection(world)


def test_a_started_command_counts_only_under_hooks_that_report_no_results(edited):
    edited.json("setup", "claude-code")
    start(edited, "pytest")
    assert "no result" in objection(edited)
    assert "only started" not in str(edited.json("doctor")["notes"])

    path = edited.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["PostToolUseFailure"], settings["hooks"]["PostToolUse"][1]
    path.write_text(json.dumps(settings))
    start(edited, "pytest")
    assert not objection(edited)
    assert "`byheart setup claude-code` adds" in str(edited.json("doctor")["notes"])
    flags = "--rule", "--moment", "push", "--pass-first", "tox"
    assert "only started" in str(edited.json("remember", "Be sure.", *flags)["notes"])


def test_replay_goes_by_the_results_in_a_transcript(edited):
    def rows(line, error):
        call = {"type": "tool_use", "id": next(IDS), "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": error}
        yield histories.claude_row(edited.project, "assistant", [call])
        yield histories.claude_row(edited.project, "user", [result | {"is_error": bool(error)}])

    edit = histories.claude_call(edited.project, "Write", {"file_path": "a.py", "content": "x"})
    for error, blocked in (("Exit code 1\nNo good.", 1), ("The user said no.", 1), ("", 0)):
        steps = edit, *rows("pytest", error), histories.Ran(COMMIT)
        histories.claude_code(edited.home, edited.project, *steps)
        assert edited.json("replay")["blocked"] == blocked, error


def test_a_write_in_its_paths_waits_until_the_guide_has_been_read(world):
    guide = put(world.project / "ui/GUIDE.md", "Notes.\n")
    world.rule("guide", read_first=["ui/GUIDE.md"], paths=["ui/**"])
    assert not world.write("db/a.go", "x").reason
    assert not world.write("ui/GUIDE.md", "More notes.\n").reason
    world.shell("ls ui/GUIDE.md; echo ui/GUIDE.md; wc -l ui/GUIDE.md; cat ui/GUIDE.md > copy")
    world.tool("Grep", {"pattern": "x", "path": str(guide)})
    world.read(put(world.clone("blog") / "ui/GUIDE.md", "Other notes.\n"))
    assert "read `ui/GUIDE.md` first" in world.write("ui/a.go", "x").reason
    assert objection(world, "cat ui/GUIDE.md && echo x > ui/a.go")

    world.read(guide, agent_id="sub")
    assert not world.write("ui/a.go", "x").reason
    for line in ("cd ui && cat GUIDE.md", "sed -n 1,80p ui/GUIDE.md", "head ui/*.md | nl"):
        world.shell(line, session=line)
        assert not world.write("ui/a.go", "x", session=line).reason, line


def test_each_file_of_read_first_must_be_read(world):
    world.rule("both", read_first=["A.md", "docs/*.md"], commands=["gh pr merge"])
    world.read("docs/A.md")
    assert "read `A.md` first" in objection(world, "gh pr merge 8")
    world.read("A.md")
    assert not objection(world, "gh pr merge 8")
