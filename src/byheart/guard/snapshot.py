"""One brain's rules, compiled, and checked against the files on every call."""

from __future__ import annotations

import marshal
import os
import sys

from byheart.machine import places, stash
from byheart.machine.places import BRAIN_SETTINGS
from byheart.model import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    from byheart.guard.rule import Rule
    from byheart.guard.shell.compiled import CueTable, Table
    from byheart.machine.settings import Settings

_RELATIVE_STAT = os.stat in os.supports_dir_fd
_compiler_stamps: list[object] = []


class Snapshot:
    """One brain's compiled rules, each known by its number and unpacked when first asked for.

    A cue is a cheap sign that an action may concern a rule. `compiling._cues` lists their sorts.
    """

    def __init__(
        self, data: Mapping[str, Any], load_table: Callable[[], Table] | None = None
    ) -> None:
        """With `load_table`, the data holds only the cues of the shell table."""
        self._data = data
        self._load_table = load_table
        self._rules: dict[int, Rule] = {}
        self._cues: dict[str, dict[str, tuple[int, ...]]] = {}
        self._table: Table = data["table"]
        self.cue_table: CueTable = data["table"]
        self.problems: Sequence[str] = data.get("problems", ())

    def __len__(self) -> int:
        return len(self._data["offsets"]) - 1

    @property
    def table(self) -> Table:
        """What is known of each shell tool. It is large, and only parsing a line needs it."""
        if self._load_table:
            self._table = self._load_table()
            self._load_table = None
        return self._table

    def rule(self, number: int) -> Rule:
        """Return one rule, as the same object each time."""
        if number not in self._rules:
            from byheart.guard.rule import Rule  # Most hook calls unpack none.

            start, end = self._data["offsets"][number : number + 2]
            self._rules[number] = Rule(marshal.loads(self._data["packed"][start:end]))
        return self._rules[number]

    def rules(self, numbers: Iterable[int] | None = None) -> list[Rule]:
        """Return the rules with these numbers, or all, in order and each once."""
        wanted = range(len(self)) if numbers is None else sorted(set(numbers))
        return [self.rule(number) for number in wanted]

    def cues(self, sort: str) -> dict[str, tuple[int, ...]]:
        """Return each cue of one sort, with the numbers of its rules."""
        if sort not in self._cues:
            packed = self._data["cues"].get(sort)
            self._cues[sort] = marshal.loads(packed) if packed else {}
        return self._cues[sort]

    def cued_by(self, sort: str, cues: Iterable[str]) -> list[int]:
        """Return the numbers of the rules that have one of these cues."""
        table = self.cues(sort)
        return [number for cue in cues for number in table.get(cue, ())]

    def cued_within(self, sort: str, text: str) -> list[int]:
        """Return the numbers of the rules that have a cue which the text holds."""
        return self.cued_by(sort, [cue for cue in self.cues(sort) if cue in text])

    def marked(self, mark: str) -> list[Rule]:
        """Return the enabled rules that have a mark. `compiling._marks` lists them."""
        return self.rules(self.cued_by("mark", [mark]))

    def on_topic(self, stem: str) -> list[str]:
        """Return the numbers, as text, of the rules that use a word."""
        lines: str = self._data["topics"]
        start = lines.find(f"\n{stem} ")
        if start < 0:
            return []
        return lines[start : lines.find("\n", start + 1)].split()[1:]


def load(root: str, brain: str, settings: Settings, seconds: float | None = None) -> Snapshot:
    """Return a brain's rules as they stand on disk now. Only changed files are compiled.

    With `seconds`, compiling stops when they are up, and the snapshot's problems say so. The
    next call goes on from there.
    """
    file = places.cache("brains", places.key(root), f"{brain}.rules")
    folder = os.path.join(root, "rules")
    compiler = [VERSION, _stamps_of_compiler(), sys.version, settings.table("shell")]
    hidden = excluded(settings, brain)

    def cache_key(subfolders: Iterable[str]) -> object:
        fingerprints = [_fingerprint(os.path.join(folder, name)) for name in subfolders]
        return [compiler, hidden, fingerprints, stash.stamp(os.path.join(root, BRAIN_SETTINGS))]

    def load_table() -> Table:
        table, _ = _shell_table(settings, compiler)
        return table

    data = stash.load_dict(file)
    if data and data.get("key") == cache_key(data.get("subfolders", ())):
        return Snapshot(data, load_table)

    from byheart.guard.rebuilding import Parts, list_rules, rebuild

    # Each folder's fingerprint is taken before it is listed, so that a later edit shows.
    subfolders = data.get("subfolders", [""])
    key = cache_key(subfolders)
    listing = list_rules(folder, brain, lambda path: is_hidden(path, hidden))
    if listing.subfolders != subfolders:
        subfolders = listing.subfolders
        key = cache_key(subfolders)
        listing = list_rules(folder, brain, lambda path: is_hidden(path, hidden))
    parts = Parts(f"{file}.parts", compiler, *_shell_table(settings, compiler))
    data, is_final = rebuild(folder, brain, listing, parts, seconds)
    if is_final and listing.subfolders == subfolders:
        cue_table = {"cues": parts.table["cues"]}
        stash.save(file, data | {"key": key, "subfolders": subfolders, "table": cue_table})
    return Snapshot(data)


def _shell_table(settings: Settings, compiler: object) -> tuple[Table, list[str]]:
    """Return the shell table and its problems, from a cache that all the owner's brains share."""
    file = places.cache("brains", places.key(settings.brain), "shell.table")
    saved = stash.load_dict(file)
    if saved.get("compiler") == compiler:
        return saved["table"], saved["problems"]

    from byheart.guard.rebuilding import shell_table

    table, problems = shell_table(settings)
    stash.save(file, {"compiler": compiler, "table": table, "problems": problems})
    return table, problems


def _stamps_of_compiler() -> list[object]:
    """Return what changes when the code that compiles rules does, whatever the version says.

    Installing writes every file anew, so one stands for all. In a checkout any may be edited.
    They are taken once, since a running process keeps the code that it started with.
    """
    if not _compiler_stamps:
        guard = os.path.dirname(__file__)
        sources = [os.path.join(os.path.dirname(guard), "model", "item.py")]
        if "site-packages" not in guard:
            sources += _source_files(guard)
        _compiler_stamps[:] = [stash.stamp(source) for source in sources]
    return _compiler_stamps


def _source_files(package: str) -> list[str]:
    """Return the modules and tables of a package, and of the packages in it at any depth."""
    files = []
    for name in sorted(os.listdir(package)):
        path = f"{package}/{name}"
        if name.endswith((".py", ".toml")):
            files.append(path)
        elif name != "__pycache__" and os.path.isdir(path):
            files += _source_files(path)
    return files


def _fingerprint(folder: str) -> object:
    """Return what changes when anything directly in a folder does. Many rules cost most here."""
    try:
        names = os.listdir(os.fsencode(folder))
        descriptor = os.open(folder, os.O_RDONLY) if _RELATIVE_STAT else None
    except OSError as error:
        return error.errno
    paths = names if _RELATIVE_STAT else [os.path.join(os.fsencode(folder), n) for n in names]
    stat = os.stat  # Looked up once, for the sake of the loop.
    stamps = []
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
    """Return the files and folders of a brain that `exclude` has hidden."""
    lines = stash.read_lines(os.path.join(settings.brain, ".excluded"))
    return [line.partition(":")[2] for line in lines if line.startswith(f"{brain}:")]


def is_hidden(path: str, hidden: Iterable[str]) -> bool:
    """Return whether a path is one of those that `excluded` gave, or is inside one."""
    return any(f"{path}/".startswith(f"{entry}/") for entry in hidden)
