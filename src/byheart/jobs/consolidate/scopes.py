"""Compare the scopes of two items."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from byheart.guard.globs import compile_glob, first_match
from byheart.jobs.consolidate.inventory import Entry

if TYPE_CHECKING:
    from byheart.guard.globs import Glob

_GLOB_CHARACTER = re.compile(r"\[.[^\]]*\]|.", re.S)
_UNNAMED = "\0"
"""Stands for a name that only a wildcard matches."""


def intersect(one: Entry, other: Entry) -> bool:
    """Whether there is any situation in which both entries apply."""
    if one.item.shelf != other.item.shelf:
        return False
    for condition, mine in one.scope.items():
        theirs = other.scope.get(condition, mine)
        nested = condition == "subtree" and (mine.startswith(theirs) or theirs.startswith(mine))
        if mine != theirs and not nested:
            return False
    both_name_branches = any(_branches(one)) and any(_branches(other))
    if both_name_branches and _branches(one) != _branches(other):
        return False  # Rules for different branches are meant to differ.
    excepted = (*one.item.except_paths, *other.item.except_paths)
    return _files_in_common(one.item.paths, other.item.paths, excepted)


def same(one: Entry, other: Entry) -> bool:
    """Whether the two entries apply in exactly the same situations."""
    return covers(one, other) and covers(other, one)


def covers(wide: Entry, narrow: Entry) -> bool:
    """Whether the first is known to hold wherever the second does."""
    for condition, wanted in wide.scope.items():
        actual = narrow.scope.get(condition, "")
        if actual != wanted and not (condition == "subtree" and actual.startswith(wanted)):
            return False
    outer, inner = wide.item, narrow.item
    if outer.shelf != inner.shelf or not set(outer.except_paths) <= set(inner.except_paths):
        return False
    if any(_branches(wide)) and _branches(wide) != _branches(narrow):
        return False
    if not (outer.paths and inner.paths):
        return not outer.paths
    return all(_within(segments, outer.paths) for segments in _segments(inner.paths))


def _branches(entry: Entry) -> tuple[set[str], set[str]]:
    """Return the branches that an entry holds on, and those that it excepts."""
    return set(entry.item.branches), set(entry.item.except_branches)


@lru_cache(maxsize=4096)
def _files_in_common(
    ones: tuple[str, ...], others: tuple[str, ...], excepted: tuple[str, ...]
) -> bool:
    """Whether some path could match both sets of globs and none of the exceptions."""
    mine, theirs = (
        [segments for segments in _segments(globs or ("**",)) if not _within(segments, excepted)]
        for globs in (ones, others)
    )
    return any(_overlap(a, b, "**", _names_overlap) for a in mine for b in theirs)


@lru_cache(maxsize=4096)
def _compiled(globs: tuple[str, ...]) -> list[Glob]:
    try:
        return [choice for glob in globs for choice in compile_glob(glob)]
    except ValueError:  # The hook cannot use it either, and `lint` says so.
        return []


def _segments(globs: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return each glob as its path segments."""
    # A name such as `package.json` is taken for a file, though the glob allows a folder.
    split_globs = []
    for glob in _compiled(globs):
        segments = glob["segments"]
        names_a_file = re.search(r"\w\.\w+$", glob["written"]) and segments[-1] == "**"
        split_globs.append(segments[:-1] if names_a_file else segments)
    return split_globs


def _within(segments: Sequence[str], globs: tuple[str, ...]) -> bool:
    """Whether `globs` cover the glob in `segments`, tried on a shallow and a deep sample path."""
    samples = (
        "/".join(depth if part == "**" else part.replace("*", _UNNAMED) for part in segments)
        for depth in (_UNNAMED, "/".join(_UNNAMED * 3))
    )
    return all(first_match(_compiled(globs), [sample]) for sample in samples)


def _names_overlap(one: str, other: str) -> bool:
    """Whether some file name could match both of these glob segments."""

    def alike(a: str, b: str) -> bool:
        return a == b or any(letter == "?" or len(letter) > 1 for letter in (a, b))

    return _overlap(_GLOB_CHARACTER.findall(one), _GLOB_CHARACTER.findall(other), "*", alike)


def _overlap(
    one: Sequence[str], other: Sequence[str], star: str, alike: Callable[[str, str], bool]
) -> bool:
    """Whether two patterns match one sequence. `star` matches any run of its elements."""
    reached, pending = {(0, 0)}, [(0, 0)]
    while pending:
        i, j = pending.pop()
        a, b = (one[i] if i < len(one) else None), (other[j] if j < len(other) else None)
        steps = []
        if star in (a, b):
            steps = [(i + (a is not None), j), (i, j + (b is not None))]
        elif a is not None and b is not None and alike(a, b):
            steps = [(i + 1, j + 1)]
        pending += (step for step in steps if step not in reached)
        reached.update(steps)
    return (len(one), len(other)) in reached
