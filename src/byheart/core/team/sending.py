"""Send one write to the team, or queue it."""

from __future__ import annotations

from dataclasses import replace

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.team import exchange, outbox
from byheart.core.team.answers import typed
from byheart.core.team.connection import Unreachable, encoded
from byheart.core.team.outbox import Outgoing
from byheart.model.brains import TEAM
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Refusal


def attempt(caller: Caller, write: Outgoing, seconds: float | None = None) -> Json:
    """Send a write after any that are queued, and return the server's answer. It is not queued.

    The replica is then refreshed, so that the write takes effect here at once.
    """
    team = caller.team()
    with exchange.noting_trouble(team):
        try:
            server = exchange.connect(caller, seconds or exchange.WRITE_SECONDS)
            outbox.send(team, server)
        except Refusal:
            raise
        except ByheartError as failure:  # Whatever became of the queue, this write was not sent.
            hung = isinstance(failure, Unreachable) and failure.hung
            raise Unreachable(failure.message, failure.fix, sent=False, hung=hung) from None
        answer = outbox.deliver(team, server, write)
    if write.error:  # It had been refused, and has now gone through.
        outbox.drop(team, write)
    if problem := exchange.catch_up(caller, exchange.READ_SECONDS):
        caller.remark(f"This machine's copy does not have it yet. {problem.message}")
    exchange.remark_on_refusals(caller)
    return answer | {"warnings": [*answer.get("warnings", ()), *caller.warnings()]}


def send(
    caller: Caller,
    write: Outgoing,
    seen: str | None = None,
    seconds: float | None = None,
) -> Json:
    """Send a write, or queue it if the server cannot be reached. Return an answer either way.

    `seen` is the version that a revision was made to. A queued one is tied to it, so that it
    cannot overwrite what a teammate does in the meantime.
    """
    actor = caller.actor
    write = replace(write, by=actor.name, session=actor.session, agent=actor.remote)
    encoded(write.body)  # What can never be sent is refused now.
    try:
        return attempt(caller, write, seconds)
    except Unreachable as failure:
        if seen and not failure.sent:  # One that may have arrived must be repeated unchanged.
            write = replace(write, body={"version": seen} | write.body)
        write = outbox.add(caller.team(), replace(write, sent=failure.sent))
        effect = (
            f"{failure.message} It is sent when the server answers, and has no effect until then."
        )
    return unsent_answer(write, "queued", effect) | {"warnings": caller.warnings()}


def unsent_answer(write: Outgoing, status: str, effect: str) -> Json:
    """Return an answer shaped like the server's, for a write that the server has not answered."""
    return {
        "id": write.id,
        "kind": write.kind,
        "op": write.key,
        "seq": 0,
        "path": write.path,
        "status": status,
        "brain": TEAM,
        "effect": effect,
    }


def written(answer: Json) -> Written:
    """Read the answer to a write."""
    return typed(Written, answer)
