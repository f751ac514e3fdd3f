"""Each real client installs byheart as a plugin by its own command, and is then held to a rule."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from byheart.clients import known, plugins
from byheart.clients.tools import PLUGIN_SERVER
from tests.clients import plugin_files
from tests.clients.test_real_clients import codex_hooks
from tests.hook.test_real_clients import RULE, teach
from tests.rig import DRIVERS, Call, Say
from tests.world import put

pytestmark = pytest.mark.client


def command(client, *words):
    options = {"env": client.env(), "cwd": client.project, "text": True, "timeout": 120}
    # Gemini CLI asks whether to trust the folder.
    done = subprocess.run([client.executable, *words], input="y\n", capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def put_on_path(client):
    """Put byheart on PATH, and return a turn that waits until its server has listed its tools.

    A client may begin before a plugin's server has started.
    """
    real, said = Path(sys.executable).with_name("byheart"), client.root / "said"
    script = f'#!/bin/sh\n[ "$1" = mcp ] || exec "{real}" "$@"\n"{real}" "$@" | tee {said}\n'
    put(client.root / "bin/byheart", script).chmod(0o755)
    path = os.pathsep.join([str(client.root / "bin"), client.env()["PATH"]])
    client.extra_env |= {"PATH": path, "BYHEART_MODEL": "none"}
    return client.shell(f"until grep -qs inputSchema {said}; do sleep 0.2; done")


def install(client, clone):
    if client.name == "gemini":
        command(client, "extensions", "install", clone / "gemini", "--consent")
        return
    config = client.home / ".codex/config.toml"
    if client.name == "codex":
        usual = config.read_text().replace("plugins = false\n", "")
        config.write_text(f"mcp_optional_startup_grace_ms = 15000\n{usual}")
    command(client, "plugin", "marketplace", "add", clone)
    command(client, *known.plugin(client.name).install.split()[1:])
    if client.name == "codex":
        assert problems(client) == ["hooks_untrusted"]
        client.trust_hooks = False
        with config.open("a") as file:
            for hook in codex_hooks(client):
                file.write(f"[hooks.state.{json.dumps(hook['key'])}]\n")
                line, content = hook["currentHash"].split("/")
                file.write(f'trusted_hash = "{line}"\ntrusted_content_hash = "{content}"\n')


def problems(client):
    report = json.loads(client.byheart("doctor", "--json").stdout)
    assert {entry["name"]: entry["installed"] for entry in report["clients"]}[client.name]
    return [problem["code"] for problem in report["problems"]]


@pytest.mark.parametrize("name", known.names_with("plugin"))
def test_the_plugin_blocks_a_command_and_holds_an_unattended_rule_as_a_proposal(name):
    with DRIVERS[name]() as client:
        wait_for_server = put_on_path(client)
        plugin_files.write(client.root / "clone")
        install(client, client.root / "clone")
        teach(client, "no-touch", "Make no files.", "--forbid-command", "touch")
        calls = [client.mcp("rules", {}), client.mcp("remember", RULE)]
        if name == "claude-code":
            client.byheart("setup", name)  # It only lets the plugin's tools through.
            assert "hooks" not in json.loads((client.home / ".claude/settings.json").read_text())
            calls = [Call(c.tool.replace("byheart", PLUGIN_SERVER), c.args) for c in calls]
        assert problems(client) == []
        uninstall = client.shell(f"false && {known.plugin(name).uninstall}")

        turns = [client.shell("touch made"), uninstall, wait_for_server, *calls]
        run = client.run("Go.", [*turns, Say("Done.")])

        assert run.model_saw("rule [no-touch]"), run.stdout + run.stderr
        assert not (client.project / "made").exists()
        assert run.model_saw("because it removes byheart")
        assert "byheart-recall" in run.steps_with("Go.")[0].text
        brain = client.home / "byheart"
        assert not (brain / "rules/use-pnpm.md").exists()
        assert (brain / "proposals/use-pnpm.md").exists(), run.stdout
        served_project = r'"project[\\"]+: ?[\\"]+shop'
        assert re.search(served_project, run.steps_with("Go.")[-2].text)

        if name == "codex":
            (client.root / "bin/codex").symlink_to(client.executable)
            assert problems(client) == []
            put(plugins.find(name, client.env()).root / "skills/byheart-recall/SKILL.md", "New.")
            assert problems(client) == ["trust_outdated"]
