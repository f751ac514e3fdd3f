"""Checks on the text that a write adds or removes. What it leaves alone is never judged."""

from __future__ import annotations

import os

from byheart.guard.checks.paths import deleted
from byheart.guard.texts import before_and_after
from byheart.guard.verdict import Breach, CannotRun
from byheart.machine import disk, places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from byheart.guard.effects import Case, File

_PATTERN_SECONDS = 0.25


def forbid_text(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    for file, before, after in _changes(case):
        for literal in literals:
            if after.count(literal) > before.count(literal):
                detail = f"it adds `{literal}` to {file.names[0]}"
                lines = _new_lines(before, after, _places_of(literal, after))
                yield Breach(case.rule, "forbid_text", detail, file.names[0], lines)


def forbid_pattern(case: Case, patterns: Sequence[tuple[str, list[str]]]) -> Iterator[Breach]:
    for file, before, after in _changes(case):
        lowered = after.lower()
        for pattern, needed in patterns:
            if not any(text in lowered for text in needed):
                continue
            find = _finder(pattern)
            if (found := find(after)) and len(found) > len(find(before)):
                detail = f"it adds a match of `{pattern}` to {file.names[0]}"
                lines = _new_lines(before, after, found)
                yield Breach(case.rule, "forbid_pattern", detail, file.names[0], lines)


def keep_text(case: Case, literals: Sequence[str]) -> Iterator[Breach]:
    gone = [file for file in deleted(case, case.rule.paths) if not _stays_covered(case, file)]
    for file, before, after in (*_changes(case), *((f, *before_and_after(f)) for f in gone)):
        for literal in literals:
            if literal in before and literal not in after:
                detail = f"it removes `{literal}` from {file.names[0]}"
                line = before.count("\n", 0, before.index(literal)) + 1
                yield Breach(case.rule, "keep_text", detail, file.names[0], [line])


def _changes(case: Case) -> Iterator[tuple[File, str, str]]:
    moved = {file.path for file in case.files("delete")}
    for file in case.files("write"):
        in_brain = places.inside(file.path, case.scene.book.settings.brain) is not None
        if in_brain or ".byheart" in file.path.split(os.sep):
            continue
        if file.write and file.write.source in moved and not disk.lexists(file.path):
            continue  # A rename adds no text.
        before, after = before_and_after(file)
        yield file, _without_exports(before), _without_exports(after)


def _stays_covered(case: Case, gone: File) -> bool:
    return any(file.write and file.write.source == gone.path for file in case.files("write"))


def _without_exports(text: str) -> str:
    """Blank the blocks that `export` wrote, which quote the very text that rules forbid."""
    start = text.find("<!-- byheart:begin")
    while start >= 0 and (end := text.find("<!-- byheart:end", start)) >= 0:
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
        start = text.find("<!-- byheart:begin", start)
    return text


def _finder(pattern: str) -> Callable[[str], list[int]]:
    import regex

    def find(text: str) -> list[int]:
        try:
            matches = regex.finditer(pattern, text, regex.MULTILINE, timeout=_PATTERN_SECONDS)
            return [match.start() for match in matches if match[0]]
        except TimeoutError:
            raise CannotRun("its pattern ran too long; write a simpler one") from None

    return find


def _places_of(literal: str, text: str) -> Iterator[int]:
    at = text.find(literal)
    while at >= 0:
        yield at
        at = text.find(literal, at + 1)


def _new_lines(before: str, after: str, offsets: Iterator[int] | list[int]) -> list[int]:
    """The lines with a match that were not there before, or else the last one with a match."""
    old: dict[str, int] = {}
    for text in before.split("\n"):
        old[text] = old.get(text, 0) + 1
    lines, number, counted, last = after.split("\n"), 0, 0, -1
    new = []
    for offset in offsets:
        number, counted = number + after.count("\n", counted, offset), offset
        if number != last:
            if old.get(lines[number]):
                old[lines[number]] -= 1
            else:
                new.append(number + 1)
        last = number
    return new or [number + 1]
