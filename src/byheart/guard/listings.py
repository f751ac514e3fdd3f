"""The two views of a disk that a shell line's globs, loops and `find` are read against.

A line is first read against a `CappedDisk`, which keeps the cost down in a large project. If that
left anything out, the line is read again against a `WatchedDisk`, which lists all that the rules
name and little else. So no number of other files can hide a rule's own.
"""

from __future__ import annotations

from byheart.guard.globs import could_hold, first_match
from byheart.machine import places
from byheart.machine.disk import Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from byheart.guard.globs import Glob
    from byheart.guard.workspace import Workspace
    from byheart.machine.git_files import GitFiles

_MAX_LISTED_NAMES = 1_000


class _View(Disk):
    """A disk that answers as another one does. Subclasses change what a folder lists."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk

    def exists(self, path: str) -> bool:
        return self._disk.exists(path)

    def lexists(self, path: str) -> bool:
        return self._disk.lexists(path)

    def isdir(self, path: str) -> bool:
        return self._disk.isdir(path)

    def isfile(self, path: str) -> bool:
        return self._disk.isfile(path)

    def islink(self, path: str) -> bool:
        return self._disk.islink(path)

    def subfolders(self, path: str) -> set[str]:
        return self._disk.subfolders(path)

    def realpath(self, path: str) -> str:
        return self._disk.realpath(path)

    def home(self) -> str:
        return self._disk.home()

    def expanduser(self, path: str) -> str:
        return self._disk.expanduser(path)

    def read_text(self, path: str, root: str) -> str | None:
        return self._disk.read_text(path, root)

    def git_files(self, path: str) -> GitFiles | None:
        return self._disk.git_files(path)

    def branch(self, path: str) -> str | None:
        return self._disk.branch(path)

    def ask_git(self, folder: str, *arguments: str) -> str | None:
        return self._disk.ask_git(folder, *arguments)


class CappedDisk(_View):
    """Lists a fixed number of names in all. After that, every folder seems empty."""

    def __init__(self, disk: Disk) -> None:
        super().__init__(disk)
        self._names_left = _MAX_LISTED_NAMES
        self.left_names_out = False

    def listdir(self, path: str) -> list[str]:
        if self.left_names_out:
            return []
        names = sorted(self._disk.listdir(path))
        self.left_names_out = len(names) > self._names_left
        listed = names[: self._names_left]
        self._names_left -= len(listed)
        return listed


class WatchedDisk(_View):
    """Lists only what matches one of the globs, and the folders that could hold a match.

    `cwd` stands for the root where a folder is in no project.
    """

    def __init__(self, workspace: Workspace, globs: Sequence[Glob], cwd: str) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._globs = globs
        self._cwd = cwd

    def listdir(self, path: str) -> list[str]:
        folder = self.realpath(path)
        names = self._disk.listdir(folder)
        root = self._workspace.place(folder).root or self.realpath(self._cwd)
        from_root = places.inside(folder, root)
        from_home = places.inside(folder, self.realpath(self.home()))
        prefixes = []
        if from_root is not None:
            prefixes.append(f"{from_root}/".lstrip("/"))
        if from_home is not None and (from_root is None or from_root == from_home):
            prefixes.append(f"~/{from_home}".rstrip("/") + "/")
        prefixes = prefixes or [f"{folder}/".lstrip("/")]
        globs = [glob for glob in self._globs if any(could_hold(glob, at) for at in prefixes)]
        if from_root and not globs:
            return []
        subfolders = self.subfolders(folder)
        return [
            name
            for name in names
            if name in subfolders or first_match(globs, [prefix + name for prefix in prefixes])
        ]
