"""The branch that each checkout is on, at one point of a shell line."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.disk import Disk


class Checkouts:
    """The branches that the disk shows, with those that the line has switched to so far.

    It never changes, so each step can keep the one that it ran under. A branch of None is a
    detached HEAD, or one that is not known.
    """

    def __init__(self, disk: Disk, assumed_branch: str | None = None) -> None:
        """`assumed_branch` takes the place of the disk's, as for `why --branch`."""
        self._disk = disk
        self._assumed_branch = assumed_branch
        self._switches: dict[str, list[str | None]] = {}
        """By a checkout's root, the branches that the line has switched it to, in order."""

    def root(self, path: str) -> str:
        """Return the root of the checkout that a path is in, or an empty string."""
        while path not in self._switches and not self._disk.exists(os.path.join(path, ".git")):
            if path == os.path.dirname(path):
                return ""
            path = os.path.dirname(path)
        return path

    def branch(self, path: str) -> str | None:
        """Return the branch of the checkout that a path is in."""
        switches = self._switches.get(self.root(path))
        return switches[-1] if switches else self._first_branch(path)

    def previous_branch(self, path: str) -> str | None:
        """Return the branch that `git switch -` goes back to."""
        root = self.root(path)
        if switches := self._switches.get(root):
            return switches[-2] if len(switches) > 1 else self._first_branch(path)
        git = self._disk.git_files(path)
        return git.previous_branch() if git else None

    def has_branch(self, path: str, name: str) -> bool:
        """Return whether a branch exists, or has been checked out earlier in the line."""
        if name in (self._first_branch(path), *self._switches.get(self.root(path), ())):
            return True
        git = self._disk.git_files(path)
        return git is not None and git.has_branch(name)

    def is_sure_switch_from(self, before: Checkouts, path: str) -> bool:
        """Return whether these differ from `before` by a switch to a branch that existed then."""
        branch = self.branch(path) if self is not before else None
        return branch is not None and before.has_branch(path, branch)

    def switched(self, root: str, branch: str | None) -> Checkouts:
        """Return the checkouts once the one at `root`, which may be new, is on this branch."""
        after = Checkouts(self._disk, self._assumed_branch)
        after._switches = self._switches | {root: [*self._switches.get(root, ()), branch]}
        return after

    def _first_branch(self, path: str) -> str | None:
        return self._assumed_branch or self._disk.branch(path)
