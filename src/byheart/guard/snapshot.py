"""One brain's rules, compiled, and checked against the files on every call."""

from __future__ import annotations

import marshal
import os
import sys

from byheart import __version__
from byheart.guard.rule import Rule
from byheart.machine import places, stash
from byheart.machine.places import BRAIN_SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from byheart.guard.shell.cues import Table
    from byheart.machine.settings import Settings

_RELATIVE_STAT = os.stat in os.supports_dir_fd
_LAYOUT = 5
"""Raised when compiled rules change shape, as a checkout's version does not move."""


class Snapshot:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data
        self._rules: dict[int, Rule] = {}
        self._cues: dict[str, dict[str, tuple[int, ...]]] = {}
        self.table: Table = data["table"]
        self.problems: Sequence[str] = data.get("problems", ())

    def __len__(self) -> int:
        return len(self._data["offsets"]) - 1

    def rules(self, numbers: Iterable[int] | None = None) -> list[Rule]:
        offsets, packed, made = self._data["offsets"], self._data["packed"], self._rules
        wanted = range(len(self)) if numbers is None else sorted(set(numbers))
        for n in wanted:
            if n not in made:
                made[n] = Rule(marshal.loads(packed[offsets[n] : offsets[n + 1]]))
        return [made[n] for n in wanted]

    def cues(self, sort: str) -> dict[str, tuple[int, ...]]:
        if sort not in self._cues:
            packed = self._data["cues"].get(sort)
            self._cues[sort] = marshal.loads(packed) if packed else {}
        return self._cues[sort]

    def cued_by(self, sort: str, cues: Iterable[str]) -> list[int]:
        table = self.cues(sort)
        return [number for cue in cues for number in table.get(cue, ())]

    def cued_within(self, sort: str, text: str) -> list[int]:
        return [n for cue, numbers in self.cues(sort).items() if cue in text for n in numbers]

    def marked(self, mark: str) -> list[Rule]:
        return self.rules(self.cued_by("mark", [mark]))

    def on_topic(self, stem: str) -> list[str]:
        """The numbers, as text, of the rules that use a word."""
        lines: str = self._data["topics"]
        at = lines.find(f"\n{stem} ")
        return lines[at : lines.find("\n", at + 1)].split()[1:] if at >= 0 else []


def load(root: str, brain: str, settings: Settings) -> Snapshot:
    """The rules as they stand on disk now. Only files that have changed are compiled."""
    file = places.cache("brains", places.key(root), f"{brain}.rules")
    folder = os.path.join(root, "rules")
    setup = [__version__, _LAYOUT, sys.version, settings.table("shell")]
    hidden = excluded(settings, brain)

    def key(subfolders: Iterable[str]) -> object:
        prints = [_fingerprint(os.path.join(folder, name)) for name in subfolders]
        return [setup, hidden, prints, stash.stamp(os.path.join(root, BRAIN_SETTINGS))]

    data = stash.load(file)
    if not data or data["key"] != key(data.get("subfolders", ())):
        from byheart.guard.rebuilding import Found, rebuild, scan

        def look() -> Found:
            return scan(folder, brain, lambda name: is_hidden(f"rules/{name}", hidden))

        subfolders = look().subfolders
        taken = key(subfolders)  # Before any file is read, so that a later edit shows.
        found = look()
        data, settled = rebuild(folder, brain, found, settings, setup, f"{file}.parts")
        if settled and found.subfolders == subfolders:
            stash.save(file, data | {"key": taken, "subfolders": subfolders})
    return Snapshot(data)


def _fingerprint(folder: str) -> object:
    """Changes whenever anything directly in the folder does. It is the main cost of many rules."""
    try:
        names = os.listdir(os.fsencode(folder))
        descriptor = os.open(folder, os.O_RDONLY) if _RELATIVE_STAT else None
    except OSError as error:
        return error.errno
    paths = names if _RELATIVE_STAT else [os.path.join(os.fsencode(folder), n) for n in names]
    stat, stamps = os.stat, []
    for path in paths:
        try:
            status = stat(path, dir_fd=descriptor)
        except OSError:
            continue
        stamps.append((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
    if descriptor is not None:
        os.close(descriptor)
    return b"/".join(names), hash(tuple(stamps))


def excluded(settings: Settings, brain: str) -> list[str]:
    """The files and folders of a brain that `exclude` has hidden."""
    lines = stash.read_lines(os.path.join(settings.brain, ".excluded"))
    return [line.partition(":")[2] for line in lines if line.startswith(f"{brain}:")]


def is_hidden(path: str, hidden: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{entry}/") for entry in hidden)
