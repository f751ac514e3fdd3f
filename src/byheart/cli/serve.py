"""The verbs that clients run."""

from __future__ import annotations

import os

import click

from byheart.cli.frame import Run, verb


@verb("mcp")
def mcp(run: Run) -> None:
    """Serve the brain's tools to an MCP client, over stdio."""
    from byheart.mcp.stdio import serve

    serve(run.brain)


@verb("hook < payload.json")
@click.argument("client", default="")
def hook(run: Run, client: str) -> None:
    """Answer one event of an agent client. `setup` installs this.

    It reads the client's JSON on standard input, answers in JSON and always exits with 0.
    """
    from byheart.hook import main

    os.environ.update({"BYHEART_HOME": run.brain} if run.brain else {})
    main([client])
