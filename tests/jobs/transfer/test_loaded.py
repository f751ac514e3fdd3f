import json
import os
import subprocess
import sys

import pytest

from byheart.clients.known import instruction_texts
from byheart.clients.loaded_files import already_loaded
from byheart.core.caller import LocalCaller
from tests.rig import DRIVERS, Say

RULE = "Name every queue after a river."


def loaded(shop, client, folder=""):
    caller = LocalCaller()
    rules = caller.book.rules(caller.place)
    cwd = str(shop.root / folder).rstrip("/")
    return bool(already_loaded(rules, instruction_texts(client, str(shop.root), cwd, os.environ)))


@pytest.mark.parametrize(
    ("path", "clients"),
    [
        ("CLAUDE.md", {"claude-code", "opencode", "kilo"}),
        ("CLAUDE.local.md", {"claude-code"}),
        (".claude/rules/a.md", {"claude-code", "copilot"}),
        ("AGENTS.md", {"claude-code", "codex", "opencode", "cursor", "copilot", "qwen", "kilo"}),
        ("GEMINI.md", {"gemini"}),
        (".cursorrules", {"cursor"}),
        (".github/copilot-instructions.md", {"copilot"}),
        ("web/AGENTS.md", set()),
    ],
)
def test_only_the_clients_that_read_a_file_have_its_rules(shop, path, clients):
    shop.write(path, f"## Queues\n- {RULE}\n")
    shop("import")
    every = ("claude-code", "codex", "gemini", "opencode", "cursor", "copilot", "qwen", "kilo")
    assert {client for client in every if loaded(shop, client)} == clients
    shop.write(path, "## Queues\n- Name every queue after a hill.\n")
    assert not any(loaded(shop, client) for client in every)


@pytest.mark.parametrize(
    ("path", "header", "in_cli", "in_vs_code"),
    [
        (".github/instructions/deep/a.instructions.md", 'applyTo: "**"', True, True),
        (".github/instructions/a.instructions.md", "description: Queues", True, False),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.py"', False, False),
        (".github/instructions/a.instructions.md", "excludeAgent: coding-agent", False, False),
        (".github/instructions/a.md", 'applyTo: "**"', False, False),
        (".claude/rules/a.md", "paths:\n  - src/**", False, False),
        (".claude/CLAUDE.md", "a: b", False, False),
        ("CLAUDE.md", "a: b", True, False),
        ("GEMINI.md", "a: b", True, False),
    ],
)
def test_which_files_copilot_reads_itself(shop, monkeypatch, path, header, in_cli, in_vs_code):
    shop.write("notes.md", f"## Queues\n- {RULE}\n")
    shop("import", "notes.md")
    shop.write(path, f"---\n{header}\n---\n## Queues\n- {RULE}\n")
    assert loaded(shop, "copilot") == in_vs_code
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert loaded(shop, "copilot") == in_cli


def test_a_file_that_is_switched_off_or_cut_off_does_not_count(shop):
    shop.rule(RULE)
    shop("export", "--format", "agents")
    assert loaded(shop, "claude-code") and loaded(shop, "codex") and not loaded(shop, "gemini")
    shop.write("CLAUDE.md", "Mine.\n")
    assert not loaded(shop, "claude-code")
    shop.write("CLAUDE.md", "@AGENTS.md\n")
    assert loaded(shop, "claude-code")
    shop.write(".claude/settings.json", '{"claudeMdExcludes": ["**/CLAUDE.md"]}')
    assert not loaded(shop, "claude-code")
    shop.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    assert loaded(shop, "gemini")
    shop.write("AGENTS.md", "filler\n" * 5000 + shop.read("AGENTS.md"))
    assert not loaded(shop, "codex")


def test_the_hook_leaves_out_an_exported_rule_until_it_is_revised_and_still_blocks(shop):
    def hook(event, **more):
        payload = {
            "hook_event_name": event,
            "session_id": os.urandom(4).hex(),
            "cwd": str(shop.root),
        }
        command = [sys.executable, "-m", "byheart", "hook"]
        return subprocess.check_output(command, input=json.dumps(payload | more), text=True)

    id = shop.rule(RULE, "--standing", "--forbid-command", "npm install")
    assert RULE in hook("SessionStart", source="startup")
    shop("export", "--format", "claude")
    assert RULE not in hook("SessionStart", source="startup")
    assert "deny" in hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm install"})
    shop("revise", id, "Name every queue after a hill.")
    assert "after a hill" in hook("SessionStart", source="startup")


@pytest.mark.client
@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("claude-code", "claude"),
        ("claude-code", "agents"),
        ("codex", "agents"),
        ("gemini", "gemini"),
        ("opencode", "agents"),
        ("opencode", "claude"),
    ],
)
def test_a_real_client_with_no_hook_is_shown_an_export(name, format):
    with DRIVERS[name]() as client:
        assert client.byheart("remember", RULE, "--rule").returncode == 0
        assert client.byheart("export", "--format", format).returncode == 0
        run = client.run("Hello.", [Say("Done.")])
        assert run.model_saw(RULE), run.stderr
        assert not run.model_saw("<rules>")


@pytest.mark.client
@pytest.mark.parametrize("nested", [False, True])
def test_claude_code_keeps_agents_md_and_gets_a_path_rule_at_its_file(nested):
    with DRIVERS["claude-code"]() as client:
        (client.project / "web").mkdir()
        (client.project / "web/a.py").write_text("pass\n")
        (client.project / "AGENTS.md").write_text("Feed the herons.\n")
        if nested:
            (client.project / "web/AGENTS.md").write_text("Count the otters.\n")
        client.byheart("remember", RULE, "--rule")
        client.byheart("remember", "Return a Result.", "--rule", "--path", "*.py")
        client.byheart("export", "--format", "claude")
        run = client.run("Hello.", [client.read("web/a.py"), Say("Done.")])
        assert len(run.steps_with(RULE)) == len(run.steps_with("Feed the herons.")) == 2
        assert len(run.steps_with("Return a Result.")) == 1
        assert run.model_saw("Count the otters.") == nested
