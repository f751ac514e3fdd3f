"""Read a git repository, by plumbing commands that no diff setting can alter."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from byheart.machine.files import read_within
from byheart.machine.git import Git, GitFailure
from byheart.model.encoding import decode
from byheart.model.refusal import Failure, Refusal

_REGULAR = "100644"
_NOT_A_FILE = "120000"
_ABSENT = "000000"
_CHUNK = 1024 * 1024
_SCISSORS = " ------------------------ >8 ------------------------\n"
_DIFF = ("-r", "-z", "--raw", "--no-abbrev", "-M", "-l2000", "--ignore-submodules=none")


@dataclass(frozen=True)
class Entry:
    """One version of a file, a symlink or a submodule."""

    path: str
    mode: str
    blob: str | None = None
    """None for what is read from the working tree."""

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file."""
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Change:
    """A change to one file. An addition has no `before`, and a deletion no `after`."""

    before: Entry | None
    after: Entry | None

    @property
    def path(self) -> str:
        """Where the file is now, or was until it was deleted."""
        entry = self.after or self.before
        assert entry
        return entry.path

    @property
    def paths(self) -> set[str]:
        """Its one path, or both for a rename."""
        return {entry.path for entry in (self.before, self.after) if entry}


@dataclass(frozen=True)
class Message:
    """A commit's message. One that is still being written has no `commit`."""

    text: str
    is_merge: bool
    commit: str | None = None


@contextmanager
def opened(folder: str) -> Iterator[Repository]:
    """Open the repository that a folder is in."""
    git = Git(Path(folder), isolated=False, fix="Run it in the working tree of a git repository.")
    try:
        root = git.text("rev-parse", "--show-toplevel")
    except GitFailure as failure:
        complaint = failure.said.removeprefix("fatal: ")
        message = f"This folder is in no checkout that git can read: {complaint}."
        raise Refusal("no_repository", message, failure.fix) from None
    with ExitStack() as closing:
        yield Repository(os.path.normpath(root), closing)


class Repository:
    """A checkout's commits, index and working tree."""

    def __init__(self, root: str, closing: ExitStack) -> None:
        self.root = root
        self._closing = closing
        # Not isolated: in a pre-commit hook, GIT_INDEX_FILE names what is being committed.
        self._git = Git(Path(root), isolated=False, fix="See what `git status` and `git fsck` say.")

    def commit(self, revision: str) -> str | None:
        """Return the full name of the commit that a revision means, or None."""
        if revision.startswith(("-", "^")):
            return None
        # In two steps, as a suffix would become part of a revision such as `:/text`.
        name = self._git.ask("rev-parse", "--quiet", "--verify", revision)
        return name and self._git.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def parents(self, commit: str) -> list[str]:
        """Return a commit's parents, even those that a shallow clone lacks."""
        header = self._output("cat-file", "commit", commit).partition("\n\n")[0]
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        """Return the commit at which two histories fork, or None."""
        return self._git.ask("merge-base", one, other)

    @property
    def is_shallow(self) -> bool:
        """Whether the clone lacks some of its history."""
        return self._git.ask("rev-parse", "--is-shallow-repository") == "true"

    def changes(self, start: str | None, end: str) -> list[Change]:
        """Return the changes from one commit, or from nothing, to another."""
        return self._changes("diff-tree", *_DIFF, start or self._empty_tree(), end)

    def staged_changes(self, start: str | None) -> list[Change]:
        """Return the changes from a commit, or from nothing, to the index."""
        staged = ("diff-index", "--cached", "--ita-invisible-in-index")
        return self._changes(*staged, *_DIFF, start or self._empty_tree())

    def messages(self, *revisions: str) -> list[Message]:
        """Return the messages of the commits that `git rev-list` selects, oldest first."""
        options = ("--reverse", "--encoding=UTF-8", "--format=%P%n%B%x00")
        messages = []
        for record in self._output("rev-list", *options, *revisions, "--").split("\0\n")[:-1]:
            heading, parents, text = record.split("\n", 2)
            messages.append(Message(text, " " in parents, heading.removeprefix("commit ")))
        return messages

    def draft_message(self, path: str) -> Message:
        """Return the message in a file, less the comments and the diff that git will cut."""
        try:
            data = read_within(Path(path))
        except OSError as error:
            message = f"The commit message in {path} cannot be read: {error.strerror}."
            raise Refusal("unreadable", message, "Name the file that git gives the hook.") from None
        above_scissors = decode(data).text.partition(_SCISSORS)[0]
        text = self._git.run("stripspace", "--strip-comments", given=above_scissors.encode())
        return Message(text.decode(), is_merge=self.commit("MERGE_HEAD") is not None)

    def committed(self, commit: str, *under: str) -> list[Entry]:
        """Return a commit's entries, or only those under some paths."""
        rows = self._rows("ls-tree", "-r", "-z", commit, "--", *under)
        return [Entry(path, mode, blob) for (mode, _, blob), path in rows]

    def staged(self, *under: str) -> list[Entry]:
        """Return the index's entries, or only those under some paths."""
        rows = self._rows("ls-files", "--stage", "-z", "--", *under)
        return [Entry(path, mode, blob) for (mode, blob, _), path in rows]

    def working(self, *under: str, ignored: bool = False) -> list[Entry]:
        """Return the working tree's entries. Only those unlike the index are read from disk."""
        entries = {entry.path: entry for entry in self.staged(*under)}
        skipping = () if ignored else ("--exclude-standard",)
        listed = self._output("ls-files", "-z", "--modified", "--others", *skipping, "--", *under)
        for path in listed.split("\0")[:-1]:
            file = os.path.join(self.root, os.path.normpath(path))
            if os.path.isfile(file) and os.path.realpath(file) == file:
                entries[path] = Entry(path, _REGULAR)
            elif os.path.lexists(file):
                entries[path] = Entry(path, _NOT_A_FILE)
            else:
                entries.pop(path, None)
        return list(entries.values())

    def read(self, entry: Entry, most: int) -> bytes:
        """Return up to `most` bytes of a file. Raises OSError if one on disk is unreadable."""
        if entry.blob is None:
            with Path(self.root, entry.path).open("rb") as file:
                return file.read(most)
        requests, replies = self._blobs.stdin, self._blobs.stdout
        assert requests and replies
        requests.write(f"{entry.blob}\n".encode())
        requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            message = f"git does not have the contents of {entry.path}."
            raise Failure("git_failed", message, "Fetch them, or see what `git fsck` says.")
        size = int(header[2])
        data = replies.read(min(size, most))
        left = size + 1 - len(data)  # A newline follows.
        while left and (skipped := replies.read(min(left, _CHUNK))):
            left -= len(skipped)
        return data

    @cached_property
    def _blobs(self) -> subprocess.Popen[bytes]:
        process = self._git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
        return self._closing.enter_context(process)

    def _empty_tree(self) -> str:
        return self._output("hash-object", "-t", "tree", "--stdin").strip()

    def _changes(self, *arguments: str) -> list[Change]:
        """Run a raw diff, and return its changes."""
        changes = []
        fields = iter(self._output(*arguments, "--").split("\0")[:-1])
        for field in fields:
            old_mode, new_mode, old_blob, new_blob, status = field.removeprefix(":").split()
            old_path = next(fields)
            new_path = next(fields) if status.startswith("R") else old_path
            if status == "U":
                message = f"{old_path} has a merge conflict, so nothing is staged for it."
                raise Refusal("unmerged", message, "Resolve it and `git add` it.")
            before = None if old_mode == _ABSENT else Entry(old_path, old_mode, old_blob)
            after = None if new_mode == _ABSENT else Entry(new_path, new_mode, new_blob)
            changes.append(Change(before, after))
        return changes

    def _rows(self, *arguments: str) -> Iterator[tuple[list[str], str]]:
        """Run a listing, and yield each row's fields and path."""
        for row in self._output(*arguments).split("\0")[:-1]:
            about, _, path = row.partition("\t")
            yield about.split(), path

    def _output(self, *arguments: str) -> str:
        return self._git.run(*arguments).decode("utf-8", "surrogateescape")
