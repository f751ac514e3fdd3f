"""Clear a purged item from this machine's caches and state, whichever feature put it there."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.machine import places, stash
from byheart.machine.files import replace_file
from byheart.stores.purge.traces import Traces


def clear(root: Path, personal: str, traces: Traces) -> None:
    """`root` is the brain that held it. Events of every brain are kept under the personal one."""
    shutil.rmtree(places.cache("learning"), ignore_errors=True)
    for compiled in _files(Path(places.cache("brains", places.key(str(root))))):
        if compiled.suffix in (".rules", ".tmp"):
            compiled.unlink(missing_ok=True)
        elif compiled.suffix == ".parts" and (kept := stash.load(str(compiled))):
            # The other parts hold the last good version of each broken rule.
            parts = {n: p for n, p in kept["parts"].items() if not _holds(p, traces)}
            stash.save(str(compiled), kept | {"parts": parts})
    for brain in {str(root), personal}:
        folder = Path(places.state("brains", places.key(brain)))
        _scrub_folder(folder, folder / "events.lock", traces)
    for folder in Path(places.state("conversations")).glob("*"):
        _scrub_folder(folder, folder / "lock", traces)


def _files(folder: Path) -> Iterator[Path]:
    return (file for file in folder.glob("*") if file.is_file())


def _scrub_folder(folder: Path, lock: Path, traces: Traces) -> None:
    # Closing any handle on a lock's file would release it.
    if files := [file for file in _files(folder) if file != lock]:
        with stash.Lock(str(lock)):
            for file in files:
                with suppress(FileNotFoundError):
                    _scrub(file, traces)


def _scrub(file: Path, traces: Traces) -> None:
    if (kept := stash.load(str(file))) is not None:
        if _holds(kept, traces):
            stash.save(str(file), _without(kept, traces))
        return
    lines = file.read_bytes().splitlines(keepends=True)
    clean = [line for line in lines if not _holds(line, traces)]
    if clean != lines:
        replace_file(file, b"".join(clean))


def _holds(value: Any, traces: Traces) -> bool:
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, str):
        return traces.mentions(value)
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return isinstance(parts, list | tuple | set) and any(_holds(part, traces) for part in parts)


def _without(value: Any, traces: Traces) -> Any:
    """Tables and lists lose entries. Anything else keeps its shape, which its reader expects."""
    if isinstance(value, dict):
        return {k: _without(v, traces) for k, v in value.items() if not _holds(k, traces)}
    if isinstance(value, list | set):
        return type(value)(part for part in value if not _holds(part, traces))
    if isinstance(value, tuple):
        return tuple(_without(part, traces) for part in value)
    return type(value)() if _holds(value, traces) else value
