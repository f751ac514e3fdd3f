"""Close to other users the files and folders that the first release left open to them."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress

from byheart.machine import places
from byheart.model import layout

_GROUP_AND_OTHERS = 0o077


def close_earlier_files(brain: str) -> None:
    """Make this machine's folders, and byheart's folders in the personal brain, the owner's alone.

    Each is done once: the folder whose permissions show that it is needed is closed last.
    """
    if sys.platform == "win32":  # A user's folders are private there, and modes mean nothing.
        return
    for folder in (places.config(), places.cache(), places.state(), places.data()):
        if _is_open(folder):
            _close_tree(folder)
    if _is_open(os.path.join(brain, ".ledger", "local")):
        for name in (".git", layout.EXCLUDED):  # Git has every text that was ever synced.
            _close(os.path.join(brain, name))
        for name in layout.FOLDERS:  # The ledger comes last.
            _close_tree(os.path.join(brain, name))


def _is_open(folder: str) -> bool:
    """Return whether this user can write in a folder, and others have some access to it."""
    return os.access(folder, os.W_OK) and bool(os.stat(folder).st_mode & _GROUP_AND_OTHERS)


def _close_tree(top: str) -> None:
    """Close a folder and all that is in it, innermost first. Symlinks in it are left alone."""
    # A team's replica has always been in a closed folder, and a change would pass for damage.
    teams = places.state("teams", "")
    for folder, _, names in os.walk(top, topdown=False):
        if not (folder.startswith(teams) and "replica" in folder[len(teams) :].split(os.sep)):
            for name in names:
                _close(os.path.join(folder, name))
        _close(os.path.realpath(folder))


def _close(path: str) -> None:
    with suppress(OSError):  # It has gone, or is someone else's.
        mode = os.lstat(path).st_mode
        if mode & _GROUP_AND_OTHERS and not stat.S_ISLNK(mode):
            os.chmod(path, stat.S_IMODE(mode) & ~_GROUP_AND_OTHERS)
