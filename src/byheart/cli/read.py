"""The `recall`, `open` and `log` commands: search, show an item, and show history."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

import click

from byheart.cli import flags
from byheart.cli.command import Output, Run, bold, columns, dim, one_line, verb
from byheart.core import recall
from byheart.core.results import as_json
from byheart.model.item import FIELDS, instant
from byheart.model.json_object import Json
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.search.query import INCLUDABLE

_limit = click.IntRange(min=1)


@verb(
    'recall "how do we deploy?"',
    "recall migrations --kind report --since 2026-01-01",
    name="recall",
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=_limit, default=10, metavar="N", help="At most this many hits.")
@click.option(
    "--detail",
    type=click.Choice(recall.DETAILS),
    default="card",
    help="How much of each hit to show.",
)
@click.option("--budget", type=_limit, metavar="TOKENS", help="Keep the answer within this.")
@click.option("--all-projects", is_flag=True, help="Search other projects' items too.")
@click.option("--kind", multiple=True, help="Only items of this kind.")
@click.option("--category", multiple=True, help="Only items of this category.")
@click.option("--tag", "tags", multiple=True, help="Only items with this tag.")
@click.option("--realm", help="Only items of this realm.")
@click.option("--collection", "--shelf", help="Only this collection of the library.")
@click.option("--since", metavar="DATE", help="Only items made on or after this day.")
@click.option("--until", metavar="DATE", help="Only items made on or before this day.")
@click.option("--include", multiple=True, type=click.Choice(INCLUDABLE), help="Search these too.")
@flags.local_option
@flags.situation_options
def recall_command(run: Run, query: tuple[str, ...], local: bool, **options: Any) -> Output:
    """Search every brain by words and by meaning."""
    situation = run.caller.situation(flags.given_situation(options))
    answer_options = {
        name: options.pop(name) for name in ("limit", "detail", "budget", "all_projects")
    }
    results = recall.recall(
        run.caller, " ".join(query), situation, filters=options, local=local, **answer_options
    )

    def lines(data: Json) -> Iterator[str]:
        for hit in data["hits"]:
            section = f" › {hit['heading']}" if hit["heading"] else ""
            yield f"{bold(hit['id'])}  {dim(hit['brain'] + ':' + hit['path'] + section)}"
            yield textwrap.indent(hit["text"], "  ")
        if data["conversations"]:
            yield from ("", "From past conversations:", *passage_lines(data["conversations"]))
        elif not data["hits"]:
            further = "" if answer_options["all_projects"] else " --all-projects looks further."
            yield f"Nothing found.{further}"
        yield from map(dim, data["notes"])

    return Output(results, lines)


@verb("open use-pnpm", "open staging-url", name="open")
@click.argument("ref", metavar="ID|KEY")
@flags.local_option
@flags.situation_options
def open_item(run: Run, ref: str, local: bool, **options: Any) -> Output:
    """Show one item, with its links and its history."""
    from byheart.core import read

    situation = run.caller.situation(flags.given_situation(options))
    opened = as_json(read.open_item(run.caller, ref, situation, local))

    def lines(data: Json) -> Iterator[str]:
        yield from (f"{bold(data['id'])}  {dim(data['file'])}", "", data["text"], "")
        rows = []
        for name in (*FIELDS, "version", "links", "backlinks"):
            value = data.get(name)
            text = ", ".join(value) if isinstance(value, list) else str(value)
            if value is not None and text:
                rows.append((dim(name), text))
        yield from columns(rows)
        yield from (f"Problem: {problem}" for problem in data.get("problems", ()))
        if data["history"]:
            yield from ("", *_operation_lines(data["history"]))

    return Output(opened.pop("item") | opened, lines)


@verb("log", "log use-pnpm", "log --blocked", "log --reads")
@click.argument("ref", metavar="[ID|OP]", required=False)
@click.option("--blocked", is_flag=True, help="List what rules stopped, in place of writes.")
@click.option("--reads", is_flag=True, help="List who opened or recalled what, on this machine.")
@click.option("--limit", "-n", type=_limit, default=50, metavar="N", help="The latest N.")
@flags.local_option
def log(run: Run, ref: str | None, blocked: bool, reads: bool, limit: int, local: bool) -> Output:
    """Show who changed what, when and why.

    Edits made by hand are included. Naming an operation shows its diff.
    """
    from byheart.core import read

    if blocked and reads:
        raise Refusal("usage", "--blocked and --reads are two lists.", "Keep one of them.")
    if reads:
        return Output({"reads": read.reads(run.caller, ref, limit)}, _read_lines)
    if blocked:
        return Output({"blocked": read.blocked(run.caller, ref, limit)}, _blocked_lines)

    def lines(data: Json) -> Iterator[str]:
        yield from (
            _operation_lines(data["operations"]) if data["operations"] else ["No writes yet."]
        )
        yield from (
            f"\n{entry['diff']}".rstrip() for entry in data["operations"] if "diff" in entry
        )

    return Output({"operations": read.log(run.caller, ref, limit, local=local)}, lines)


def passage_lines(passages: list[Json]) -> Iterator[str]:
    """Yield each passage of a conversation, under its ref, its time and who said it."""
    for passage in passages:
        about = f"{local_time(passage['at'])}  {passage['speaker']} in {passage['client']}"
        yield f"{bold(passage['ref'])}  {dim(about)}"
        yield textwrap.indent(passage["text"], "  ")


def local_time(at: str) -> str:
    """Format a stored timestamp in this machine's time zone, to the minute."""
    return f"{instant(at).astimezone():%Y-%m-%d %H:%M}"


def _operation_lines(entries: list[Json]) -> Iterator[str]:
    yield from columns(
        [
            (
                *(dim(entry["op"]), local_time(entry["at"]), entry["by"], entry["verb"]),
                bold(entry["id"] or count(entry["file_count"], "file")),
                one_line(entry["reason"]),
            )
            for entry in entries
        ]
    )


def _read_lines(data: Json) -> Iterator[str]:
    rows = [
        (local_time(e["at"]), e["by"], e["how"], bold(e["id"]), dim(e["project"] or ""))
        for e in data["reads"]
    ]
    yield from columns(rows) if rows else ["Nothing has been read yet."]


def _blocked_lines(data: Json) -> Iterator[str]:
    rows = [
        (local_time(e["at"]), e["client"], e["outcome"], bold(e["id"]), one_line(e["action"]))
        for e in data["blocked"]
    ]
    yield from columns(rows) if rows else ["Nothing has been stopped yet."]
