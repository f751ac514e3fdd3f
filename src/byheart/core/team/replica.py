"""The copy of the team's brain that hooks and reads use, kept up by the server's feed."""

from __future__ import annotations

import base64
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from byheart.core.caller import Caller
from byheart.core.team import purges
from byheart.core.team.connection import Server
from byheart.core.team.turns import turn
from byheart.machine import places, settings, stash
from byheart.machine.files import MAX_FILE_BYTES, write_durably
from byheart.machine.membership import Membership, membership
from byheart.model.item import instant
from byheart.model.json_object import Json
from byheart.stores.bundle import is_safe_path
from byheart.stores.commit import read

Stamps = dict[str, object]
"""By path, what shows whether a file has changed."""


@dataclass(frozen=True)
class _Update:
    """The replica after the feed has been applied."""

    cursor: str
    stamps: Stamps
    replaced: dict[str, bytes]
    """The former bytes of the files that changed or went."""


def refresh(caller: Caller, server: Server) -> None:
    """Fetch what has changed. If anything else has touched the replica, fetch all of it."""
    team = caller.team()
    with turn(team, "replica", server.seconds):
        current = membership(settings.load(caller.settings.brain))
        if current is None or current.folder != team.folder:
            return  # A logout took the lock first.
        manifest = os.path.join(team.folder, "manifest")
        cursor, expected = stash.load(manifest) or (None, {})
        on_disk = _stamps(team.replica)
        is_intact = expected == on_disk and os.path.isdir(team.replica)
        update = _apply_feed(team, server, cursor if is_intact else None, on_disk)
        if on_disk or expected:
            arrived = update.stamps.keys() - expected.keys()
            purges.carry_out(caller, arrived, update.stamps.keys(), update.replaced)
        if update.cursor != cursor or update.stamps != expected:
            stash.save(manifest, (update.cursor, update.stamps))
        team.note(refreshed=time.time(), problem=None, turned_away=False, hung=None)


def _apply_feed(team: Membership, server: Server, cursor: str | None, on_disk: Stamps) -> _Update:
    """Write the changes since `cursor` into the replica.

    Files are replaced one by one and stale ones go last, so a rule is never briefly missing.
    """
    stamps = dict(on_disk)
    seen = set(on_disk)
    replaced = {}
    for page in _pages(server, cursor):
        stash.make_private_folder(team.replica)
        if page["reset"]:
            stamps = {}
            _remove_symlinks(team, on_disk)
        for entry in page["files"]:
            path = entry["path"]
            if not is_safe_path(path):
                continue
            seen.add(path)
            if entry["data"] is None:
                stamps.pop(path, None)
                continue
            file = Path(team.replica, path)
            if before := _put(team, file, base64.b64decode(entry["data"]), entry["at"]):
                replaced[path] = before
            stamps[path] = stash.stamp(str(file))
        cursor = page["cursor"]
    for path in seen - stamps.keys():
        file = Path(team.replica, path)
        if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            replaced[path] = file.read_bytes()
        stash.remove(str(file))
    return _Update(str(cursor), stamps, replaced)


def _remove_symlinks(team: Membership, paths: Iterable[str]) -> None:
    for path in paths:
        file = os.path.join(team.replica, path)
        if os.path.islink(file):
            os.unlink(file)


def _pages(server: Server, cursor: str | None) -> Iterator[Json]:
    while True:
        page = server.get("changes", cursor=cursor)
        yield page
        if not page["more"]:
            return
        cursor = page["cursor"]


def _put(team: Membership, file: Path, data: bytes, at: str) -> bytes | None:
    """Write a file, dated `at`, and return the bytes that it replaced, if they differ.

    It is not flushed: a file that a power cut spoils no longer matches the manifest.
    """
    if file.is_dir():
        shutil.rmtree(file)
    before = read(file)
    changed = instant(at).timestamp()
    if before != data or abs(file.stat().st_mtime - changed) > 1:
        staged = Path(team.folder, "incoming")
        write_durably(staged, data, sync=False, private=True)
        os.utime(staged, (changed, changed))  # Rules rank by when they last changed.
        stash.make_private_folder(file.parent)
        staged.replace(file)
    return None if before == data else before


def _stamps(root: str) -> Stamps:
    """Stamp every file and symlink under a folder."""
    stamps: Stamps = {}
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        for file in (os.path.join(folder, name) for name in (*names, *links)):
            stamps[places.inside(file, root) or ""] = stash.stamp(file)
    return stamps


def remove(team: Membership) -> None:
    """Delete the replica and its index, leaving nothing of the team's items on this machine."""
    for folder in (team.replica, os.path.dirname(places.index_file(team.replica))):
        shutil.rmtree(folder, ignore_errors=True)
    for name in ("manifest", "record", "incoming"):
        stash.remove(os.path.join(team.folder, name))
