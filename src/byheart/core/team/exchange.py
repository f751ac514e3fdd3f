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
from byheart.model.plurals import count
from byheart.model.refusal import ByheartError, Failure, Refusal, cause_and_fix

READ_SECONDS = 3
"""A read would rather be a little out of date than keep someone waiting."""
WRITE_SECONDS = 8
LONG_SECONDS = 600

_PAUSE_AFTER_HANG = 20
"""Seconds for which reads do not wait again for a server that has just hung."""
_CACHEABLE_AGE = 0.03
"""Rules compiled from files younger than this are not cached."""
_SPANS = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def connect(caller: Caller, seconds: float) -> Server:
    """Return the team's server, with the token to use.

    A token from the environment must see what the login's does, or rules would go missing.
    """
    team = caller.team()
    token = tokens.for_server(team.url)
    if not token:
        fix = f"Run `byheart login {team.url} --token TOKEN`."
        raise Refusal(UNAUTHORIZED, "This machine has lost its token for the team.", fix)
    server = Server(team.url, checked_token(token), seconds)
    login = tokens.kept(team.url)
    if login is None or token != login.token:
        me = server.get("me")
        if me["tenant"] != team.tenant or (login and me["projects"] != login.projects):
            message = f"{tokens.VARIABLE} is for another tenant or other projects than the login."
            raise Refusal(UNAUTHORIZED, message, f"Unset it, or run `byheart login {team.url}`.")
    return server


@contextmanager
def noting_trouble(team: Membership) -> Iterator[None]:
    """Record a failed connection for `status` and the hook to report, and raise it again."""
    try:
        try:
            yield
        except OSError as error:
            raise disk_failure(error, team.folder) from error
        except (KeyError, TypeError, ValueError) as error:
            message = f"{team.url} gave an answer that this release cannot read."
            raise Failure("unreadable_answer", message, "Check the address.") from error
    except ByheartError as error:
        has_failed = isinstance(error, Failure) and error.code != "busy"
        if has_failed or error.code == UNAUTHORIZED:
            team.note(
                problem=cause_and_fix(error),
                turned_away=error.code == UNAUTHORIZED,
                hung=time.time() if isinstance(error, Unreachable) and error.hung else None,
            )
        raise


def catch_up(caller: Caller, seconds: float) -> ByheartError | None:
    """Send the queued writes and refresh the replica. Return what stopped that, or None."""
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
    seconds_since_hang = time.time() - (record.get("hung") or 0)
    if 0 <= seconds_since_hang < _PAUSE_AFTER_HANG:
        cause = str(record["problem"])
    else:
        problem = catch_up(caller, READ_SECONDS)
        cause = cause_and_fix(problem) if problem else ""
    if cause:
        caller.remark(f"The team's items come from the local copy, {freshness(team)}. {cause}")
    remark_on_refusals(caller)
    caller.team_answered = not cause
    return caller.team_answered


def remark_on_refusals(caller: Caller) -> None:
    """Warn the caller if the server has refused any queued write."""
    if refused := len(entries(caller.team().refused)):
        caller.remark(
            f"The team's server refused {refused} of the writes made offline. "
            "`byheart proposals` shows why."
        )


def age(team: Membership) -> int | None:
    """Return the seconds since the replica was last up to date, or None if it never was."""
    refreshed = team.record().get("refreshed")
    return max(int(time.time() - refreshed), 0) if refreshed else None


def freshness(team: Membership) -> str:
    """Word the replica's age, as in "refreshed 2 hours ago"."""
    seconds = age(team)
    if seconds is None:
        return "which has not been fetched yet"
    for size, unit in _SPANS:
        if number := seconds // size:
            return f"refreshed {count(number, unit)} ago"
    return "refreshed just now"


def prepare_for_the_hook(brain: str | None) -> None:
    """Compile the rules and index the lessons now, so that no hook call has to."""
    caller = LocalCaller(brain)
    if folder := caller.replica:
        folder.refresh()
        folder.index.close()
        time.sleep(_CACHEABLE_AGE)
        _ = caller.book.team  # Loading the rules compiles and caches them.
