"""Today's check-in, beside the context that lasts longer."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime

from byheart.core.write import write
from byheart.model import layout
from byheart.model.changes import Actor, ChangeSet
from byheart.model.days import day_of
from byheart.model.encoding import decode
from byheart.model.refusal import ByheartError, Refusal
from byheart.server.ui.request import Done, Page, PageRequest
from byheart.verbs import checkin
from byheart.verbs.checkin import TODAY, Checkin
from byheart.verbs.view import View

_LASTING = {"medium": "This quarter", "slow": "Who you are"}


def show(visit: PageRequest, problem: ByheartError | None = None) -> Page:
    store = visit.caller.personal
    data = store.read(TODAY) or b""
    said = store.item(TODAY).text if data else ""
    day = day_of(decode(data).text)
    is_current = day >= date.today().isoformat()
    lasting = dict.fromkeys(_LASTING.items())
    for name, heading in lasting:
        with suppress(Refusal):
            lasting[name, heading] = store.item(f"context/{name}.md")
    values = {
        "today": date.today(),
        "day": day,
        "is_current": is_current,
        "said": said,
        "typed": visit.sent("text") if problem else said * is_current,
        "version": layout.digest(data),
        "longest": checkin.LONGEST,
        "lasting": lasting,
    }
    return Page("checkin.html", values, problem)


def save(visit: PageRequest) -> Page | Done:
    def plan(view: View, request: Checkin, actor: Actor, now: datetime) -> ChangeSet:
        if layout.digest(view.read(TODAY) or b"") != visit.sent("version"):
            message = "There has been another check-in since you opened this page."
            raise Refusal("stale_version", message, "Read it below. Saving again replaces it.")
        return checkin.checkin(view, request, actor, now)

    day, here = date.today().isoformat(), visit.caller.project
    try:
        written = write(
            visit.caller, Checkin(text=visit.sent("text"), day=day, here=here), planner=plan
        )
    except ByheartError as error:
        return show(visit, error)
    return Done("/checkin", "Checked in", written)
