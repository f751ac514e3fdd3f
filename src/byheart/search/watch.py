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
_LOCAL_FILE_SYSTEMS = {
    "ext2",
    "ext3",
    "ext4",
    "xfs",
    "btrfs",
    "zfs",
    "f2fs",
    "bcachefs",
    "tmpfs",
    "overlay",
}
"""File systems that only this kernel changes. Network and shared ones change unannounced."""


class Watch:
    """Watches the folders of one tree. The constructor raises OSError without inotify."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux":
            raise OSError("no inotify here")
        try:
            import ctypes
        except ImportError as error:
            raise OSError("no ctypes here") from error
        self._libc = ctypes.CDLL(None)
        self._root = root
        self._root_identity = self._identity()
        self._mounts = _mounts()
        self._prefixes: dict[int, str] = {}
        self._may_miss_changes = False
        self._queue: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._queue < 0:
            raise OSError("no inotify instance is left")
        self.close = weakref.finalize(self, os.close, self._queue)

    def add(self, folder: str) -> None:
        """Watch a folder. Call it before reading the folder, so that no change falls between."""
        real_path = os.path.join(os.path.realpath(os.path.join(self._root, folder)), "")
        mount = max((point for point in self._mounts if real_path.startswith(point)), default="")
        descriptor = self._libc.inotify_add_watch(self._queue, os.fsencode(real_path), _EVENTS)
        is_local = self._mounts.get(mount) in _LOCAL_FILE_SYSTEMS
        is_readable_but_unwatched = descriptor < 0 and os.access(real_path, os.R_OK)
        if not is_local or is_readable_but_unwatched:
            self._may_miss_changes = True
        self._prefixes[descriptor] = f"{folder}/" if folder else ""

    def changes(self) -> set[str] | None:
        """Return the files touched since the last call, or None if only a full scan can tell."""
        if self._may_miss_changes or self._identity() != self._root_identity:
            return None
        touched: set[str] = set()
        while True:
            try:
                events = os.read(self._queue, 1 << 16)
            except BlockingIOError:
                return touched
            offset = 0
            while offset < len(events):
                descriptor, mask, _, size = _HEADER.unpack_from(events, offset)
                offset += _HEADER.size + size
                name = os.fsdecode(events[offset - size : offset].rstrip(b"\0"))
                if not name or (mask & _IS_FOLDER and name[0] != "."):
                    return None  # The queue overflowed, or a folder came, went or moved.
                touched.add(self._prefixes[descriptor] + name)

    def _identity(self) -> tuple[int, ...]:
        """Return a value that changes if the root is replaced or the process forks."""
        try:
            status = os.stat(self._root)
        except OSError:
            return (int.from_bytes(os.urandom(8)),)  # A missing root is never as it was.
        return os.getpid(), status.st_dev, status.st_ino


def _mounts() -> dict[str, str]:
    """Return the type of file system at each mount point."""
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        rows = [line.split() for line in table]
    return {os.path.join(row[1].replace("\\040", " "), ""): row[2] for row in rows}
