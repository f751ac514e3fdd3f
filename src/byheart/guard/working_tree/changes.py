"""The files that have changed in a checkout during a conversation, with their earlier texts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from byheart.guard.texts import read_text, text_of
from byheart.guard.working_tree.checkout import Checkout
from byheart.guard.working_tree.history import History, is_as_found
from byheart.machine.conversation import RAN_STASH

_MOST_STASHES = 10


@dataclass(frozen=True)
class FileChange:
    """One file's text before and after. It is empty where there is no file, or no known text."""

    path: str
    before: str
    after: str
    is_new: bool
    is_deleted: bool


class TreeChanges:
    """What has changed in one checkout: since its last commit, or since the conversation began."""

    def __init__(self, checkout: Checkout, history: History, with_own_commits: bool) -> None:
        self._checkout = checkout
        self._history = history
        self._baseline = history.baseline(checkout)
        self._base: str | None = "HEAD"
        if with_own_commits:
            self._base = checkout.before_own_commits(self._baseline.reflog_size)

    @cached_property
    def paths(self) -> list[str]:
        """Every file that differs from the base commit, whoever changed it and whenever."""
        return sorted({*self._checkout.status, *self._checkout.committed_since(self._base)})

    def by_the_agent(self) -> list[str]:
        """Return the files that the conversation's own calls changed."""
        if self._checkout.being_merged():
            return []
        changes = self.changes_to(dict.fromkeys(self.paths, True))
        return [
            change.path
            for change in changes
            if self._history.changed_in_a_call(change.path)
            and not (change.after and change.after in self.texts_from_elsewhere(change))
        ]

    def changes_to(self, is_on_disk: Mapping[str, bool]) -> Iterator[FileChange]:
        """Yield the change to each of these files, as it is on disk or else as it is staged."""
        baseline = self._baseline
        paths = [path for path in is_on_disk if not is_as_found(baseline, path)]
        committed = self._checkout.contents(self._base, paths)
        staged = self._checkout.contents(":0", [path for path in paths if not is_on_disk[path]])
        for path in paths:
            before = baseline.texts.get(path, text_of(committed.get(path, b"")))
            if is_on_disk[path]:
                exists = os.path.lexists(path)
                after = read_text(path, self._checkout.root) if exists else ""
            else:
                exists = path in staged
                after = text_of(staged.get(path, b""))
            existed = bool(baseline.stamps.get(path, path in committed))
            if before is None or after is None:
                yield FileChange(path, "", "", not existed, not exists)
            elif before != after or exists != existed:
                yield FileChange(path, before, after, not existed, not exists)

    def text_from_outside(self, change: FileChange) -> str | None:
        """Return a file's text after its last change outside the conversation's calls, if any."""
        if change.path not in self._baseline.edited_outside:
            return None
        kept = self._baseline.edited_outside[change.path]
        return change.after if kept is None else kept

    def texts_from_elsewhere(self, change: FileChange) -> Iterator[str]:
        """Yield the texts that a pull, merge, switch, stash or rename may have given a file."""
        for texts in self._other_versions:
            if (text := texts.get(change.path)) is not None:
                yield text
        if change.is_new:
            lines = set(change.after.splitlines())
            for text, its_lines in self._removed_texts:
                if _is_mostly_in(lines, its_lines):
                    yield text

    def may_have_moved(self, deleted: FileChange) -> bool:
        """Return whether a file is gone because it was renamed, or because a merge removes it."""
        lines = set(deleted.before.splitlines())
        added = (path for path in self.paths if path not in self.base_texts)
        texts = (read_text(path, self._checkout.root) or "" for path in added)
        is_renamed = any(_is_mostly_in(lines, set(text.splitlines())) for text in texts)
        return is_renamed or bool(self._checkout.being_merged())

    @property
    def base_texts(self) -> dict[str, str | None]:
        """The changed files' texts in the base commit."""
        return self._other_versions[0]

    @cached_property
    def _other_versions(self) -> list[dict[str, str | None]]:
        """The changed files' texts in each commit that git may have brought them from."""
        revisions = [self._base, self._baseline.head, *self._checkout.being_merged()]
        if self._history.has_noted(RAN_STASH):
            for stash in self._baseline.stashes[-_MOST_STASHES:]:
                revisions += [stash, f"{stash}^3"]  # The third parent has its untracked files.
        versions = [self._checkout.contents(revision, self.paths) for revision in revisions]
        return [{path: text_of(data) for path, data in files.items()} for files in versions]

    @cached_property
    def _removed_texts(self) -> list[tuple[str, set[str]]]:
        """The text and the lines of each file that is gone, and so may have been renamed."""
        removed = []
        for texts in (self._baseline.texts, self.base_texts):
            for path, text in texts.items():
                if text and not os.path.lexists(path):
                    removed.append((text, set(text.splitlines())))
        return removed


def _is_mostly_in(lines: set[str], others: set[str]) -> bool:
    """Return whether half of a file's lines are another's, which is git's sign of a rename."""
    return len(lines & others) * 2 >= len(lines)
