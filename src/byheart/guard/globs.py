"""Globs from the project root.

They are matched a segment at a time and without regular expressions, since importing `re` costs
half as much as starting Python, and no glob can then run away.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import TypedDict

    class Glob(TypedDict):
        """A compiled glob, with no braces left in it."""

        written: str
        segments: tuple[str, ...]
        """Its parts between slashes."""
        fragments: tuple[str, ...]
        """Lower-case text that any match holds."""
        start: str
        """The fixed path that every match begins with."""


_IGNORES_CASE = sys.platform in ("darwin", "win32")
_MOST_CHOICES = 256
_ANY_DEPTH = "**"


def first_match(globs: Iterable[Glob], names: Sequence[str]) -> str | None:
    """Return the first glob, as written, that matches one of a file's names."""
    for glob in globs:
        for name in names:
            lowered = name.lower()
            compared = lowered if _IGNORES_CASE else name
            if could_match(glob, lowered) and _matches(glob["segments"], compared.split("/")):
                return glob["written"]
    return None


def could_match(glob: Glob, lowered: str) -> bool:
    """Return whether lower-case text holds every fixed part of a glob, as any match must."""
    return all(fragment in lowered for fragment in glob["fragments"])


def could_hold(glob: Glob, folder: str) -> bool:
    """Return whether something in a folder, named from the root, could match a glob."""
    parts = filter(None, (folder.lower() if _IGNORES_CASE else folder).split("/"))
    for index, part in enumerate(parts):
        segments = glob["segments"]
        if segments[index] == _ANY_DEPTH:
            return True
        if index + 1 == len(segments) or not _fits_segment(segments[index], part):
            return False
    return True


def by_written(globs: Iterable[Glob]) -> dict[str, list[Glob]]:
    """Group globs by the text that they were compiled from. Braces give several for one."""
    groups: dict[str, list[Glob]] = {}
    for glob in globs:
        groups.setdefault(glob["written"], []).append(glob)
    return groups


def _matches(segments: Sequence[str], parts: Sequence[str]) -> bool:
    """Return whether a glob's segments match all the parts of a path."""
    reached = {0}  # Each number of parts that the segments so far can have matched.
    for segment in segments:
        if segment == _ANY_DEPTH:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                n + 1 for n in reached if n < len(parts) and _fits_segment(segment, parts[n])
            }
        if not reached:
            return False
    return len(parts) in reached


def _fits_segment(segment: str, part: str) -> bool:
    # `[id]` is far more often a folder's real name than a set of letters.
    return segment == part or fits_glob(part, segment.replace("[^", "[!"))


def fits_glob(text: str, glob: str) -> bool:
    """Return whether the whole text matches a glob, in which `*` also matches a slash.

    This is `fnmatchcase`, which imports `re` and so is called only for `?` and brackets.
    """
    if "?" in glob or "[" in glob:
        from fnmatch import fnmatchcase

        return fnmatchcase(text, glob)
    if "*" not in glob:
        return text == glob
    first, *middle, last = glob.split("*")
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text[position:].endswith(last)


def globs_overlap(one: str, other: str) -> bool:
    """Return whether either of two names, read as a glob, matches the other."""
    return fits_glob(one, other) or ("*" in one and fits_glob(other, one))


def brace_choices(written: str) -> list[str]:
    """Return `a1` and `a2` for `a{1,2}`. Raises ValueError if there are too many."""
    if "{" not in written and "\\" not in written and written:
        return [written]
    import bracex

    try:
        return bracex.expand(written, limit=_MOST_CHOICES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"its braces have more than {_MOST_CHOICES} choices") from None


def compile_glob(written: str, *, anchored: bool = False) -> list[Glob]:
    """Return one glob for each choice in braces. Raises ValueError for one that cannot be used.

    With no slash it matches at any depth, unless `anchored`. One that ends in a plain name also
    matches everything in a folder of that name.
    """
    import re

    compiled: list[Glob] = []
    for choice in brace_choices(written):
        segments = [segment for segment in choice.split("/") if segment not in ("", ".")]
        starts_at_root = "/" in choice.rstrip("/") or (anchored and "*" not in choice)
        if not starts_at_root:
            segments.insert(0, _ANY_DEPTH)
        ends_in_wildcard = re.search(r"[*?][^/]*$", choice)
        if not ends_in_wildcard:
            segments.append(_ANY_DEPTH)
        path = "/".join(segments)
        fixed_parts = re.split(r"\[.[^\]]*\]|[*?/\[\]]", path.lower())
        compiled.append(
            {
                "written": written,
                "segments": tuple((path.lower() if _IGNORES_CASE else path).split("/")),
                "fragments": tuple(filter(None, fixed_parts)),
                "start": re.sub(r"/?[^/]*[*?\[].*", "", path),
            }
        )
    return compiled
