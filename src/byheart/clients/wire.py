"""From any client's hook payload to an event, and from an answer back to that client's JSON."""

from __future__ import annotations

from byheart.clients.events import Answer, Event
from byheart.clients.known import CLIENTS, adapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from byheart.model.json_object import Json


def read_event(payload: Json, hint: str, environ: Mapping[str, str]) -> Event:
    """Return a payload's event, or raise ValueError if a field has the wrong type.

    Clients run one another's hooks, so `hint`, the client named on the command line, only
    settles what the payload leaves open.
    """
    if not isinstance(payload, dict):
        raise ValueError("the hook's payload must be a JSON object")
    client = next(name for name, row in CLIENTS.items() if row.recognises(payload, hint == name))
    event = adapter(client).read(payload, environ)
    event.repeats_stop |= payload.get("stop_hook_active") is True
    return event


def write_answer(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON for as much of an answer as the client can take. It never approves a call."""
    decision, reason, context = answer.decision, answer.reason, answer.context
    if decision == "ask" and not (event.client.can_ask and event.kind == "before_tool"):
        decision = "block"
    if event.kind not in ("before_tool", "stop"):
        decision = "allow"
    if decision == "allow":
        reason = ""
    elif not reason.strip():
        # Some clients ignore a denial that gives no reason.
        reason = "One of the owner's rules stops this."
    if event.kind in ("stop", "end", "other"):
        context = ""
    fitted = Answer(decision, reason, context, answer.notice)
    return adapter(event.client.name).write(event, fitted, payload)
