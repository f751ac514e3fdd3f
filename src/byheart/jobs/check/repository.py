"""Reading a git repository, by plumbing commands that no diff setting can alter."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from byheart.machine.git import Git, GitFailure
from byheart.model.refusal import Failure, Refusal

_REGULAR = "100644"
_OTHER = "120000"
_ABSENT = "000000"
_CHUNK = 1024 * 1024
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
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Change:
    """An addition has no `before` and a deletion no `after`; in a rename their paths differ."""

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
        return {entry.path for entry in (self.before, self.after) if entry}


@contextmanager
def opened(folder: str) -> Iterator[Repository]:
    """The repository that a folder is in."""
    try:
        root = Git(Path(folder), isolated=False).text("rev-parse", "--show-toplevel")
    except GitFailure as failure:
        complaint = failure.said.removeprefix("fatal: ")
        message = f"This folder is in no checkout that git can read: {complaint}."
        fix = "Run it in the working tree of a git repository."
        raise Refusal("no_repository", message, fix) from None
    with ExitStack() as closing:
        yield Repository(os.path.normpath(root), closing)


class Repository:
    def __init__(self, root: str, closing: ExitStack) -> None:
        self.root = root
        self._closing = closing
        # Not isolated: in a pre-commit hook, GIT_INDEX_FILE names what is being committed.
        self._git = Git(Path(root), isolated=False, fix="See what `git status` and `git fsck` say.")

    def commit(self, revision: str) -> str | None:
        """The full name of the commit that a revision means, if there is one."""
        if revision.startswith(("-", "^")):
            return None
        # In two steps, as a suffix would become part of a revision such as `:/text`.
        name = self._git.ask("rev-parse", "--quiet", "--verify", revision)
        return name and self._git.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def parents(self, commit: str) -> list[str]:
        """As the commit records them, even where a shallow clone lacks them."""
        header = self._output("cat-file", "commit", commit).partition("\n\n")[0]
        return [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        return self._git.ask("merge-base", one, other)

    @property
    def is_shallow(self) -> bool:
        return self._git.ask("rev-parse", "--is-shallow-repository") == "true"

    def changes(self, start: str | None, end: str) -> list[Change]:
        """From one commit, or from nothing, to another."""
        return self._changes("diff-tree", *_DIFF, start or self._empty_tree(), end)

    def staged_changes(self, start: str | None) -> list[Change]:
        staged = ("diff-index", "--cached", "--ita-invisible-in-index")
        return self._changes(*staged, *_DIFF, start or self._empty_tree())

    def committed(self, commit: str, *under: str) -> list[Entry]:
        rows = self._rows("ls-tree", "-r", "-z", commit, "--", *under)
        return [Entry(path, mode, blob) for (mode, _, blob), path in rows]

    def staged(self, *under: str) -> list[Entry]:
        rows = self._rows("ls-files", "--stage", "-z", "--", *under)
        return [Entry(path, mode, blob) for (mode, blob, _), path in rows]

    def working(self, *under: str, ignored: bool = False) -> list[Entry]:
        """What is tracked or could be, as it now stands. Only what differs is read from disk."""
        entries = {entry.path: entry for entry in self.staged(*under)}
        skipping = () if ignored else ("--exclude-standard",)
        listed = self._output("ls-files", "-z", "--modified", "--others", *skipping, "--", *under)
        for path in listed.split("\0")[:-1]:
            file = os.path.join(self.root, os.path.normpath(path))
            if os.path.isfile(file) and os.path.realpath(file) == file:
                entries[path] = Entry(path, _REGULAR)
            elif os.path.lexists(file):
                entries[path] = Entry(path, _OTHER)
            else:
                entries.pop(path, None)
        return list(entries.values())

    def read(self, entry: Entry, most: int) -> bytes:
        """Up to `most` bytes of a file. Raises OSError for one on disk that cannot be read."""
        if entry.blob is None:
            with Path(self.root, entry.path).open("rb") as file:
                return file.read(most)
        asking, answering = self._blobs.stdin, self._blobs.stdout
        assert asking and answering
        asking.write(f"{entry.blob}\n".encode())
        asking.flush()
        header = answering.readline().split()
        if len(header) != 3:
            message = f"git does not have the contents of {entry.path}."
            raise Failure("git_failed", message, "Fetch them, or see what `git fsck` says.")
        size = int(header[2])
        data = answering.read(min(size, most))
        left = size + 1 - len(data)  # A newline follows.
        while left and (skipped := answering.read(min(left, _CHUNK))):
            left -= len(skipped)
        return data

    @cached_property
    def _blobs(self) -> subprocess.Popen[bytes]:
        process = self._git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
        return self._closing.enter_context(process)

    def _empty_tree(self) -> str:
        return self._output("hash-object", "-t", "tree", "--stdin").strip()

    def _changes(self, *arguments: str) -> list[Change]:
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
        for row in self._output(*arguments).split("\0")[:-1]:
            about, _, path = row.partition("\t")
            yield about.split(), path

    def _output(self, *arguments: str) -> str:
        return self._git.run(*arguments).decode("utf-8", "surrogateescape")
