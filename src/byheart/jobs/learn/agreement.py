"""Decide whether two sentences give the same instruction.

Embeddings put a rule close to its opposite, so words decide first. Each word is marked as wanted or
ruled out, and sentences that mark a word differently never agree.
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
SignedStems = frozenset[tuple[str, bool]]

_WORD = re.compile(r"(?<!\w)--?\w[\w-]*|\w+(?:[./']\w+)*[+#]*|[,;:.!?]")
_NEGATION = re.compile(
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
def signed_stems(sentence: str) -> SignedStems:
    """Return the stems that carry a sentence's meaning, each with whether it is wanted.

    "Use pnpm, not npm" gives `("pnpm", True)` and `("npm", False)`.
    """
    text = as_rule(sentence).partition("\n")[0].casefold().replace("’", "'")
    stems = set()
    wanted = True
    for word in _WORD.findall(_NEGATION.sub("not", _ANY_AS_A_TYPE.sub("anytype", text))):
        if word in ("not", "without"):
            wanted = word == "without" and not wanted
        elif word in ",;:.!?" or word in _CLAUSE_OPENERS:
            wanted = True
            if word in ("before", "after"):
                stems.add((word, True))
        elif word not in _FILLER:
            stems.add((stem(word), wanted))
    return frozenset(stems)


class InstructionIndex(Generic[T]):
    """Values stored under instructions, and looked up by any sentence that agrees with one."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._entries: list[tuple[str, T]] = []
        self._positions_by_stem: defaultdict[object, list[int]] = defaultdict(list)

    def add(self, text: str, value: T) -> None:
        """Store a value under an instruction."""
        for key in signed_stems(text) or [text]:
            self._positions_by_stem[key].append(len(self._entries))
        self._entries.append((text, value))

    def agreeing(self, text: str) -> Iterator[T]:
        """Yield the values whose instructions agree with `text`, the closest first."""
        keys = signed_stems(text) or [text]
        shared = Counter(number for key in keys for number in self._positions_by_stem.get(key, ()))
        for number, count in sorted(shared.items(), key=lambda pair: (-pair[1], pair[0])):
            if 3 * count < len(keys):
                break
            other, value = self._entries[number]
            if self._agree(text, other):
                yield value

    def _agree(self, one: str, other: str) -> bool:
        """Whether two sentences give the same instruction."""
        small, large = sorted((signed_stems(one), signed_stems(other)), key=len)
        if small == large:
            return True
        lacking, added = small - large, large - small
        if any((word, not wanted) in large for word, wanted in lacking):
            return False
        # "Use pnpm, not npm" may add more to "Use pnpm", since it only names the alternative.
        names_alternative = _signs(small).isdisjoint(_signs(added))
        cost_per_word = 1 if names_alternative else 3
        if not lacking and len(added) * cost_per_word <= len(small):
            return True
        if 3 * len(small & large) < len(large) or _numbers(lacking) != _numbers(added):
            return False
        is_swap = len(lacking) == len(added) == 1  # Perhaps tabs for spaces.
        return self._detector.closeness(one, other) >= (_VERY_CLOSE if is_swap else _CLOSE)


def _signs(words: SignedStems) -> set[bool]:
    return {wanted for _, wanted in words}


def _numbers(words: SignedStems) -> set[str]:
    return {word for word, _ in words if word[0].isdigit()}
