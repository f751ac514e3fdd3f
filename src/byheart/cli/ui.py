"""The `ui` command: serve the review pages on this machine."""

from __future__ import annotations

import sys
import threading
import webbrowser
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, dim, show, verb
from byheart.model.json_object import Json


@verb("ui", "ui --port 8420 --no-browser", asks="opens the pages where rules are changed")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(run: Run, port: int, no_browser: bool) -> None:
    """Review proposals, rules and history in your browser.

    It listens on this machine only, until Ctrl-C. Whoever has the address can act as you.
    """
    from byheart.server.ui.local import LocalPages

    run.caller.refuse_if("newer_format")
    local = LocalPages(run.brain, port)

    def lines(data: Json) -> Iterator[str]:
        yield data["url"]
        yield dim("Open that address in a browser. Ctrl-C stops it.")

    show(run, Output({"url": local.address, "port": local.port}, lines))
    sys.stdout.flush()
    if not no_browser:  # A text browser does not return until it is closed.
        threading.Thread(
            target=webbrowser.open, args=[local.address_for_once()], daemon=True
        ).start()
    try:
        local.serve()
    except KeyboardInterrupt:
        pass
