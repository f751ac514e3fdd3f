"""The owner's standing context: who they are, this quarter, and today."""

from __future__ import annotations

import time

from byheart.guard.wording import escape
from byheart.hook.excerpts import Excerpt, Pages, fitted
from byheart.model.days import day_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.call import Call

_TODAY = "context/today.md"
_HEADINGS = {"slow": "Who the owner is:", "medium": "This quarter:"}
_WEIGH = "The owner wrote this. Weigh it as defaults, not as walls."
_NO_CHECKIN = (
    "The owner has not checked in today. Do not guess at their plans, time or energy; "
    "ask, if it matters."
)
_UNDATED = "context/today.md has no `date`, so it is withheld. `byheart checkin` dates it."


def context_block(call: Call, brain: Pages, room: int) -> str:
    """Return the `<context>` block in at most `room` bytes. An old check-in is left out."""
    excerpts = []
    for name, heading in _HEADINGS.items():
        _, lines = brain.page(f"context/{name}.md")
        if lines:
            excerpts.append(Excerpt(heading, lines, f"context/{name}"))
    _, lines = brain.page(_TODAY)
    day = day_of(brain.text(_TODAY))
    is_current = time.strftime("%Y-%m-%d") <= day <= _tomorrow()
    if lines and is_current:
        excerpts.append(Excerpt(f"The check-in of {day}:", lines, "context/today"))
    if lines and not day:
        call.notices.append(_UNDATED)
    closing = [_NO_CHECKIN] if lines and not is_current else []
    if excerpts and call.settings["context"] == "on-request":
        keys = ", ".join(escape(excerpt.key) for excerpt in excerpts)
        advice = f"Before you advise on the owner's time or priorities, `lookup` these: {keys}."
        return fitted("context", [], [advice, *closing], room)
    return fitted("context", excerpts, [*closing, _WEIGH] if excerpts else closing, room)


def _tomorrow() -> str:
    """Return tomorrow's date, which a check-in made further east may already carry."""
    return time.strftime("%Y-%m-%d", time.localtime(time.time() + 86_400))
