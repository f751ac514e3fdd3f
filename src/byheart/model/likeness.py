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
_TURNING = re.compile(
    r"not|without|except|unless|only|stop\w*|rarely|seldom|dis\w+|un\w+|non\w*|\w*\d\w*|.|\W.*"
    r"|two|three|four|five|six|seven|eight|nine|ten|once|twice|before|after|skip|forbidden|wrong"
)
_LONG = 6
"""From this many words on, one more does not make a new statement."""


def _words(text: str) -> list[str]:
    # `-D` is not `-d`, so a flag's capitals are marked before case is dropped.
    marked = _SHORT_FLAG.sub(lambda flag: re.sub("(?=[A-Z])", "_", flag[0]), text)
    found = _WORD.findall(_NEGATIONS.sub("not", marked.casefold()))
    words = [word for word in found if word not in _FILLER] or found or [text]
    if found[-1:] == ["on"]:  # As in "turn it on", where it is no filler.
        words.append("on")
    return [w.removesuffix("s") if len(w) > 3 and w not in _NO_PLURALS else w for w in words]


def is_near_duplicate(one: str, other: str) -> bool:
    short, long = sorted((_words(one), _words(other)), key=len)
    if len(long) != len(short) + 1 or len(short) < _LONG:
        return short == long
    at = next((i for i, word in enumerate(short) if word != long[i]), len(short))
    return short[at:] == long[at + 1 :] and not _TURNING.fullmatch(long[at])


def keys(text: str) -> list[int]:
    """What an index stores for a text: at most two signed 64-bit numbers."""
    words = _words(text)
    return _keys(words, len(words))


def probes(text: str) -> list[int]:
    """Keys of which every near-duplicate of this text has at least one."""
    words = _words(text)
    sizes = [n for n in (len(words) - 1, len(words) + 1) if min(n, len(words)) >= _LONG]
    return [key for size in (len(words), *sizes) for key in _keys(words, size)]


def _keys(words: Sequence[str], size: int) -> list[int]:
    # One added word leaves either end intact, and the turning words keep the buckets small.
    end = (size - 1) // 2
    parts = [words] if size < _LONG else [words[:end], words[-end:]]
    turning = " ".join(word for word in words if _TURNING.fullmatch(word))
    texts = (f"{size}|{turning}|{' '.join(part)}".encode("utf-8", "replace") for part in parts)
    return [int.from_bytes(hashlib.blake2b(t, digest_size=8).digest(), signed=True) for t in texts]
