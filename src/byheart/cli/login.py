"""The `login` and `logout` commands: join and leave a team's server."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, verb
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb(
    "login https://byheart.example.com --token byh_...",
    "login https://byheart.example.com --token - < token.txt",
    asks="changes which team's rules apply on this machine",
)
@click.argument("url")
@click.option("--token", help="From your admin; `-` reads standard input. Or set BYHEART_TOKEN.")
def login(run: Run, url: str, token: str | None) -> Output:
    """Join a team's brain on a server.

    Its rules then apply here, and reads include its items. Your writes stay personal unless you
    give --team, or set that for a whole project with `project NAME --team`.
    """
    from byheart.core.team import joining, tokens
    from byheart.core.team.connection import checked_url

    if token == "-":
        token = sys.stdin.readline()
    elif not token and run.is_interactive and not tokens.for_server(checked_url(url)):
        token = click.prompt("Token", hide_input=True)

    def lines(data: Json) -> Iterator[str]:
        yield from data["notes"]
        yield f"Logged in to {bold(data['tenant'])} at {data['url']}, as {data['role']}."
        contents = ", ".join(count(number, kind) for kind, number in sorted(data["items"].items()))
        yield f"Its brain holds {contents or 'nothing yet'}."
        yield "Writes stay personal, unless you give --team or run `byheart project NAME --team`."

    return Output(joining.login(run.caller, url, token), lines)


@verb("logout", asks="turns off the team's rules on this machine")
def logout(run: Run) -> Output:
    """Leave the team: drop its token and its local copy from this machine."""
    from byheart.core.team import joining

    def lines(data: Json) -> Iterator[str]:
        yield from (f"Logged out of {data['url']}.", *data["notes"])

    return Output(joining.logout(run.caller), lines)
