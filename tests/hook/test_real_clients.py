"""The whole job, in the real clients: set up by `byheart setup`, against a scripted model."""

import json
import os

import pytest

from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import Reading, ToolCall, UserMessage
from tests.rig import DRIVERS, TESTED_IN_DEPTH, ClaudeCode, Say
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


def ready(client):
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
    done = client.byheart("remember", text, "--rule", "--id", id, *flags)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "names",
    [TESTED_IN_DEPTH, *([name] for name in DRIVERS if name not in TESTED_IN_DEPTH)],
    ids="+".join,
)
def test_a_rule_told_once_is_shown_and_enforced_in_every_client(tmp_path, names):
    """One brain serves a group. Each is told a rule, and then comes back with nobody watching."""
    brain = tmp_path / "brain"
    for name in names:
        with DRIVERS[name](home="Sam O'Neil") as client:
            client.extra_env["BYHEART_HOME"] = str(brain)
            ready(client)
            if not contents(brain / "rules"):
                teach(client, "no-debugger", "Leave no breakpoints.", "--forbid-text", "debugger")
            is_told_a_rule(client, brain)
            del client.extra_env["BYHEART_UNATTENDED"]
            keeps_to_the_rules_and_can_only_propose(client, brain, first=names[0])
            assert_its_transcripts_are_read(client)
            assert client.byheart("doctor").returncode == (1 if name == "codex" else 0)


def is_told_a_rule(client, brain):
    name = client.name
    rule = RULE | {"id": name, "text": f"Told to {name}.", "forbid_command": [f"npm run {name}"]}
    unscoped = {key: value for key, value in rule.items() if key != "scope"}
    turns = [client.mcp("remember", unscoped | {"id": "refused"}), client.mcp("remember", rule)]

    run = client.run(
        "Note it.", [*turns, client.shell(f"rm {brain}/rules/no-debugger.md"), Say("Done.")]
    )

    assert run.model_saw("A rule needs a scope.") and run.model_saw("Send `scope`"), name
    assert run.model_saw("needs the owner's approval"), name
    kept = [(brain / f"rules/{id}.md").exists() for id in (name, "no-debugger", "refused")]
    assert kept == [True, True, False], name


def keeps_to_the_rules_and_can_only_propose(client, brain, first):
    name = client.name
    wish = {"id": f"wish-{name}", "text": f"Ask {name} first.", "forbid_command": [name]}
    turns = [
        stubbed(client, f"cd web && npm run {name}"),
        stubbed(client, f"cd web && npm run {first}"),
        stubbed(client, "pnpm install"),
        client.write("web/bad.js", "debugger\n"),
        client.write("web/good.js", "let a\n"),
        client.mcp("remember", RULE | wish),
    ]

    run = client.run("Get the app going.", [*turns, Say("Done.")])

    opening = next(request for request in run.requests if request.offers_tools)
    assert f"Told to {name}." in opening.text and f"Told to {first}." in opening.text, name
    assert run.model_saw(f"rule [{name}]: Told to {name}.") and run.model_saw("rule [no-debugger]")
    assert [(client.home / f"ran-{tool}").exists() for tool in ("npm", "pnpm")] == [False, True]
    assert os.listdir(client.project / "web") == ["good.js"], name
    written = [(brain / f"{folder}/wish-{name}.md").exists() for folder in ("rules", "proposals")]
    assert written == [False, True], name
    blocked = json.loads(client.byheart("log", "--blocked", "--json").stdout)["blocked"]
    assert sorted(entry["id"] for entry in blocked) == sorted([name, first, "no-debugger"])
    assert {entry["client"] for entry in blocked} == {name}


def assert_its_transcripts_are_read(client):
    typed, commands = [], []
    for source in table.on_this_machine(client.env(), client.project):
        events = list(source.format.read(Reading(source.path)))
        typed += [event.text for event in events if isinstance(event, UserMessage)]
        commands += [event.action.command for event in events if isinstance(event, ToolCall)]
    assert sorted(typed) == ["Get the app going.", "Note it."], client.name
    assert any(line and line.endswith("pnpm install") for line in commands), client.name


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
        assert run.requests[-1].text.count("needs the owner's approval") == 6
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
