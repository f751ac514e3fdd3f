"""What a checkout's own files say of its branches and settings. Starting git would be slow."""

from __future__ import annotations

import os

from byheart.machine import places, stash
from byheart.machine.projects import git_folders

HEADS = "refs/heads/"
_REFTABLE_HEAD = ".invalid"
"""The branch that `HEAD` names in a repository whose refs are in a binary format."""
_SWITCH_IN_LOG = "\tcheckout: moving from "
_GIT_SECONDS = 2


class GitFiles:
    """The files of one checkout, which may be a worktree or a submodule."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._own, self._shared = git_folders(root)

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None if HEAD is detached."""
        head = "".join(stash.read_lines(os.path.join(self._own, "HEAD")))
        ref = head.removeprefix("ref:").strip()
        if ref == HEADS + _REFTABLE_HEAD:
            ref = self._ask_git("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix(HEADS) if ref.startswith(HEADS) else None

    def previous_branch(self) -> str | None:
        """Return what `git switch -` would go back to, or None if the log does not say."""
        for line in reversed(stash.read_lines(os.path.join(self._own, "logs", "HEAD"))):
            if _SWITCH_IN_LOG in line:
                return line.partition(_SWITCH_IN_LOG)[2].partition(" ")[0]
        return None

    def has_branch(self, name: str) -> bool:
        """Return whether there is a branch of this name, here or on `origin`."""
        return self.has_ref(HEADS + name) or self.has_ref(f"refs/remotes/origin/{name}")

    def has_ref(self, ref: str) -> bool:
        """Return whether there is a ref of this full name, such as `refs/tags/v1`."""
        if os.path.isdir(os.path.join(self._shared, "reftable")):
            return bool(self._ask_git("show-ref", "--verify", ref))
        if os.path.isfile(os.path.join(self._shared, ref)):
            return True
        packed = stash.read(os.path.join(self._shared, "packed-refs"))
        return f" {ref}\n".encode(errors="replace") in packed

    def settings(self) -> dict[str, list[str]]:
        """Return the values of each of the user's and the repository's settings, the last in force.

        Names are as `setting_name` gives them. Files that a config includes are not read.
        """
        home = places.home()
        config_home = os.getenv("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        files = [os.path.join(config_home, "git", "config"), os.path.join(home, ".gitconfig")]
        if chosen_file := os.getenv("GIT_CONFIG_GLOBAL"):
            files = [chosen_file]
        files += [os.path.join(self._shared, "config"), os.path.join(self._own, "config.worktree")]
        settings: dict[str, list[str]] = {}
        for file in files:
            for name, value in _read_config(file):
                settings.setdefault(name, []).append(value)
        return settings

    def _ask_git(self, *arguments: str) -> str:
        """Return what a git command prints, or an empty string if it fails."""
        import subprocess

        command = ["git", "-C", self._root, *arguments]
        try:
            result = subprocess.run(command, capture_output=True, timeout=_GIT_SECONDS, check=False)
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return ""
        return stash.utf8_text(result.stdout).strip()


def setting_name(written: str) -> str:
    """Return `branch.Fix.pushremote` for `Branch.Fix.pushRemote`: only the middle has case."""
    section, _, rest = written.partition(".")
    subsection, dot, key = rest.rpartition(".")
    return f"{section.lower()}.{subsection}{dot}{key.lower()}"


def _read_config(file: str) -> list[tuple[str, str]]:
    """Return each name and value in a config file. Values are cut at a comment's mark."""
    pairs = []
    section = ""
    for line in map(str.strip, stash.read_lines(file)):
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            section = ".".join(part.strip('"') for part in header.split(maxsplit=1))
        key, equals, value = line.partition("#")[0].partition(";")[0].partition("=")
        if key.strip():
            name = setting_name(f"{section}.{key.strip()}")
            pairs.append((name, value.strip().strip('"') if equals else "true"))
    return pairs
