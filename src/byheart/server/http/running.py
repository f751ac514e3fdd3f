"""Listen on a port until the process is told to stop."""

from __future__ import annotations

import errno
import logging
import socket
from collections.abc import Collection
from contextlib import suppress

import uvicorn

from byheart.model.refusal import Refusal
from byheart.server.http import app
from byheart.server.http.host import Host

_SECONDS_TO_FINISH = 10
_KEEP_ALIVE = 75
"""In seconds. It is longer than a usual load balancer's, which must close idle ones first."""


def listen(address: str, port: int) -> tuple[socket.socket, str]:
    """Return a listening socket and its URL. Connections wait on it until `run` is called."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(
                "port_in_use", f"Port {port} is in use.", "Choose another with --port."
            ) from None
        message = f"byheart cannot listen on {address}, port {port}: {error.strerror}."
        raise Refusal("cannot_listen", message, "Correct --host or --port.") from None
    # Accepted sockets inherit this. Without it each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{address}]" if ":" in address else address
    return listener, f"http://{name}:{listener.getsockname()[1]}"


def run(
    host: Host, listener: socket.socket, per_minute: int, origins: Collection[str] = ()
) -> None:
    """Serve on the socket until the process is interrupted."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    config = uvicorn.Config(
        app.build(host, per_minute, origins),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
