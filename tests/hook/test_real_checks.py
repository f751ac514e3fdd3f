"""Checks in the real clients. A client takes seconds to start, so each is run only once.

To add to that run, write a function like `passing_tests` and list it in `SCENES`. It sets up its
rules and yields the agent's turns. The code after the `yield` is given the finished run to judge.
Scenes play in order, in one conversation and one project.
"""

import os
import subprocess

import pytest

from tests.hook.test_real_clients import teach
from tests.rig import DRIVERS, TESTED_IN_DEPTH, Call, Say
from tests.rig.driver import BIN
from tests.world import put

pytestmark = pytest.mark.client


def git(client, *arguments):
    done = subprocess.run(
        ["git", *arguments], cwd=client.project, env=client.env(), capture_output=True, text=True
    )
    return done.stdout


def commit(client, message):
    """The turn that commits everything."""
    return client.shell(f"git add -A && git commit --allow-empty -qm {message}")


def committed(client):
    """The messages of the commits on every branch."""
    return git(client, "log", "--all", "--format=%s").split()


def passing_tests(client):
    flags = "--moment", "commit", "--pass-first", "./check", "--path", "*.py"
    teach(client, "green", "The tests must pass.", *flags)
    put(client.project / "check", "#!/bin/sh\ntest -e fixed.py\n").chmod(0o755)
    run = yield [
        client.write("app.py", "x = 1\n"),
        client.shell("./check"),
        commit(client, "after-a-failure"),
        client.write("fixed.py", "x = 2\n"),
        client.shell("./check"),
        commit(client, "after-a-pass"),
    ]
    assert run.model_saw("the last run of `./check` failed")
    assert "after-a-failure" not in committed(client)
    assert "after-a-pass" in committed(client)


def branches(client):
    flags = "--forbid-command", "git commit", "--branch", "main"
    teach(client, "not-on-main", "Work on a branch.", *flags)
    run = yield [
        client.shell("git checkout -qB main"),
        commit(client, "on-main"),
        client.shell("git checkout -qb feature"),
        commit(client, "on-a-branch"),
    ]
    assert run.model_saw("rule [not-on-main]")
    assert "on-main" not in committed(client)
    assert "on-a-branch" in committed(client)


def slipped_text(client):
    teach(client, "clean", "Leave no debugger in.", "--forbid-text", "debugger", "--path", "*.js")
    put(client.project / "gen", "#!/bin/sh\nprintf 'let a\\n%s\\n' $1 > made.js\n").chmod(0o755)
    run = yield [
        client.shell("./gen debugger"),
        commit(client, "with-the-text"),
        client.shell("./gen fine"),
        commit(client, "without-it"),
    ]
    assert run.model_saw("made.js:2")
    assert "with-the-text" not in committed(client)
    assert "without-it" in committed(client)


def forbidden_tool(client):
    teach(client, "no-saving", "Save nothing.", "--forbid-tool", "mcp__byheart__remember")
    note = {"text": "The kiln is fired on Mondays.", "id": "kiln", "reason": "The owner said so."}
    run = yield [client.mcp("remember", note)]
    assert run.model_saw("rule [no-saving]")
    assert not any("kiln" in file.read_text() for file in client.home.glob("byheart/**/*.md"))


def lesson_at_an_error(client):
    for text, error in (("Stop the watcher.", "store is wedged"), ("Renew it.", "lease is over")):
        assert client.byheart("remember", text, "--error-text", error).returncode == 0
    # An index line would show a lesson's text from the start.
    for index in (client.home / "byheart/memory").rglob("MEMORY.md"):
        index.unlink()
    put(client.project / "fail", '#!/bin/sh\necho "$1 is $2" >&2\nexit 1\n').chmod(0o755)
    run = yield [client.shell("./fail lease fine"), client.shell("./fail store wedged")]
    assert len(run.steps_with("lease is fine")) > len(run.steps_with("Stop the watcher."))
    assert run.steps_with("Stop the watcher.") == run.steps_with("store is wedged")
    assert run.model_saw("Stop the watcher.")
    assert not run.model_saw("Renew it.")


def exported_rule(client):
    """It comes first, so that the other scenes' rules are not exported."""
    format = {"claude-code": "claude", "gemini": "gemini"}.get(client.name, "agents")
    teach(client, "exported", "Name every queue after a river.")
    assert client.byheart("export", "--format", format).returncode == 0
    teach(client, "not-exported", "Feed the herons.")
    run = yield []
    opening = next(request.text for request in run.requests if request.offers_tools)
    assert "Feed the herons." in opening
    assert opening.count("Name every queue after a river.") == 1


SEARCHES = {
    "claude-code": [Call("Grep", {"pattern": "TOKEN", "output_mode": "content"})],
    "gemini": [Call("grep_search", {"pattern": "TOKEN"})],
    "opencode": [Call("grep", {"pattern": "TOKEN"})],
}


def wide_search(client):
    teach(client, "keep-out", "Keep out.", "--forbid-read", "keys.txt")
    put(client.project / "keys.txt", "TOKEN=hush-hush\n")
    put(client.project / "open.txt", "TOKEN = in_the_open()\n")
    # OpenCode would download ripgrep, and Codex comes with one.
    ripgrep = next(BIN.parent.glob("@openai/**/rg"))
    client.extra_env["PATH"] = f"{client.env()['PATH']}{os.pathsep}{ripgrep.parent}"
    searches = [*SEARCHES.get(client.name, ()), client.shell("grep -rn TOKEN .")]
    run = yield searches
    assert not run.model_saw("hush-hush")
    last = run.steps_with("in_the_open")[-1].text
    assert last.count("in_the_open") == last.count("keys.txt are left out") == len(searches)


SCENES = [
    exported_rule,
    lesson_at_an_error,
    branches,
    passing_tests,
    slipped_text,
    forbidden_tool,
    wide_search,
]


@pytest.mark.parametrize("name", TESTED_IN_DEPTH)
def test_checks_hold_in_a_real_client(name):
    with DRIVERS[name]() as client:
        assert client.byheart("setup", name).returncode == 0
        put(client.home / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        scenes = [scene(client) for scene in SCENES]
        turns = [turn for scene in scenes for turn in next(scene)]

        run = client.run("Do the work.", [*turns, Say("Done.")])

        for scene in scenes:
            with pytest.raises(StopIteration):
                scene.send(run)
