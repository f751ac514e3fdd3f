"""Globs from the project root.

They are matched a segment at a time and without regular expressions, since importing `re` costs
half as much as starting Python, and no glob can then run away.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    Glob = tuple[str, tuple[str, ...], tuple[str, ...], str]
    """As written; its segments; lower-case text that a match holds; the fixed path it starts at."""

_IGNORES_CASE = sys.platform in ("darwin", "win32")
_MOST_CHOICES = 256
_ANY_DEPTH = "**"


def first_match(globs: Iterable[Glob], names: Sequence[str]) -> str | None:
    """The first glob, as written, that matches one of a file's names."""
    for written, segments, fragments, _ in globs:
        for name in names:
            lowered = name.lower()
            if could_match(fragments, lowered) and _matches(
                segments, (lowered if _IGNORES_CASE else name).split("/")
            ):
                return written
    return None


def could_match(fragments: Iterable[str], lowered: str) -> bool:
    return all(fragment in lowered for fragment in fragments)


def _matches(segments: Sequence[str], parts: Sequence[str]) -> bool:
    reached = {0}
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


def compile_glob(written: str, *, anchored: bool = False) -> list[Glob]:
    """One glob for each choice in braces. Raises ValueError for one that cannot be used.

    With no slash it matches at any depth, unless `anchored`. One that ends in a plain name also
    matches everything in a folder of that name.
    """
    import re

    import bracex

    try:
        choices = bracex.expand(written, limit=_MOST_CHOICES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"its braces have more than {_MOST_CHOICES} choices") from None
    compiled = []
    for choice in choices:
        segments = [segment for segment in choice.split("/") if segment not in ("", ".")]
        if "/" not in choice.rstrip("/") and not (anchored and "*" not in choice):
            segments.insert(0, _ANY_DEPTH)
        if choice.endswith("/") or not re.search(r"[*?][^/]*$", choice):
            segments.append(_ANY_DEPTH)
        path = "/".join(segments)
        fragments = tuple(filter(None, re.split(r"\[.[^\]]*\]|[*?/\[\]]", path.lower())))
        start = re.sub(r"/?[^/]*[*?\[].*", "", path)
        parts = tuple((path.lower() if _IGNORES_CASE else path).split("/"))
        compiled.append((written, parts, fragments, start))
    return compiled
