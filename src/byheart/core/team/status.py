"""How this machine stands with its team, for `status` and `doctor`."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime

from byheart.core.caller import Caller
from byheart.core.team import exchange, outbox, tokens
from byheart.core.team.connection import in_the_clear
from byheart.machine.membership import entries
from byheart.model.brains import TEAM
from byheart.model.item import stamp
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import ByheartError


@dataclass(frozen=True)
class Standing:
    team: Json | None = None
    """As `describe` gives it. None where the machine is not logged in."""
    problems: list[tuple[str, str, str]] = field(default_factory=list)
    """The code, cause and fix of each."""


def standing(caller: Caller) -> Standing:
    """It catches up with the server first, so call it before reading any brain."""
    team = caller.book.membership
    if team is None:
        return Standing()
    problems = [("plain_http", said, "Log in over https.") for said in in_the_clear(team.url)]
    if problem := exchange.catch_up(caller, exchange.READ_SECONDS):
        message = f"{problem.message} The replica applies, {exchange.freshness(team)}."
        problems.append((problem.code, message, problem.fix))
    caller.team_answered = problem is None
    try:
        for write in outbox.refused(team):
            cause = (write.error or {}).get("message")
            message = f"The team's server refused `{write.verb} {write.id}`, made offline: {cause}"
            fix = f"`byheart confirm {write.key}` retries it, and `reject {write.key}` drops it."
            problems.append(("write_refused", message, fix))
    except ByheartError as unread:
        problems.append((unread.code, unread.message, unread.fix))
    return Standing(describe(caller) | {"reachable": problem is None}, problems)


def describe(caller: Caller) -> Json:
    """Its `name`, `path`, `items` and `state` are those that `status` gives for any brain."""
    team, folder = caller.team(), caller.replica
    login, refreshed = tokens.kept(team.url), team.record().get("refreshed")
    if folder:
        folder.refresh()
    queued = len(entries(team.queued))
    summary = f"Team {team.tenant} at {team.url}{f', as {login.role}' if login else ''}. "
    summary += f"Its replica was {exchange.freshness(team)}." if refreshed else "No replica yet."
    summary += f" {count(queued, 'queued write')}." if queued else ""
    return {
        "name": TEAM,
        "path": team.url,
        "items": folder.index.counts() if folder else {},
        "state": "ok" if folder else "not fetched yet",
        "url": team.url,
        "tenant": team.tenant,
        "role": login and login.role,
        "refreshed": refreshed and stamp(datetime.fromtimestamp(refreshed, UTC)),
        "age": exchange.age(team),
        "queued": queued,
        "refused": len(entries(team.refused)),
        "summary": summary,
    }
