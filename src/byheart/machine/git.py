"""Running git so that nothing in the user's own setup can hang it or alter what it stores."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from byheart.model.refusal import Failure
from byheart.model.secrets import redact

_OLDEST = (2, 31)
_INSTALL = "Install git {}.{} or later.".format(*_OLDEST)
_BAD_USAGE = 129
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.autocrlf": "false",
    "core.safecrlf": "false",
    "core.fileMode": "false",
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "diff.relative": "false",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
    "push.gpgSign": "false",
    "color.ui": "false",
    "init.defaultBranch": "main",
}
_INHERITED_REPOSITORY = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
)
"""The variables that point at another repository when byheart runs from its git hook."""
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
_HOW_TO_TRUST = re.compile(r"git config --global --add safe\.directory .+")


def without_user(text: str) -> str:
    """Remove the user from each URL in a text, since a user name may be a token."""
    return _USER_IN_URL.sub("", text)


class GitFailure(Failure):
    """A git command failed. `said` is its error output, on one line and without secrets."""

    def __init__(self, verb: str, said: str, fix: str) -> None:
        trust = _HOW_TO_TRUST.search(said)
        self.is_distrusted = trust is not None
        """Whether git refuses the repository because another user owns it."""
        if trust:
            said = said.partition("\n")[0]
            fix = f"Another user owns it. If you trust it, run `{trust[0].strip()}`."
        self.said = redact(without_user(" ".join(said.split())))[:500].rstrip(".")
        super().__init__("git_failed", f"`git {verb}` failed: {self.said}.", fix)


@dataclass(frozen=True)
class Git:
    """Runs git commands in one folder."""

    folder: Path
    isolated: bool = True
    """Whether to override the user's settings, ignore an inherited repository and never prompt.

    False runs git as the user would, which is how to read the commit that they are making.
    """
    environment: Mapping[str, str] = field(default_factory=dict)
    """Further variables to set."""
    seconds: int = 300
    """The time limit of a command that cannot prompt."""
    fix: str = "Fix that, then run `byheart sync`."
    """The advice to give when a command fails."""

    def start(
        self, *arguments: str, may_prompt: bool = False, stderr: int = subprocess.PIPE
    ) -> subprocess.Popen[bytes]:
        """Start a command with pipes to and from it. Unless it may prompt, it has no terminal."""
        command = ["git", "-C", str(self.folder)]
        environment = dict(os.environ)
        if self.isolated:
            for name, value in _SETTINGS.items():
                command += ["-c", f"{name}={value}"]
            for name in _INHERITED_REPOSITORY:
                environment.pop(name, None)
            environment["GIT_OPTIONAL_LOCKS"] = "0"
        unattended = self.isolated and not may_prompt
        if unattended:
            environment |= _NO_PROMPTS
        try:
            return subprocess.Popen(
                [*command, *arguments],
                env={**environment, **self.environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=unattended,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if unattended else 0,
            )
        except FileNotFoundError:
            raise Failure("no_git", "git is not installed.", _INSTALL) from None

    def run(self, *arguments: str, given: bytes = b"", may_prompt: bool = False) -> bytes:
        """Run a command with `given` as its input, and return its output or raise `GitFailure`."""
        verb = next(word for word in arguments if word[0] != "-" and "=" not in word)
        time_limit = self.seconds if self.isolated and not may_prompt else None
        with self.start(*arguments, may_prompt=may_prompt) as process:
            try:
                output, errors = process.communicate(given, time_limit)
            except subprocess.TimeoutExpired:
                _terminate(process)
                problem = f"it gave no answer in {self.seconds} seconds"
                raise GitFailure(verb, problem, self.fix) from None
            except KeyboardInterrupt:
                _terminate(process)
                raise
        if process.returncode == _BAD_USAGE and verb != "version":
            self._fail_if_old()
        if process.returncode:
            raise GitFailure(verb, errors.decode("utf-8", "replace"), self.fix)
        return output

    def _fail_if_old(self) -> None:
        version = re.search(r"(\d+)\.(\d+)", self.text("version"))
        if version and (int(version[1]), int(version[2])) < _OLDEST:
            raise Failure("no_git", f"git {version[0]} is too old.", _INSTALL)

    def text(self, *arguments: str) -> str:
        """Return a command's output as text, without its last newline."""
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Return a command's output as text, or None if the command fails."""
        try:
            return self.text(*arguments)
        except GitFailure:
            return None

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those of the paths that git ignores."""
        try:
            return set(fields(self.run("check-ignore", "--stdin", "-z", given=listed(paths))))
        except GitFailure:  # It exits with 1 when none is ignored.
            return set()

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the contents of those of the named objects that exist."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        output = self.run("cat-file", "--batch", given=os.fsencode("\n".join(wanted) + "\n"))
        contents = {}
        position = 0
        for name in wanted:
            header_end = output.index(b"\n", position) + 1
            size = output[position:header_end].split()[-1]  # Or "missing".
            position = header_end
            if size.isdigit():
                contents[name] = output[position : position + int(size)]
                position += int(size) + 1
        return contents


def listed(paths: Iterable[str]) -> bytes:
    """Return paths as the input of a command run with `--stdin -z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def fields(output: bytes) -> list[str]:
    """Split the output of a command run with `-z`."""
    return [os.fsdecode(part) for part in output.split(b"\0") if part]


def _terminate(process: subprocess.Popen[bytes]) -> None:
    """End git, together with any ssh or credential helper that it started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGTERM)
    process.terminate()
