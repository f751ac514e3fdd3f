"""Clear a purged item from this machine's caches and state, whichever feature put it there."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.history import erasing
from byheart.machine import places, stash
from byheart.machine.files import replace_file
from byheart.stores.purge.traces import Traces


def clear(root: Path, personal: str, traces: Traces) -> None:
    """Remove every mention of a purged item from this machine's caches, state and digests.

    `root` is the brain that held the item. `personal` is the personal brain, under which the
    events of every brain are kept.
    """
    erasing.purge(traces.phrases)
    shutil.rmtree(places.cache("learning"), ignore_errors=True)
    for compiled in _files(Path(places.cache("brains", places.key(str(root))))):
        if compiled.suffix in (".rules", ".tmp"):
            compiled.unlink(missing_ok=True)
        elif compiled.suffix == ".parts" and (stored := stash.load(str(compiled))):
            # The other parts hold the last good version of each broken rule.
            parts = {
                name: part
                for name, part in stored["parts"].items()
                if not _mentions_item(part, traces)
            }
            stash.save(str(compiled), stored | {"parts": parts})
    for brain in {str(root), personal}:
        folder = Path(places.state("brains", places.key(brain)))
        _scrub_folder(folder, folder / "events.lock", traces)
    for folder in Path(places.state("conversations")).glob("*"):
        _scrub_folder(folder, folder / "lock", traces)


def _files(folder: Path) -> Iterator[Path]:
    return (file for file in folder.glob("*") if file.is_file())


def _scrub_folder(folder: Path, lock: Path, traces: Traces) -> None:
    """Scrub each file in a folder, while holding the folder's lock."""
    # Closing any handle on a lock's file would release it.
    if files := [file for file in _files(folder) if file != lock]:
        with stash.Lock(str(lock)):
            for file in files:
                with suppress(FileNotFoundError):
                    _scrub(file, traces)


def _scrub(file: Path, traces: Traces) -> None:
    """Remove the entries, or in a text file the lines, that mention the item."""
    if (stored := stash.load(str(file))) is not None:
        if _mentions_item(stored, traces):
            stash.save(str(file), _without(stored, traces))
        return
    lines = file.read_bytes().splitlines(keepends=True)
    clean = [line for line in lines if not _mentions_item(line, traces)]
    if clean != lines:
        replace_file(file, b"".join(clean))


def _mentions_item(value: Any, traces: Traces) -> bool:
    """Return whether any text in a value, at any depth, mentions the item."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, str):
        return traces.mentions(value)
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return isinstance(parts, list | tuple | set) and any(
        _mentions_item(part, traces) for part in parts
    )


def _without(value: Any, traces: Traces) -> Any:
    """Return a value without its mentions of the item.

    Dicts, lists and sets lose entries. Anything else keeps its shape, which its reader expects.
    """
    if isinstance(value, dict):
        return {
            key: _without(entry, traces)
            for key, entry in value.items()
            if not _mentions_item(key, traces)
        }
    if isinstance(value, list | set):
        return type(value)(part for part in value if not _mentions_item(part, traces))
    if isinstance(value, tuple):
        return tuple(_without(part, traces) for part in value)
    return type(value)() if _mentions_item(value, traces) else value
