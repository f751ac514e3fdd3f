"""Move a folder brain to the team's server, or the team's brain to a folder, with its history."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from byheart.core.caller import LocalCaller
from byheart.core.team import exchange
from byheart.core.write import as_owner
from byheart.jobs.transfer.team_bundle import shareable
from byheart.machine import places
from byheart.machine.files import sync_folder
from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.json_object import Json
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import Refusal
from byheart.stores import bundle, ledger, ledger_format
from byheart.stores.bundle import Bundle


def brain_among(given: Sequence[str]) -> Path | None:
    """Return the folder if what is to be imported is one whole brain, or else None."""
    if len(given) != 1:
        return None
    folder = Path(places.absolute(given[0]))
    is_brain = (folder / layout.SETTINGS).is_file() and (folder / ".ledger").is_dir()
    return folder if is_brain else None


def upload(caller: LocalCaller, folder: Path, dry_run: bool = False) -> Json:
    """Copy a folder brain into the team's empty tenant. The server takes all of it or none."""
    team = caller.team()
    if caller.actor.agent:
        as_owner(caller, "move a brain to the team")
    packed, left_behind = shareable(caller.reopened(str(folder)))
    if not dry_run:
        server = exchange.connect(caller, exchange.LONG_SECONDS)
        data = bundle.pack(packed)
        name = os.urandom(12).hex()
        starts = range(0, len(data), MAX_REQUEST)
        for part, start in enumerate(starts):
            route = f"bundle?upload={name}&part={part}"
            headers = {"Content-Type": "application/octet-stream"}
            server.call("PUT", route, data[start : start + MAX_REQUEST], headers)
        server.post("bundle", {"upload": name, "parts": len(starts)}, name)
        exchange.catch_up(caller, exchange.LONG_SECONDS)
    notes = []
    if str(folder) == caller.settings.brain and not dry_run:
        notes.append(
            "That is still your personal brain, so you now have those items twice. "
            "`byheart init PATH` starts a new one."
        )
    skipped = [{"path": path, "cause": cause} for path, cause in left_behind.items()]
    return _summary(packed, str(folder), team.url) | {
        "status": "preview" if dry_run else "stored",
        "skipped": skipped,
        "notes": notes,
    }


def download(caller: LocalCaller, path: str) -> Json:
    """Copy the team's brain into a new folder, which appears whole or not at all."""
    team = caller.team()
    folder = Path(places.absolute(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal("not_empty", f"{folder} is in use.", "Name a new or empty folder.")
    exchange.catch_up_for_read(caller)
    packed = bundle.unpack(exchange.connect(caller, exchange.LONG_SECONDS).call("GET", "bundle"))
    staged = folder.with_name(f".{folder.name}.{os.urandom(4).hex()}.tmp")
    try:
        _write_brain(packed, staged)
        if folder.exists():
            folder.rmdir()
        staged.rename(folder)
        sync_folder(folder.parent)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    caller.reopened(str(folder)).personal.make()
    notes = [f"`byheart init {folder}` makes it this machine's brain."]
    return _summary(packed, team.url, str(folder)) | {
        "status": "stored",
        "skipped": [],
        "notes": notes,
    }


def _write_brain(packed: Bundle, root: Path) -> None:
    """Write a bundle's files and its ledger into a new folder."""
    history = ledger.Ledger(root / ".ledger", root / "unused", root)
    history.local.mkdir(parents=True)
    for path, data in packed.files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    for operation in packed.operations:
        history.keep_texts(operation.op, _texts_of(operation, packed))
    lines = b"".join(map(ledger_format.encode, packed.operations))
    (history.folder / f"{os.urandom(6).hex()}.jsonl").write_bytes(lines)


def _texts_of(operation: Operation, packed: Bundle) -> dict[str, bytes]:
    """Return the texts that an operation refers to, by digest."""
    digests = (digest for file in operation.files for digest in (file.before, file.after))
    return {digest: packed.texts[digest] for digest in digests if digest and digest in packed.texts}


def _summary(packed: Bundle, source: str, target: str) -> Json:
    counts = {"files": len(packed.files), "operations": len(packed.operations)}
    return {"from": source, "to": target, **counts}
