"""The `checkin` verb: record what the owner is doing today.

The file holds its own date, because a sync changes a file's modification time.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from byheart.model import frontmatter
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.days import day_of
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import checked_text
from byheart.verbs import gate
from byheart.verbs.view import View

TODAY = "context/today.md"
LONGEST = 4000


@dataclass(frozen=True, kw_only=True)
class Checkin:
    """A request to replace today's check-in."""

    text: str
    day: str
    """The owner's local date when they wrote it. A proposal that is confirmed later keeps it."""
    here: str | None = None
    reason: str = ""


def checkin(view: View, request: Checkin, actor: Actor, now: datetime) -> ChangeSet:
    """Plan writing the check-in to context/today.md, unless a later one is there."""
    text = checked_text(request.text, "The check-in").strip()
    problems = [*gate.secrets_in(view, {"check-in": text}, [request.here])]
    if not text:
        fix = "Say what you are doing today: `byheart checkin TEXT`."
        problems.append(Refusal("missing_text", "The check-in is empty.", fix))
    if len(text) > LONGEST:
        message = f"The check-in has {len(text):,} characters; the limit is {LONGEST:,}."
        fix = "Keep to today. What lasts belongs in context/medium.md or context/slow.md."
        problems.append(Refusal("too_long", message, fix))
    before = view.read(TODAY)
    stored_day = day_of(decode(before or b"").text)
    if request.day < min(stored_day, now.astimezone().date().isoformat()):
        message = f"This check-in is for {request.day}, and there is a later one."
        problems.append(Refusal("stale_version", message, "Reject it."))
    refuse_if_any(problems)

    fields = {"title": f"Check-in of {request.day}", "date": request.day}
    after = frontmatter.render(fields, text).encode()
    if after == before:
        raise Refusal("no_change", "That is today's check-in already.", "There is no more to do.")
    notes = ["Agents are given it when a conversation starts, until the day ends."]
    if stored_day == request.day:
        notes.append("It replaces today's earlier check-in, which `byheart undo` brings back.")
    return ChangeSet(
        verb="checkin",
        id="today",
        kind="context",
        path=TODAY,
        changes=(Change(TODAY, before, after),),
        reason=request.reason,
        notes=tuple(notes),
    )
