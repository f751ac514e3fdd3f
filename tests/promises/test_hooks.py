"""A client that the first release set up has no problem in a later one."""

import json
import os
import sys

import pytest

from byheart.clients import installing, known

RELEASED_HOOKS = {
    "claude-code": (
        "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart Stop SessionEnd"
    ),
    "codex": ("SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart Stop SessionEnd"),
    "copilot": (
        "sessionStart userPromptSubmitted preToolUse postToolUse subagentStart agentStop sessionEnd"
    ),
    "cursor": ("sessionStart beforeSubmitPrompt preToolUse postToolUse stop sessionEnd"),
    "gemini": ("SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd"),
    "opencode": ("plugin"),
}


@pytest.mark.parametrize("name", RELEASED_HOOKS)
def test_doctor_asks_for_no_hook_that_the_first_release_did_not_write(world, name):
    installer = known.setup(name).INSTALLER
    documents = installer.documents(os.environ, sys.executable)
    written = {key for doc in documents for key in doc.contents(doc.install("", {})).hooks}
    required = written - {*installer.result_hooks, *installer.search_hooks}
    assert required == set(RELEASED_HOOKS[name].split())


def test_a_missing_hook_for_searches_is_a_note_and_not_a_problem(world):
    world.json("setup", "claude-code")
    path = world.home / ".claude/settings.json"
    config = json.loads(path.read_text())
    groups = config["hooks"]["PostToolUse"]
    groups[:] = [group for group in groups if group["matcher"] != "Grep"]
    path.write_text(json.dumps(config))
    report = installing.inspect("claude-code", os.environ, sys.executable)
    assert report.problems == () and "`forbid_read`" in report.notes[0]
