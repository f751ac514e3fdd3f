"""Run a client in a terminal, as it runs when someone is watching."""

import contextlib
import os
import re
import select
import signal
import subprocess
import termios
import time

from .driver import Run

_ESCAPES = re.compile(r"\x1b\[[0-9;?<>]*[a-zA-Z]|\x1b\][^\x07\x1b]*")


def run_in_terminal(client, arguments, turns, limit=120):
    """Play `turns`, and then type `/exit`. The run's `stdout` is all that was drawn, unspaced."""
    client.model.turns = list(turns)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (200, 200))
    process = subprocess.Popen(
        [client.executable, *arguments],
        cwd=client.project,
        env=client.env() | {"TERM": "xterm-256color"},
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        start_new_session=True,
    )
    drawn, has_quit = b"", False
    deadline = time.monotonic() + limit
    try:
        while process.poll() is None and time.monotonic() < deadline:
            if select.select([screen], [], [], 1)[0]:
                drawn += os.read(screen, 1 << 20)
            elif not (client.model.turns or has_quit):  # The screen has come to rest.
                os.write(screen, b"/exit")
                time.sleep(0.5)  # Or the Enter would be taken for part of a paste.
                os.write(screen, b"\r")
                has_quit = True
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        os.close(screen)
        os.close(terminal)
    shown = "".join(_ESCAPES.sub("", drawn.decode(errors="replace")).split())
    return Run(process.wait(), shown, "", client.model.requests)
