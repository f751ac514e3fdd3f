"""`demo`: the real commands and the real hook, in a home folder that is thrown away."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from byheart.cli.command import Output, Run, bold, dim, verb
from byheart.model.json_object import Json
from byheart.model.refusal import Failure

_INSTRUCTIONS = """\
- Use pnpm, not npm.
- Never run `git stash`.
- Always keep functions short.
"""
_LESSON = "The staging database is reset every Monday, so reseed it before a demo."
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class _Demo:
    """A temporary home and project, and the steps that have been run in them."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.project = home / "shop"
        (self.project / ".git").mkdir(parents=True)
        self.environment = {
            name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ
        }
        self.environment |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
        self.environment["BYHEART_MODEL"] = "none"  # Or `setup` would download one.
        (home / ".claude").mkdir()  # So that `setup` finds a client.
        self.steps: list[Json] = []

    def _run(self, *arguments: str, stdin: str = "", module: str = "byheart") -> str:
        process = subprocess.run(
            [sys.executable, "-I", "-m", module, *arguments],
            cwd=self.project,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if process.returncode:
            message = f"`byheart {arguments[0]}` failed in the demo: {process.stderr.strip()}"
            raise Failure("demo_failed", message, "Reinstall byheart.")
        return process.stdout.strip()

    def write_instructions(self, title: str) -> None:
        """Give the project a CLAUDE.md, and record it as a step."""
        (self.project / "CLAUDE.md").write_text(_INSTRUCTIONS, encoding="utf-8")
        output = _INSTRUCTIONS.strip()
        self.steps.append({"title": title, "input": "$ cat CLAUDE.md", "output": output})

    def run_setup(self, title: str) -> None:
        """Run `setup` as at a terminal, and record its screen, less lines about the home folder."""
        screen = self._run("setup", module="byheart.cli.demo_owner")
        lines = [line for line in screen.splitlines() if str(self.home) not in line]
        self.steps.append({"title": title, "input": "$ byheart setup", "output": "\n".join(lines)})

    def run_command(self, title: str, *arguments: str) -> None:
        """Run a byheart command, and record it as a step."""
        prompt = f"$ byheart {shlex.join(arguments)}"
        self.steps.append({"title": title, "input": prompt, "output": self._run(*arguments)})

    def run_hook(self, title: str, command: str) -> None:
        """Send the hook a shell command, and record its answer."""
        event = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
        payload = {"session_id": "demo", "cwd": str(self.project), **event}
        sent = json.dumps({**payload, "tool_input": {"command": command}})
        answer = json.loads(self._run("hook", stdin=sent))
        decision = answer.get("hookSpecificOutput", {})
        if "systemMessage" in answer and decision.get("permissionDecision") != "deny":
            raise Failure("demo_failed", answer["systemMessage"], "Reinstall byheart.")
        output = decision.get("permissionDecisionReason") or decision.get("additionalContext")
        prompt = f"agent> {command}"
        self.steps.append({"title": title, "input": prompt, "output": output or "(it goes ahead)"})


@verb("demo")
def demo(run: Run) -> Output:
    """See it work, in a throwaway brain. Nothing of yours is touched."""
    with tempfile.TemporaryDirectory(prefix="byheart-demo-") as home:
        scratch = _Demo(Path(home).resolve())
        scratch.write_instructions("A repository has its rules in plain words.")
        scratch.run_setup("Setup turns them into checks. (Its other offers are left out here.)")
        scratch.run_hook(
            "The action that would break one is stopped, however it is spelled.", "cd web && npm i"
        )
        scratch.run_hook("The right command goes ahead.", "pnpm install")
        scratch.run_command("Keep a lesson.", "remember", _LESSON, "--id", "staging-reset")
        scratch.run_command("Find it again.", "recall", "when does staging get reset?")
        scratch.run_command("Take a write back.", "undo")
        scratch.run_command("Nothing is lost: the log has it all.", "log")

    def lines(data: Json) -> Iterator[str]:
        for number, step in enumerate(data["steps"], 1):
            yield bold(f"{number}. {step['title']}")
            yield "   " + click.style(step["input"], fg="cyan")
            yield textwrap.indent(step["output"], "   ") + "\n"
        yield dim("That brain is gone now. `byheart setup` connects your own agents.")

    return Output({"steps": scratch.steps}, lines)
