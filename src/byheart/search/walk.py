"""List the Markdown files under a folder, following its ignore files. Nothing here writes."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from byheart.model.encoding import decode
from byheart.model.item import MAX_BYTES
from byheart.model.layout import SETTINGS
from byheart.model.refusal import Refusal
from byheart.search.schema import is_markdown, settled_stamp, stamp

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".ignore", ".byheartignore")
_LOOP = "It is a symlink loop."

Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""The ignore files in force, innermost first, each with the prefix of its folder."""


@dataclass(frozen=True)
class Listing:
    """The contents of one folder. `files` is None if it had not changed, and so was not read."""

    path: str
    stamp: int
    files: dict[str, int] | None = field(default_factory=dict)
    """The stamp of each Markdown file, by its path."""
    problem: str | None = None


class Tree:
    """A folder of notes, and what the last walk through it learned."""

    def __init__(self, root: str, linked: bool, follow_links: bool) -> None:
        self.root = root
        self.linked = linked
        self.follow_links = follow_links
        self.ignores: dict[str, Ignores] = {}
        """The ignore files in force in each folder that was walked."""
        self.symlinks: dict[str, int | None] = {}
        """The `target_stamp` of each symlink, as inotify does not report changes to a target."""

    def walk(
        self,
        unchanged: Mapping[str, int] | None = None,
        entering: Callable[[str], None] | None = None,
        start: str = "",
    ) -> Iterator[Listing]:
        """Yield a listing of each folder under `start`, outermost first.

        A folder whose stamp is still the one in `unchanged` is not read. `entering` is called with
        each folder before it is read.
        """
        children = defaultdict(list)
        for known in filter(None, unchanged or ()):
            children[known.rpartition("/")[0]].append(known)
        self.ignores, self.symlinks = {}, {}
        queue: deque[tuple[str, Ignores]] = deque([(start, ())])
        visited: set[tuple[int, int]] = set()
        while queue:
            path, ignores = queue.popleft()
            full_path = os.path.join(self.root, path)
            try:
                if path and os.path.islink(full_path):
                    target = os.path.join(os.path.realpath(full_path), "")
                    real_root = os.path.join(os.path.realpath(self.root), "")
                    parent = os.path.join(os.path.realpath(os.path.dirname(full_path)), "")
                    if parent.startswith(target) or real_root.startswith(target):
                        yield Listing(path, 0, problem=_LOOP)
                        continue
                    is_inside = target.startswith(real_root)
                    is_hidden = f"{os.sep}." in target[len(real_root) - 1 :]
                    if not self.follow_links or (is_inside and not is_hidden):
                        continue  # Its notes are found under their own names.
                status = os.stat(full_path)
                if status.st_ino and (status.st_dev, status.st_ino) in visited:
                    continue
                visited.add((status.st_dev, status.st_ino))
                if unchanged and unchanged.get(path) == stamp(status):
                    queue += ((child, ()) for child in sorted(children[path]))
                    yield Listing(path, stamp(status), None)
                    continue
                if entering:
                    entering(path)
                yield from self._list(path, settled_stamp(status), ignores, queue)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                yield Listing(path, 0, problem=describe_error(error))

    def _list(
        self, path: str, folder_stamp: int, ignores: Ignores, queue: deque[tuple[str, Ignores]]
    ) -> Iterator[Listing]:
        """Yield one folder's listing, then one for each unreadable entry. Queue its subfolders."""
        full_path = os.path.join(self.root, path)
        prefix = f"{path}/" if path else ""
        if self.linked:
            if path and os.path.exists(os.path.join(full_path, SETTINGS)):
                return
            ignores = _ignores_in(full_path, prefix) + ignores
        files, folders, problems = {}, [], []
        with os.scandir(full_path) as entries:
            for entry in entries:
                name, child = entry.name, prefix + entry.name
                if name[0] == ".":
                    continue
                try:
                    if entry.is_symlink():
                        if not self.follow_links:
                            continue
                        self.symlinks[child] = self.target_stamp(child)
                    is_folder = entry.is_dir()
                    if not (is_folder or is_markdown(name)):
                        continue
                    if ignores and is_ignored(ignores, f"{child}/" if is_folder else child):
                        continue
                    if not name.isascii() and (shown := printable(child)) != child:
                        problems.append(Listing(shown, 0, problem="Its name is not UTF-8."))
                    elif is_folder:
                        folders.append(child)
                    else:
                        files[child] = stamp(entry.stat())
                except FileNotFoundError:
                    continue
                except OSError as error:
                    problems.append(Listing(printable(child), 0, problem=describe_error(error)))
        self.ignores[path] = ignores
        queue += ((folder, ignores) for folder in sorted(folders))
        yield Listing(path, folder_stamp, files)
        yield from problems

    def target_stamp(self, symlink: str) -> int | None:
        """Return a number that changes when a symlink's file does, or its folder is replaced."""
        try:
            status = os.stat(os.path.join(self.root, symlink))
        except OSError:
            return None
        return status.st_ino if stat.S_ISDIR(status.st_mode) else stamp(status)

    def includes(self, path: str) -> bool:
        """Return whether a walk would list a file at this path."""
        hidden = path.startswith((".", "/")) or "/." in path
        if hidden or not is_markdown(path) or printable(path) != path:
            return False
        if not self.follow_links and os.path.islink(os.path.join(self.root, path)):
            return False
        return not is_ignored(self.ignores.get(path.rpartition("/")[0], ()), path)


def printable(path: str) -> str:
    """Return a path with escapes in place of whatever is not valid UTF-8."""
    return path.encode("utf-8", "backslashreplace").decode()


def describe_error(error: OSError) -> str:
    """Return a sentence that says why a file or folder could not be read."""
    return _LOOP if error.errno == errno.ELOOP else f"It is unreadable: {error.strerror}."


def is_ignored(ignores: Ignores, path: str) -> bool:
    """Return whether a path is ignored, by the innermost ignore file that mentions it."""
    for prefix, spec in ignores:
        verdict = spec.check_file(path[len(prefix) :]).include
        if verdict is not None:
            return verdict
    return False


def _ignores_in(folder: str, prefix: str) -> Ignores:
    """Read a folder's own ignore files."""
    lines: list[str] = []
    for name in IGNORE_FILES:
        if os.path.isfile(file := os.path.join(folder, name)):
            try:
                with open(file, "rb") as opened:
                    lines += decode(opened.read(MAX_BYTES)).text.splitlines()
            except (OSError, Refusal):
                continue
    if not lines:
        return ()
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            return False  # Git passes over such a line too.
        return True

    return ((prefix, GitIgnoreSpec.from_lines(filter(is_valid, lines))),)
