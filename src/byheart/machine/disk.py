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
