"""Recognise a reference list, such as an API's methods. Its entries describe, and are no rules."""

from __future__ import annotations

import re
from collections.abc import Sequence

from byheart.model import wording
from byheart.model.wording import Stance

_FEWEST_ENTRIES = 3
_CALL = (
    r"(?:(?:async|await|def|func|fn|new) )?(?![A-Z]+\()"  # A tag such as TODO(1) is no call.
    r"[\w.:$#<>]+\([^`]*?\)(?: ?(?:->|=>|→|:) ?[^\s`]+)?"
)
_ROUTE = r"(?:GET|POST|PUT|PATCH|DELETE) /[^\s`]*"
_SIGNATURE = re.compile(rf"[*`]*(?:{_CALL}|{_ROUTE})")
_ENTRY = re.compile(
    rf"(?:\**`[^`]+`|\**(?:{_CALL}|{_ROUTE}|[\w.]*[a-z][A-Z_.][\w.]*\w))\**(?: \([^()]*\))?"
    r"(?:$|:\**\s+|\s+(?:[-–—→]|->|--)\s+|\s+(?=[A-Z]|[a-z]+s ))(?P<meaning>.*)"
)
_REFERENCE_TITLE = re.compile(
    r"\b(?:apis?|methods|functions|endpoints|routes|parameters|options|props|properties|fields|"
    r"events|reference|available)\b",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"\b(?:must|should|do not|don't|instead|prefer\w*|avoid|only|(?:always|never) (?!\w+[^s]s\b))"
)


def is_reference_list(items: Sequence[str], titles: Sequence[str]) -> bool:
    """Return whether most of a list's items name a piece of code and say what it is.

    `titles` are the headings and lead-ins above it. Under one such as "Never call" it is a rule.
    """
    if titles and wording.governs(titles[-1]):
        return False
    entries = [item for item in items if _ENTRY.match(item)]
    if not any(_REFERENCE_TITLE.search(title) for title in titles[-2:]):
        entries = [entry for entry in entries if _SIGNATURE.match(entry)]
    return len(entries) >= _FEWEST_ENTRIES and 2 * len(entries) > len(items)


def only_describes(item: str) -> bool:
    """Return whether a list item names a piece of code, says what it is, and gives no order.

    In "`close()`: Close the file", the verb says what the method does.
    """
    entry = _ENTRY.match(item)
    if not entry or _ORDER.search(wording.normalised(entry["meaning"])):
        return False
    later_sentences = wording.sentences(entry["meaning"])[1:]
    return wording.stance(" ".join(later_sentences)) < Stance.INSTRUCTS
