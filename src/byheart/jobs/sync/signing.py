"""Sign the commits that sync makes, if git's `commit.gpgsign` asks for that."""

from __future__ import annotations

import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from byheart.machine.git import Git, GitFailure
from byheart.model.refusal import Refusal

_SECONDS = 10
"""The time allowed for one signature with nobody there. A key that wants a touch takes longer."""


@dataclass(frozen=True)
class Signer:
    """Makes signed commits in one repository, with the key and format that git is set to use."""

    git: Git
    git_folder: Path
    config: Mapping[str, str]
    author: str
    """As `Name <email>`."""
    may_prompt: bool

    @property
    def is_wanted(self) -> bool:
        """Whether git is set to sign commits here."""
        if "commit.gpgsign" not in self.config:
            return False
        return self.git.text("config", "--type=bool", "commit.gpgsign") == "true"

    def sign(self, last: str, parents: Sequence[str], subjects: Sequence[str]) -> str:
        """Make a signed copy of the chain of commits that ends at `last`, and return its end.

        `parents` are those of the first commit, and `subjects` has one for each commit.
        """
        walk = ("log", "--first-parent", "--reverse", f"-{len(subjects)}", "--format=%T", last)
        trees = self.git.text(*walk, "--").split()
        with self._options() as options:
            for tree, subject in zip(trees, subjects, strict=True):
                parents = [self._commit(options, tree, parents, subject)]
        return parents[0]

    def _commit(self, options: list[str], tree: str, parents: Sequence[str], subject: str) -> str:
        """Make one signed commit and return it, or refuse."""
        name, _, email = self.author.removesuffix(">").rpartition(" <")
        identity = {
            "GIT_AUTHOR_NAME": name,
            "GIT_AUTHOR_EMAIL": email,
            "GIT_COMMITTER_NAME": name,
            "GIT_COMMITTER_EMAIL": email,
        }
        git = replace(self.git, environment=identity, seconds=_SECONDS)
        command = [*options, "commit-tree", "-S", tree]
        for parent in parents:
            command += ["-p", parent]
        try:
            commit = git.run(*command, given=f"{subject}\n".encode(), may_prompt=self.may_prompt)
        except GitFailure as failure:
            raise Refusal(
                "cannot_sign",
                f"Git is set to sign commits, and could not: {failure.said}. Nothing is lost.",
                "Run `byheart sync` at a terminal, where git can ask for your passphrase. To sync "
                f"unsigned, run `git config commit.gpgsign false` in {self.git.folder}.",
            ) from None
        return commit.decode().strip()

    @contextmanager
    def _options(self) -> Iterator[list[str]]:
        """Yield git's options for signing. With nobody there, they keep GnuPG from asking.

        GnuPG asks in a window, which needs no terminal. Only a flag stops that, and git takes a
        program with no flags, so it is given a script.
        """
        program = self.config.get("gpg.openpgp.program") or self.config.get("gpg.program") or "gpg"
        if self.may_prompt or not os.path.basename(program).startswith("gpg"):
            yield []
            return
        with tempfile.TemporaryDirectory(dir=self.git_folder) as folder:
            script = Path(folder, "gpg")
            command = f'exec {shlex.quote(os.path.expanduser(program))} --pinentry-mode=error "$@"'
            script.write_bytes(os.fsencode(f"#!/bin/sh\n{command}\n"))
            script.chmod(0o700)
            yield ["-c", f"gpg.openpgp.program={script}"]
