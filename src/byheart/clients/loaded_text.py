"""Whether a file still says what a rule says. The hook uses this, so it imports little."""

from __future__ import annotations

import re

_WORDS = re.compile(r"[^\W_]+|[^\w\s*`'\"#,]|\n")
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->", re.MULTILINE | re.DOTALL)
_SEAMS = re.compile(r"[:;：；]\**\s|\s>\s|\(\d+\)\s|(?<=[.。])\s|\(open this rule for the rest\)")


class Page:
    """A file's words, without its layout."""

    def __init__(self, text: str) -> None:
        words: list[str] = []
        self._edges = {0}
        size = 0
        for word in _WORDS.findall(_COMMENT.sub("\n", text)):
            if word.isalnum():
                words.append(word)
                size += len(word)
            else:
                self._edges.add(size)
        self._edges.add(size)
        self._flat = "".join(words)

    def says(self, shown: str) -> bool:
        """Whether each part of the rule, headings included, stands here as a whole phrase."""
        parts = ("".join(filter(str.isalnum, part)) for part in _SEAMS.split(shown))
        phrases = [part for part in parts if part]
        return bool(phrases) and all(map(self._has, phrases))

    def _has(self, phrase: str) -> bool:
        at = self._flat.find(phrase)
        while at >= 0 and not (at in self._edges and at + len(phrase) in self._edges):
            at = self._flat.find(phrase, at + 1)
        return at >= 0
