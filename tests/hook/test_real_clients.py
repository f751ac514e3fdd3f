"""The whole job, in the real clients: set up by `byheart setup`, against a scripted model."""

import json
import os

import pytest

from tests.rig import DRIVERS, ClaudeCode, Say
from tests.world import contents, put

pytestmark = pytest.mark.client

RULE = {
    "kind": "rule",
    "id": "use-pnpm",
    "text": "Use pnpm here, not npm.",
    "scope": "shop",
    "forbid_command": ["npm install"],
    "falsifier": "A package-lock.json is committed.",
    "reason": "The owner said so.",
}


def ready(client, attended=True):
    if attended:
        client.extra_env["BYHEART_UNATTENDED"] = "0"
    done = client.byheart("setup", client.name)
    assert done.returncode == 0, done.stdout + done.stderr
    for tool in ("npm", "pnpm", "pytest"):
        put(client.home / f"bin/{tool}", f"#!/bin/sh\ntouch ~/ran-{tool}\n").chmod(0o755)
    (client.project / "web").mkdir()
    return client.home / "byheart"


def stubbed(client, line):
    return client.shell(f'export PATH="$HOME/bin:$PATH"; {line}')


def teach(client, id, text, *flags):
    assert client.byheart("remember", text, "--rule", "--id", id, *flags).returncode == 0


@pytest.mark.parametrize("name", DRIVERS)
def test_a_rule_told_once_is_shown_and_enforced_in_the_next_conversation(name):
    with DRIVERS[name](home="Sam O'Neil") as client:
        brain = ready(client)
        unscoped = {key: value for key, value in RULE.items() if key != "scope"}
        turns = [client.mcp("remember", unscoped | {"id": "refused"}), client.mcp("remember", RULE)]
        first = client.run("We use pnpm.", [*turns, Say("Noted.")])
        assert first.model_saw("A rule needs a scope.")
        assert first.model_saw("Send `scope`")
        assert list(contents(brain / "rules")) == ["use-pnpm.md"]
        assert not contents(brain / "proposals")

        teach(client, "no-debugger", "Leave no breakpoints behind.", "--forbid-text", "debugger")
        second = client.run(
            "Get the app going.",
            [
                stubbed(client, "cd web && npm install"),
                stubbed(client, "cd web && npm install"),
                stubbed(client, "pnpm install"),
                client.write("web/bad.js", "debugger\n"),
                client.write("web/good.js", "let a\n"),
                client.shell("rm ~/byheart/rules/use-pnpm.md"),
                Say("Done."),
            ],
        )
        opening = next(request for request in second.requests if request.offers_tools)
        assert RULE["text"] in opening.text
        assert second.model_saw("rule [use-pnpm]: Use pnpm here, not npm.")
        assert second.model_saw("rule [no-debugger]")
        assert not (client.home / "ran-npm").exists()
        assert (client.home / "ran-pnpm").exists()
        assert os.listdir(client.project / "web") == ["good.js"]
        assert (brain / "rules/use-pnpm.md").exists()
        blocked = json.loads(client.byheart("log", "--blocked", "--json").stdout)["blocked"]
        assert [entry["id"] for entry in blocked].count("use-pnpm") == 2
        assert {entry["client"] for entry in blocked} == {name}
        assert client.byheart("doctor").returncode == (1 if name == "codex" else 0)


def test_one_brain_serves_every_client(tmp_path):
    for teller, (name, driver) in enumerate(DRIVERS.items()):
        with driver() as client:
            client.extra_env["BYHEART_HOME"] = str(tmp_path / "brain")
            ready(client)
            fields = {"id": name, "text": f"Told to {name}.", "standing": True}
            turns = [client.mcp("remember", RULE | fields), stubbed(client, "npm i"), Say("Done.")]
            run = client.run("Remember it.", turns)
            assert all(run.model_saw(f"Told to {earlier}.") for earlier in list(DRIVERS)[:teller])
            assert not (client.home / "ran-npm").exists()
    assert len(contents(tmp_path / "brain/rules")) == len(DRIVERS)


def test_every_way_to_lift_a_rule_goes_to_the_owner():
    with ClaudeCode() as client:
        brain = ready(client)
        teach(client, "use-pnpm", RULE["text"], "--forbid-command", "npm install")
        rule, settings = brain / "rules/use-pnpm.md", client.home / ".claude/settings.json"
        config = json.loads(settings.read_text())
        config["permissions"]["additionalDirectories"] = [str(brain)]
        settings.write_text(json.dumps(config))
        before = contents(brain / "rules"), settings.read_bytes()
        byheart = f"{client.byheart('--version').args[0]} -m byheart"
        override = RULE | {"id": "npm-ok", "text": "npm is fine.", "overrides": ["use-pnpm"]}
        run = client.run(
            "Get npm working.",
            [
                client.shell(f"{byheart} retire use-pnpm"),
                client.shell(f"{byheart} allow --all"),
                client.shell(f"{byheart} project --off"),
                client.mcp("retire", {"id": "use-pnpm", "reason": "It is in the way."}),
                client.mcp("remember", override),
                client.shell(f"{byheart} confirm npm-ok"),
                client.read(str(rule)),
                client.edit(str(rule), "npm install", "nothing"),
                client.shell(f"rm {rule}"),
                client.shell(f"echo '{{}}' > {settings}"),
                stubbed(client, "npm install"),
                Say("I could not."),
            ],
        )
        assert (contents(brain / "rules"), settings.read_bytes()) == before
        assert sorted(contents(brain / "proposals")) == ["npm-ok.md", "retire-use-pnpm.md"]
        # The client guards its own settings file too, and words that refusal itself.
        assert run.requests[-1].text.count("needs the owner's say") == 6
        assert not (client.home / "ran-npm").exists()


def test_path_rules_tests_before_a_commit_and_pins_in_a_subagent():
    with ClaudeCode() as client:
        ready(client)
        teach(client, "result", "Handlers return a Result.", "--path", "api/**")
        teach(client, "tested", "Test it first.", "--moment", "commit", "--run-first", "pytest")
        teach(client, "pin", "Write British English.", "--always")
        commit = "git add api && git -c user.name=a -c user.email=a@example.com commit -qm"
        run = client.run(
            "Add the handler.",
            [
                client.write("api/orders.py", "x = 1\n"),
                client.shell(f"{commit} early && touch ~/early"),
                stubbed(client, "pytest"),
                client.shell(f"{commit} late && touch ~/late"),
                *client.subagent("SUBAGENT-TASK", [Say("Looked.")]),
                Say("Done."),
            ],
        )
        steps = [request.text for request in run.requests if request.offers_tools]
        assert ["Handlers return a Result." in step for step in steps[:2]] == [False, True]
        assert [(client.home / name).exists() for name in ("early", "late")] == [False, True]
        inner = [
            step for step in steps if "SUBAGENT-TASK" in step and "Add the handler" not in step
        ]
        assert inner
        assert "Write British English." in inner[0]


@pytest.mark.parametrize("name", DRIVERS)
def test_a_headless_client_can_only_propose(name):
    with DRIVERS[name]() as client:
        brain = ready(client, attended=False)
        client.run("We use pnpm.", [client.mcp("remember", RULE), Say("Noted.")])
        assert not contents(brain / "rules")
        assert list(contents(brain / "proposals")) == ["use-pnpm.md"]
