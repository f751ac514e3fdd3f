"""The git repository that a brain is in: its branch, its trees, and making commits.

Git never touches the brain's files. They are read and written by byheart, under its own lock.
"""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from byheart.machine.git import Git, fields
from byheart.model.refusal import Refusal
from byheart.stores import past

Tree = dict[str, str]
"""By path from the brain: git's mode and object name, with a space between."""

_FILE = "100644"
_SCRATCH_REF = b"refs/byheart/making"
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_STAND_IN = "byheart <byheart@localhost>"


@dataclass(frozen=True)
class Commit:
    subject: str
    changes: Mapping[str, str | None]
    """Entries to set on the first parent's tree, or with None to take out."""


def is_file(entry: str | None) -> bool:
    """As opposed to a symlink or a submodule, which sync carries along and never checks out."""
    return entry is not None and entry.startswith("100")


def difference(old: Tree, new: Tree) -> dict[str, str | None]:
    return {p: new.get(p) for p in sorted(old.keys() | new.keys()) if old.get(p) != new.get(p)}


def find(root: Path) -> Clone | None:
    """A repository around the brain does not count if it ignores the brain."""
    if not (root.is_dir() and past.is_in_git(root)):
        return None
    clone = Clone(root)
    return None if clone.prefix and clone.git.ask("check-ignore", ".") else clone


class Clone:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)
        asked = ("--absolute-git-dir", "--show-object-format", "--show-toplevel", "--show-prefix")
        folder, self._hash, self.top, self.prefix = self.git.text("rev-parse", *asked).split("\n")
        """`prefix` is empty, unless the brain is a folder of a larger repository."""
        self.git_folder = Path(folder)
        self._blobs: dict[str, bytes] = {}
        self._unsaved: set[str] = set()
        self._trees: dict[str | None, Tree] = {None: {}}

    @cached_property
    def config(self) -> dict[str, str]:
        pairs = fields(self.git.run("config", "--list", "-z"))
        return dict(pair.partition("\n")[::2] for pair in pairs)

    @cached_property
    def branch(self) -> str | None:
        return self.git.ask("symbolic-ref", "-q", "--short", "HEAD")

    @property
    def remote(self) -> str:
        named = self.config.get(f"branch.{self.branch}.remote", "")
        return named if f"remote.{named}.url" in self.config else "origin"

    @property
    def url(self) -> str | None:
        return self.config.get(f"remote.{self.remote}.url")

    @property
    def remote_branch(self) -> str:
        tracked = self.config.get(f"branch.{self.branch}.merge", self.branch or "")
        return tracked.removeprefix("refs/heads/")

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.remote_branch}"

    def refuse_if_busy(self) -> None:
        if any((self.git_folder / name).exists() for name in _UNFINISHED):
            message = f"Git is in the middle of a merge or rebase in {self.top}."
            raise Refusal("git_busy", message, "Finish or abort it, then run `byheart sync`.")
        if self.branch is None:
            message = f"The repository at {self.top} is on no branch."
            raise Refusal("git_busy", message, "Switch to one, then run `byheart sync`.")

    def resolve(self, name: str) -> str | None:
        return self.git.ask("rev-parse", "-q", "--verify", f"{name}^{{commit}}")

    def fork(self, one: str | None, *others: str | None) -> str | None:
        """The latest commit that `one` shares with any of the others."""
        known = [other for other in others if other]
        if one in known:
            return one
        return self.git.ask("merge-base", one, *known) if one and known else None

    def tree(self, commit: str | None) -> Tree:
        if commit not in self._trees:
            rows = (
                row.split("\t", 1) for row in fields(self.git.run("ls-tree", "-rz", str(commit)))
            )
            self._trees[commit] = {path: " ".join(about.split()[::2]) for about, path in rows}
        return self._trees[commit]

    def differ_outside(self, one: str | None, other: str | None) -> bool:
        """Whether two commits differ anywhere but in the brain."""
        if not self.prefix or one == other:
            return False
        if one is None or other is None:
            return True
        return bool(self.git.run("diff-tree", "-r", "--name-only", one, other, *self._outside))

    def commits_outside(self, since: str | None, until: str | None) -> bool:
        """Whether any commit in between touches more than the brain, even if one undoes it."""
        if not (self.prefix and since and until):
            return False
        walk = ("rev-list", "-1", "--full-history", "--no-merges", f"{since}..{until}")
        return bool(self.git.run(*walk, *self._outside))

    @property
    def _outside(self) -> tuple[str, ...]:
        return "--", ":/", f":(top,literal,exclude){self.prefix}"

    def load(self, entries: Iterable[str | None]) -> None:
        """Read many files at once, ahead of `read`."""
        names = {entry.split()[1] for entry in entries if entry and is_file(entry)}
        self._blobs |= self.git.blobs(names - self._blobs.keys())

    def read(self, entry: str | None) -> bytes | None:
        if entry is None or not is_file(entry):
            return None
        self.load([entry])
        return self._blobs[entry.split()[1]]

    def entry(self, data: bytes, like: str | None = None) -> str:
        """Name a text. It reaches git only if a commit uses it."""
        name = hashlib.new(self._hash, b"blob %d\0%b" % (len(data), data)).hexdigest()
        if name not in self._blobs:
            self._blobs[name] = data
            self._unsaved.add(name)
        return f"{like.split()[0] if like and is_file(like) else _FILE} {name}"

    @cached_property
    def _author(self) -> str:
        if not (self.config.get("user.email") or os.environ.get("GIT_COMMITTER_EMAIL")):
            return _STAND_IN  # Git would guess one from the host's name.
        return (self.git.ask("var", "GIT_COMMITTER_IDENT") or f"{_STAND_IN} 0 0").rsplit(" ", 2)[0]

    def commit(self, parents: Sequence[str | None], commits: Sequence[Commit]) -> str:
        """Make a run of commits, in one process, and give the last. No branch moves."""
        stream, first = [], [parent for parent in dict.fromkeys(parents) if parent]
        used = {
            entry.split()[1] for commit in commits for entry in commit.changes.values() if entry
        }
        stream += [b"blob\n" + _counted(self._blobs[name]) for name in used & self._unsaved]
        who = os.fsencode(f"committer {self._author} {int(time.time())} {time.strftime('%z')}\n")
        for number, commit in enumerate(commits):
            stream += [b"commit %b\nmark :1\n" % _SCRATCH_REF, who]
            stream.append(_counted(f"{commit.subject}\n".encode()))
            for place, parent in enumerate(() if number else first):
                stream.append(f"{'merge' if place else 'from'} {parent}\n".encode())
            for path, entry in sorted(commit.changes.items(), key=lambda pair: pair[1] is not None):
                start = f"M {entry} " if entry else "D "
                stream.append(start.encode() + _quoted(self.prefix + path) + b"\n")
        stream.append(b"\nget-mark :1\nreset %b\n\ndone\n" % _SCRATCH_REF)
        made = self.git.run("fast-import", "--quiet", "--done", given=b"".join(stream))
        self._unsaved -= used
        return made.decode().strip()

    def move_head(self, old: str | None, new: str) -> None:
        """Fails if someone else has committed meanwhile."""
        if old != new:
            self.git.run("update-ref", "-m", "byheart sync", "HEAD", new, old or "")

    def refresh_index(self) -> None:
        """So that `git status` agrees. What is staged elsewhere in the repository stays."""
        self.git.run("reset", "-q", "--", ".")

    def fetch(self, may_prompt: bool) -> str | None:
        """The remote's latest commit, or None if it has none."""
        # A pattern, since a plain name is an error while the remote is empty.
        spec = f"+refs/heads/{self.remote_branch}*:{self.tracking_ref}*"
        quietly = ("-q", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        self.git.run("fetch", *quietly, "--", self.remote, spec, may_prompt=may_prompt)
        return self.resolve(self.tracking_ref)

    def push(self, commit: str, may_prompt: bool) -> None:
        spec = f"{commit}:refs/heads/{self.remote_branch}"
        self.git.run(
            "push", "-q", "--no-follow-tags", "--", self.remote, spec, may_prompt=may_prompt
        )


def _counted(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _quoted(path: str) -> bytes:
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%b"' % escaped
