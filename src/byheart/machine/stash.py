"""Small local files that load in microseconds, and can be lost without losing any item."""

from __future__ import annotations

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Stamp = tuple[int, int, int, int]
    """A file's times of modification and of change in nanoseconds, its size and its inode."""


def load(path: str) -> Any:
    """Return the value that was saved at a path, or None if the file is missing or damaged."""
    data = read(path)
    body = memoryview(data)[8:]
    try:
        return marshal.loads(body) if data[:8] == _checksum(body) else None
    except (ValueError, EOFError, TypeError):
        return None


def save(path: str, value: Any) -> None:
    """Save a value in one step. A read-only or full disk is ignored: it only costs time later."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        body = marshal.dumps(value)
        with open(temporary, "wb") as file:
            file.write(_checksum(body) + body)
        os.replace(temporary, path)
    except OSError:
        remove(temporary)


def _checksum(body: bytes | memoryview) -> bytes:
    # marshal does not notice a flipped byte. This is the interpreter's own hash for .pyc files,
    # which needs no import.
    return sys.modules["_imp"].source_hash(0, body)  # type: ignore[no-any-return]


def remove(path: str) -> bool:
    """Delete a file, and return whether this call did so."""
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


def append(path: str, data: bytes) -> int:
    """Add to a file in one write, and return its new size, or 0 if it cannot be written."""
    for first_try in (True, False):
        try:
            if not first_try:
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            with open(path, "ab", buffering=0) as file:
                file.write(data)
                return file.tell()
        except OSError:
            continue
    return 0


def read(path: str) -> bytes:
    """Return a file's bytes, or no bytes if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def read_lines(path: str) -> list[str]:
    """Return the lines of a UTF-8 file that are not blank, or none if it cannot be read."""
    lines = utf8_text(read(path)).split("\n")
    return [line.removesuffix("\r") for line in lines if line.strip()]


def utf8_text(data: bytes) -> str:
    """Return the text of what a program wrote as UTF-8, such as a payload or git's config.

    Files that people edit go through `model.encoding.decode` instead.
    """
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def stamp(path: str) -> Stamp | None:
    """Return a value that changes whenever the file does, or None if the file is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def size(path: str) -> int:
    """Return a file's size in bytes, or 0 if it is missing."""
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def modified_at(path: str) -> float | None:
    """Return when a file was last modified, in seconds since 1970, or None if it is missing."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


def is_settled(stamp: Stamp | None) -> bool:
    """Whether a stamp is old enough that another edit of the file would change it."""
    if stamp is None:
        return True
    _, changed_at, _, _ = stamp
    keeps_whole_seconds = changed_at % 1_000_000_000 == 0
    tick = 2_000_000_000 if keeps_whole_seconds else 20_000_000
    return not 0 <= time.time_ns() - changed_at < tick


class Lock:
    """A lock between hook processes. If it cannot be taken, work goes on without it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def __enter__(self) -> None:
        try:
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(self._descriptor, msvcrt.LK_LOCK, 1)
            else:
                os.lockf(self._descriptor, os.F_LOCK, 0)
        except OSError:
            pass

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
