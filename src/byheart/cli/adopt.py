"""`byheart adopt`: move a client's own memory into the brain, or give it back."""

from __future__ import annotations

import os
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, dim, verb
from byheart.cli.flags import reason_option
from byheart.clients import installing, known
from byheart.clients.naming import in_prose
from byheart.core.write import as_owner
from byheart.jobs.adopt import adoption
from byheart.jobs.adopt.adoption import ADOPTABLE
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

_HEADLINES = {
    "adopted": "its memory of this project is now {path} in your brain.",
    "planned": "its memory of this project would be {path} in your brain.",
    "unchanged": "already saves to {path} in your brain.",
}


@verb(
    "adopt",
    "adopt claude-code --dry-run",
    "adopt gemini --remove",
    asks=lambda options: not options["dry_run"] and "changes where a client keeps its memory",
)
@click.argument("clients", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@click.option("--remove", is_flag=True, help="Give the client a memory of its own again.")
@reason_option
def adopt(run: Run, clients: tuple[str, ...], dry_run: bool, remove: bool, reason: str) -> Output:
    """Move a client's own memory of this project into the brain.

    CLIENTS are {clients}; with none, each one that is found. What the client saves
    from then on lands in the brain too. No file on either side is replaced.
    """
    caller = run.caller
    names = clients or [name for name in installing.found(os.environ) if name in ADOPTABLE]
    if not names:
        message = f"Neither {' nor '.join(map(known.title, ADOPTABLE))} was found on this machine."
        raise Refusal("no_client", message, f"Name {' or '.join(ADOPTABLE)}.")
    if remove:
        if not dry_run:
            as_owner(caller, "end the adoption of a client's memory")
        ended = [
            {"name": name, "notes": adoption.release(name, dry_run=dry_run, within=caller)}
            for name in names
        ]
        return Output({"clients": ended}, _removal_lines)
    # Plan them all first, so that a refusal for one leaves every client as it was.
    results = [adoption.adopt(caller, name, dry_run=True) for name in names]
    if not dry_run:
        results = [adoption.adopt(caller, name, reason=reason) for name in names]
    return Output({"clients": results}, _lines)


adopt.help = (adopt.help or "").format(clients=in_prose(ADOPTABLE, "and"))


def _removal_lines(data: Json) -> Iterator[str]:
    for client in data["clients"]:
        notes = " ".join(client["notes"]) or "Its memory of this project is not adopted."
        yield f"{bold(known.title(client['name']))}: {notes}"


def _lines(data: Json) -> Iterator[str]:
    for client in data["clients"]:
        planned = client["status"] == "planned"
        headline = _HEADLINES[client["status"]].format(**client)
        yield f"{bold(known.title(client['name']))}: {headline}"
        if client["moved"]:
            op = f"  {dim('op ' + client['op'])}" if client["op"] else ""
            files = count(len(client["moved"]), "file")
            yield f"  {'Would move' if planned else 'Moved'} {files}.{op}"
        for moved in client["moved"]:
            if moved["path"] != f"{client['path']}/{moved['file']}":
                yield f"  {moved['file']} becomes {moved['path']}, as its name is taken."
        for left in client["left"]:
            yield f"  {left['file']} stays out of the brain. {left['cause']}"
        if client["aside"]:
            yield f"  The old folder {'would be' if planned else 'is'} kept as {client['aside']}."
        if client["diff"] and planned:
            yield client["diff"]
        elif client["diff"]:
            yield f"  The setting that it needs is in {client['setting']}."
        yield from (f"  {note}" for note in client["notes"])
