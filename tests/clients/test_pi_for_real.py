"""One long conversation with the real Pi, in the mode that has a user to ask."""

import json
import os
import shlex
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from byheart.clients import installing
from tests.rig import Call, Pi, Say
from tests.rig.driver import BIN, save
from tests.world import World, put

pytestmark = pytest.mark.client

CORRECTION = "From now on, always use pnpm here, never npm."
RULES = {
    "standing": ("STANDING-RULE", {}),
    "exported": ("EXPORTED-RULE", {"origin": "AGENTS.md"}),
    "careful": ("Ask first.", {"forbid_command": ["touch"], "action": "ask"}),
    "no-debugger": ("Leave no breakpoints.", {"forbid_text": ["debugger"]}),
    "keys": ("Keep out.", {"forbid_read": ["keys.txt"]}),
    "checked": ("Check first.", {"pass_first": ["make check"], "commands": ["mkdir"]}),
    "listing": ("AT-A-COMMAND", {"commands": ["ls"]}),
    "deploying": ("IN-A-SKILL", {"skill": "deploy"}),
}


def converse(client, prompts, confirmations):
    """Send each prompt once the agent has settled. Return what Pi showed the user."""
    command = [client.executable, "--model", "scripted/model", "--mode", "rpc"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    shown = []
    with subprocess.Popen(command, env=client.env(), cwd=client.project, **pipes) as process:

        def send(**message):
            print(json.dumps(message), file=process.stdin, flush=True)

        limit = threading.Timer(180, process.kill)
        limit.start()
        for prompt in prompts:
            send(type="prompt", message=prompt)
            for row in map(json.loads, process.stdout):
                if row["type"] == "agent_settled":
                    break
                if row.get("method") in ("confirm", "notify"):
                    shown.append(row["message"])
                if row.get("method") == "confirm":
                    send(type="extension_ui_response", id=row["id"], confirmed=confirmations.pop(0))
        process.communicate()
        limit.cancel()
    return shown


@pytest.fixture
def client(tmp_path, monkeypatch):
    with Pi() as client:
        ripgrep = next(BIN.parent.glob("@openai/**/rg"))  # Pi would download it.
        path = [client.home / "bin", client.env()["PATH"], ripgrep.parent]
        client.extra_env |= {"PATH": os.pathsep.join(map(str, path)), "BYHEART_MODEL": "none"}
        for name, value in client.env().items():
            monkeypatch.setenv(name, value)
        settings = {"defaultTools": ["+grep", "+codemode"], "compaction": {"keepRecentTokens": 50}}
        save(client.home / ".pi/agent/settings.json", settings)
        yield client


def test_pi_asks_holds_back_compacts_fails_open_and_is_learnt_from(client, tmp_path):
    world, project = World(tmp_path), client.project
    assert client.byheart("setup", "pi").returncode == 0
    python = put(client.home / "python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    installing.apply(installing.plan("pi", client.env(), str(python)))
    for id, (text, fields) in RULES.items():
        world.rule(id, text, client.home / "byheart", **fields)
    put(client.home / "bin/make", "#!/bin/sh\ntest -e approved\n").chmod(0o755)
    put(project / "AGENTS.md", "EXPORTED-RULE\n")
    put(project / "keys.txt", "TOKEN=hush-hush\n")
    put(project / "app.js", "TOKEN = in_the_open()\n")
    put(project / ".agents/skills/deploy/SKILL.md", "---\ndescription: Deploy.\n---\nShip it.\n")
    script = "return await tools.bash({command: %r})"
    client.model.turns = [
        client.edit("@app.js", "TOKEN", "debugger; TOKEN"),
        Call("codemode", {"code": script % "echo debugger > scripted.js"}),
        Call("codemode", {"code": script % "grep -r TOKEN ."}),
        Call("grep", {"pattern": "TOKEN"}),
        *map(client.shell, ["make check", "mkdir early", "touch refused", "touch approved"]),
        *map(client.shell, ["make check", "mkdir late", "ls"]),
        client.read(".agents/skills/deploy/SKILL.md"),
        Say("Done."),
        Say("Nothing to keep."),
        replace(client.shell("true"), tokens=990_000),
        client.shell(f"rm {python}"),
        client.shell("touch unchecked"),
        Say("Done again."),
    ]

    shown = converse(client, [CORRECTION, "Go on."], confirmations=[False, True])

    steps = [request.text for request in client.model.requests if request.offers_tools]
    first, last_before_compaction, compacted = steps[0], steps[-4], steps[-3]
    assert client.model.requests[0].body["messages"][0]["role"] == "system"
    assert first.count("STANDING-RULE") == first.count("EXPORTED-RULE") == 1
    assert "skills/byheart" in first and "IN-A-SKILL" not in first
    expected = ["The user did not allow this.", "AT-A-COMMAND", "IN-A-SKILL", "rule [checked]"]
    expected += ["nothing was remembered"]
    assert [text for text in expected if text not in last_before_compaction] == []
    assert last_before_compaction.count("rule [no-debugger]") == 2
    assert last_before_compaction.count("keys.txt are left out") == 2
    assert not any("hush-hush" in step for step in steps)
    assert "was compacted" in compacted and "STANDING-RULE" in compacted
    names = ("scripted.js", "early", "refused", "approved", "late", "unchecked")
    assert [name for name in names if (project / name).exists()] == list(names[3:])
    assert any("touch refused" in text and "Ask first." in text for text in shown)
    assert "byheart did not run" in shown[-1]

    learnt = world.json("learn", cwd=project)
    assert [proposal["quote"] for proposal in learnt["proposals"]] == [CORRECTION]
    assert learnt["messages"] == 2 and not any(learnt["skipped"].values())
    assert world.json("replay", "no-debugger", cwd=project)["blocked"] == 2
    world.json("history", "add", cwd=project)
    assert "always use pnpm" in world.run("history", "search", "pnpm", cwd=project).out
