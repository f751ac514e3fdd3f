"""When a rename, a missing `trust` or a client's setting turns rules off, the owner is told."""

import json
import os
import shutil
import time

import pytest

from byheart.cli.command import Run
from byheart.clients.installers import switches
from byheart.search import embedding
from tests.world import git, put


def codes(world, cwd=None):
    report = json.loads(world.run("--json", "doctor", cwd=cwd).out)
    return [problem["code"] for problem in report["problems"]]


def furnish(world, checkout):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn", cwd=checkout)
    world.json("remember", "The zeppelin fixture needs a warm cache.", cwd=checkout)
    world.rule("npm", folder=checkout / ".byheart", forbid_command=["npm"])
    world.json("trust", cwd=checkout)


@pytest.mark.parametrize("change", ["renamed", "transferred", "removed", "moved", "before-upgrade"])
def test_a_checkout_that_changes_its_name_is_reported_until_it_is_mended(world, change):
    checkout = world.clone("work", None if change == "moved" else "git@example.com:acme/till.git")
    furnish(world, checkout)
    former = "work" if change == "moved" else "till"
    if change == "moved":
        checkout = checkout.rename(world.home / "play")
    elif change == "removed":
        git(checkout, "remote", "remove", "origin")
    else:
        remote = "newco/till" if change == "transferred" else "acme/till-web"
        git(checkout, "remote", "set-url", "origin", f"git@example.com:{remote}.git")
    if change == "before-upgrade":
        shutil.rmtree(world.home / ".local/state")

    for session in ("a", "b"):
        for text in (
            world.start(session=session, cwd=checkout).notice,
            world.run("status", cwd=checkout).out,
        ):
            assert text.count(f"`byheart project {former}` brings") == 1
            assert text.count("`byheart trust`") == 1
        assert codes(world, checkout) == ["project_renamed", "untrusted"]

    world.json("project", former, cwd=checkout)
    world.json("trust", cwd=checkout)
    opening = world.start(session="c", cwd=checkout)
    assert "zeppelin" in opening.context and not opening.notice
    assert [world.shell(line, cwd=checkout).decision for line in ("yarn", "npm")] == ["deny"] * 2
    assert codes(world, checkout) == []


def test_the_owner_can_go_on_without_the_old_project_and_decline_the_repositorys_rules(world):
    furnish(world, world.project)
    git(world.project, "remote", "set-url", "origin", "git@example.com:acme/shop-web.git")
    world.json("project", "shop-web")
    world.json("trust", "--remove")
    assert (world.start().notice, codes(world), world.shell("npm").decision) == ("", [], "")


def test_nothing_is_said_where_nothing_is_lost(world):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn")
    empty = world.clone("draft")
    world.json("project", cwd=empty)
    git(empty, "remote", "add", "origin", "git@example.com:acme/blog.git")
    moved = world.project.rename(world.home / "moved")
    assert codes(world, empty) == codes(world, moved) == codes(world, world.clone("new")) == []


def test_setup_offers_trust_and_yes_does_not_give_it_unseen(world, monkeypatch):
    world.rule("npm", "No npm.", folder=world.project / ".byheart", forbid_command=["npm"])
    monkeypatch.setenv("BYHEART_MODEL", "none")
    assert "`byheart trust`" in world.run("setup", "claude-code", "--yes").out
    assert codes(world) == ["untrusted"]
    monkeypatch.setattr(Run, "is_interactive", True)
    monkeypatch.setattr("click.confirm", lambda question, **_: "No npm." in question)
    assert "are trusted" in world.run("setup", "claude-code").out
    assert world.shell("npm i").decision == "deny"


OFF = '{"disableAllHooks": true}'
SETTINGS = {
    "claude-code": {
        "shop/.claude/settings.json": OFF,
        "shop/.claude/settings.local.json": OFF,
        "shop/web/.claude/settings.json": '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}',
        "etc/claude-code/managed-settings.json": '{"allowManagedHooksOnly": true}',
        "etc/claude-code/managed-settings.d/10.json": OFF,
    },
    "codex": {
        "shop/.codex/config.toml": "[features]\nhooks = false",
        "etc/codex/config.toml": "features.codex_hooks = false",
        "etc/codex/managed_config.toml": "features.hooks = false",
        "etc/codex/requirements.toml": "allow_managed_hooks_only = true",
    },
    "gemini": {
        "shop/.gemini/settings.json": '{"hooksConfig": {"enabled": false}} // Off.',
        "etc/gemini-cli/settings.json": '{"hooksConfig": {"enabled": false}}',
        "etc/gemini-cli/system-defaults.json": '{"hooksConfig": {"enabled": false}}',
    },
    "qwen": {
        "shop/.qwen/settings.json": OFF,
        "shop/web/.qwen/settings.json": '{"env": {"QWEN_CODE_SIMPLE": "1"}}',
        "shop/.qwen/.env": "\ufeffQWEN_CODE_SIMPLE=1\r\n",
        "shop/.env": "# QWEN_CODE_SIMPLE=1\nexport QWEN_CODE_SAFE_MODE='true' # For now.",
        ".qwen/.env": "QWEN_CODE_SIMPLE=0\nQWEN_CODE_SAFE_MODE = yes",
        "etc/qwen-code/settings.json": '{"tools": {"executionSandbox": {"network": "open"}}}',
        "etc/qwen-code/system-defaults.json": OFF,
    },
    "copilot": {
        "shop/.github/copilot/settings.json": OFF,
        "shop/.github/copilot/settings.local.json": OFF,
        "shop/.vscode/settings.json": '{"chat.useHooks": false}',
    },
}


@pytest.mark.parametrize("client", SETTINGS)
def test_doctor_finds_a_switch_in_any_settings_file(world, monkeypatch, client):
    monkeypatch.setattr(switches, "ETC", world.home / "etc")
    monkeypatch.setenv("BYHEART_MODEL", "none")
    world.json("setup", client)
    inside = put(world.project / "web/a.js", "").parent
    for name, text in SETTINGS[client].items():
        file = put(world.home / name, text)
        problems = world.json("doctor", cwd=inside, code=1)["problems"]
        off = [problem["message"] for problem in problems if problem["code"] == "hooks_disabled"]
        assert len(off) == 1 and str(file) in off[0]
        file.unlink()
    assert "hooks_disabled" not in codes(world)


def test_a_switch_that_a_later_file_turns_back_on_is_no_problem(world):
    put(world.project / ".claude/settings.json", OFF)
    assert "disableAllHooks" in world.run("setup", "claude-code").out
    put(world.project / ".claude/settings.local.json", '{"disableAllHooks": false}')
    assert codes(world) == []


def test_a_client_that_is_used_without_the_hook_is_reported_unless_the_owner_took_it_out(world):
    world.json("setup", "claude-code")
    transcript = put(world.home / ".claude/projects/shop/one.jsonl", "")
    assert codes(world) == []
    os.utime(transcript, (0, time.time() + 3600))
    assert codes(world) == ["hook_silent"]
    world.json("setup", "claude-code", "--remove")
    assert codes(world) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"forbid_command": ["make a && make b"]},
        {"run_first": ["pytest"]},
        {"forbid_text": ["debugger"], "branches": ["no such branch"]},
    ],
    ids=["no usable value", "applies nowhere", "no usable branch"],
)
def test_a_rule_whose_checks_cannot_run_is_not_counted_as_enforced(world, fields):
    world.rule("broken", project="shop", **fields)
    world.rule("half", project="shop", forbid_command=["make a && make b", "yarn"])
    assert world.json("status")["coverage"]["enforced"] == 1
    assert " 1 rule," in world.json("status", "--line")["line"]


@pytest.mark.parametrize("watched", ["", "0"])
def test_a_notice_outlasts_a_run_in_which_nobody_sees_it(world, monkeypatch, watched):
    with monkeypatch.context() as agents_shell:
        agents_shell.setenv("CLAUDECODE", "1")
        world.json("remember", "Indent with tabs.", "--rule", "--id", "tabs")
    transcript = put(world.home / "rollout-1.jsonl", '{"payload":{"source":"exec"}}\n')
    in_codex_exec = {"transcript_path": str(transcript), "env": {"BYHEART_UNATTENDED": watched}}
    assert world.start(session="codex", **in_codex_exec).notice == ""
    assert world.start(session="claude", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}).notice == ""
    assert "added the rule tabs" in world.start().notice


def test_without_onnxruntime_recall_is_by_words_and_says_why(world, monkeypatch):
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)
    world.json("remember", "The zeppelin fixture needs a warm cache.")
    for command in ("doctor", "reindex"):
        assert "needs onnxruntime" in world.run(command).out
    assert world.json("recall", "zeppelin")["hits"]
