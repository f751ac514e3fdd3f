"""Find a rule's words in a file, whatever the layout. The hook uses this, so it imports little."""

from __future__ import annotations

import re

_WORD_OR_BOUNDARY = re.compile(r"[^\W_]+|[^\w\s*`'\"#,]|\n")
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->", re.MULTILINE | re.DOTALL)
_PART_SEPARATORS = re.compile(
    r"[:;：；]\**\s|\s>\s|\(\d+\)\s|(?<=[.。])\s|\(open this rule for the rest\)"
)


class Page:
    """A file's words run together, with the places at which a phrase may begin or end."""

    def __init__(self, text: str) -> None:
        words: list[str] = []
        self._boundaries = {0}
        size = 0
        for word in _WORD_OR_BOUNDARY.findall(_COMMENT.sub("\n", text)):
            if word.isalnum():
                words.append(word)
                size += len(word)
            else:
                self._boundaries.add(size)
        self._boundaries.add(size)
        self._letters = "".join(words)

    def says(self, rule_text: str) -> bool:
        """Return whether each part of a rule, headings included, is here as a whole phrase."""
        parts = ("".join(filter(str.isalnum, part)) for part in _PART_SEPARATORS.split(rule_text))
        phrases = [part for part in parts if part]
        return bool(phrases) and all(map(self._has, phrases))

    def _has(self, phrase: str) -> bool:
        """Return whether the phrase is here, both beginning and ending at a boundary."""
        at = self._letters.find(phrase)
        while at >= 0:
            if at in self._boundaries and at + len(phrase) in self._boundaries:
                return True
            at = self._letters.find(phrase, at + 1)
        return False
