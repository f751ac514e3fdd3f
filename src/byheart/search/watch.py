"""Change notification, so that a long-lived process need not look at every file for each query.

Only inotify is used. The kernel queues its event before the save returns, so an empty queue proves
that nothing changed. Watcher libraries, and FSEvents, deliver later and can prove no such thing.
"""

from __future__ import annotations

import os
import struct
import sys
import weakref

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_SELF_GONE, _IS_FOLDER = 0xC00, 0x40000000
_EVENTS = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE | _SELF_GONE
_HEADER = struct.Struct("iIII")
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
"""File systems that only this kernel changes. Network and shared ones change unannounced."""


class Watch:
    """The folders of one tree. Making one raises OSError where there is no notification."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux":
            raise OSError("no inotify here")
        try:
            import ctypes
        except ImportError as error:
            raise OSError("no ctypes here") from error
        self._libc = ctypes.CDLL(None)
        self._root = root
        self._started = self._identity()
        self._mounts = _mounts()
        self._folders: dict[int, str] = {}
        self._blind = False
        self._queue: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._queue < 0:
            raise OSError("no inotify instance is left")
        self.close = weakref.finalize(self, os.close, self._queue)

    def add(self, folder: str) -> None:
        """Call this before reading the folder, so that no change falls between the two."""
        where = os.path.join(os.path.realpath(os.path.join(self._root, folder)), "")
        mount = max((point for point in self._mounts if where.startswith(point)), default="")
        number = self._libc.inotify_add_watch(self._queue, os.fsencode(where), _EVENTS)
        if self._mounts.get(mount) not in _LOCAL or (number < 0 and os.access(where, os.R_OK)):
            self._blind = True
        self._folders[number] = f"{folder}/" if folder else ""

    def changes(self) -> set[str] | None:
        """The files touched since the last call, or None where only a full scan can tell."""
        if self._blind or self._identity() != self._started:
            return None
        touched: set[str] = set()
        while True:
            try:
                events = os.read(self._queue, 1 << 16)
            except BlockingIOError:
                return touched
            at = 0
            while at < len(events):
                number, mask, _, size = _HEADER.unpack_from(events, at)
                at += _HEADER.size + size
                name = os.fsdecode(events[at - size : at].rstrip(b"\0"))
                if not name or (mask & _IS_FOLDER and name[0] != "."):
                    return None  # The queue overflowed, or a folder came, went or moved.
                touched.add(self._folders[number] + name)

    def _identity(self) -> tuple[int, ...]:
        try:
            status = os.stat(self._root)
        except OSError:
            return (int.from_bytes(os.urandom(8)),)  # A missing root is never as it was.
        return os.getpid(), status.st_dev, status.st_ino


def _mounts() -> dict[str, str]:
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        rows = [line.split() for line in table]
    return {os.path.join(row[1].replace("\\040", " "), ""): row[2] for row in rows}
