"""One command that a shell line runs, and the kinds of word it is made of."""

from __future__ import annotations

import os

from byheart.guard.globs import fits_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.action import Write
    from byheart.guard.shell.calls import Call
    from byheart.machine.disk import Disk

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
_MAX_GLOB_MATCHES = 2_000


class Unknown(str):
    """Text with a part that the line does not show. That part is kept as it was written."""


class Partial(Unknown):
    """Output with a gap, where a command printed something that the line does not show."""


class Piped(Unknown):
    """`<(command)`, which names a file that holds the command's output."""

    text: str | None = None


class Glob(str):
    """A word with an unquoted `*`, `?` or `[`."""


class Step:
    """One program started, or one layer of a wrapped command."""

    def __init__(self, call: Call, cwd: str, disk: Disk, assigns: dict[str, str]) -> None:
        self.call = call
        self.argv = call.argv
        self.program = call.program
        """The table's name for the program: `pip` for `.venv/bin/pip3`."""
        self.cwd = cwd
        self.disk = disk
        self.home = disk.home()
        self.assigns = assigns
        """Variables that the line puts in the program's environment."""
        self.dynamic = any(isinstance(word, Unknown) for word in call.argv)
        """Whether some argument is not known."""
        self.writes: list[Write] = []
        self.deletes: list[str] = []
        self.reads: list[str] = []
        self.outer: Step | None = None
        """The wrapper or runner that starts this one."""
        self.inner: list[Step] = []
        self.upstream: list[Step] = []
        """The steps whose output this one is given."""

    def paths(self, word: str) -> list[str]:
        """Return the files that a word names, seen from the step's folder."""
        return paths(word, self.cwd, self.disk)

    def __repr__(self) -> str:
        return f"Step({self.argv} in {self.cwd})"


def absolute(word: str, cwd: str) -> str:
    path = os.path.normpath(os.path.join(cwd, word))
    return path[1:] if path.startswith("//") else path


def paths(word: str, cwd: str, disk: Disk) -> list[str]:
    """The files that a word names. None where it is unknown or cannot be a file."""
    if isinstance(word, Unknown) or word in ("", "-") or len(word) > 4096:
        return []
    if "\0" in word or "\n" in word or "://" in word:
        return []
    names = globbed(word, cwd, disk)
    found = [absolute(name, cwd) for name in names]
    return [path for path in found if not path.startswith("/dev/") or path.startswith("/dev/shm/")]


def globbed(word: str, cwd: str, disk: Disk) -> list[str]:
    """What the shell makes of a glob: the names on disk that match, or else the word itself."""
    if not isinstance(word, Glob):
        return [word]
    found = ["/" if word.startswith("/") else ""]
    for segment in filter(None, word.split("/")):
        if not any(char in segment for char in "*?["):
            found = [os.path.join(folder, segment) for folder in found]
            continue
        matches: list[str] = []
        for folder in found:
            if len(matches) < _MAX_GLOB_MATCHES:
                matches += _matching(folder, segment, cwd, disk)
        found = matches
    end = "/" if word.endswith("/") else ""
    found = [name + end for name in found[:_MAX_GLOB_MATCHES]]
    return [name for name in found if disk.lexists(os.path.join(cwd, name))] or [str(word)]


def listed(folder: str, disk: Disk) -> list[str]:
    try:
        return sorted(disk.listdir(folder))
    except (OSError, ValueError):
        return []


def _matching(folder: str, segment: str, cwd: str, disk: Disk) -> list[str]:
    return [
        os.path.join(folder, name)
        for name in listed(os.path.join(cwd, folder), disk)
        if (name[0] != "." or segment[0] == ".") and fits_glob(name, segment)
    ]
