"""Near-duplicates: the same words, give or take filler.

A measure of similarity cannot tell a rule from its opposite, so none is used. Two texts are alike
only if their meaningful words stand in the same order, with at most one harmless word added. A
changed word (a rival tool, a number, a negation) always makes them different.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

_FILLER = frozenset(
    "a an the this that these those please always just really also here there we you i our your my "
    "it its is are be been do does should must will to of in on at for with and repo repository "
    "project codebase remember ever".split(" ")
)
_NEGATIONS = re.compile(
    r"\b(?:instead of|rather than|never|cannot|no longer|dont|(?:\w+n['’]t)|no|avoid)\b"
)
_WORD = re.compile(r"(?<!\w)-{1,2}\w+|\w+(?:[./]\w+)*[+#]*|[<>=!]==?|&&|\|\||[<>=%$€£]")
_SHORT_FLAG = re.compile(r"(?<![\w-])-[a-zA-Z]{1,4}\b")
_NO_PLURALS = ("https", "ftps", "imaps", "ldaps")
_CHANGES_MEANING = re.compile(
    r"not|without|except|unless|only|stop\w*|rarely|seldom|dis\w+|un\w+|non\w*|\w*\d\w*|.|\W.*"
    r"|two|three|four|five|six|seven|eight|nine|ten|once|twice|before|after|skip|forbidden|wrong"
)
_LONG = 6
"""From this many words on, one more does not make a new statement."""


def _words(text: str) -> list[str]:
    """Return a text's meaningful words, in the form in which they are compared."""
    # `-D` is not `-d`, so a flag's capitals are marked before case is dropped.
    marked = _SHORT_FLAG.sub(lambda flag: re.sub("(?=[A-Z])", "_", flag[0]), text)
    all_words = _WORD.findall(_NEGATIONS.sub("not", marked.casefold()))
    words = [word for word in all_words if word not in _FILLER] or all_words or [text]
    if all_words[-1:] == ["on"]:  # As in "turn it on", where it is no filler.
        words.append("on")
    return [_singular(word) for word in words]


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 and word not in _NO_PLURALS else word


def is_near_duplicate(one: str, other: str) -> bool:
    """Whether two texts say the same thing, as the top of this module defines it."""
    short, long = sorted((_words(one), _words(other)), key=len)
    if len(long) != len(short) + 1 or len(short) < _LONG:
        return short == long
    added = next((i for i, word in enumerate(short) if word != long[i]), len(short))
    return short[added:] == long[added + 1 :] and not _CHANGES_MEANING.fullmatch(long[added])


def keys(text: str) -> list[int]:
    """Return what an index stores for a text: at most two signed 64-bit numbers."""
    words = _words(text)
    return _keys(words, len(words))


def probes(text: str) -> list[int]:
    """Return the keys to look up, of which every near-duplicate of a text has at least one."""
    words = _words(text)
    neighbours = (len(words) - 1, len(words) + 1)
    sizes = [size for size in neighbours if min(size, len(words)) >= _LONG]
    return [key for size in (len(words), *sizes) for key in _keys(words, size)]


def _keys(words: Sequence[str], size: int) -> list[int]:
    """Return the keys that a text of `size` words would share with these words."""
    # One added word leaves either end intact. The decisive words keep the buckets small.
    end = (size - 1) // 2
    parts = [words] if size < _LONG else [words[:end], words[-end:]]
    decisive = " ".join(word for word in words if _CHANGES_MEANING.fullmatch(word))
    texts = (f"{size}|{decisive}|{' '.join(part)}".encode("utf-8", "replace") for part in parts)
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return [int.from_bytes(digest, signed=True) for digest in digests]
