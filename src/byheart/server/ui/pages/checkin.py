"""The Check-in page: today's check-in, and the longer-lasting context beside it."""

from __future__ import annotations

from datetime import date, datetime

from byheart.core.write import write
from byheart.model import layout
from byheart.model.changes import Actor, ChangeSet
from byheart.model.days import day_of
from byheart.model.encoding import decode
from byheart.model.item import Item
from byheart.model.refusal import ByheartError, Refusal
from byheart.server.ui.request import Page, PageRequest, Redirect
from byheart.verbs import checkin
from byheart.verbs.checkin import TODAY, Checkin
from byheart.verbs.view import View

_LASTING = {"medium": "This quarter", "slow": "Who you are"}


def show(request: PageRequest, problem: ByheartError | None = None) -> Page:
    """Show the form. After a `problem` it keeps what was typed."""
    store = request.caller.personal
    data = store.read(TODAY) or b""
    saved_text = store.item(TODAY).text if data else ""
    day = day_of(decode(data).text)
    is_current = day >= date.today().isoformat()
    todays_text = saved_text if is_current else ""
    lasting = [(name, heading, _context_item(request, name)) for name, heading in _LASTING.items()]
    values = {
        "today": date.today(),
        "day": day,
        "is_current": is_current,
        "saved_text": saved_text,
        "typed": request.posted("text") if problem else todays_text,
        "version": layout.digest(data),
        "longest": checkin.LONGEST,
        "lasting": lasting,
    }
    return Page("checkin.html", values, problem)


def _context_item(request: PageRequest, name: str) -> Item | None:
    try:
        return request.caller.personal.item(f"context/{name}.md")
    except Refusal:
        return None


def save(request: PageRequest) -> Page | Redirect:
    """Save today's check-in, unless another has been saved since the form was opened."""

    def plan(view: View, entry: Checkin, actor: Actor, now: datetime) -> ChangeSet:
        if layout.digest(view.read(TODAY) or b"") != request.posted("version"):
            message = "There has been another check-in since you opened this page."
            raise Refusal("stale_version", message, "Read it below. Saving again replaces it.")
        return checkin.checkin(view, entry, actor, now)

    today = date.today().isoformat()
    entry = Checkin(text=request.posted("text"), day=today, here=request.caller.project)
    try:
        written = write(request.caller, entry, planner=plan)
    except ByheartError as error:
        return show(request, error)
    return Redirect("/checkin", "Checked in", written)
