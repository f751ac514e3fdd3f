"""The `consolidate` command: list items that may need merging, retiring or correcting."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from byheart.cli import flags
from byheart.cli.command import Output, Run, bold, columns, dim, one_line, verb
from byheart.cli.link import embedding_progress
from byheart.cli.write import written
from byheart.model.json_object import Json
from byheart.model.plurals import count

_ITEMS_SHOWN = 4


@verb(
    "consolidate",
    "consolidate --detector contradiction --limit 10",
    'consolidate --dismiss 3fa94c1e --reason "Both are needed."',
    asks=lambda options: bool(options["dismissed"]) and "dismisses a candidate permanently",
)
@click.option("--limit", type=int, metavar="N", help="List this many. Default: 50.")
@click.option("--detector", "detectors", multiple=True, metavar="NAME", help="Only this detector.")
@click.option("--pairs", type=int, metavar="N", help="How many pairs a detector may compare.")
@click.option("--dismiss", "dismissed", multiple=True, metavar="ID", help="Never list this again.")
@click.option("--project", metavar="NAME", help="Cover this project, and not the one here.")
@flags.all_projects_option
@flags.reason_option
def consolidate(
    run: Run, limit: int | None, dismissed: tuple[str, ...], reason: str, **options: Any
) -> Output:
    """Find what is stale, duplicated or contradictory.

    Each candidate comes with its evidence and a command to consider. No language model is called,
    and no item is changed.
    """
    from byheart.jobs.consolidate import consolidating  # `--help` loads every verb.

    if options["pairs"] is None:
        del options["pairs"]
    all_projects = options.pop("all_projects")
    options["project"] = flags.project_to_report(run, options["project"], all_projects)
    if dismissed:
        result = consolidating.dismiss(run.caller, dismissed, reason, **options)
        return written(result, "Dismissed {}")
    if limit is not None:
        options["limit"] = limit
    with embedding_progress(run) as progress:
        return Output(consolidating.consolidate(run.caller, progress=progress, **options), _lines)


def _lines(data: Json) -> Iterator[str]:
    for candidate in (*data["candidates"], *data["indexes"]):
        yield f"{bold(candidate['detector'])}  {dim(candidate['id'])}"
        items = candidate["items"][:_ITEMS_SHOWN]
        yield from columns([(dim(_name(item)), one_line(item["text"])) for item in items], "  ")
        if items and (more := len(candidate["ids"]) - len(items)):
            yield dim(f"  and {more:,} more")
        yield f"  {one_line(candidate['evidence'])}"
        yield from (f"  {dim('Consider:')} {candidate['suggestion']}", "")
    listed = len(data["candidates"])
    total = data["total"]
    among = count(data["items"], "item")
    hidden = f" {data['dismissed']:,} dismissed." if data["dismissed"] else ""
    if listed < total:
        yield f"{listed} of {total:,} candidates among {among}; --limit lists more.{hidden}"
    else:
        yield f"{count(total, 'candidate') if total else 'No candidates'} among {among}.{hidden}"
    if total or data["indexes"]:
        yield "Nothing was changed. `byheart consolidate --dismiss ID` hides one permanently."
    yield from map(dim, data["notes"])


def _name(item: Json) -> str:
    name = item["id"] if item["brain"] == "personal" else f"{item['brain']}:{item['id']}"
    return f"{name} ({item['project']})" if item["project"] else str(name)
