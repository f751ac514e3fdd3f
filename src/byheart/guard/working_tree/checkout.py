"""Read a checkout's state from git, which is kept from running any program of the project's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from byheart.machine import stash
from byheart.machine.git import Git, fields
from byheart.machine.projects import git_folders

_SECONDS = 3
_MARKS_OF_MERGING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD", "SQUASH_MSG")
_OWN_COMMITS = ("commit:", "commit (initial):", "commit (amend):")
_COMMIT_ID = re.compile(r"^(?:commit )?([0-9a-f]{40,64})$", re.MULTILINE)


class Checkout:
    """One checkout. Files are named by their absolute paths. Raises `Failure` if git fails."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._own_folder, self._shared_folder = git_folders(root)
        self._reflog = os.path.join(self._own_folder, "logs", "HEAD")

    @cached_property
    def _git(self) -> Git:
        """Git, with each filter that its settings define switched off."""
        plain = Git(Path(self.root), seconds=_SECONDS, fix="")
        names = fields(plain.run("config", "--list", "--name-only", "-z"))
        filters = [name for name in names if name.startswith("filter.")]
        environment = {"GIT_NO_LAZY_FETCH": "1", "GIT_CONFIG_COUNT": str(len(filters))}
        for number, name in enumerate(filters):
            environment[f"GIT_CONFIG_KEY_{number}"] = name
            environment[f"GIT_CONFIG_VALUE_{number}"] = ""
        return Git(Path(self.root), environment=environment, seconds=_SECONDS, fix="")

    @cached_property
    def status(self) -> dict[str, str]:
        """Git's two letters for each changed file: its state in the index, and then on disk."""
        options = ("--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        letters: dict[str, str] = {}
        for entry in fields(self._git.run("status", "--porcelain", "-z", *options)):
            if not entry.endswith("/"):  # That is another repository, inside this one.
                letters.setdefault(self._absolute(entry[3:]), entry[:2])
        return letters

    def head(self) -> str | None:
        """Return the id of the commit that is checked out, or None before the first."""
        return self._git.ask("rev-parse", "--verify", "--quiet", "HEAD")

    def reflog_size(self) -> int:
        """Return a mark of how far HEAD's log goes now, for `before_own_commits`."""
        return stash.size(self._reflog)

    def before_own_commits(self, reflog_size: int) -> str | None:
        """Return what HEAD was before the latest plain commits since a mark, or None if unborn.

        It looks back no further than the last pull, merge, reset or switch.
        """
        base: str | None = "HEAD"
        entries = stash.utf8_text(stash.read(self._reflog)[reflog_size:]).splitlines()
        for entry in reversed(entries):
            ids, _, message = entry.partition("\t")
            old, _, rest = ids.partition(" ")
            if message.startswith(_OWN_COMMITS):
                base = old if old.strip("0") else None
            elif not rest.startswith(old):
                break
        return base

    def committed_since(self, base: str | None) -> list[str]:
        """Return the files that differ between a commit, or else nothing at all, and HEAD."""
        if base == "HEAD":
            return []
        if base is None:
            return self._listed("ls-tree", "-r", "--name-only", "-z", "HEAD")
        return self._listed("diff-tree", "-r", "--name-only", "-z", base, "HEAD")

    def in_last_commit(self) -> list[str]:
        """Return the files that HEAD's commit changed."""
        options = ("-r", "--root", "--no-commit-id", "--name-only", "-z")
        return self._listed("diff-tree", *options, "HEAD") if self.head() else []

    def being_merged(self) -> list[str]:
        """Return the commits that an unfinished merge, rebase or cherry-pick is bringing in."""
        marks = (stash.read(os.path.join(self._own_folder, name)) for name in _MARKS_OF_MERGING)
        return [id for mark in marks for id in _COMMIT_ID.findall(stash.utf8_text(mark))[:1]]

    def stashes(self) -> list[str]:
        """Return the ids of the stashes. They can still be read after one is popped."""
        entries = stash.read_lines(os.path.join(self._shared_folder, "logs", "refs", "stash"))
        return [id for entry in entries for id in entry.split()[1:2]]

    def contents(self, revision: str | None, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the bytes of those of the files that a commit has. `:0` names the index."""
        if revision is None:
            return {}
        names = {path: f"{revision}:{self._relative(path)}" for path in paths if "\n" not in path}
        blobs = self._git.blobs(names.values())
        return {path: blobs[name] for path, name in names.items() if name in blobs}

    def _listed(self, *arguments: str) -> list[str]:
        return [self._absolute(name) for name in fields(self._git.run(*arguments))]

    def _absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def _relative(self, path: str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")
