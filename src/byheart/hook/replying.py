"""From the bytes on standard input to a line of JSON, whatever happens on the way."""

from __future__ import annotations

import os
import sys

from byheart.clients import wire
from byheart.clients.events import Answer
from byheart.hook import deadline
from byheart.hook.call import Call
from byheart.machine import quickjson

MAX_PAYLOAD = 16 * 1024 * 1024


def reply(client: str) -> str:
    try:
        deadline.set_to(deadline.FOR_JUDGING)
        said = _answer(sys.stdin.buffer.read(MAX_PAYLOAD + 1), client)
    except BaseException as error:
        said = {"systemMessage": _apology(error)}
    deadline.set_to(0)
    return quickjson.dumps(said) + "\n"


def _answer(data: bytes, client: str) -> dict[str, object]:
    if len(data) > MAX_PAYLOAD:
        while sys.stdin.buffer.read(MAX_PAYLOAD):  # Or the client would see a broken pipe.
            pass
        raise ValueError("the payload is over 16 MiB")
    if not data.strip():
        raise ValueError("the payload is empty")
    payload = quickjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    event = wire.read_event(payload, client, os.environ)
    try:
        said = Call(event, repeats_stop=payload.get("stop_hook_active") is True).answer()
    except (Exception, deadline.Overdue) as error:
        said = Answer(notice=_apology(error))
    return wire.write_answer(event, said, payload)


def _apology(error: BaseException) -> str:
    cause = str(error)[:300].rstrip(".") or type(error).__name__
    return (
        f"byheart could not check this, so it went ahead: {cause}. `byheart doctor` may say more."
    )
