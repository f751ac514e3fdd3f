"""Running git so that nothing in the user's own setup can hang it or alter what it stores."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from byheart.model.refusal import Failure
from byheart.model.secrets import redact

_SECONDS = 300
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
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"),
)
"""Set when byheart runs from another repository's hook."""
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


def without_user(text: str) -> str:
    """A URL's user may be a token."""
    return _USER_IN_URL.sub("", text)


class GitFailure(Failure):
    def __init__(self, verb: str, said: str) -> None:
        self.said = redact(without_user(" ".join(said.split())))[:500].rstrip(".")
        message = f"`git {verb}` failed: {self.said}."
        super().__init__("git_failed", message, "Mend that, then run `byheart sync`.")


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(
        self,
        *arguments: str,
        given: bytes = b"",
        may_prompt: bool = False,
    ) -> bytes:
        """What the command printed. Unless it may prompt, it has no terminal and a time limit."""
        environment = {k: v for k, v in os.environ.items() if k not in _INHERITED_REPOSITORY}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", **({} if may_prompt else _NO_PROMPTS)}
        settings = [word for pair in _SETTINGS.items() for word in ("-c", "=".join(pair))]
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *settings, *arguments],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=not may_prompt,
                creationflags=0 if may_prompt else getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except FileNotFoundError:
            raise Failure("no_git", "git is not installed.", _INSTALL) from None
        verb = next(word for word in arguments if word[0] != "-" and "=" not in word)
        with process:
            try:
                out, said = process.communicate(given, None if may_prompt else _SECONDS)
            except subprocess.TimeoutExpired:
                _end(process)
                raise GitFailure(verb, f"it gave no answer in {_SECONDS} seconds") from None
            except KeyboardInterrupt:
                _end(process)
                raise
        if process.returncode == _BAD_USAGE and verb != "version":
            self._fail_if_old()
        if process.returncode:
            raise GitFailure(verb, said.decode("utf-8", "replace"))
        return out

    def _fail_if_old(self) -> None:
        found = re.search(r"(\d+)\.(\d+)", self.text("version"))
        if found and (int(found[1]), int(found[2])) < _OLDEST:
            raise Failure("no_git", f"git {found[0]} is too old.", _INSTALL)

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For a command whose failure is an answer."""
        try:
            return self.text(*arguments)
        except GitFailure:
            return None

    def ignored(self, paths: Iterable[str]) -> set[str]:
        try:
            return set(fields(self.run("check-ignore", "--stdin", "-z", given=listed(paths))))
        except GitFailure:  # Its way of saying that none is.
            return set()

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents of those of the named objects that exist."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        out = self.run("cat-file", "--batch", given=os.fsencode("\n".join(wanted) + "\n"))
        found, at = {}, 0
        for name in wanted:
            start = out.index(b"\n", at) + 1
            size, at = out[at:start].split()[-1], start
            if size.isdigit():
                found[name] = out[start : start + int(size)]
                at += int(size) + 1
        return found


def listed(paths: Iterable[str]) -> bytes:
    """Input for a command under `--stdin -z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def fields(out: bytes) -> list[str]:
    """The parts of what a command printed under `-z`."""
    return [os.fsdecode(part) for part in out.split(b"\0") if part]


def _end(process: subprocess.Popen[bytes]) -> None:
    """Together with the ssh or credential helper that it started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGTERM)
    process.terminate()
