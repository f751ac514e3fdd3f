"""The git repository that a brain is in: its branch, its trees, and making commits.

Git never touches the brain's files. They are read and written by byheart, under its own lock.
An "entry" is a file in a git tree: its mode and its object name, with a space between.
"""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from byheart.jobs.sync.signing import Signer
from byheart.machine.git import Git, fields
from byheart.model.refusal import Refusal
from byheart.stores import git_history

Tree = dict[str, str]
"""The entry of each file in a commit, by its path in the brain."""

_FILE_MODE = "100644"
_SCRATCH_REF = b"refs/byheart/making"
_SIGNS_OF_UNFINISHED_WORK = (
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
)
_DEFAULT_AUTHOR = "byheart <byheart@localhost>"


@dataclass(frozen=True)
class Commit:
    """A commit that has yet to be made."""

    subject: str
    changes: Mapping[str, str | None]
    """The entries to set in the first parent's tree, by path. None deletes a file."""


def is_file(entry: str | None) -> bool:
    """Return whether an entry is a regular file. Sync never checks out symlinks or submodules."""
    return entry is not None and entry.startswith("100")


def difference(old: Tree, new: Tree) -> dict[str, str | None]:
    """Return the new entry of each path that differs, or None for a deleted one."""
    paths = sorted(old.keys() | new.keys())
    return {path: new.get(path) for path in paths if old.get(path) != new.get(path)}


def find_clone(root: Path, may_prompt: bool = False) -> Clone | None:
    """Return the repository that a brain is in, or None. One that ignores it does not count."""
    if not (root.is_dir() and git_history.is_in_git(root)):
        return None
    clone = Clone(root, may_prompt)
    if clone.prefix and clone.git.ask("check-ignore", "."):
        return None
    return clone


class Clone:
    """The repository that holds the brain at `root`.

    `top` is the repository's own root. `prefix` is the brain's path from there, which is empty
    unless the brain is a folder of a larger repository. `may_prompt` lets git ask for a password
    or a passphrase.
    """

    def __init__(self, root: Path, may_prompt: bool = False) -> None:
        self.root = root
        self._may_prompt = may_prompt
        self.git = Git(root)
        options = ("--absolute-git-dir", "--show-object-format", "--show-toplevel", "--show-prefix")
        answers = self.git.text("rev-parse", *options).split("\n")
        folder, self._hash, self.top, self.prefix = answers
        self.git_folder = Path(folder)
        self._blobs: dict[str, bytes] = {}
        self._unsaved: set[str] = set()
        self._trees: dict[str | None, Tree] = {None: {}}

    @cached_property
    def config(self) -> dict[str, str]:
        """Git's settings for this repository."""
        config = {}
        for setting in fields(self.git.run("config", "--list", "-z")):
            name, _, value = setting.partition("\n")
            config[name] = value
        return config

    @cached_property
    def branch(self) -> str | None:
        """The current branch, or None if HEAD is detached."""
        return self.git.ask("symbolic-ref", "-q", "--short", "HEAD")

    @property
    def remote(self) -> str:
        """The name of the branch's remote, or "origin" if it has none."""
        named = self.config.get(f"branch.{self.branch}.remote", "")
        return named if f"remote.{named}.url" in self.config else "origin"

    @property
    def url(self) -> str | None:
        """The remote's URL, or None if there is no remote."""
        return self.config.get(f"remote.{self.remote}.url")

    @property
    def remote_branch(self) -> str:
        """The name of the remote's branch that this one syncs with."""
        tracked = self.config.get(f"branch.{self.branch}.merge", self.branch or "")
        return tracked.removeprefix("refs/heads/")

    @property
    def tracking_ref(self) -> str:
        """The local ref that records where the remote's branch was last seen."""
        return f"refs/remotes/{self.remote}/{self.remote_branch}"

    def refuse_if_busy(self) -> None:
        """Refuse if a merge or rebase is unfinished, or HEAD is detached."""
        if any((self.git_folder / name).exists() for name in _SIGNS_OF_UNFINISHED_WORK):
            message = f"Git is in the middle of a merge or rebase in {self.top}."
            raise Refusal("git_busy", message, "Finish or abort it, then run `byheart sync`.")
        if self.branch is None:
            message = f"The repository at {self.top} is on no branch."
            raise Refusal("git_busy", message, "Switch to one, then run `byheart sync`.")

    def resolve(self, name: str) -> str | None:
        """Return the commit that a name refers to, or None."""
        return self.git.ask("rev-parse", "-q", "--verify", f"{name}^{{commit}}")

    def merge_base(self, one: str | None, *others: str | None) -> str | None:
        """Return the latest commit that `one` shares with any of the others, or None."""
        known = [other for other in others if other]
        if one in known:
            return one
        return self.git.ask("merge-base", one, *known) if one and known else None

    def tree(self, commit: str | None) -> Tree:
        """Return the brain's files in a commit. None gives an empty tree."""
        if commit not in self._trees:
            tree = {}
            for row in fields(self.git.run("ls-tree", "-rz", str(commit))):
                details, path = row.split("\t", 1)
                mode, _, object_name = details.split()
                tree[path] = f"{mode} {object_name}"
            self._trees[commit] = tree
        return self._trees[commit]

    def differ_outside(self, one: str | None, other: str | None) -> bool:
        """Return whether two commits differ anywhere outside the brain."""
        if not self.prefix or one == other:
            return False
        if one is None or other is None:
            return True
        return bool(
            self.git.run("diff-tree", "-r", "--name-only", one, other, *self._outside_pathspec)
        )

    def commits_outside(self, since: str | None, until: str | None) -> bool:
        """Return whether any commit in between changes a file outside the brain."""
        if not (self.prefix and since and until):
            return False
        walk = ("rev-list", "-1", "--full-history", "--no-merges", f"{since}..{until}")
        return bool(self.git.run(*walk, *self._outside_pathspec))

    @property
    def _outside_pathspec(self) -> tuple[str, ...]:
        return "--", ":/", f":(top,literal,exclude){self.prefix}"

    def load(self, entries: Iterable[str | None]) -> None:
        """Prefetch these files with one git process, for `read`."""
        names = {_object_name(entry) for entry in entries if entry and is_file(entry)}
        self._blobs |= self.git.blobs(names - self._blobs.keys())

    def read(self, entry: str | None) -> bytes | None:
        """Return an entry's bytes, or None if it is not a regular file."""
        if entry is None or not is_file(entry):
            return None
        self.load([entry])
        return self._blobs[_object_name(entry)]

    def entry(self, data: bytes, like: str | None = None) -> str:
        """Return an entry for these bytes, with the mode of `like` if that is a file.

        The bytes reach git only if a commit uses the entry.
        """
        name = hashlib.new(self._hash, b"blob %d\0%b" % (len(data), data)).hexdigest()
        if name not in self._blobs:
            self._blobs[name] = data
            self._unsaved.add(name)
        mode = like.split()[0] if like and is_file(like) else _FILE_MODE
        return f"{mode} {name}"

    @cached_property
    def _author(self) -> str:
        if not (self.config.get("user.email") or os.environ.get("GIT_COMMITTER_EMAIL")):
            return _DEFAULT_AUTHOR  # Git would guess one from the host's name.
        identity = self.git.ask("var", "GIT_COMMITTER_IDENT")  # "Name <email> time zone"
        return identity.rsplit(" ", 2)[0] if identity else _DEFAULT_AUTHOR

    def commit(self, parents: Sequence[str | None], commits: Sequence[Commit]) -> str:
        """Make a chain of commits with one `git fast-import`, and return the last.

        `parents` are those of the first commit. No branch moves. The commits are signed if git
        is set to do that.
        """
        known_parents = list(filter(None, dict.fromkeys(parents)))
        used = {
            _object_name(entry) for commit in commits for entry in commit.changes.values() if entry
        }
        stream = [b"blob\n" + _data_block(self._blobs[name]) for name in used & self._unsaved]
        committer = f"committer {self._author} {int(time.time())} {time.strftime('%z')}\n"
        for number, commit in enumerate(commits):
            stream += [b"commit %b\nmark :1\n" % _SCRATCH_REF, os.fsencode(committer)]
            stream.append(_data_block(f"{commit.subject}\n".encode()))
            if number == 0:
                stream += _parent_commands(known_parents)
            stream += self._file_commands(commit)
        stream.append(b"\nget-mark :1\nreset %b\n\ndone\n" % _SCRATCH_REF)
        output = self.git.run("fast-import", "--quiet", "--done", given=b"".join(stream))
        self._unsaved -= used
        last = output.decode().strip()
        signer = Signer(self.git, self.git_folder, self.config, self._author, self._may_prompt)
        if signer.is_wanted:  # fast-import cannot sign.
            return signer.sign(last, known_parents, [commit.subject for commit in commits])
        return last

    def _file_commands(self, commit: Commit) -> Iterator[bytes]:
        """Yield fast-import's commands for a commit's files, deletions first."""
        for path in sorted(commit.changes, key=lambda path: commit.changes[path] is not None):
            entry = commit.changes[path]
            command = f"M {entry} " if entry else "D "
            yield command.encode() + _quoted(self.prefix + path) + b"\n"

    def move_head(self, old: str | None, new: str) -> None:
        """Move the branch from `old` to `new`. Fails if someone else has committed meanwhile."""
        if old != new:
            self.git.run("update-ref", "-m", "byheart sync", "HEAD", new, old or "")

    def refresh_index(self) -> None:
        """Make git's index match HEAD for the brain. What is staged outside it stays staged."""
        self.git.run("reset", "-q", "--", ".")

    def fetch(self) -> str | None:
        """Fetch the remote's branch, and return its latest commit, or None if it has none."""
        # A pattern, since a plain name is an error while the remote is empty.
        spec = f"+refs/heads/{self.remote_branch}*:{self.tracking_ref}*"
        options = ("-q", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        self.git.run("fetch", *options, "--", self.remote, spec, may_prompt=self._may_prompt)
        return self.resolve(self.tracking_ref)

    def push(self, commit: str) -> None:
        """Push a commit to the remote's branch, never by force."""
        spec = f"{commit}:refs/heads/{self.remote_branch}"
        self.git.run(
            "push", "-q", "--no-follow-tags", "--", self.remote, spec, may_prompt=self._may_prompt
        )


def _object_name(entry: str) -> str:
    _, name = entry.split()
    return name


def _parent_commands(parents: Sequence[str]) -> Iterator[bytes]:
    """Yield fast-import's commands for a commit's parents."""
    for number, parent in enumerate(parents):
        command = "from" if number == 0 else "merge"
        yield f"{command} {parent}\n".encode()


def _data_block(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _quoted(path: str) -> bytes:
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%b"' % escaped
