"""The `purge` command: destroy an item and its history."""

from __future__ import annotations

from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, dim, harmless, verb
from byheart.cli.flags import reason_option, team_option
from byheart.cli.write import written
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb(
    'purge staging-login --reason "It held a password."',
    asks="destroys an item permanently",
    name="purge",
)
@click.argument("id")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@reason_option
@team_option
def purge_command(run: Run, id: str, yes: bool, reason: str, team: bool | None) -> Output:
    """Destroy an item that holds a secret, on every machine.

    Its history goes too, with every index, cache and proposal copy, and it cannot be undone. ID may
    name a retired item, a proposal, or a file that has been deleted. To keep the history, `retire`.
    """
    from byheart.jobs import purge

    def confirm(paths: list[str]) -> None:
        if run.is_interactive and not yes:
            what = f"{', '.join(paths)} and its history" if paths else f"the history of {id}"
            click.confirm(f"Destroy {harmless(what)}? This cannot be undone.", abort=True)

    if team or id.startswith("team:"):  # Never by default, even in a project of the team.
        from byheart.core import items

        if items.is_team_item(run.caller, id, team):
            confirm([f"{id} on the team's server"])
            return written(items.purge_team_item(run.caller, id, reason), "Purged {}")
    return Output(purge.purge(run.caller, id, reason, confirm), _lines)


def _lines(data: Json) -> Iterator[str]:
    versions = count(data["versions"], "version")
    yield f"Purged {bold(data['id'])}  {dim(versions)}  {dim('op ' + data['op'])}"
    yield from (f"  Destroyed {path}" for path in data["destroyed"])
    yield from (f"  {path} seems to hold it too, and was left alone." for path in data["still_in"])
    yield from data["notes"]
