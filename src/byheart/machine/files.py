"""Reading a file of bounded size, and writing one so that a crash leaves the old or the new."""

from __future__ import annotations

import errno
import os
import stat
from pathlib import Path

from byheart.machine import stash
from byheart.model.refusal import Failure, Refusal

_MIB = 1024 * 1024
MAX_FILE_BYTES = 256 * _MIB
"""The most that is read of any file."""


def read_within(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return a file's bytes. Refuse a file of over `limit` bytes, without reading it."""
    if path.stat().st_size > limit:
        message = f"{path} is over {limit // _MIB} MiB, which is too large to read."
        raise Refusal("too_large", message, "Split it up, or move it away.")
    return path.read_bytes()


def write_durably(path: Path, data: bytes, *, sync: bool = True, private: bool = False) -> None:
    """Write a file, and with `sync` wait until its bytes are on the disk.

    With `private`, only its owner has access to a new file.
    """
    with open(path, "wb", opener=stash.open_private if private else None) as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a folder's new and removed names durable, where the platform has a call for it."""
    if hasattr(os, "O_DIRECTORY"):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # As shared folders answer.
                raise
        finally:
            os.close(descriptor)


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Create or replace a file in one step, through any symlink.

    The file gets the permissions in `mode`, or else keeps those that it had. Raises a `Failure`
    whose cause is the `OSError`.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode is None and target.exists():
            mode = stat.S_IMODE(target.stat().st_mode)
        if mode is not None:
            temporary.touch(0o600)  # Nobody else may read it before it has its permissions.
        write_durably(temporary, data)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(target)
    except OSError as error:
        if temporary.exists():
            temporary.unlink()
        raise disk_failure(error, path) from error


def replace_private_file(path: Path, data: bytes) -> None:
    """Do as `replace_file`, but only the owner has access to the file and to any new folder."""
    try:
        stash.make_private_folder(path.parent)
    except OSError as error:
        raise disk_failure(error, path) from error
    replace_file(path, data, 0o600)


def disk_failure(error: OSError, path: Path | str) -> Failure:
    """Return the failure to show for an error in writing to `path`."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return Failure(
            "disk_full",
            f"There is no space left to write in {path}. Nothing was changed.",
            "Free some disk space and try again.",
        )
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return Failure(
            "read_only",
            f"{error.filename or path} is read-only or closed to you. Nothing was changed.",
            "Make it writable. In an agent's sandbox, use byheart's MCP tools.",
        )
    return Failure(
        "disk_error",
        f"{error.filename or path}: {error.strerror or error}. Nothing was changed.",
        "Fix that and try again.",
    )
