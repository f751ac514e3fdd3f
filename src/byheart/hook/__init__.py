"""The program that clients run at each event. Their configs name `main`, so it never moves.

Whatever goes wrong, it answers in JSON and exits with 0, because clients take any other exit as
an order to block everything.
"""

from __future__ import annotations

import gc
import os
import sys

from byheart.hook.loading import take_shortcut


def main(arguments: list[str] | None = None) -> None:
    words = sys.argv[1:] if arguments is None else arguments
    gc.disable()  # The process ends before collecting could pay for itself.
    take_shortcut()
    from byheart.hook.replying import reply

    line = reply(next((word for word in words if word[:1] != "-"), ""))
    try:
        sys.stdout.write(line)
        sys.stdout.flush()
    finally:
        os._exit(0)  # Tearing the interpreter down would cost a tenth of the whole call.
