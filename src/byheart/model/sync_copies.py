"""Recognise, by its name, the second copy that a sync tool makes of a file in a conflict."""

from __future__ import annotations

import re
from collections.abc import Callable

_CONFLICT_MARK = re.compile(
    r"""
      \( [^/]* (conflicted\ copy | case\ conflict | sfconflict) [^/]* \)  # Dropbox, Nextcloud...
    | \( [^/]* (konflikt | confli[ct]) [^/]* \d{4}-\d\d-\d\d [^/]* \)     # ...in other languages
    | [(\[] conflict(ed)? (\ \d+)? [)\]]                                  # Google Drive, pCloud
    | [._] (sync-)? conflict-\d{8}-\d{6}                                  # Syncthing, ownCloud
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COPY_ENDING = re.compile(r"( \d{1,2}| ?\(\d{1,2}\)|-[A-Z][\w-]*)(?=\.\w+$)")
"""What iCloud, Google Drive and OneDrive add to a name: a number, or the computer's name."""

FIX = "Move what you want to keep into the original and delete the copy, or rename it."


def is_conflicted_copy(path: str) -> bool:
    """Return whether a path says outright that it is a sync tool's conflicted copy."""
    return bool(_CONFLICT_MARK.search(path))


def possible_original(path: str) -> str | None:
    """Return a path without the ending that a sync tool may have added, or None if it has none.

    People choose such names too, so it is a copy only if that original exists.
    """
    original = _COPY_ENDING.sub("", path)
    return None if original == path else original


def is_ignored_copy(path: str, exists: Callable[[str], bool]) -> bool:
    """Return whether a file is a conflicted copy, or looks like a copy of a retired rule.

    `exists` says whether the brain has a file at a path.
    """
    if is_conflicted_copy(path):
        return True
    original = possible_original(path)
    if original is None or not original.startswith("rules/"):
        return False
    return not exists(original) and exists(f"archive/{original}")
