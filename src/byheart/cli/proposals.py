"""`proposals`, `confirm` and `reject`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

import click

from byheart.cli import options as shared
from byheart.cli.frame import Json, Output, Run, bold, dim, verb
from byheart.cli.write import written
from byheart.core import waiting


@verb("proposals")
def proposals(run: Run) -> Output:
    """List the writes that wait for your yes."""

    def lines(data: Json) -> Iterator[str]:
        for entry in data["proposals"]:
            yield f"{bold(entry['id'])}  {dim(entry['verb'] + ' by ' + (entry['by'] or 'hand'))}"
            reason = entry["reason"] and f"Reason: {entry['reason']}"
            parts = (entry["text"], reason, *map(entry.get, ("effect", "diff", "problem")))
            yield from (textwrap.indent(part.rstrip(), "  ") for part in parts if part)
        if data["proposals"]:
            yield "\nDecide with `byheart confirm ID` or `byheart reject ID`."
        else:
            yield "Nothing is waiting."

    return Output({"proposals": waiting.waiting(run.caller)}, lines)


@verb("confirm use-pnpm", asks="confirms a proposal")
@click.argument("id")
@shared.reason_option
def confirm(run: Run, id: str, reason: str) -> Output:
    """Carry out a proposal.

    It passes the gate again, and is refused if its item has changed since.
    """
    return written(waiting.confirm(run.caller, id, reason), "Confirmed {}")


@verb("reject use-pnpm", writes=True)
@click.argument("id")
@shared.reason_option
def reject(run: Run, id: str, reason: str) -> Output:
    """Drop a proposal, so that it is not made again."""
    return written(waiting.reject(run.caller, id, reason), "Rejected {}")
