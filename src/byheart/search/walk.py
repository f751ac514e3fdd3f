"""Which Markdown files a folder holds now. Nothing here writes."""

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
    """One folder. Where `files` is None it was not read, since it had not changed."""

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
        """For each folder that was walked."""
        self.symlinks: dict[str, int | None] = {}
        """Where each symlink led. Notification says nothing of what happens at the far end."""

    def walk(
        self,
        unchanged: Mapping[str, int] | None = None,
        entering: Callable[[str], None] | None = None,
        start: str = "",
    ) -> Iterator[Listing]:
        """List each folder, except those that still have their stamp in `unchanged`."""
        children = defaultdict(list)
        for known in filter(None, unchanged or ()):
            children[known.rpartition("/")[0]].append(known)
        self.ignores, self.symlinks = {}, {}
        queue: deque[tuple[str, Ignores]] = deque([(start, ())])
        visited: set[tuple[int, int]] = set()
        while queue:
            path, ignores = queue.popleft()
            where = os.path.join(self.root, path)
            try:
                if path and os.path.islink(where):
                    target = os.path.join(os.path.realpath(where), "")
                    home = os.path.join(os.path.realpath(self.root), "")
                    beside = os.path.join(os.path.realpath(os.path.dirname(where)), "")
                    if beside.startswith(target) or home.startswith(target):
                        yield Listing(path, 0, problem=_LOOP)
                        continue
                    if not self.follow_links or (
                        target.startswith(home) and f"{os.sep}." not in target[len(home) - 1 :]
                    ):
                        continue  # Its notes are found under their own names.
                status = os.stat(where)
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
                yield Listing(path, 0, problem=cause(error))

    def _list(
        self, path: str, mark: int, ignores: Ignores, queue: deque[tuple[str, Ignores]]
    ) -> Iterator[Listing]:
        where, prefix = os.path.join(self.root, path), f"{path}/" if path else ""
        if self.linked:
            if path and os.path.exists(os.path.join(where, SETTINGS)):
                return
            ignores = _ignores_in(where, prefix) + ignores
        files, folders, passed = {}, [], []
        with os.scandir(where) as entries:
            for entry in entries:
                name, child = entry.name, prefix + entry.name
                if name[0] == ".":
                    continue
                try:
                    if entry.is_symlink():
                        if not self.follow_links:
                            continue
                        self.symlinks[child] = self.far_end(child)
                    is_folder = entry.is_dir()
                    if not (is_folder or is_markdown(name)):
                        continue
                    if ignores and is_ignored(ignores, f"{child}/" if is_folder else child):
                        continue
                    if not name.isascii() and (shown := printable(child)) != child:
                        passed.append(Listing(shown, 0, problem="Its name is not UTF-8."))
                    elif is_folder:
                        folders.append(child)
                    else:
                        files[child] = stamp(entry.stat())
                except FileNotFoundError:
                    continue
                except OSError as error:
                    passed.append(Listing(printable(child), 0, problem=cause(error)))
        self.ignores[path] = ignores
        queue += ((folder, ignores) for folder in sorted(folders))
        yield Listing(path, mark, files)
        yield from passed

    def far_end(self, symlink: str) -> int | None:
        """A number that changes with the file that a symlink leads to, or with which folder."""
        try:
            status = os.stat(os.path.join(self.root, symlink))
        except OSError:
            return None
        return status.st_ino if stat.S_ISDIR(status.st_mode) else stamp(status)

    def holds(self, path: str) -> bool:
        """Whether a walk would list a file at this path."""
        hidden = path.startswith((".", "/")) or "/." in path
        if hidden or not is_markdown(path) or printable(path) != path:
            return False
        if not self.follow_links and os.path.islink(os.path.join(self.root, path)):
            return False
        return not is_ignored(self.ignores.get(path.rpartition("/")[0], ()), path)


def printable(path: str) -> str:
    return path.encode("utf-8", "backslashreplace").decode()


def cause(error: OSError) -> str:
    return _LOOP if error.errno == errno.ELOOP else f"It is unreadable: {error.strerror}."


def is_ignored(ignores: Ignores, path: str) -> bool:
    for prefix, spec in ignores:
        verdict = spec.check_file(path[len(prefix) :]).include
        if verdict is not None:
            return verdict
    return False


def _ignores_in(folder: str, prefix: str) -> Ignores:
    lines: list[str] = []
    for name in IGNORE_FILES:
        if os.path.isfile(file := os.path.join(folder, name)):
            try:
                with open(file, "rb") as opened:
                    lines += decode(opened.read()).text.splitlines()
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
