"""Bring a snapshot up to date with the files in a rules folder."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rule import Rule
from byheart.guard.shell.table import load_table
from byheart.machine import stash
from byheart.machine.places import BRAIN_SETTINGS
from byheart.machine.settings import Settings
from byheart.machine.settings_files import check_format
from byheart.model.brains import REPO
from byheart.model.codec import read_item
from byheart.model.item import MAX_BYTES, MAX_RULES
from byheart.model.layout import is_item
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

    Part = dict[str, Any]
    """One file: its `stamp`, compiled `rule` and `problems`, and its last `good` bytes."""


@dataclass
class Found:
    """What a rules folder holds. Paths are from that folder."""

    stamps: dict[str, stash.Stamp] = field(default_factory=dict)
    subfolders: list[str] = field(default_factory=lambda: [""])
    problems: list[str] = field(default_factory=list)


def scan(folder: str, brain: str, is_hidden: Callable[[str], bool] = lambda _: False) -> Found:
    found, follows, visited = Found(), brain != REPO, set()
    for prefix in found.subfolders:
        current = os.path.normpath(os.path.join(folder, prefix))
        if os.path.realpath(current) in visited or (os.path.islink(current) and not follows):
            continue
        visited.add(os.path.realpath(current))
        try:
            entries = sorted(os.scandir(current), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            found.problems.append(f"{current} cannot be read: {error.strerror}.")
            continue
        for entry in entries:
            name = prefix + entry.name
            if entry.name[0] == "." or (entry.is_symlink() and not follows) or is_hidden(name):
                continue
            if os.path.isdir(entry):
                found.subfolders.append(f"{name}/")
            elif (
                is_item(f"rules/{name}")
                and os.path.isfile(entry)
                and (stamp := stash.stamp(entry.path))
            ):
                found.stamps[name] = stamp
    return found


def shell_table(settings: Settings) -> tuple[Table, list[str]]:
    """The built-in table with the owner's additions, and what is wrong with those."""
    extra = {name: settings[f"shell.{name}"] for name in ("wrappers", "no_files")}
    extra |= {name: settings.table(f"shell.{name}") for name in ("tools", "moments")}
    try:
        return load_table(extra), []
    except Refusal as problem:
        return load_table({}), [f"{problem.message} {problem.fix}"]


def rebuild(
    folder: str, brain: str, found: Found, settings: Settings, setup: object, parts_file: str
) -> tuple[dict[str, Any], bool]:
    """A snapshot's data, and whether its files had all been still for long enough to cache it."""
    saved = stash.load(parts_file) or {"setup": None, "parts": {}}
    current = saved["setup"] == setup
    table, problems = saved["table"] if current else shell_table(settings)
    kept: dict[str, Any] = {"setup": setup, "table": (table, problems), "parts": {}}
    stamps, problems = found.stamps, [*problems, *found.problems]
    if brain == REPO and not (own := Path(folder).with_name(BRAIN_SETTINGS)).is_symlink():
        try:
            check_format(str(own))
        except Refusal as problem:
            problems.append(f"{problem.message} {problem.fix}")
            stamps = {} if problem.code == "newer_format" else stamps
    if len(stamps) > MAX_RULES:
        problems.append(
            f"{folder} holds over {MAX_RULES:,} rules; the rest do not bind. Retire some."
        )

    rules, settled = [], True
    for name in sorted(stamps)[:MAX_RULES]:
        part = saved["parts"].get(name, {})
        if not current or part.get("stamp") != stamps[name]:
            still = stash.is_settled(stamps[name])
            part = _compile(Path(folder, name), name, brain, table, stamps[name][0] / 1e9, part)
            part["stamp"] = stamps[name] if still else None
            settled &= still
        kept["parts"][name] = part
        rules += [Rule(part["rule"])] if part["rule"] else []
        problems += [f"{Path(folder, name)}: {' '.join(part['problems'])}"] * bool(part["problems"])
    stash.save(parts_file, kept)
    return assemble(rules) | {"table": table, "problems": problems}, settled


def _compile(file: Path, name: str, brain: str, table: Table, changed: float, last: Part) -> Part:
    def attempt(data: bytes) -> tuple[dict[str, Any] | None, list[str]]:
        try:
            item = read_item(f"rules/{name}", data, brain)
        except Refusal as problem:
            return None, [f"{problem.message} {problem.fix}"]
        rule, problems = compile_rule(item, table, changed)
        return vars(rule), [*item.problems, *(f"{p.message} {p.fix}" for p in problems)]

    try:
        with file.open("rb") as opened:
            data = opened.read(MAX_BYTES + 1)
        rule, problems = attempt(data)
    except OSError as error:
        data, rule, problems = b"", None, [f"It cannot be read: {error.strerror}."]
    good = last.get("good") if problems else data
    if problems and good:
        rule = attempt(good)[0]
        problems.append("Its last good version still applies.")
    return {"rule": rule, "problems": problems, "good": good}
