"""The kinds of word that expansion makes, and the files that a word names.

An argument is a `str`. Its subclass, if it has one, marks what is not known about it. String
methods drop that mark, so use `joined` and `same_kind` to keep it.
"""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.disk import Disk

_MAX_PATH_LENGTH = 4096
"""No file has a longer path."""


class Unknown(str):
    """Text with a part whose value the line does not show. That part is kept as it was written."""


class Partial(Unknown):
    """Output with a gap, where a command printed something that the line does not show."""


class Piped(Unknown):
    """`<(command)`, which names a file that holds the command's output."""

    text: str | None = None
    """That output, if it is known."""


class Glob(str):
    """A word with an unquoted `*`, `?` or `[`."""


def joined(pieces: list[str], between: str = " ") -> str:
    """Join text, keeping the mark of any piece that is unknown or a glob."""
    if len(pieces) == 1:
        return pieces[0]
    text = between.join(pieces)
    for kind in (Unknown, Glob):
        if any(isinstance(piece, kind) for piece in pieces):
            return kind(text)
    return text


def same_kind(word: str, text: str) -> str:
    """Return text that was made from a word, with that word's mark."""
    return type(word)(text)


def any_unknown(words: list[str]) -> bool:
    """Return whether the value of some word is not known."""
    return any(isinstance(word, Unknown) for word in words)


def absolute(word: str, cwd: str) -> str:
    """Return the word as a normalised absolute path."""
    path = os.path.normpath(os.path.join(cwd, word))
    return path[1:] if path.startswith("//") else path


def named_paths(word: str, cwd: str, disk: Disk) -> list[str]:
    """Return the absolute paths that a word names: none if it is unknown or cannot be a file."""
    if isinstance(word, Unknown) or word in ("", "-") or len(word) > _MAX_PATH_LENGTH:
        return []
    if "\0" in word or "\n" in word or "://" in word:
        return []
    paths = [absolute(name, cwd) for name in expand_glob(word, cwd, disk)]
    return [path for path in paths if not path.startswith("/dev/") or path.startswith("/dev/shm/")]


def expand_glob(word: str, cwd: str, disk: Disk) -> list[str]:
    """Return the names on disk that a glob matches, or else the word itself, as a shell does."""
    if not isinstance(word, Glob):
        return [word]
    names = ["/" if word.startswith("/") else ""]
    for segment in filter(None, word.split("/")):
        if not any(char in segment for char in "*?["):
            names = [os.path.join(folder, segment) for folder in names]
            continue
        names = [name for at in names for name in _matches_in_folder(at, segment, cwd, disk)]
    ending = "/" if word.endswith("/") else ""
    names = [name + ending for name in names]
    return [name for name in names if disk.lexists(os.path.join(cwd, name))] or [str(word)]


def list_folder(folder: str, disk: Disk) -> list[str]:
    """Return the sorted names in a folder, or none if it cannot be read."""
    try:
        return sorted(disk.listdir(folder))
    except (OSError, ValueError):
        return []


def _matches_in_folder(folder: str, segment: str, cwd: str, disk: Disk) -> list[str]:
    wants_hidden = segment[0] == "."
    return [
        os.path.join(folder, name)
        for name in list_folder(os.path.join(cwd, folder), disk)
        if (wants_hidden or name[0] != ".") and fits_glob(name, segment)
    ]
