"""Catching up with the team: queued writes go out, then the replica is refreshed."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from byheart.core.caller import Caller, LocalCaller
from byheart.core.team import outbox, receipts, replica, tokens
from byheart.core.team.connection import UNAUTHORIZED, Server, Unreachable, checked_token
from byheart.machine.files import disk_failure
from byheart.machine.membership import Membership, entries
from byheart.model.refusal import ByheartError, Failure, Refusal

READ_SECONDS = 3
"""A read would rather be a little out of date than keep someone waiting."""
WRITE_SECONDS = 8
LONG_SECONDS = 600

_LEFT_ALONE = 20
"""Seconds for which reads do not wait again for a server that has just hung."""
_SETTLING = 0.03
"""Rules compiled from files younger than this are not cached."""
_SPANS = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def connect(caller: Caller, seconds: float) -> Server:
    """A token from the environment must see what the login's does, or rules would go missing."""
    team = caller.team()
    token, login = tokens.for_server(team.url), tokens.kept(team.url)
    again = f"Run `byheart login {team.url} --token TOKEN`."
    if not token:
        raise Refusal(UNAUTHORIZED, "This machine has lost its token for the team.", again)
    server = Server(team.url, checked_token(token), seconds)
    if login is None or token != login.token:
        me = server.get("me")
        if me["tenant"] != team.tenant or (login and me["projects"] != login.projects):
            message = f"{tokens.VARIABLE} is for another tenant or other projects than the login."
            raise Refusal(UNAUTHORIZED, message, f"Unset it, or run `byheart login {team.url}`.")
    return server


@contextmanager
def noting_trouble(team: Membership) -> Iterator[None]:
    """Keep what went wrong with the connection, for `status` and the hook to tell."""
    try:
        try:
            yield
        except OSError as error:
            raise disk_failure(error, team.folder) from error
        except (KeyError, TypeError, ValueError) as error:
            message = f"{team.url} gave an answer that this release cannot read."
            raise Failure("unreadable_answer", message, "Check the address.") from error
    except ByheartError as error:
        if error.code != "busy" and (isinstance(error, Failure) or error.code == UNAUTHORIZED):
            team.note(
                problem=f"{error.message} {error.fix}",
                turned_away=error.code == UNAUTHORIZED,
                hung=time.time() if isinstance(error, Unreachable) and error.hung else None,
            )
        raise


def catch_up(caller: Caller, seconds: float) -> ByheartError | None:
    """Gives what stopped it, if anything did."""
    team = caller.team()
    try:
        with noting_trouble(team):
            server = connect(caller, seconds)
            try:
                outbox.send(team, server)
                receipts.trim(team)
            except ByheartError as stopped:
                if not (isinstance(stopped, Unreachable) and stopped.hung):
                    replica.refresh(caller, server)  # A write that is stuck holds no rule back.
                raise
            replica.refresh(caller, server)
    except ByheartError as problem:
        return problem
    return None


def catch_up_for_read(caller: Caller) -> bool:
    """Catch up, once in a call, or warn how old the replica is. Return whether that worked."""
    if caller.team_answered is not None:
        return caller.team_answered
    team = caller.team()
    record = team.record()
    if 0 <= time.time() - (record.get("hung") or 0) < _LEFT_ALONE:
        cause = str(record["problem"])
    else:
        problem = catch_up(caller, READ_SECONDS)
        cause = f"{problem.message} {problem.fix}" if problem else ""
    if cause:
        caller.remark(f"The team's items come from the replica, {freshness(team)}. {cause}")
    remark_on_refusals(caller)
    caller.team_answered = not cause
    return caller.team_answered


def remark_on_refusals(caller: Caller) -> None:
    if count := len(entries(caller.team().refused)):
        caller.remark(
            f"The team's server refused {count} of the writes made offline. "
            "`byheart proposals` shows why."
        )


def age(team: Membership) -> int | None:
    """The seconds since the replica was last known to be up to date."""
    refreshed = team.record().get("refreshed")
    return max(int(time.time() - refreshed), 0) if refreshed else None


def freshness(team: Membership) -> str:
    seconds = age(team)
    if seconds is None:
        return "which has not been fetched yet"
    for size, unit in _SPANS:
        if count := seconds // size:
            return f"refreshed {count} {unit}{'s' * (count > 1)} ago"
    return "refreshed just now"


def prepare_for_the_hook(brain: str | None) -> None:
    """Compile the rules and index the lessons now, so that no hook call has to."""
    caller = LocalCaller(brain)
    if folder := caller.replica:
        folder.refresh()
        folder.index.close()
        time.sleep(_SETTLING)
        caller.book.team  # noqa: B018
