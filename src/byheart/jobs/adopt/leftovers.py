"""Purge an item from the folders that `adopt` set aside or handed back to a client."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from byheart.clients import known
from byheart.jobs.adopt import records
from byheart.jobs.adopt.moving import files_in
from byheart.machine.files import read_within, replace_file
from byheart.model import layout
from byheart.model.item import MAX_BYTES
from byheart.model.refusal import ByheartError, Refusal
from byheart.stores.purge.traces import Traces, text_of


def purge_leftovers(traces: Traces) -> tuple[list[str], list[str]]:
    """Delete the item's copies there, and take it out of their indexes.

    Return the files that were deleted, and those that still seem to hold it.
    """
    deleted: list[str] = []
    still_in: list[str] = []
    for folder in _folders():
        contents = dict(_contents(folder))
        copies = {name for name, data in contents.items() if traces.is_version(data)}
        # A copy may have another name here than the item had in the brain.
        traces_here = traces.at_paths({f"memory/{name}" for name in copies})
        for name, data in contents.items():
            file = folder / name
            path = f"memory/{name}"
            try:
                if name in copies:
                    file.unlink()
                    deleted.append(str(file))
                    continue
                cleaned = data
                if layout.is_listing(path, data):
                    cleaned = traces_here.cleaned(path, data) or b""
                if cleaned != data:
                    replace_file(file, cleaned)
                if traces.quotes(text_of(cleaned)):
                    still_in.append(str(file))
            except (OSError, ByheartError):
                still_in.append(str(file))
    return deleted, still_in


def _folders() -> Iterator[Path]:
    """Yield each folder that was set aside, and each that was handed back to its client."""
    for client in known.names_with("memory"):
        with suppress(Refusal):  # `doctor` names a record that cannot be read.
            for record in records.load(client).values():
                link = Path(record.link)
                yield from sorted(link.parent.glob(f"{escape(link.name)}{records.SET_ASIDE}*"))
                if record.handed_back and not link.is_symlink():
                    yield link


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each plain file in a folder that is no larger than an item."""
    for name, file in files_in(folder):
        if file.is_file() and not file.is_symlink():
            with suppress(OSError, Refusal):
                yield name, read_within(file, MAX_BYTES)
