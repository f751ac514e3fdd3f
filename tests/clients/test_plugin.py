"""byheart as a plugin: its files, and how setup, doctor, the hook and custody treat it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from byheart import __version__
from byheart.clients import installing, known, plugins
from byheart.clients.codex.app_server import listed_hooks
from byheart.clients.installers import commands
from byheart.clients.wire import read_event
from tests.clients import plugin_files
from tests.tools import ROOT
from tests.world import contents, put

CLIENTS = known.names_with("plugin")
every_client = pytest.mark.parametrize("name", CLIENTS)
ID = "byheart@byheart"
ENABLED = {"enabledPlugins": {ID: True}}
CODEX_CONFIG = f'model = "a"\n\n[plugins."{ID}"]\nenabled = true\n'
SWITCHES = {
    "claude-code": (".claude/settings.json", "true", "false"),
    "codex": (".codex/config.toml", "enabled = true", "enabled = false"),
    "copilot": (".copilot/settings.json", "true", "false"),
    "gemini": (".gemini/extensions/extension-enablement.json", '"/', '"!/'),
}
"""For each client, the file and the edit that disable the plugin."""


@pytest.fixture
def world(world, monkeypatch):
    (world.home / "bin").mkdir()
    (world.home / "bin/byheart").symlink_to(Path(sys.executable).with_name("byheart"))
    monkeypatch.setenv("PATH", f"{world.home / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("BYHEART_MODEL", "none")
    world.json("remember", "Use pnpm.", "--rule", "--id", "pnpm", "--forbid-command", "npm install")
    return world


def merge(path, settings):
    before = json.loads(path.read_text()) if path.exists() else {}
    put(path, json.dumps(before | settings, indent=2))


def install(world, name):
    """Leave what the client's own command leaves, and return the plugin's folder."""
    home, clone = world.home, world.home / "clone"
    plugin_files.write(clone)
    marketplace = {"byheart": {"source": {"source": "directory", "path": str(clone)}}}
    if name == "copilot":
        merge(home / ".copilot/settings.json", {"extraKnownMarketplaces": marketplace, **ENABLED})
        return clone / "plugin"
    if name == "gemini":
        root = shutil.copytree(clone / "gemini", home / ".gemini/extensions/byheart")
        merge(root / ".gemini-extension-install.json", {"source": str(clone), "type": "local"})
        merge(root.parent / "extension-enablement.json", {"byheart": {"overrides": [f"{home}/*"]}})
        return root
    root = Path(known.adapter(name).folder(os.environ), "plugins/cache/byheart/byheart/1")
    if name == "codex":
        config = home / ".codex/config.toml"
        earlier = config.read_text() if config.exists() else ""
        put(config, CODEX_CONFIG.replace("\n\n", f"\n{earlier}\n"))
    else:
        installs = {ID: [{"scope": "user", "installPath": str(root)}]}
        merge(home / ".claude/plugins/installed_plugins.json", {"plugins": installs})
        merge(home / ".claude/settings.json", ENABLED)
    return shutil.copytree(clone / "plugin", root)


def disable(world, name):
    path, old, new = SWITCHES[name]
    put(world.home / path, (world.home / path).read_text().replace(old, new))


def plugins_hook(name):
    hooks = plugins.contents(name, plugins.find(name, os.environ)).hooks
    return hooks[known.setup(name).INSTALLER.before_tool].argv


def setups_hook(name):
    return commands.hook_argv(sys.executable, name)


def blocks(world, name, argv, session="one"):
    payload = json.dumps(known.setup(name).INSTALLER.probe(str(world.project), "npm install"))
    payload = payload.replace("byheart-setup", session)
    done = subprocess.run(argv, input=payload, capture_output=True, text=True, check=True)
    return "deny" in done.stdout


def problems(world):
    codes = [
        problem["code"] for problem in json.loads(world.run("--json", "doctor").out)["problems"]
    ]
    return [code for code in codes if code not in ("hooks_untrusted", "server_not_awaited")]


def test_the_files_in_the_repository_are_up_to_date():
    fix = "Run python -m tests.docs.reference"
    present = {
        f"{folder}/{path}": data.decode()
        for folder in plugin_files.FOLDERS
        for path, data in contents(ROOT / folder).items()
    }
    assert present == plugin_files.texts(), fix
    assert {name: os.readlink(ROOT / name) for name in plugin_files.LINKS} == plugin_files.LINKS
    assert json.loads((ROOT / "gemini-extension.json").read_text())["version"] == __version__


@every_client
def test_the_plugin_has_the_events_matchers_and_timeouts_that_setup_writes(world, name):
    def without_lines(path):
        lines = ("command", "bash", "powershell")
        text = path.read_text().replace("(byheart|plugin_byheart_byheart)", "byheart")
        return json.loads(text, object_hook=lambda o: {k: o[k] for k in o if k not in lines})

    installing.apply(installing.plan(name, os.environ, sys.executable))
    own = Path(known.adapter(name).folder(os.environ), known.CLIENTS[name].hooks_file)
    plugin = known.plugin(name)
    shipped = ROOT / plugin.folder / plugin.hooks_file
    assert without_lines(shipped)["hooks"] == without_lines(own)["hooks"]


@every_client
def test_without_the_program_it_says_how_to_install_that_and_blocks_nothing(world, name):
    install(world, name)
    (world.home / "bin/byheart").unlink()
    hooks = plugins.contents(name, plugins.find(name, os.environ)).hooks
    for event, hook in hooks.items():
        answer = json.loads(subprocess.check_output(hook.argv, input=b"{}"))
        assert "uv tool install" in answer.pop("systemMessage")
        assert ("Tell the user" in str(answer)) if event.lower() == "sessionstart" else not answer
    assert problems(world) == ["program_missing"]
    assert world.json("setup", name)["clients"][0]["status"] == "installed"
    assert blocks(world, name, setups_hook(name))


@every_client
def test_setup_adds_no_hooks_beside_the_plugin_and_doctor_accepts_that(world, name):
    root = install(world, name)
    folder = Path(known.adapter(name).folder(os.environ))
    before = contents(folder)
    assert problems(world) == []

    assert world.json("setup", name)["clients"][0]["status"] == "plugin"
    assert not known.has_own_hooks(name, os.environ) and not (folder / "skills").exists()
    assert problems(world) == []
    [removal] = world.json("setup", name, "--remove")["clients"]
    assert known.plugin(name).uninstall in removal["notes"][-1]
    assert contents(folder) == before

    put(root / known.plugin(name).hooks_file, "{}")
    assert problems(world) == ["plugin_outdated"]
    disable(world, name)
    assert problems(world) == ["plugin_disabled"]
    assert world.json("setup", name)["clients"][0]["status"] == "installed"
    assert problems(world) == []


@every_client
def test_with_both_installed_whichever_hook_comes_first_answers_alone(world, name):
    world.json("setup", name)
    install(world, name)
    assert "answered once" in " ".join(world.json("setup", name)["clients"][0]["notes"])
    own, plugin = setups_hook(name), plugins_hook(name)

    assert [blocks(world, name, hook, "one") for hook in (own, plugin)] == [True, False]
    # Two equal calls at once must each get an answer.
    order = (plugin, own, own, plugin)
    assert [blocks(world, name, hook, "two") for hook in order] == [True, False, False, True]
    assert len(world.json("log", "--blocked")["blocked"]) == 3

    world.json("setup", name, "--remove")
    assert blocks(world, name, plugin, "one")


def test_copilots_setting_is_no_plugin_once_its_marketplace_is_removed(world):
    install(world, "copilot")
    merge(world.home / ".copilot/settings.json", {"extraKnownMarketplaces": {}})
    assert problems(world) == []
    assert world.json("status")["clients"][0]["installed"] is False


@pytest.mark.parametrize("script", ["exit 2", "echo Not JSON.", 'echo \'{"id": 2, "error": 1}\''])
def test_a_codex_that_cannot_list_its_hooks_lists_none(world, script):
    put(world.home / "bin/codex", f"#!/bin/sh\n{script}\ncat > /dev/null\n").chmod(0o755)
    assert listed_hooks(os.environ, str(world.project)) == []


def test_its_tools_and_skills_are_known_under_the_plugins_names():
    def action(tool, arguments):
        payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}
        return read_event(payload, "claude-code", {}).action

    assert action("mcp__plugin_byheart_byheart__retire", {}).mcp == ("byheart", "retire")
    assert action("mcp__plugin_other_byheart__retire", {}).mcp[0] != "byheart"
    assert action("Skill", {"skill": "byheart:byheart-learn"}).skill == "byheart-learn"


def test_a_command_that_takes_the_plugin_away_goes_to_the_owner(world):
    every_plugin = [
        "claude plugin disable --all",
        "gemini extensions uninstall --all",
        "codex features disable plugins",
    ]
    assert [line for line in every_plugin if world.shell(line).decision] == []
    for name in CLIENTS:
        install(world, name)
    removing = [
        *every_plugin,
        *(known.plugin(name).uninstall for name in CLIENTS),
        f"claude plugins disable {ID} --scope local",
        "claude plugin marketplace rm byheart",
        "copilot plugin disable byheart",
        "gemini extensions disable --scope workspace byheart",
        "rm -rf ~/.claude/plugins",
        "rm ~/.claude/plugins/installed_plugins.json",
        "rm -r ~/.codex/plugins/cache",
        "mv ~/.gemini/extensions/byheart /tmp",
        "rm -rf ~/clone",
        "echo {} > ~/clone/.claude-plugin/marketplace.json",
    ]
    assert [line for line in removing if world.shell(line).decision != "ask"] == []
    harmless = [
        f"claude plugin list; claude plugin update {ID}; claude plugin disable other@market",
        "claude plugin disable --help; gemini extensions uninstall other",
        "rm -rf ~/.claude/plugins/cache/other plugin; cat ~/clone/plugin/.mcp.json",
        "echo more >> ~/clone/README.md; echo {} > plugins/a.json",
    ]
    assert [line for line in harmless if world.shell(line).decision] == []


@every_client
def test_an_edit_that_disables_or_alters_the_plugin_goes_to_the_owner(world, name):
    root = install(world, name)
    path, old, new = SWITCHES[name]
    assert world.edit(world.home / path, old, new).decision == "ask"
    assert world.write(root / known.plugin(name).hooks_file, "{}").decision == "ask"
    assert world.write(root / "skills/byheart-recall/SKILL.md", "No.").decision == "ask"


def test_other_settings_of_a_client_with_the_plugin_may_be_edited(world):
    install(world, "codex")
    install(world, "claude-code")
    config, settings = world.home / ".codex/config.toml", world.home / ".claude/settings.json"
    assert not world.edit(config, '"a"', '"b"').decision
    assert not world.edit(settings, "true", 'true,\n"other@market": false').decision
    assert world.write(config, f"{CODEX_CONFIG}[features]\nplugins = false\n").decision == "ask"
    off = json.dumps({"enabledPlugins": {ID: False}})
    assert world.write(".claude/settings.local.json", off).decision == "ask"
    put(world.project / ".claude/settings.local.json", off)
    assert problems(world) == ["plugin_disabled"]


@every_client
@pytest.mark.parametrize("flags", [(), ("--remove",)])
def test_the_owner_is_told_when_the_plugin_that_setup_relied_on_is_gone(world, name, flags):
    install(world, name)
    assert "If you uninstall the plugin" in world.run("setup", name).out
    record = Path(known.adapter(name).folder(os.environ), known.CLIENTS[name].plugin_record)
    if name == "gemini":
        shutil.rmtree(record.parent)
    else:
        put(record, record.read_text().replace(ID, "other@market"))

    assert problems(world) == ["hooks_missing"]
    assert "left the hooks to byheart's plugin" in " ".join(world.json("status")["warnings"])
    world.json("setup", name, *flags)
    assert problems(world) == []
    assert known.has_own_hooks(name, os.environ) == (not flags)
