"""The looks at the disk that judging an action takes.

A server judges other people's commands, and its own files are none of their business. Inside
`Unseen`, on that thread, no path exists.
"""

from __future__ import annotations

import os
from _thread import _local

from byheart.machine import places

NOWHERE = os.path.abspath("/nowhere")


class _Thread(_local):
    unseen = 0


_thread = _Thread()


class Unseen:
    def __enter__(self) -> None:
        _thread.unseen += 1

    def __exit__(self, *_: object) -> None:
        _thread.unseen -= 1


def exists(path: str) -> bool:
    return not _thread.unseen and os.path.exists(path)


def lexists(path: str) -> bool:
    return not _thread.unseen and os.path.lexists(path)


def isdir(path: str) -> bool:
    return not _thread.unseen and os.path.isdir(path)


def isfile(path: str) -> bool:
    return not _thread.unseen and os.path.isfile(path)


def islink(path: str) -> bool:
    return not _thread.unseen and os.path.islink(path)


def listdir(path: str) -> list[str]:
    return [] if _thread.unseen else os.listdir(path)


def realpath(path: str) -> str:
    return os.path.normpath(path) if _thread.unseen else os.path.realpath(path)


def home() -> str:
    return os.path.join(NOWHERE, "home") if _thread.unseen else places.home()


def expanduser(path: str) -> str:
    if _thread.unseen:
        return home() + path[1:] if f"{path}/".startswith("~/") else path
    return os.path.expanduser(path)


class Disk:
    """This machine's disk. A subclass may answer for another one, such as the files of a commit."""

    def exists(self, path: str) -> bool:
        """Return whether the path leads to something, following links."""
        return exists(path)

    def lexists(self, path: str) -> bool:
        """Return whether the path is there, even as a broken link."""
        return lexists(path)

    def isdir(self, path: str) -> bool:
        """Return whether the path leads to a folder."""
        return isdir(path)

    def isfile(self, path: str) -> bool:
        """Return whether the path leads to a regular file."""
        return isfile(path)

    def islink(self, path: str) -> bool:
        """Return whether the path is a symbolic link."""
        return islink(path)

    def listdir(self, path: str) -> list[str]:
        """Return the names in a folder, in any order. May raise OSError."""
        return listdir(path)

    def realpath(self, path: str) -> str:
        """Return the path with its symbolic links resolved."""
        return realpath(path)

    def home(self) -> str:
        """Return the user's home folder."""
        return home()

    def expanduser(self, path: str) -> str:
        """Return the path with the home folder in place of a leading `~`."""
        return expanduser(path)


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

    def realpath(self, path: str) -> str:
        return os.path.normpath(path)

    def home(self) -> str:
        return os.path.join(NOWHERE, "home")

    def expanduser(self, path: str) -> str:
        return self.home() + path[1:] if f"{path}/".startswith("~/") else path
