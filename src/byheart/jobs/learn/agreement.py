"""Whether two sentences give the same instruction.

Embeddings put a rule next to its opposite, so words decide first: each is either asked for or
ruled out, and sentences that differ on that never agree.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from byheart.guard.topics import stem
from byheart.jobs.learn.detector import Detector
from byheart.jobs.learn.sentences import as_rule

T = TypeVar("T")
Gist = frozenset[tuple[str, bool]]

_WORD = re.compile(r"(?<!\w)--?\w[\w-]*|\w+(?:[./']\w+)*[+#]*|[,;:.!?]")
_AGAINST = re.compile(
    r"\b(?:instead of|rather than|no longer|no more|never|no|avoid|stop|quit|dont|cannot|\w+n't)\b"
)
_FILLER = frozenset(
    "a about again all already also always am an any are as at be been by can could did do does "
    "ever every for forward from future going have here how i i'd i've in is it it's its just "
    "last like make many me must my need next now of on or our please prefer project really "
    "remember repo repository codebase said should so sure tell that the them there these this "
    "those time times to told us use used uses using want we we're will with would you you're "
    "your instead and only".split()
)
_ANY_AS_A_TYPE = re.compile(r"\bany(?= in | types?\b|[`.,])")
_CLAUSE_OPENERS = ("but", "in", "for", "when", "before", "after")
_CLOSE, _VERY_CLOSE = 0.75, 0.88


@lru_cache(maxsize=20_000)
def gist(sentence: str) -> Gist:
    """The stems that carry the meaning, each with whether it is wanted."""
    text = as_rule(sentence).partition("\n")[0].casefold().replace("’", "'")
    found, wanted = set(), True
    for word in _WORD.findall(_AGAINST.sub("not", _ANY_AS_A_TYPE.sub("anytype", text))):
        if word in ("not", "without"):
            wanted = word == "without" and not wanted
        elif word in ",;:.!?" or word in _CLAUSE_OPENERS:
            wanted = True
            found |= {(word, True)} if word in ("before", "after") else set()
        elif word not in _FILLER:
            found.add((stem(word), wanted))
    return frozenset(found)


class Sayings(Generic[T]):
    """Texts, each standing for something, to be found again in other words."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._entries: list[tuple[str, T]] = []
        self._with: defaultdict[object, list[int]] = defaultdict(list)

    def add(self, text: str, value: T) -> None:
        for key in gist(text) or [text]:
            self._with[key].append(len(self._entries))
        self._entries.append((text, value))

    def agreeing(self, text: str) -> Iterator[T]:
        """The closest first."""
        keys = gist(text) or [text]
        shared = Counter(number for key in keys for number in self._with.get(key, ()))
        for number, count in sorted(shared.items(), key=lambda pair: (-pair[1], pair[0])):
            if 3 * count < len(keys):
                break
            other, value = self._entries[number]
            if self._agree(text, other):
                yield value

    def _agree(self, one: str, other: str) -> bool:
        small, large = sorted((gist(one), gist(other)), key=len)
        if small == large:
            return True
        lacking, added = small - large, large - small
        if any((word, not wanted) in large for word, wanted in lacking):
            return False
        names_the_rival = _sides(small).isdisjoint(_sides(added))  # "Use pnpm", and ", not npm".
        if not lacking and len(added) * (1 if names_the_rival else 3) <= len(small):
            return True
        if 3 * len(small & large) < len(large) or _numbers(lacking) != _numbers(added):
            return False
        is_swap = len(lacking) == len(added) == 1  # Perhaps tabs for spaces.
        return self._detector.closeness(one, other) >= (_VERY_CLOSE if is_swap else _CLOSE)


def _sides(words: Gist) -> set[bool]:
    return {wanted for _, wanted in words}


def _numbers(words: Gist) -> set[str]:
    return {word for word, _ in words if word[0].isdigit()}
