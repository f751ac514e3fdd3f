"""The `sync` command: exchange the personal brain with a git remote."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, verb
from byheart.model.json_object import Json
from byheart.model.plurals import count


@verb(
    "sync git@example.com:me/brain.git",
    "sync",
    asks=lambda options: options["url"] is not None and "sends the brain to another remote",
)
@click.argument("url", required=False)
def sync(run: Run, url: str | None) -> Output:
    """Keep one brain on all your machines, through a git remote.

    Give the URL once on each machine. From then on the brain syncs in the background when a
    conversation starts and ends, unless the setting `sync` is `manual`.
    """
    from byheart.jobs.sync import syncing

    outcome = syncing.sync(run.caller, url, asked=True, may_prompt=sys.stdin.isatty())
    if url and run.caller.settings["sync"] == "auto":
        outcome.notes.append("From now on it syncs when a conversation starts and ends.")
    return Output(outcome, _lines)


def _lines(data: Json) -> Iterator[str]:
    moved = [f"{count(len(data[key]), 'file')} {key}" for key in ("sent", "received") if data[key]]
    if data["status"] == "committed":
        yield "Committed the brain, on this machine only."
    else:
        yield f"Synced with {bold(data['remote'])}: {', '.join(moved) or 'nothing new'}."
    if data["purged"]:
        yield f"Carried out {count(data['purged'], 'purge')} from another machine."
    for conflict in data["conflicts"]:
        yield f"Kept both sides: {conflict['cause']}. See {conflict['path']}."
    if any(conflict["path"].startswith("proposals/") for conflict in data["conflicts"]):
        yield "`byheart proposals` shows what waits for you."
    yield from data["notes"]
