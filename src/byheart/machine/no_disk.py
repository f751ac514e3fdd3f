"""A disk on which nothing exists, for an action whose files are not on this machine."""

from __future__ import annotations

import os

from byheart.machine.disk import TEMPORARY_FOLDERS, Disk

NOWHERE = os.path.abspath("/nowhere")
"""A folder that stands in for one that a caller does not have."""


class NoDisk(Disk):
    """A disk on which nothing exists."""

    def exists(self, path: str) -> bool:
        return False

    def lexists(self, path: str) -> bool:
        return False

    def isdir(self, path: str) -> bool:
        return False

    def isfile(self, path: str) -> bool:
        return False

    def islink(self, path: str) -> bool:
        return False

    def listdir(self, path: str) -> list[str]:
        return []

    def subfolders(self, path: str) -> set[str]:
        return set()

    def ask_git(self, folder: str, *arguments: str) -> str | None:
        return None

    def realpath(self, path: str) -> str:
        return os.path.normpath(path)

    def home(self) -> str:
        return os.path.join(NOWHERE, "home")

    def expanduser(self, path: str) -> str:
        return self.home() + path[1:] if f"{path}/".startswith("~/") else path

    def temporary_folders(self) -> list[str]:
        return list(TEMPORARY_FOLDERS)
