"""The state of this machine's team, for `status` and `doctor`."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from byheart.core.caller import Caller
from byheart.core.team import exchange, outbox, tokens
from byheart.core.team.connection import in_the_clear
from byheart.machine.membership import entries
from byheart.model.brains import TEAM
from byheart.model.item import stamp
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import ByheartError


class TeamProblem(NamedTuple):
    """Something wrong with the connection or the queue."""

    code: str
    message: str
    fix: str


@dataclass(frozen=True)
class TeamStatus:
    """The state of a machine's login, replica and queue."""

    team: Json | None = None
    """As `describe` gives it. None where the machine is not logged in."""
    problems: list[TeamProblem] = field(default_factory=list)


def team_status(caller: Caller) -> TeamStatus:
    """Catch up with the server, and return how that went. Call it before reading any brain."""
    team = caller.book.membership
    if team is None:
        return TeamStatus()
    problems = [
        TeamProblem("plain_http", warning, "Log in over https.")
        for warning in in_the_clear(team.url)
    ]
    failure = exchange.catch_up(caller, exchange.READ_SECONDS)
    caller.team_answered = failure is None
    if failure:
        message = f"{failure.message} The local copy applies, {exchange.freshness(team)}."
        problems.append(TeamProblem(failure.code, message, failure.fix))
    try:
        for write in outbox.refused(team):
            cause = (write.error or {}).get("message")
            message = f"The team's server refused `{write.verb} {write.id}`, made offline: {cause}"
            fix = f"`byheart confirm {write.key}` retries it, and `reject {write.key}` drops it."
            problems.append(TeamProblem("write_refused", message, fix))
    except ByheartError as unreadable:
        problems.append(TeamProblem(unreadable.code, unreadable.message, unreadable.fix))
    return TeamStatus(describe(caller) | {"reachable": failure is None}, problems)


def describe(caller: Caller) -> Json:
    """Describe the team. `name`, `path`, `items` and `state` are what `status` gives any brain."""
    team = caller.team()
    folder = caller.replica
    login = tokens.kept(team.url)
    refreshed = team.record().get("refreshed")
    if folder:
        folder.refresh()
    queued = len(entries(team.queued))
    role = f", as {login.role}" if login else ""
    summary = f"Team {team.tenant} at {team.url}{role}. "
    if refreshed:
        summary += f"Its local copy was {exchange.freshness(team)}."
    else:
        summary += "It has no local copy yet."
    if queued:
        summary += f" {count(queued, 'queued write')}."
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
