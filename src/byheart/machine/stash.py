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
        return marshal.loads(body) if data[:8] == checksum(body) else None
    except (ValueError, EOFError, TypeError):
        return None


def load_dict(path: str) -> dict[Any, Any]:
    """Return the dict that was saved at a path, or an empty one if the file holds none."""
    value = load(path)
    return value if isinstance(value, dict) else {}


def save(path: str, value: Any) -> bool:
    """Save a value in one step. Return False if the disk is full or read-only."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        make_private_folder(os.path.dirname(path))
        body = marshal.dumps(value)
        with open(temporary, "wb", opener=open_private) as file:
            file.write(checksum(body) + body)
        os.replace(temporary, path)
    except OSError:
        remove(temporary)
        return False
    return True


def open_private(path: str, flags: int) -> int:
    """Open a file, as an `opener` for `open`. If it is new, only its owner has access to it."""
    return os.open(path, flags, 0o600)


def make_private_folder(folder: str | os.PathLike[str]) -> None:
    """Make a folder, and any that are missing above it, with access for their owner alone."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent and parent != os.fspath(folder) and not os.path.lexists(parent):
            make_private_folder(parent)
        os.makedirs(folder, mode=0o700, exist_ok=True)


def checksum(body: bytes | memoryview) -> bytes:
    """Return an eight-byte hash, which may differ between versions of Python."""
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
                make_private_folder(os.path.dirname(path))
            with open(path, "ab", buffering=0, opener=open_private) as file:
                written = file.write(data)  # A disk that fills up takes only a part.
                return file.tell() if written == len(data) else 0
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


def names_in(folder: str) -> list[str]:
    """Return the names in a folder, in any order, or none if there is no such folder."""
    return os.listdir(folder) if os.path.isdir(folder) else []


def skipped_lines(path: str, numbers: list[int]) -> str:
    """Return the sentence that names the damaged lines of a file."""
    if len(numbers) == 1:
        return f"Line {numbers[0]} of {path} is damaged, and is skipped."
    return f"{len(numbers)} lines of {path}, from line {numbers[0]}, are damaged and are skipped."


def utf8_text(data: bytes) -> str:
    """Return the text of what a program wrote as UTF-8, such as a payload or git's config.

    Files that people edit go through `model.encoding.decode` instead.
    """
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def utf8_size(text: str) -> int:
    """Return a text's length in bytes of UTF-8, in which the clients' limits are counted."""
    return len(text.encode("utf-8", "replace"))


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
    """A lock between processes. If it cannot be taken in time, work goes on without it."""

    def __init__(self, path: str, seconds: float = 60) -> None:
        self._path = path
        self._seconds = seconds
        self._descriptor: int | None = None
        self.timed_out = False
        """Another process held it for too long. It is then not waited for again."""

    def __enter__(self) -> None:
        try:
            make_private_folder(os.path.dirname(self._path))
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError:
            return
        give_up_at = time.monotonic() + self._seconds
        while _is_held_by_another(self._descriptor):
            if self.timed_out or time.monotonic() > give_up_at:
                self.timed_out = True
                return
            time.sleep(0.002)

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def _is_held_by_another(descriptor: int) -> bool:
    """Try to lock an open file, and return True if another process has it locked."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        return True
    except OSError:  # The disk has no locks.
        pass
    return False
