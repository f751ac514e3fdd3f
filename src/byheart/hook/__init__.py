"""The program that clients run at each event. Their configs name `main`, so it never moves.

Whatever goes wrong, it answers in JSON and exits with 0, because clients take any other exit as
an order to block everything.
"""

from __future__ import annotations

import os
import sys

from byheart.clients import wire
from byheart.clients.events import Answer
from byheart.hook import deadline
from byheart.machine import quickjson

MAX_PAYLOAD = 16 * 1024 * 1024


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    try:
        deadline.set_to(deadline.FOR_JUDGING)
        data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        reply = answer(data, next((word for word in words if word[:1] != "-"), ""))
    except BaseException as error:
        reply = {"systemMessage": _apology(error)}
    deadline.set_to(0)
    try:
        sys.stdout.write(quickjson.dumps(reply) + "\n")
        sys.stdout.flush()
    finally:
        os._exit(0)  # Tearing the interpreter down would cost a tenth of the whole call.


def answer(data: bytes, client: str) -> dict[str, object]:
    if len(data) > MAX_PAYLOAD:
        while sys.stdin.buffer.read(MAX_PAYLOAD):  # Or the client would see a broken pipe.
            pass
        raise ValueError("the payload is over 16 MiB")
    if not data.strip():
        raise ValueError("the payload is empty")
    payload = quickjson.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    event = wire.read_event(payload, client, os.environ)
    try:
        from byheart.hook.call import Call

        said = Call(event, repeats_stop=payload.get("stop_hook_active") is True).answer()
    except (Exception, deadline.Overdue) as error:
        said = Answer(notice=_apology(error))
    return wire.write_answer(event, said, payload)


def _apology(error: BaseException) -> str:
    cause = str(error)[:300].rstrip(".") or type(error).__name__
    return (
        f"byheart could not check this, so it went ahead: {cause}. `byheart doctor` may say more."
    )
