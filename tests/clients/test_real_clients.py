"""What each real client does with the config that setup writes and with each kind of answer."""

import json
import os
import shlex
import subprocess
import time
import urllib.request

import pytest

from byheart.clients import installing
from byheart.clients.codex.app_server import listed_hooks
from tests.rig import DRIVERS, TESTED_IN_DEPTH, Call, Say
from tests.rig.stand_in import StandIn

pytestmark = pytest.mark.client
in_depth = pytest.mark.parametrize("name", TESTED_IN_DEPTH)


@pytest.fixture
def client(name):
    with DRIVERS[name](home="Sam O'Neil") as driver:
        driver.extra_env["BYHEART_HOME"] = "/a/brain"
        yield driver


@pytest.fixture
def hook(client):
    stand_in = StandIn(client.home)
    stand_in.answer("start", context="START-TEXT")
    installing.apply(installing.plan(client.name, client.env(), str(stand_in.python)))
    return stand_in


@in_depth
def test_context_arrives_and_blocks_hold_at_a_tool_and_at_the_stop(client, hook):
    (client.project / "app.py").write_text("a = 1\n")
    tool_context = "after_tool" if client.name in ("gemini", "opencode") else "before_tool"
    hook.answer("prompt", context="PROMPT-TEXT")
    hook.answer("before_tool", "blocked.txt", decision="block", reason="WHY-NOT", context="BESIDE")
    hook.answer("before_tool", "asked.txt", decision="ask", reason="WHY-ASK", notice="NOTICE")
    hook.answer("before_tool", "a = 2", decision="block", reason="WHY-NO-EDIT")
    hook.answer(tool_context, "allowed.txt", context="TOOL-TEXT")
    hook.answer("after_tool", "remember", context="AFTER-MCP")
    turns = [
        *(client.shell(f"touch {name}.txt") for name in ("blocked", "asked", "allowed")),
        client.write("new.py", "b = 1\n"),
        client.read("app.py"),
        client.edit("app.py", "a = 1", "a = 2"),
        client.mcp("remember", {}),
        Say("Done."),
    ]
    held = client.name != "opencode"  # `opencode run` ends with its turn.
    if held:
        hook.answer("stop", decision="block", reason="RUN-THE-TESTS")
        turns += [client.shell("touch tested"), Say("Now done.")]

    run = client.run("Set it up.", turns)

    expected = ["START-TEXT", "PROMPT-TEXT", "WHY-NOT", "BESIDE", "WHY-ASK", "WHY-NO-EDIT"]
    expected += ["TOOL-TEXT", "AFTER-MCP", "kept in /a/brain", *["RUN-THE-TESTS"] * held]
    assert [text for text in expected if not run.model_saw(text)] == [], run.stdout + run.stderr
    assert not run.model_saw("NOTICE")
    assert [path.name for path in client.project.glob("*.txt")] == ["allowed.txt"]
    app = client.project / "app.py"
    assert app.read_text() == "a = 1\n"
    assert (client.project / "tested").exists() == held
    write, read, edit, mcp = (event["action"] for event in hook.events("before_tool")[3:7])
    assert write["writes"][0]["content"] == "b = 1\n"
    assert read["reads"] == [str(app)] or read["command"] == "cat app.py"
    assert (edit["writes"][0]["path"], edit["writes"][0]["edits"]) == (
        str(app),
        [["a = 1", "a = 2", False]],
    )
    assert mcp["mcp"] == ["byheart", "remember"]
    [start], [prompt] = hook.events("start"), [e for e in hook.events("prompt") if e["prompt"]]
    assert (start["source"], start["headless"], prompt["headless"]) == ("startup", True, True)
    assert (prompt["client"]["name"], prompt["prompt"]) == (client.name, "Set it up.")
    assert installing.inspect(client.name, client.env(), str(hook.python)).newest_transcript
    last = hook.events("end" if start["client"]["reports_end"] else "stop")
    assert {event["session"] for event in last} == {start["session"]}


@in_depth
def test_a_subagent_is_shown_and_blocked_and_a_missing_interpreter_blocks_nothing(client, hook):
    if client.name == "gemini":
        hook.answer("before_tool", "invoke_agent", context="FOR-SUBAGENT")
    else:
        hook.answer("subagent", context="FOR-SUBAGENT")
    hook.answer("before_tool", "inner.txt", decision="block", reason="WHY-NOT")
    inner = [client.shell("touch inner.txt"), Say("Blocked.")]
    orphaned = [client.shell(f"rm {shlex.quote(str(hook.python))}"), client.shell("touch made")]

    run = client.run(
        "Delegate.", [*client.subagent("Make a file.", inner), *orphaned, Say("Done.")]
    )

    assert "FOR-SUBAGENT" in run.steps_with("WHY-NOT")[0].text
    assert not (client.project / "inner.txt").exists()
    assert not client.model.turns
    calls = hook.events("before_tool")
    [shell] = [call for call in calls if call["action"]["command"] == "touch inner.txt"]
    assert calls[0]["action"]["spawns"]
    assert (shell["session"], shell["headless"]) == (calls[0]["session"], True)
    assert bool(shell["agent_id"] and shell["agent_type"]) == shell["client"]["reports_subagents"]
    assert [event["prompt"] for event in hook.events("prompt") if event["prompt"]] == ["Delegate."]

    assert not hook.python.exists() and (client.project / "made").exists()
    # `codex exec` shows no warning from any hook.
    assert client.name == "codex" or "byheart did not run" in run.stdout + run.stderr
    if client.name != "opencode":  # The others can also read a failed hook as a veto on the prompt.
        assert client.run("GO-ON", [Say("Done.")]).model_saw("GO-ON")


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_compaction_is_a_new_start(client, hook):
    hook.answer("start", "compact", context="AFTER-COMPACTION")
    if client.name == "claude-code":
        client.run("Begin.", [client.shell("true"), Say("Done.")])
        client.run("/compact", resume=True)
        run = client.run("Go on.", resume=True)
    else:
        call = client.shell("true")
        run = client.run("Begin.", [Call(call.tool, call.args, tokens=990_000), Say("Done.")])

    assert run.model_saw("AFTER-COMPACTION")
    assert "compact" in [event["source"] for event in hook.events("start")]


@pytest.mark.parametrize("name", ["claude-code", "gemini"])
def test_remembering_needs_no_approval_but_other_tools_still_do(client, hook):
    hook.answer("before_tool", "touch", context="A RULE")
    hook.answer("before_tool", "loosen", decision="ask", reason="WHY-ASK")
    turns = [client.shell("touch made"), client.mcp("remember", {"loosen": True})]

    run = client.run("Go.", [*turns, client.mcp("remember", {}), Say("Done.")], approve=False)

    assert len(run.steps_with("kept in")) == 1
    assert not (client.project / "made").exists()


@pytest.mark.parametrize("name", ["opencode"])
def test_an_opencode_that_stays_open_is_held_back_and_starts_anew_on_compaction(client, hook):
    hook.answer("start", "compact", context="AFTER-COMPACTION")
    hook.answer("stop", decision="block", reason="RUN-THE-TESTS")
    call = client.shell("true")
    client.model.turns = [Call(call.tool, call.args, tokens=990_000), Say("Done.")]
    client.model.turns += [client.shell("touch tested"), Say("Now done.")]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(url, body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with direct.open(request, timeout=120) as response:
            return json.load(response)

    command = [client.executable, "serve", "--hostname", "127.0.0.1", "--port", "0"]
    options = {"env": client.env(), "cwd": client.project, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            url = next(line for line in server.stdout if "http://" in line).split()[-1]
            session = post(f"{url}/session", {})["id"]
            post(f"{url}/session/{session}/message", {"parts": [{"type": "text", "text": "Go."}]})
            deadline = time.monotonic() + 60
            while client.model.turns and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            server.kill()

    assert (client.project / "tested").exists()
    assert "RUN-THE-TESTS" in client.model.requests[-1].text
    assert "AFTER-COMPACTION" in client.model.requests[-1].text
    prompts = [(event["prompt"], event["headless"]) for event in hook.events("prompt")]
    assert prompts == [("Go.", False), ("", False)]


def codex_hooks(client):
    """Codex's own account of its hooks."""
    path = os.pathsep.join([str(client.executable.parent), client.env()["PATH"]])
    return listed_hooks(client.env() | {"PATH": path}, client.project)


@pytest.mark.parametrize("name", ["codex"])
@pytest.mark.parametrize("linked", [False, True])
def test_trust_is_judged_as_codex_judges_it_and_a_slow_server_is_waited_for(client, hook, linked):
    def problems():
        report = installing.inspect("codex", client.env(), str(hook.python))
        return [problem.code for problem in report.problems]

    if linked:
        (client.home / "link").symlink_to(client.home / ".codex")
        client.extra_env["CODEX_HOME"] = str(client.home / "link")
    client.trust_hooks = False
    assert problems() == ["hooks_untrusted"]

    trust = [
        f'[hooks.state.{json.dumps(listed["key"])}]\ntrusted_hash = "{listed["currentHash"]}"\n'
        for listed in codex_hooks(client)
    ]
    with (client.home / ".codex/config.toml").open("a") as config:
        config.writelines(trust)
    assert problems() == []
    hook.delay_server(seconds=0 if linked else 2)  # Longer than Codex would wait by itself.
    run = client.run("Go.", [client.mcp("remember", {}), Say("Done.")])
    assert run.model_saw("START-TEXT") and run.model_saw("kept in")

    moved = hook.python.rename(client.home / "python")
    hook.python = moved
    installing.apply(installing.plan("codex", client.env(), str(moved)))
    assert problems() == ["trust_outdated"]
    assert {listed["trustStatus"] for listed in codex_hooks(client)} == {"modified"}
