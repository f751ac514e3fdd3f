"""A tenant's rules, compiled once for each time that they change."""

from __future__ import annotations

import threading
from collections import OrderedDict
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from byheart.guard.compiling import assemble, compile_rule
from byheart.guard.rule import Rule
from byheart.guard.shell.table import load_table
from byheart.guard.snapshot import Snapshot
from byheart.model import layout
from byheart.model.brains import TEAM
from byheart.model.codec import read_item
from byheart.model.refusal import Refusal, cause_and_fix
from byheart.stores.postgres.database import SEEN, Rows

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

IN_RULES = "path > 'rules/' AND path < 'rules0' AND data IS NOT NULL"

_RULES_KEPT = 100_000
_SNAPSHOT_OVERHEAD = 10
"""What a snapshot costs to keep, counted in rules."""
_SMALL_FILE = 4096

_lock = threading.Lock()
_snapshots: OrderedDict[object, Snapshot] = OrderedDict()


@cache
def shell_table() -> Table:
    """Return the spellings of known tools, with none of a user's additions."""
    return load_table({})


@cache
def no_rules() -> Snapshot:
    """Return an empty snapshot."""
    return Snapshot(assemble([]) | {"table": shell_table()})


def snapshot(rows: Rows, epoch: str, mark: str) -> Snapshot:
    """Return the compiled rules that `rows` may see. `mark` changes whenever a rule does."""
    key = (epoch, rows.allowed and tuple(rows.allowed), mark)
    with _lock:
        if key in _snapshots:
            _snapshots.move_to_end(key)
            return _snapshots[key]
    compiled = _compile_all(rows)
    with _lock:
        _snapshots[key] = compiled
        size = sum(len(each) + _SNAPSHOT_OVERHEAD for each in _snapshots.values())
        while size > _RULES_KEPT and len(_snapshots) > 1:
            _, least_recent = _snapshots.popitem(last=False)
            size -= len(least_recent) + _SNAPSHOT_OVERHEAD
    return compiled


def _compile_all(rows: Rows) -> Snapshot:
    rules = []
    problems = []
    query = f"SELECT path, data, at FROM files WHERE {SEEN} AND {IN_RULES} ORDER BY path"
    for path, data, at in rows.all(query):
        if not layout.is_item(path):
            continue
        compiler = _compile_cached if len(data) <= _SMALL_FILE else _compile
        rule, faults = compiler(path, data, at.timestamp())
        if rule:
            rules.append(rule)
        if faults:
            problems.append(f"{TEAM}:{path}: {faults}")
    return Snapshot(assemble(rules) | {"table": shell_table(), "problems": problems})


def forget() -> None:
    """Drop every compiled rule from memory."""
    with _lock:
        _snapshots.clear()
    _compile_cached.cache_clear()


def _compile(path: str, data: bytes, changed: float) -> tuple[Rule | None, str]:
    """Return the compiled rule, or None if it cannot be read, and what is wrong with it."""
    try:
        item = read_item(path, data, TEAM)
    except Refusal as problem:
        return None, cause_and_fix(problem)
    rule, faults = compile_rule(item, shell_table(), changed)
    return rule, " ".join([*item.problems, *map(cause_and_fix, faults)])


_compile_cached = lru_cache(maxsize=20_000)(_compile)
