"""The `link` and `reindex` commands: add folders of notes, and update the search index."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from byheart.cli.command import Output, Run, bold, verb
from byheart.core import config, recall
from byheart.model.json_object import Json
from byheart.model.plurals import count

_SKIPPED_SHOWN = 20


@verb("link ~/Documents/vault", "link --remove vault")
@click.argument("path")
@click.option("--name", help="What to call it, in place of the folder's name.")
@click.option("--remove", is_flag=True, help="Stop searching it.")
def link(run: Run, path: str, name: str | None, remove: bool) -> Output:
    """Search a folder of your notes too. It is never written to."""
    if remove:
        unlinked = config.unlink(run.caller, path)
        run.reload()
        return Output(unlinked, lambda data: [f"Unlinked {bold(data['name'])}."])
    linked = config.link(run.caller, path, name)
    run.reload()
    folder = next(folder for folder in run.caller.linked if folder.name == linked["name"])
    folder.refresh()
    linked |= {"items": sum(folder.index.counts().values()), "skipped": recall.skipped([folder])}

    def lines(data: Json) -> Iterator[str]:
        yield f"Linked {bold(data['name'])}: {count(data['items'], 'note')}, found by words now."
        yield from skipped_lines(data)
        yield "`byheart reindex` lets them be found by meaning too."

    return Output(linked, lines)


def skipped_lines(data: Json) -> Iterator[str]:
    """Yield a line for each of the first files that could not be indexed, with the cause."""
    for entry in data["skipped"][:_SKIPPED_SHOWN]:
        yield f"  {entry['brain']}:{entry['path']}: {entry['cause']}"
    if len(data["skipped"]) > _SKIPPED_SHOWN:
        yield f"  and {len(data['skipped']) - _SKIPPED_SHOWN} more, which --json lists."


@contextmanager
def embedding_progress(run: Run) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback that draws a progress bar, or None if there is no terminal to draw on."""
    if run.json or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("Embedding")

    def advance(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield advance
    finally:
        bar.stop()


def reindex_with_progress(run: Run, embed: bool = True) -> dict[str, Any]:
    """Update the search index, showing a progress bar at a terminal."""
    with embedding_progress(run) as progress:
        return recall.reindex(run.caller, embed, progress)


@verb("reindex")
def reindex(run: Run) -> Output:
    """Fetch the embedding model and bring the index up to date.

    Recall works by words meanwhile, and an interrupted run carries on where it stopped.
    """

    def lines(data: Json) -> Iterator[str]:
        how = "by words and by meaning" if data["mode"] == "hybrid" else "by words"
        yield f"Indexed {count(data['items'], 'item')}, {how}."
        yield from (*skipped_lines(data), *data["notes"])

    return Output(reindex_with_progress(run), lines)
