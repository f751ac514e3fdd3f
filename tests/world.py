"""A scratch machine with one project, and byheart's doors onto it."""

import io
import json
import os
import subprocess
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from byheart.cli.main import run
from byheart.clients.wire import read_event
from byheart.core.caller import LocalCaller
from byheart.core.why import Question, explain
from byheart.hook.call import Call
from tests import warm

HOOK = [*warm.PYTHON, "import byheart.hook as h; h.main()"]
DECISIONS = {"deny": "block", "ask": "ask", "": "allow"}
"""What `why` calls each of the hook's decisions."""


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str


@dataclass(frozen=True)
class HookAnswer:
    """The hook's answer to Claude Code."""

    raw: dict

    def _part(self, key):
        return self.raw.get("hookSpecificOutput", {}).get(key, "")

    @property
    def decision(self):
        """`deny`, `ask`, or empty where the hook has no objection."""
        return self._part("permissionDecision") or self.raw.get("decision", "")

    @property
    def reason(self):
        return self._part("permissionDecisionReason") or self.raw.get("reason", "")

    @property
    def context(self):
        return self._part("additionalContext")

    @property
    def notice(self):
        return self.raw.get("systemMessage", "")


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def contents(folder, without=(".ledger",)):
    """Every file's bytes, by its path."""
    files = (file for file in folder.rglob("*") if file.is_file())
    found = {file.relative_to(folder).as_posix(): file for file in files}
    return {path: f.read_bytes() for path, f in found.items() if not path.startswith(without)}


class World:
    """The process's HOME must already be `home`, as the `world` fixture has it."""

    def __init__(self, home: Path):
        self.home = home
        self.brain = home / "byheart"
        self.project = self.clone("shop", "git@example.com:acme/shop.git")

    def clone(self, name, remote=None):
        folder = self.home / name
        folder.mkdir(parents=True)
        git(folder, "init", "-qb", "main")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    def run(self, *arguments, cwd=None):
        """The command line, in this process."""
        out, err = io.StringIO(), io.StringIO()
        with chdir(cwd or self.project), redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        return Ran(code, out.getvalue(), err.getvalue())

    def json(self, *arguments, cwd=None, code=0):
        ran = self.run("--json", *arguments, cwd=cwd)
        assert ran.code == code, ran
        return json.loads(ran.out)

    def refused(self, *arguments, cwd=None):
        """The error of a command that must be refused, and must change nothing."""
        before = contents(self.brain)
        error = self.json(*arguments, cwd=cwd, code=2)["error"]
        assert contents(self.brain) == before
        return error

    def rule(self, id, text="A rule.", folder=None, **fields):
        """Write a rule's file by hand."""
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        return put((folder or self.brain) / f"rules/{id}.md", f"---\n{lines}---\n{text}\n")

    def hook(self, event, session="one", cwd=None, env=None, **more):
        """The real hook, as a process, with a payload in Claude Code's shape."""
        payload = {"hook_event_name": event, "session_id": session, **more}
        payload["cwd"] = str(cwd or self.project)
        done = warm.run(HOOK, json.dumps(payload), os.environ | (env or {}), self.home)
        assert (done.returncode, done.stderr) == (0, "")
        said = HookAnswer(json.loads(done.stdout))
        assert "could not check this" not in said.notice
        return said

    def start(self, source="startup", **more):
        return self.hook("SessionStart", source=source, **more)

    def prompt(self, text, **more):
        return self.hook("UserPromptSubmit", prompt=text, **more)

    def tool(self, name, arguments, unlike_why="", **more):
        """The hook's answer to a call, which `why` must agree with.

        `unlike_why` gives the reason why it cannot, in a test where that is so.
        """
        said = self.hook("PreToolUse", tool_name=name, tool_input=arguments, **more)
        if not unlike_why and "out of time" not in said.notice:
            self._compare_with_why(said, name, arguments, **more)
        return said

    def _compare_with_why(self, said, name, arguments, session="one", cwd=None, env=None, **more):
        looked_back = []

        def activity():
            looked_back.append(True)
            return []

        with mock.patch.dict(os.environ, env or {}):
            caller = LocalCaller(cwd=str(cwd or self.project))
            payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": caller.cwd}
            event = read_event(payload | {"tool_name": name} | more, "", os.environ)
            question = Question(tool=name, input=arguments, client=event.client.name)
            call = Call(event)
            why = explain(caller, question, call.given(), activity, call.conversation)
        was_read_before = any(rule.effect == "pause" for rule in why.rules)
        if not (looked_back or was_read_before):  # Or the conversation's past has a say.
            assert why.decision == DECISIONS[said.decision], f"`why` and the hook differ: {why}"

    def shell(self, command, **more):
        return self.tool("Bash", {"command": command}, **more)

    def read(self, path, **more):
        return self.tool("Read", {"file_path": str(self.project / path)}, **more)

    def write(self, path, content, **more):
        arguments = {"file_path": str(self.project / path), "content": content}
        return self.tool("Write", arguments, **more)

    def edit(self, path, old, new, **more):
        arguments = {"file_path": str(self.project / path), "old_string": old, "new_string": new}
        return self.tool("Edit", arguments, **more)


@contextmanager
def scratch_world():
    """For a script, whose process keeps the cleared environment afterwards."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=os.defpath, HF_HUB_OFFLINE="1")
        yield World(Path(home).resolve())
