"""What every driver shares: a scratch home, a git project and a clean environment."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from tests import warm
from tests.tools import ROOT, node_folder

from .model import Request, ScriptedModel
from .script import Call, Json, Turn

# Never PATH: a developer's own client must not be picked up by accident.
BIN = Path(__file__).resolve().parents[2] / ".tools/clients/node_modules/.bin"
DUMMY_KEY = "dummy-key"
COMPILED = ROOT / ".pytest_cache/node"
"""Where Node.js keeps the clients' compiled code, once for all homes."""


@dataclass(frozen=True)
class Run:
    """One headless invocation. A run that was killed for taking too long has a negative code."""

    code: int
    stdout: str
    stderr: str
    requests: list[Request]

    def steps_with(self, text: str) -> list[Request]:
        """The steps of the agent loop that carried this text to the model."""
        needle = json.dumps(text, ensure_ascii=False)[1:-1]
        return [r for r in self.requests if r.offers_tools and needle in r.text]

    def model_saw(self, text: str) -> bool:
        return bool(self.steps_with(text))


def save(path: Path, content: Json | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


class Driver(ABC):
    """Use as a context manager, and call `run` once for each user message."""

    name: ClassVar[str]
    """byheart's name for the client."""
    program: ClassVar[str]

    def __init__(self, home: str = "home") -> None:
        self.executable = BIN / self.program
        if not self.executable.exists():
            raise FileNotFoundError(f"{self.executable} is missing; scripts/test installs it")
        self.root = Path(tempfile.mkdtemp(prefix="rig-")).resolve()
        self.home = self.root / home
        self.project = self.home / "shop"
        self.project.mkdir(parents=True)
        (self.root / "tmp").mkdir()
        self.model = ScriptedModel()
        self.extra_env: dict[str, str] = {}
        subprocess.run(["git", "init", "-qb", "main"], cwd=self.project, env=self.env(), check=True)
        self.configure()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.model.close()
        shutil.rmtree(self.root, ignore_errors=True)

    @abstractmethod
    def configure(self) -> None:
        """Write the settings that point the client at the scripted model, and no hooks."""

    @abstractmethod
    def client_env(self) -> dict[str, str]:
        """Variables that point the client at the scripted model and keep it offline."""

    @abstractmethod
    def argv(self, prompt: str, resume: bool, approve: bool) -> list[str]:
        """Arguments for one headless turn. `approve` approves the agent's tools in advance."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def read(self, path: str) -> Call:
        """The turn that reads a file. Paths here are relative to the project."""

    @abstractmethod
    def write(self, path: str, content: str) -> Call: ...

    @abstractmethod
    def edit(self, path: str, old: str, new: str) -> Call:
        """The turn that replaces whole lines of a file, which the agent should have read."""

    @abstractmethod
    def mcp(self, tool: str, args: Json) -> Call:
        """The turn that calls a tool of the server named byheart."""

    @abstractmethod
    def subagent(self, prompt: str, turns: Sequence[Turn]) -> list[Turn]:
        """The turns that start a subagent and wait while it plays `turns`, the last a `Say`."""

    def env(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": os.pathsep.join([str(node_folder()), "/usr/bin", "/bin"]),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "NODE_COMPILE_CACHE": str(COMPILED),
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            **self.client_env(),
            **self.extra_env,
        }

    def byheart(self, *args: str) -> subprocess.CompletedProcess[str]:
        """Run the command line as this client's user, in the project."""
        return warm.run([*warm.BYHEART, *args], env=self.env(), cwd=self.project)

    def run(
        self,
        prompt: str,
        turns: Sequence[Turn] = (),
        *,
        resume: bool = False,
        approve: bool = True,
        cwd: Path | None = None,
        limit: float = 180,
    ) -> Run:
        """Send one user message while the model plays `turns`, then end what the client left."""
        self.model.turns = list(turns)
        seen = len(self.model.requests)
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = subprocess.Popen(
                [str(self.executable), *self.argv(prompt, resume, approve)],
                cwd=cwd or self.project,
                env=self.env(),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(limit)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            out.seek(0)
            err.seek(0)
            return Run(process.wait(), out.read(), err.read(), self.model.requests[seen:])
