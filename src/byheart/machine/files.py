"""Writing a file so that a crash leaves the old one or the new one."""

from __future__ import annotations

import errno
import os
import shutil
from pathlib import Path

from byheart.model.refusal import Failure


def write_durably(path: Path, data: bytes, *, sync: bool = True) -> None:
    with path.open("wb") as file:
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


def replace_file(path: Path, data: bytes) -> None:
    """Write through a symlink, and keep the file's mode."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_durably(temporary, data)
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if temporary.exists():
            temporary.unlink()
        raise disk_failure(error, path) from error


def disk_failure(error: OSError, path: Path | str) -> Failure:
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
        "Mend that and try again.",
    )
