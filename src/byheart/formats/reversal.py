"""Tell whether a rule's new wording still stands behind the checks that the old one was given."""

from __future__ import annotations

import re

from byheart.model.imported import without_mark
from byheart.model.item import Item, checks_in

_CLAUSE_BREAK = re.compile(r"[,;.]\s|\s[—–-]\s|\s(?=but |instead of |rather than |over )|\(")
_NEGATION = re.compile(
    r"\b(?:never|not|no|cannot|avoid|forbidden|prohibited|banned|optional|instead of|rather than)\b"
    r"|n['’]t\b|^over "
)
_NO_MEANING = frozenset("a an and any are be do for in is it of on or the to with you must".split())


def undercuts_checks(old: Item, new_text: str) -> bool:
    """Return whether a rule has checks, and its new text may say the opposite of them.

    It may if a ban has become an order or the reverse, if it no longer names what a check names,
    or if it now asks for something that a check forbids.
    """
    values = {name: getattr(old, name) for name in checks_in(old)}
    if not values:
        return False
    old_asked, old_banned = _asked_and_banned(without_mark(old.shown))
    new_asked, new_banned = _asked_and_banned(new_text)
    now_asked = new_asked - new_banned - old_asked
    now_banned = new_banned - new_asked - old_banned
    if now_asked & old_banned or now_banned & old_asked:
        return True
    for name, written in values.items():
        named = _words(" ".join(written))
        if named & (old_asked | old_banned) - new_asked - new_banned:
            return True
        if name.startswith("forbid_") and named & now_asked:
            return True
    return False


def _asked_and_banned(text: str) -> tuple[set[str], set[str]]:
    """Return the words of a text's clauses that have no negation, and of those that have one."""
    asked: set[str] = set()
    banned: set[str] = set()
    for clause in _CLAUSE_BREAK.split(text.lower()):
        side = banned if _NEGATION.search(clause) else asked
        side.update(_words(clause))
    return asked, banned


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _NO_MEANING
