"""Small local files that load in microseconds, and whose loss costs no item."""

from __future__ import annotations

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Stamp = tuple[int, int, int, int]


def load(path: str) -> Any:
    """What was saved there, or None if it is missing or damaged."""
    data = read(path)
    body = memoryview(data)[8:]
    try:
        return marshal.loads(body) if data[:8] == _checksum(body) else None
    except (ValueError, EOFError, TypeError):
        return None


def save(path: str, value: Any) -> None:
    """Replace the file in one step. A read-only or full disk only costs the next call time."""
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
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


def append(path: str, data: bytes) -> int:
    """Add to a file in one write, and give its new size; 0 where it cannot be written."""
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
    """Nothing, where it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def read_lines(path: str) -> list[str]:
    text = read(path).decode("utf-8", "replace").removeprefix("\ufeff")
    return [line.removesuffix("\r") for line in text.split("\n") if line.strip()]


def stamp(path: str) -> Stamp | None:
    """What changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def is_settled(stamp: Stamp | None) -> bool:
    """Whether the file's clock has ticked since, so that another edit would change the stamp."""
    if stamp is None:
        return True
    tick = 20_000_000 if stamp[1] % 1_000_000_000 else 2_000_000_000
    return not 0 <= time.time_ns() - stamp[1] < tick


class Lock:
    """Keeps other hook processes out of a file. Where it cannot be had, work goes on without."""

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
