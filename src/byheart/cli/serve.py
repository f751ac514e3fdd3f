"""The `mcp`, `hook` and `serve` commands."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib.util import find_spec

import click

from byheart.cli.command import Output, Run, bold, show, verb
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal

_EXTRA = ("fastapi", "prometheus_client", "psycopg", "psycopg_pool", "uvicorn")

database_option = click.option(
    "--database",
    metavar="URL",
    envvar="BYHEART_DATABASE_URL",
    show_envvar=True,
    help="PostgreSQL, with pgvector.",
)


def need_extra() -> None:
    """Refuse unless the packages of the `server` extra are installed."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise Refusal(
            "needs_extra",
            f"This needs byheart's `server` extra, and {', '.join(missing)} cannot be found.",
            "Install it again the way you did, with `.[server]` for `.`, as in "
            "`uv tool install --force '.[server]'` in byheart's checkout.",
        )


@verb("mcp")
def mcp(run: Run) -> None:
    """Serve the brain's tools to an MCP client, over stdio."""
    from byheart.server.mcp.stdio import serve

    serve(run.brain)


@verb("hook < payload.json")
@click.argument("client", default="")
def hook(run: Run, client: str) -> None:
    """Answer one event of an agent client. `setup` installs this.

    It reads the client's JSON on standard input, answers in JSON and always exits with 0.
    """
    from byheart.hook import main

    if run.brain:
        os.environ["BYHEART_HOME"] = run.brain
    main([client])


@verb(
    "serve",
    "serve --database postgresql://byheart@db/byheart --host 0.0.0.0",
    asks="starts a server that can change the brain",
)
@click.option("--port", default=8750, type=click.IntRange(0, 65535), show_default=True)
@click.option("--host", "address", default="127.0.0.1", show_default=True, help="Listen here.")
@database_option
@click.option(
    "--rate-limit",
    default=6000,
    type=click.IntRange(0),
    envvar="BYHEART_RATE_LIMIT",
    show_default=True,
    show_envvar=True,
    metavar="N",
    help="Requests a minute for each token. 0 is no limit.",
)
@click.option(
    "--retention-days",
    default=0,
    type=click.IntRange(0, 36_500),
    envvar="BYHEART_RETENTION_DAYS",
    show_default=True,
    show_envvar=True,
    metavar="N",
    help="Keep the database's access log and idempotency keys this long. 0 is for ever.",
)
@click.option(
    "--allow-origin",
    "allowed_origins",
    multiple=True,
    envvar="BYHEART_ALLOW_ORIGIN",
    show_envvar=True,
    metavar="ORIGIN",
    help="Take MCP requests that name this origin.",
)
def serve(
    run: Run,
    port: int,
    address: str,
    database: str | None,
    rate_limit: int,
    retention_days: int,
    allowed_origins: tuple[str, ...],
) -> None:
    """Host brains for teams, over HTTP and MCP.

    With no database it serves your own brain, on loopback, and prints the token to use.
    """
    need_extra()
    from byheart.model.hosts import is_loopback
    from byheart.server.http import app, hosted, local, running
    from byheart.server.http.host import Host
    from byheart.server.http.origins import checked_origin
    from byheart.stores.postgres.database import Database

    if not (database or is_loopback(address)):
        message = "Without a database this serves your own brain, and only on loopback."
        raise Refusal("needs_database", message, "Drop --host, or add --database URL.")
    origins = [checked_origin(origin) for origin in allowed_origins]
    listener, url = running.listen(address, port)
    with listener:
        about: Json = {"url": url}
        if database:
            host: Host = hosted.Tenants(Database(database, app.CONNECTIONS), retention_days)
        else:
            host = own = local.LocalBrain(run.brain)
            about |= {"path": own.path, "token": own.token}
        show(run, Output(about, _lines))
        running.run(host, listener, rate_limit, origins)


def _lines(data: Json) -> Iterator[str]:
    url = data["url"]
    yield f"Serving {data.get('path', 'the tenants')} at {bold(url)}"
    yield f"  API    {url}/openapi.json"
    yield f"  MCP    {url}/mcp"
    yield f"  Pages  {url}/ui/"
    yield f"  Token  {data.get('token', 'byheart admin token add --tenant NAME --role ROLE')}"
