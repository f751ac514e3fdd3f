"""The looks at a disk that judging an action takes. `no_disk` answers them for an empty one."""

from __future__ import annotations

import os

from byheart.machine import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.git_files import GitFiles

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_GIT_SECONDS = 10
"""Longer than the hook's deadline, which must end the wait first, since it tells the owner."""


class Disk:
    """This machine's disk. A subclass may answer for another one, such as the files of a commit."""

    def exists(self, path: str) -> bool:
        """Return whether the path leads to something, following links."""
        return os.path.exists(path)

    def read_text(self, path: str, root: str) -> str | None:
        """Return the text of a file inside `root`. Only a `Workspace` knows any."""
        return None

    def lexists(self, path: str) -> bool:
        """Return whether the path is there, even as a broken link."""
        return os.path.lexists(path)

    def isdir(self, path: str) -> bool:
        """Return whether the path leads to a folder."""
        return os.path.isdir(path)

    def isfile(self, path: str) -> bool:
        """Return whether the path leads to a regular file."""
        return os.path.isfile(path)

    def islink(self, path: str) -> bool:
        """Return whether the path is a symbolic link."""
        return os.path.islink(path)

    def listdir(self, path: str) -> list[str]:
        """Return the names in a folder, in any order. May raise OSError."""
        return os.listdir(path)

    def subfolders(self, path: str) -> set[str]:
        """Return the names of the folders in a folder, less links. Empty if it cannot be read."""
        try:
            with os.scandir(path) as entries:
                return {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
        except OSError:
            return set()

    def ask_git(self, folder: str, *arguments: str) -> str | None:
        """Return what a git command that changes nothing prints, or None if it fails or hangs."""
        import subprocess

        command = ["git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *arguments]
        in_english = os.environ | {"LC_ALL": "C"}
        try:
            result = subprocess.run(
                command,
                cwd=folder,
                env=in_english,
                input=b"",
                capture_output=True,
                check=True,
                timeout=_GIT_SECONDS,
            )
        except (OSError, ValueError, subprocess.SubprocessError):
            return None
        return os.fsdecode(result.stdout)

    def realpath(self, path: str) -> str:
        """Return the path with its symbolic links resolved."""
        return os.path.realpath(path)

    def home(self) -> str:
        """Return the user's home folder."""
        return places.home()

    def expanduser(self, path: str) -> str:
        """Return the path with the home folder in place of a leading `~`."""
        return os.path.expanduser(path)

    def temporary_folders(self) -> list[str]:
        """Return the folders in which programs keep temporary files."""
        chosen = [os.environ.get(variable, "") for variable in ("TMPDIR", "TEMP", "TMP")]
        return [*TEMPORARY_FOLDERS, *filter(os.path.isabs, chosen)]

    def git_files(self, path: str) -> GitFiles | None:
        """Return git's files for the checkout that a path is in, or None outside any."""
        while not self.exists(os.path.join(path, ".git")):
            if path == os.path.dirname(path):
                return None
            path = os.path.dirname(path)
        from byheart.machine.git_files import GitFiles  # Few rules depend on the branch.

        return GitFiles(path)

    def branch(self, path: str) -> str | None:
        """Return the branch of the checkout that a path is in, or None if it is on none."""
        git = self.git_files(path)
        return git.branch() if git else None
