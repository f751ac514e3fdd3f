"""A call that matches nothing loads only what it needs, and skipping the rest changes no answer."""

import json
import subprocess
import time

import pytest

from byheart import hook
from byheart.hook import before_tool
from tests.world import HOOK, git, put

EVERY_CALL = """
    byheart clients clients.claude_code clients.dialect clients.events clients.fields clients.known
    clients.tools clients.wire guard guard.action guard.rulebook
    guard.snapshot hook hook.call hook.deadline machine machine.conversation
    machine.places machine.projects machine.quickjson machine.settings machine.signals machine.stash
    model model.brains model.scope __future__ _json gc
"""
SHELL = "guard.shell guard.shell.cues"
BEFORE_TOOL = "decision guard.candidates guard.topics hook.before_tool"
FILE_TOOL = f"""
    {BEFORE_TOOL} guard.effects guard.evaluate guard.verdict
    guard.workspace hook.actions machine.disk
"""
LINE = {"command": "git status --short && ls -la src"}
CALLS = {
    "command": ("PreToolUse", "Bash", LINE, f"{BEFORE_TOOL} {SHELL}"),
    "read": ("PreToolUse", "Read", {"file_path": "src/app.py"}, FILE_TOOL),
    "edit": (
        "PreToolUse",
        "Edit",
        {"file_path": "src/app.py", "old_string": "1", "new_string": "2"},
        f"{FILE_TOOL} decision.custody guard.texts",
    ),
    "after": (
        "PostToolUse",
        "Bash",
        LINE,
        f"{SHELL} clients.claude_code.results guard.result hook.after_tool",
    ),
}
RULES = {
    "command": {"forbid_command": ["git push --force", "rm -rf", "terraform"]},
    "text": {"forbid_text": ["debugger"]},
    "read": {"forbid_read": ["*.pem"]},
    "generated": {"read_only": ["generated/**"]},
    "tests": {"pass_first": ["make test"], "moments": ["push"]},
    "deploy": {"moments": ["deploy"]},
    "host": {"mentions": ["db.example.com"]},
}


def payload(world, event, tool, arguments, session="one"):
    call = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}
    return json.dumps(call | {"session_id": session, "cwd": str(world.project)}).encode()


@pytest.fixture
def ruled(world):
    for name, fields in RULES.items():
        world.rule(name, **fields)
    put(world.project / "src/app.py", "x = 1\n")
    time.sleep(0.05)  # A fresher file is not cached.
    return world


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_matches_nothing_loads_only_these_modules(ruled, name):
    """Each module slows every such call. Import a new one where it is needed, before listing it."""
    event, tool, arguments, own_modules = CALLS[name]
    listing = "lambda _: print(*set(sys.modules) - before, file=sys.stderr)"
    script = f"import os, sys; before = set(sys.modules); os._exit = {listing}; {HOOK[-1]}"
    ruled.start()
    for _ in range(2):  # The first may still fill a cache.
        data = payload(ruled, event, tool, arguments)
        process = subprocess.run([*HOOK[:-1], script], input=data, capture_output=True)
    assert process.stdout == b"{}\n"
    loaded = {module.removeprefix("byheart.") for module in process.stderr.decode().split()}
    expected = {*EVERY_CALL.split(), *own_modules.split()}
    assert loaded - {"gc"} == expected - {"gc"}  # A start-up file may have loaded `gc` already.


def test_only_a_line_that_is_parsed_needs_the_shell_table(ruled):
    def answer(tool, arguments):
        return json.dumps(hook._reply(payload(ruled, "PreToolUse", tool, arguments), ""))

    ruled.start()
    [table] = (ruled.home / ".cache").rglob("shell.table")
    table.unlink()
    for name in ("command", "read", "edit"):
        _, tool, arguments, _ = CALLS[name]
        answer(tool, arguments)
    assert not table.exists()
    assert '"deny"' in answer("Bash", {"command": "sudo git push -f"})
    assert table.exists()


IDLE_LINES = ("ls -la", "git status", "cd src && cat app.py", "make build 2>&1")
CUED_LINES = (
    *("git push -f", "rm -fr src", "terraform plan", "echo debugger > a.js", "cat key.pem"),
    *("cat link", "touch generated/a", "make test", "kubectl apply -f a", "ping db.example.com"),
    *("pnpm dlx a", "echo invoices ledgers", "byheart trust", "git commit -am a"),
)


def test_a_line_is_answered_alike_with_and_without_the_evaluator(ruled, monkeypatch):
    ruled.rule("quote", "Never run `pnpm dlx`.")
    ruled.rule("topic", "Invoices belong in ledgers.")
    put(ruled.project / "key.pem", "secret")
    (ruled.project / "link").symlink_to("key.pem")
    git(ruled.project, "add", "src")
    is_idle = before_tool._is_idle
    found_idle = set()

    def watched(call, action, words):
        if is_idle(call, action, words):
            found_idle.add(action.command)
        return action.command in found_idle

    def answer(line, session):
        return hook._reply(payload(ruled, "PreToolUse", "Bash", {"command": line}, session), "")

    for line in ("true", *IDLE_LINES, *CUED_LINES):
        monkeypatch.setattr(before_tool, "_is_idle", lambda *_: False)
        judged = answer(line, "judged")
        monkeypatch.setattr(before_tool, "_is_idle", watched)
        assert answer(line, "skipped") == judged or line == "true", line
    assert found_idle == {"true", *IDLE_LINES}
