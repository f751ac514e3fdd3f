"""The process that the hook starts to bring digests up to date. It ends when its work does."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.history import folders
from byheart.machine import stash
from byheart.machine.detached import lower_priority

if TYPE_CHECKING:
    from byheart.clients.transcripts.table import Transcript
    from byheart.core.caller import LocalCaller

_EMBEDDED_PER_RUN = 200


def main(brain: str) -> None:
    """Serve the hook's requests until there are none, unless another process is doing so."""
    lower_priority()
    # A request that comes while the lock is held is seen by the holder after it lets go.
    while _requests():
        lock = stash.Lock(folders.state("background.lock"), seconds=0)
        with lock:
            if lock.timed_out or not _serve(brain):
                return


def _requests() -> list[Path]:
    return list(Path(folders.state("requests")).glob("*.request"))


def _serve(brain: str) -> bool:
    """Serve the requests that are waiting, and return whether that worked."""
    from byheart.core.caller import LocalCaller
    from byheart.machine import signals
    from byheart.model.refusal import ByheartError

    files = _requests()
    transcripts_by_folder: dict[str, set[str]] = {}
    for request in filter(None, (stash.load_dict(str(file)) for file in files)):
        transcripts_by_folder.setdefault(request["cwd"], set()).add(request["transcript"])
    try:
        for folder, transcripts in transcripts_by_folder.items():
            _update(LocalCaller(brain, folder), transcripts)
    except (ByheartError, OSError) as error:
        if signals.is_first(brain, "history"):
            signals.tell_user(brain, f"History could not be updated: {error}")
        return False
    finally:
        removed = [stash.remove(str(file)) for file in files]
    with suppress(ByheartError):  # A search says what is wrong with the model.
        _embed(LocalCaller(brain))
    return all(removed)


def _update(caller: LocalCaller, named: set[str]) -> None:
    """Digest the named transcripts, and all that have changed since history was turned on."""
    from byheart.clients.transcripts import table
    from byheart.jobs.history.adding import add
    from byheart.jobs.learn.sources import transcripts

    if caller.settings["history"] != "on":
        return
    since = _on_since(caller)
    sources = {source.path: source for source in transcripts(caller) if _changed(source) >= since}
    for path in map(Path, filter(os.path.isabs, named)):
        with suppress(OSError):
            if source := table.transcript(path):
                sources.setdefault(path, source)
    add(caller, list(sources.values()), since=since)


def _changed(source: Transcript) -> float:
    """Return when a transcript, or a database's write-ahead log, last changed."""
    return max(source.changed, stash.modified_at(f"{source.path}-wal") or 0)


def _on_since(caller: LocalCaller) -> float:
    """Return when history was turned on, which at first is when the settings last changed."""
    file = folders.state("since")
    since: float | None = stash.load(file)
    if since is None:
        since = os.path.getmtime(caller.settings.origins["history"])
        stash.save(file, since)
    return since


def _embed(caller: LocalCaller) -> None:
    """Embed some of the passages that wait, but give way to a new request."""
    from byheart.core import history

    for _ in history.embed(caller, _EMBEDDED_PER_RUN):
        if _requests():
            return
