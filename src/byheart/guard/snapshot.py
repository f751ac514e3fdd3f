"""One brain's rules, compiled, and checked against the files on every call."""

from __future__ import annotations

import marshal
import os
import stat
import sys

from byheart import __version__
from byheart.guard.rule import REPO, Rule
from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from byheart.guard.shell.cues import Table
    from byheart.machine.settings import Settings
    from byheart.machine.stash import Stamp

    Stamps = dict[str, Stamp]
    """By path from the rules folder."""

_RELATIVE_STAT = os.stat in os.supports_dir_fd
_MAX_DEPTH = 8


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
    stamps: Stamps = {}
    folder = os.path.join(root, "rules")
    trouble = ""
    try:
        if brain != REPO or not os.path.islink(folder):
            _scan(folder, "", stamps, follow=brain != REPO)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        trouble = f"{error.filename} cannot be read: {error.strerror}."
    hidden = excluded(settings, brain)
    setup = [__version__, sys.version, settings.table("shell")]
    key = [setup, hidden, trouble, "/".join(stamps), hash(tuple(stamps.values()))]
    file = places.cache("brains", places.key(root), f"{brain}.rules")
    data = stash.load(file)
    if not data or data["key"] != key:
        from byheart.guard.rebuilding import rebuild

        shown = {name: s for name, s in stamps.items() if not is_hidden(f"rules/{name}", hidden)}
        data, settled = rebuild(folder, brain, shown, settings, setup, f"{file}.parts")
        data["problems"] += [trouble] if trouble else []
        if settled:
            stash.save(file, data | {"key": key})
    return Snapshot(data)


def _scan(folder: str, prefix: str, stamps: Stamps, follow: bool) -> None:
    names = os.listdir(folder)
    descriptor = os.open(folder, os.O_RDONLY) if _RELATIVE_STAT else None
    base = "" if _RELATIVE_STAT else folder + os.sep
    try:
        for name in names:
            try:
                status = os.stat(base + name, dir_fd=descriptor, follow_symlinks=follow)
            except OSError:
                continue  # It has just gone, or is a link to nothing.
            if name[0] == ".":
                continue
            if stat.S_ISREG(status.st_mode):
                if name.endswith(".md") or name.lower().endswith((".md", ".markdown")):
                    stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
                    stamps[prefix + name] = stamp
            elif stat.S_ISDIR(status.st_mode) and prefix.count("/") < _MAX_DEPTH:
                inner = os.path.join(folder, name)
                if places.inside(os.path.realpath(folder), os.path.realpath(inner)) is None:
                    _scan(inner, f"{prefix}{name}/", stamps, follow)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def excluded(settings: Settings, brain: str) -> list[str]:
    """The files and folders of a brain that `exclude` has hidden."""
    lines = stash.read_lines(os.path.join(settings.brain, ".excluded"))
    return [line.partition(":")[2] for line in lines if line.startswith(f"{brain}:")]


def is_hidden(path: str, hidden: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{entry}/") for entry in hidden)
