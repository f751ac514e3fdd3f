"""Reading and replacing a client's files, so that they stay the user's."""

from __future__ import annotations

import contextlib
import difflib
import errno
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers.installer import unreadable
from byheart.machine.files import replace_file
from byheart.model.refusal import Failure, Refusal

BOM = "\ufeff"


@dataclass(frozen=True)
class Change:
    """A file's text before and after, where None is no file."""

    path: Path
    before: str | None
    after: str | None

    @property
    def is_needed(self) -> bool:
        """Whether the file would differ afterwards."""
        return self.before != self.after

    @property
    def diff(self) -> str:
        """The change as a unified diff."""
        old_name = os.devnull if self.before is None else str(self.path)
        new_name = os.devnull if self.after is None else str(self.path)
        old, new = (self.before or "").splitlines(), (self.after or "").splitlines()
        # Little context: the lines around ours may hold other servers' keys.
        lines = difflib.unified_diff(old, new, old_name, new_name, n=1, lineterm="")
        return "".join(f"{line}\n" for line in lines)


def read(path: Path) -> str | None:
    """Return a file's text, or None if there is no file. Refuses one that cannot be read."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unreadable(path, error.strerror) from error
    except UnicodeDecodeError as error:
        raise unreadable(path, "it is not UTF-8") from error


def body(path: Path) -> str:
    """Return a file's text without its byte order mark; empty if there is no file."""
    return (read(path) or "").removeprefix(BOM)


def carry_out(changes: Sequence[Change]) -> None:
    """Make all of the changes that are needed, or none of them."""
    changes = [change for change in changes if change.is_needed]
    for change in changes:
        if read(change.path) != change.before:
            raise Refusal(
                "config_changed",
                f"{change.path} changed while setup was working. Nothing was written.",
                "Run the command again.",
            )
    for number, change in enumerate(changes):
        try:
            _put(change.path, change.after)
        except (OSError, Failure) as error:
            for earlier in reversed(changes[:number]):
                with contextlib.suppress(OSError, Failure):
                    _put(earlier.path, earlier.before)
            cause = error.__cause__ or error
            raise Failure(
                "unwritable_config",
                f"{change.path} could not be written: {getattr(cause, 'strerror', cause)}.",
                "Make it writable, or make by hand the changes that `--dry-run` shows.",
            ) from error


def _put(path: Path, text: str | None) -> None:
    """Replace the file behind any link, or delete it if `text` is None."""
    target = Path(os.path.realpath(path))
    if text is None:
        target.unlink()
        return
    old = target.stat() if target.exists() else None
    if old and not old.st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "it is read-only")
    replace_file(target, text.encode(), mode=None if old else 0o600)
