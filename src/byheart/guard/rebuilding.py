"""Bring a snapshot up to date with the files in a rules folder."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rule import Rule
from byheart.guard.shell.table import load_table
from byheart.machine import stash
from byheart.machine.places import BRAIN_SETTINGS
from byheart.machine.settings import Settings
from byheart.machine.settings_files import check_format
from byheart.model import sync_copies
from byheart.model.brains import REPO, TEAM
from byheart.model.codec import read_item
from byheart.model.item import CHECKS, MAX_BYTES, MAX_RULES
from byheart.model.layout import is_item
from byheart.model.refusal import Refusal, cause_and_fix

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_FIRST = (b"forbidcommand", b"overrides")
"""Signs of the rules to compile first. Without an override, the rule it replaces would block."""
_STOPPING = re.compile(
    "|".join([*CHECKS, "irreversible", r"action\W+ask"]).replace("_", "").encode()
)
"""Signs of a rule that can stop an action."""
_SHARE_FOR_THE_REST = 0.5
"""The share of a time limit after which rules that stop nothing are left for the next call."""


class _CompiledFile(TypedDict):
    """What is kept of one rule's file, so that it is compiled only when it changes."""

    stamp: stash.Stamp | None
    """None if it must be compiled again: its file was too fresh to trust, or its compiler old."""
    rule: dict[str, Any] | None
    problems: list[str]
    good: bytes | None
    """Its last contents that had no problem."""


@dataclass
class Listing:
    """What a rules folder holds. Paths are from that folder."""

    stamps: dict[str, stash.Stamp] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=lambda: [""])
    problems: list[str] = field(default_factory=list)


def list_rules(folder: str, brain: str, is_hidden: Callable[[str], bool]) -> Listing:
    """List the rule files in and under a folder. A repo brain's links are not followed."""
    listing = Listing()
    follows_links = brain != REPO
    visited = set()
    for prefix in listing.subfolders:  # It grows as folders are found.
        current = os.path.normpath(os.path.join(folder, prefix))
        if os.path.realpath(current) in visited or (os.path.islink(current) and not follows_links):
            continue
        visited.add(os.path.realpath(current))
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except OSError as error:
            if os.path.lexists(current) or isinstance(error, PermissionError):
                listing.problems.append(f"{current} cannot be read: {error.strerror}.")
            continue
        for entry in entries:
            name = prefix + entry.name
            is_barred_link = entry.is_symlink() and not follows_links
            path = f"rules/{name}"
            if entry.name.startswith(".") or is_barred_link or is_hidden(path):
                continue
            if _is_folder(entry):
                listing.subfolders.append(f"{name}/")
            if not is_item(path):
                continue
            if brain != TEAM and (copy := _as_sync_copy(folder, name)):
                listing.problems.append(f"{entry.path} {copy.cause} {sync_copies.FIX}")
                if not copy.applies:
                    continue
            if _is_file(entry) and (stamp := stash.stamp(entry.path)):
                listing.stamps[name] = stamp
            elif os.path.lexists(entry):
                listing.problems.append(
                    f"{entry.path} is not a readable file, so it is not a rule."
                )
    return listing


@dataclass(frozen=True)
class _SyncCopy:
    """What is said of a sync tool's copy of a rule, and whether it applies all the same."""

    cause: str
    applies: bool = False


def _as_sync_copy(folder: str, name: str) -> _SyncCopy | None:
    """Return how a file in a rules folder is treated if it is a sync tool's copy, or else None."""
    if sync_copies.is_conflicted_copy(name):
        return _SyncCopy("is a sync tool's conflicted copy, so it does not apply.")
    original = sync_copies.possible_original(name)
    if original is None:
        return None
    brain = os.path.dirname(folder)
    if sync_copies.is_ignored_copy(f"rules/{name}", lambda path: os.path.exists(f"{brain}/{path}")):
        return _SyncCopy(f"looks like a copy of the retired {original}, so it does not apply.")
    if os.path.exists(os.path.join(folder, original)):
        cause = f"looks like a sync tool's copy of {original}, and both apply."
        return _SyncCopy(cause, applies=True)
    return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def shell_table(settings: Settings) -> tuple[Table, list[str]]:
    """Return the built-in table with the owner's additions, and what is wrong with those."""
    additions = {name: settings[f"shell.{name}"] for name in ("wrappers", "no_files")}
    additions |= {name: settings.table(f"shell.{name}") for name in ("tools", "moments")}
    try:
        return load_table(additions), []
    except Refusal as problem:
        return load_table({}), [cause_and_fix(problem)]


class Parts:
    """What is kept between rebuilds: each file's result. `table` is the shell table."""

    def __init__(
        self, file: str, compiler: object, table: Table, table_problems: list[str]
    ) -> None:
        self._file = file
        self._compiler = compiler
        self.table = table
        self.table_problems = table_problems
        saved = stash.load_dict(file)
        self.files: dict[str, _CompiledFile] = saved.get("parts", {})
        if saved.get("setup") != compiler:
            for part in self.files.values():  # Only its last good contents are still of use.
                part.update({"stamp": None, "rule": None, "problems": []})

    def is_current(self, name: str, stamp: stash.Stamp) -> bool:
        """Return whether a file has been compiled as it now stands."""
        return name in self.files and self.files[name]["stamp"] == stamp

    def save(self) -> None:
        """Save the parts for the next rebuild."""
        stash.save(self._file, {"setup": self._compiler, "parts": self.files})


def rebuild(
    folder: str, brain: str, listing: Listing, parts: Parts, seconds: float | None
) -> tuple[dict[str, Any], bool]:
    """Return a snapshot's data, and whether it may be cached.

    It may not if `seconds` ran out, or if a file was too fresh for its stamp to be trusted.
    """
    stamps = dict(sorted(listing.stamps.items())[:MAX_RULES])
    problems = [*parts.table_problems, *listing.problems]
    if brain == REPO and (problem := _format_problem(folder)):
        problems.append(cause_and_fix(problem))
        if problem.code == "newer_format":
            stamps = {}
    if len(listing.stamps) > MAX_RULES:
        problems.append(
            f"{folder} holds over {MAX_RULES:,} rules; the rest do not apply. Retire some."
        )

    parts.files = {name: part for name, part in parts.files.items() if name in stamps}
    try:
        left = _compile_changed(folder, brain, stamps, parts, seconds)
    finally:  # Even if the hook's deadline interrupts.
        parts.save()
    if left:
        problems.insert(0, _unfinished(folder, left))

    rules = []
    for name, part in sorted(parts.files.items()):
        if part["rule"]:
            rules.append(Rule(part["rule"]))
        if part["problems"]:
            problems.append(f"{Path(folder, name)}: {' '.join(part['problems'])}")
    is_final = not left and all(part["stamp"] for part in parts.files.values())
    return assemble(rules) | {"table": parts.table, "problems": problems}, is_final


@dataclass
class _Source:
    """A rule's file, read and not yet compiled."""

    name: str
    stamp: stash.Stamp
    is_settled: bool
    """Whether, when it was read, any further edit would have changed its stamp."""
    data: bytes = b""
    error: str = ""
    """Why it could not be read."""

    @property
    def order(self) -> int:
        """The sort key: 0 if it seems to forbid a command, 1 for another check, or else 2."""
        folded = self.data.translate(None, b"_- \0").lower()  # As keys are, in UTF-16 too.
        if any(sign in folded for sign in _FIRST):
            return 0
        return 1 if _STOPPING.search(folded) else 2

    @property
    def may_stop_actions(self) -> bool:
        """Whether it may hold a check, going by its bytes."""
        return self.order < 2


def _read(folder: str, name: str, stamp: stash.Stamp) -> _Source:
    _, _, size, _ = stamp
    is_settled = stash.is_settled(stamp)
    try:
        # `open` takes twice as many system calls, which adds up over thousands of rules.
        descriptor = os.open(f"{folder}/{name}", os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, min(size, MAX_BYTES) + 1)
            if len(data) != size:  # It has changed since it was listed, or is too large.
                data += os.read(descriptor, MAX_BYTES)
        finally:
            os.close(descriptor)
    except OSError as error:
        return _Source(name, stamp, is_settled, error=f"It cannot be read: {error.strerror}.")
    return _Source(name, stamp, is_settled, data)


def _compile_changed(
    folder: str, brain: str, stamps: Mapping[str, stash.Stamp], parts: Parts, seconds: float | None
) -> list[_Source]:
    """Compile the files that have changed into `parts`. Return those that there was no time for."""
    changed = [name for name, stamp in stamps.items() if not parts.is_current(name, stamp)]
    sources = [_read(folder, name, stamps[name]) for name in changed]
    if seconds is not None:
        sources.sort(key=lambda source: source.order)
    started = time.monotonic()
    for number, source in enumerate(sources):
        earlier = parts.files.get(source.name)
        last_good = earlier["good"] if earlier else None
        parts.files[source.name] = _compile_file(source, brain, parts.table, last_good)
        spent = time.monotonic() - started
        if seconds is None or spent < seconds * _SHARE_FOR_THE_REST:
            continue
        if spent >= seconds or not source.may_stop_actions:
            return sources[number + 1 :]
    return []


def _unfinished(folder: str, left: Sequence[_Source]) -> str:
    """Return what the user is told of the files that there was no time to compile."""
    with_checks = sum(source.may_stop_actions for source in left)
    return (
        f"Compiling ran out of time. Rules in {folder} that do not apply yet: {len(left):,}, of "
        f"which {with_checks:,} may have checks. The next call goes on, or run `byheart rules`."
    )


def _format_problem(folder: str) -> Refusal | None:
    """Return what is wrong with the settings file beside a repo brain's rules folder."""
    file = Path(folder).with_name(BRAIN_SETTINGS)
    try:
        if not file.is_symlink():
            check_format(str(file))
    except Refusal as problem:
        return problem
    return None


def _compile_file(
    source: _Source, brain: str, table: Table, last_good: bytes | None
) -> _CompiledFile:
    """Compile a rule's file. One that has a problem falls back on its last good contents."""
    modified_ns, *_ = source.stamp

    def compile_bytes(data: bytes) -> tuple[dict[str, Any] | None, list[str]]:
        try:
            item = read_item(f"rules/{source.name}", data, brain)
            rule, refusals = compile_rule(item, table, modified_ns / 1e9)
        except Refusal as problem:
            return None, [cause_and_fix(problem)]
        except Exception as error:  # One file must not keep the others from being compiled.
            return None, [f"It cannot be compiled: {error!r:.200}."]
        return vars(rule), [*item.problems, *map(cause_and_fix, refusals)]

    rule, problems = (None, [source.error]) if source.error else compile_bytes(source.data)
    if not problems:
        last_good = source.data
    elif last_good:
        rule, _ = compile_bytes(last_good)
        problems.append("Its last good version still applies.")
    stamp = source.stamp if source.is_settled else None
    return {"stamp": stamp, "rule": rule, "problems": problems, "good": last_good}
