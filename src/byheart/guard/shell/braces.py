"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

from itertools import pairwise

from byheart.guard.shell.syntax import Text, Word, unquoted_text

MAX_WORDS = 1_000
_MAX_RANGE_LENGTH = 40
"""Bash does not expand a range of numbers that do not fit in 64 bits."""


def expand_braces(word: Word) -> list[Word]:
    """Return the words that the braces in a word stand for, in order, up to `MAX_WORDS`."""
    expanded: list[Word] = []
    pending = [_split_at_punctuation(word)]
    while pending and len(expanded) < MAX_WORDS:
        current = pending.pop()
        if choices := _expand_one_pair(current):
            pending += reversed(choices)
        else:
            expanded.append(current)
    return expanded


def _split_at_punctuation(word: Word) -> Word:
    """Return the word with each unquoted brace and comma as a part of its own."""
    parts: Word = []
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            marked = part.text.replace("{", "\0{\0").replace("}", "\0}\0").replace(",", "\0,\0")
            parts += [Text(piece, False) for piece in marked.split("\0") if piece]
        else:
            parts.append(part)
    return parts


def _expand_one_pair(parts: Word) -> list[Word]:
    """Return a word for each choice in the first pair of braces that has any."""
    open_pairs: list[list[int]] = []  # For each, the positions of its `{` and of its commas.
    for index, part in enumerate(parts):
        text = unquoted_text(part)
        if text == "{":
            open_pairs.append([index])
        elif text == "," and open_pairs:
            open_pairs[-1].append(index)
        elif text == "}" and open_pairs:
            bounds = [*open_pairs.pop(), index]
            choices = [parts[start + 1 : end] for start, end in pairwise(bounds)]
            if len(choices) == 1:
                choices = _range_choices(choices[0])
            if choices:
                return [parts[: bounds[0]] + choice + parts[index + 1 :] for choice in choices]
    return []


def _range_choices(inside: Word) -> list[Word]:
    """Return the numbers of a range such as `1..3`, or none if that is not what is inside."""
    text = unquoted_text(inside[0]) if len(inside) == 1 else ""
    first, _, last = text.partition("..")
    if not (text.isascii() and first.isdigit() and last.isdigit()) or len(text) > _MAX_RANGE_LENGTH:
        return []
    direction = 1 if int(first) <= int(last) else -1
    width = len(first) if first[0] == "0" else 0
    numbers = range(int(first), int(last) + direction, direction)[:MAX_WORDS]
    return [[Text(str(number).zfill(width), False)] for number in numbers]
