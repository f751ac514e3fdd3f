"""`byheart status --line`, as the process that a status bar starts."""

import json
import os
import pty
import shutil
import subprocess
import sys
import time

import pytest

from byheart.machine import places
from tests.world import git, put

LAUNCH = "from byheart.__main__ import main; main()"
MODULES = """
    byheart __main__ guard guard.enforced guard.renames guard.rulebook guard.snapshot hook
    hook.deadline hook.status_line machine machine.checkouts machine.conversation machine.places
    machine.projects machine.quickjson machine.settings machine.signals machine.stash model
    model.brains model.plurals model.scope __future__ _json
"""
NPM = {"forbid_command": ["npm install"]}


def run(world, *flags, code=LAUNCH, **options):
    command = [sys.executable, "-I", "-c", code, "status", "--line", *flags]
    options = {"cwd": world.project, "capture_output": True, "text": True, "timeout": 60} | options
    return subprocess.run(command, **options)


def line(world, *flags, **options):
    done = run(world, *flags, **(options or {"stdin": subprocess.DEVNULL}))
    assert (done.returncode, done.stderr, done.stdout.count("\n")) == (0, "", 1)
    return done.stdout.strip().removeprefix("byheart: ")


def in_conversation(world, session="one", folder=None):
    """The line for Claude Code's input, from a process that starts outside the project."""
    workspace = {"current_dir": str(folder or world.project), "project_dir": str(world.home)}
    shown = {"session_id": session, "workspace": workspace, "model": {"display_name": "Opus"}}
    return line(world, input=json.dumps(shown), cwd=world.home)


@pytest.fixture
def ruled(world):
    world.rule("use-pnpm", **NPM)
    world.start()
    return world


def test_it_counts_the_rules_that_can_stop_an_action_here(ruled):
    for id, fields in {
        "ours": {"project": "Shop"},
        "on-main": {"branches": ["main"]},
        "in-web": {"project": "shop", "subtree": "web"},
        "in-a-skill": {"skill": "deploy"},
        "theirs": {"project": "blog"},
        "warns": {"action": "warn"},
        "disabled": {"enabled": False},
        "on-commits": {"checked_by": ["check"]},
        "Replaced": {},
    }.items():
        ruled.rule(id, forbid_text=["debugger"], **fields)
    ruled.rule("replaces", project="shop", overrides=["replaced"])
    assert in_conversation(ruled) == line(ruled) == "3 rules enforced"
    assert in_conversation(ruled, folder=ruled.project / "web") == "4 rules enforced"
    assert in_conversation(ruled, folder=ruled.clone("blog")) == "4 rules enforced"
    ruled.prompt("/deploy")
    assert in_conversation(ruled) == "4 rules enforced"
    git(ruled.project, "switch", "-qc", "other")
    assert line(ruled) == "2 rules enforced"


def test_it_follows_hand_edits_and_waivers(ruled):
    time.sleep(0.05)  # A fresher file is not cached.
    assert line(ruled) == "1 rule enforced"
    ruled.rule("use-pnpm", action="warn", **NPM)
    assert line(ruled) == "0 rules enforced"
    ruled.rule("use-pnpm", **NPM)
    ruled.rule("no-yarn", forbid_command=["yarn"])
    ruled.json("allow", "use-pnpm")
    assert line(ruled) == "1 rule enforced, 1 waived"
    ruled.json("allow", "--all")
    put(ruled.brain / "rules/broken.md", "---\nforbid_command: [\n---\nBroken.\n")
    assert line(ruled) == "0 rules enforced, 2 waived, 1 problem (byheart doctor)"


def test_it_counts_blocks_by_conversation_or_by_day_and_what_waits(ruled):
    for session in ("one", "one", "two"):
        ruled.shell("npm install", session=session)
    ruled.shell("ls")
    put(ruled.brain / "proposals/one.md", "A wish.\n")
    assert in_conversation(ruled) == "1 rule enforced, 2 blocked, 1 proposal waiting"
    assert line(ruled) == "1 rule enforced, 3 blocked today, 1 proposal waiting"
    assert "blocked" not in line(ruled, input="", cwd=ruled.clone("blog"))
    for file in ruled.home.rglob("blocks-*"):
        os.utime(file, (0, time.time() - 2 * 86_400))
    assert "blocked" not in line(ruled)
    ruled.shell("npm install")
    assert "1 blocked today" in line(ruled)


def test_it_claims_nothing_where_the_hook_has_not_run(world):
    world.rule("use-pnpm", **NPM)
    world.json("setup", "codex")
    assert line(world) == "no hook call yet for 1 rule"
    world.start()
    assert in_conversation(world, "another") == "no hook call yet for 1 rule"
    assert not os.path.exists(places.state("conversations", places.key("another")))


def test_it_says_when_rules_are_off(ruled):
    ruled.rule("no-yarn", folder=ruled.project / ".byheart", forbid_command=["yarn"])
    assert line(ruled) == "1 rule enforced, repository's rules OFF (byheart trust)"
    ruled.json("trust", "--yes")
    assert line(ruled) == "2 rules enforced"
    ruled.json("remember", "Keep orders.", "--rule")
    git(ruled.project, "remote", "set-url", "origin", "git@example.com:acme/store.git")
    assert "earlier project's rules OFF" in line(ruled)
    ruled.json("project", "--off")
    assert line(ruled) == "OFF in this project"
    put(ruled.brain / places.BRAIN_SETTINGS, "format = 999\n")
    assert line(ruled) == "OFF until byheart is upgraded"
    shutil.rmtree(ruled.brain)
    assert "your rules OFF (brain missing)" in line(ruled)


def test_it_waits_for_no_terminal_and_no_open_pipe(ruled):
    for ours, theirs in (pty.openpty(), os.pipe()[::-1]):
        assert line(ruled, stdin=theirs) == "1 rule enforced"
        os.close(ours)
        os.close(theirs)
    assert line(ruled, preexec_fn=lambda: os.close(0)) == "1 rule enforced"


@pytest.mark.parametrize("text", ["{", "[]", '{"cwd": 3}', '{"workspace": "here"}'])
def test_input_that_it_cannot_read_is_named(world, text):
    assert line(world, input=text) == "status unknown (its input must be a JSON object, or empty)"


def test_with_other_flags_it_gives_the_same_line(ruled):
    assert json.loads(run(ruled, "--json", input="").stdout)["line"] == "byheart: 1 rule enforced"
    assert line(ruled, "--brain", str(ruled.home / "other")) == "0 rules enforced"


def test_it_loads_only_these_modules(ruled):
    """Each one slows every refresh of the bar, which must cost no more than a call of the hook."""
    listing = "lambda _: print(*set(sys.modules) - before, file=sys.stderr)"
    code = f"import os, sys; before = set(sys.modules); os._exit = {listing}; {LAUNCH}"
    time.sleep(0.05)
    for _ in range(2):  # The first may still fill a cache.
        done = run(ruled, code=code, input=json.dumps({"session_id": "one"}))
    assert done.stdout == "byheart: 1 rule enforced\n"
    loaded = {module.removeprefix("byheart.") for module in done.stderr.split()}
    assert loaded - {"gc"} == set(MODULES.split())  # A start-up file may have loaded `gc` already.
