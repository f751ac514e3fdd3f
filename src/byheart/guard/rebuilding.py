"""Bring a snapshot up to date with the files in a rules folder."""

from __future__ import annotations

import os
from collections.abc import Callable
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
from byheart.model.brains import REPO
from byheart.model.codec import read_item
from byheart.model.item import MAX_BYTES, MAX_RULES
from byheart.model.layout import is_item
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table


class _CompiledFile(TypedDict):
    """What is kept of one rule's file, so that it is compiled only when it changes."""

    stamp: stash.Stamp | None
    """None if the file was so fresh that another edit might not change its stamp."""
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
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            listing.problems.append(f"{current} cannot be read: {error.strerror}.")
            continue
        for entry in entries:
            name = prefix + entry.name
            is_barred_link = entry.is_symlink() and not follows_links
            if entry.name.startswith(".") or is_barred_link or is_hidden(name):
                continue
            if os.path.isdir(entry):
                listing.subfolders.append(f"{name}/")
            elif is_item(f"rules/{name}") and os.path.isfile(entry):
                stamp = stash.stamp(entry.path)
                if stamp:
                    listing.stamps[name] = stamp
    return listing


def shell_table(settings: Settings) -> tuple[Table, list[str]]:
    """Return the built-in table with the owner's additions, and what is wrong with those."""
    additions = {name: settings[f"shell.{name}"] for name in ("wrappers", "no_files")}
    additions |= {name: settings.table(f"shell.{name}") for name in ("tools", "moments")}
    try:
        return load_table(additions), []
    except Refusal as problem:
        return load_table({}), [f"{problem.message} {problem.fix}"]


def rebuild(
    folder: str, brain: str, listing: Listing, settings: Settings, compiler: object, parts_file: str
) -> tuple[dict[str, Any], bool]:
    """Return a snapshot's data, and whether every file had been still long enough to cache it.

    `parts_file` keeps each file's result, which is reused while `compiler` stays the same.
    """
    saved = stash.load(parts_file) or {"setup": None, "parts": {}}
    is_same_compiler = saved["setup"] == compiler
    table, table_problems = saved["table"] if is_same_compiler else shell_table(settings)
    stamps = listing.stamps
    problems = [*table_problems, *listing.problems]
    if brain == REPO and (problem := _format_problem(folder)):
        problems.append(f"{problem.message} {problem.fix}")
        if problem.code == "newer_format":
            stamps = {}
    if len(stamps) > MAX_RULES:
        problems.append(
            f"{folder} holds over {MAX_RULES:,} rules; the rest do not bind. Retire some."
        )

    parts: dict[str, _CompiledFile] = {}
    rules = []
    for name in sorted(stamps)[:MAX_RULES]:
        part = saved["parts"].get(name)
        if not (is_same_compiler and part and part["stamp"] == stamps[name]):
            last_good = part["good"] if part else None
            part = _compile_file(folder, name, brain, table, stamps[name], last_good)
        parts[name] = part
        if part["rule"]:
            rules.append(Rule(part["rule"]))
        if part["problems"]:
            problems.append(f"{Path(folder, name)}: {' '.join(part['problems'])}")
    stash.save(parts_file, {"setup": compiler, "table": (table, table_problems), "parts": parts})
    is_settled = all(part["stamp"] for part in parts.values())
    return assemble(rules) | {"table": table, "problems": problems}, is_settled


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
    folder: str, name: str, brain: str, table: Table, stamp: stash.Stamp, last_good: bytes | None
) -> _CompiledFile:
    """Compile a rule's file. One that has a problem falls back on its last good contents."""
    modified_ns, *_ = stamp
    settled_stamp = stamp if stash.is_settled(stamp) else None

    def compile_bytes(data: bytes) -> tuple[dict[str, Any] | None, list[str]]:
        try:
            item = read_item(f"rules/{name}", data, brain)
        except Refusal as problem:
            return None, [f"{problem.message} {problem.fix}"]
        rule, refusals = compile_rule(item, table, modified_ns / 1e9)
        return vars(rule), [*item.problems, *(f"{r.message} {r.fix}" for r in refusals)]

    try:
        with Path(folder, name).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        rule, problems = compile_bytes(data)
    except OSError as error:
        rule = None
        problems = [f"It cannot be read: {error.strerror}."]
    if not problems:
        last_good = data
    elif last_good:
        rule, _ = compile_bytes(last_good)
        problems.append("Its last good version still applies.")
    return {"stamp": settled_stamp, "rule": rule, "problems": problems, "good": last_good}
