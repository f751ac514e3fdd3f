"""The copy of the team's brain that hooks and reads use, kept up by the server's feed."""

from __future__ import annotations

import base64
import glob
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from byheart.core.caller import Caller
from byheart.machine import places, settings, stash
from byheart.machine.membership import Membership, membership
from byheart.model import layout
from byheart.model.item import instant
from byheart.stores import tombstones
from byheart.stores.bundle import is_plain
from byheart.stores.commit import read
from byheart.team import outbox
from byheart.team.connection import Json, Server
from byheart.team.turns import turn

Stamps = dict[str, object]


def refresh(caller: Caller, server: Server) -> None:
    """Fetch what has changed. If anything else has touched the replica, fetch all of it."""
    team = caller.team()
    with turn(team, "replica", server.seconds):
        current = membership(settings.load(caller.settings.brain))
        if current is None or current.folder != team.folder:
            return  # A logout had its turn first.
        manifest = os.path.join(team.folder, "manifest")
        cursor, stamps = stash.load(manifest) or (None, None)
        found = _stamps(team.replica)
        intact = stamps == found and os.path.isdir(team.replica)
        reached, stamps, scrub = _follow(team, server, cursor if intact else None, found)
        if scrub:
            _scrub(caller, team)
        if not intact or (reached, stamps) != (cursor, found):
            stash.save(manifest, (reached, stamps))
        team.note(refreshed=time.time(), problem=None, turned_away=False, hung=None)


def _follow(
    team: Membership, server: Server, cursor: str | None, found: Stamps
) -> tuple[str, Stamps, bool]:
    """Apply the feed. Gives its end, the files, and whether a purged text may be in the caches.

    Files are replaced one by one and stale ones go last, so a rule is never briefly missing.
    """
    stamps, scrub = dict(found), False
    for page in _pages(server, cursor):
        os.makedirs(team.replica, exist_ok=True)
        if page["reset"]:
            stamps, scrub = {}, bool(found)
            for path in found:
                if os.path.islink(file := os.path.join(team.replica, path)):
                    os.unlink(file)
        for entry in page["files"]:
            if not is_plain(path := entry["path"]):
                continue
            if entry["data"] is not None:
                stamps[path] = _put(team, path, base64.b64decode(entry["data"]), entry["at"])
            elif stamps.pop(path, None) and path not in found:
                stash.remove(os.path.join(team.replica, path))
            if entry["purged"] or tombstones.is_tombstone(path):
                scrub = True
                if path in found and entry["data"] is None:
                    outbox.drop_revisions_of(team, layout.stem(path))
        cursor = page["cursor"]
    for path in found.keys() - stamps.keys():
        stash.remove(os.path.join(team.replica, path))
    return str(cursor), stamps, scrub


def _pages(server: Server, cursor: str | None) -> Iterator[Json]:
    while True:
        yield (page := server.get("changes", cursor=cursor))
        if not page["more"]:
            return
        cursor = page["cursor"]


def _put(team: Membership, path: str, data: bytes, at: str) -> object:
    """No sync is needed: a file that a power cut spoils no longer matches the manifest."""
    file, changed = Path(team.replica, path), instant(at).timestamp()
    if file.is_dir():
        shutil.rmtree(file)
    if read(file) != data or abs(file.stat().st_mtime - changed) > 1:
        staged = Path(team.folder, "incoming")
        staged.write_bytes(data)
        os.utime(staged, (changed, changed))  # Rules rank by when they last changed.
        file.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(file)
    return stash.stamp(str(file))


def _stamps(root: str) -> Stamps:
    found: Stamps = {}
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        for file in (os.path.join(folder, name) for name in (*names, *links)):
            found[places.inside(file, root) or ""] = stash.stamp(file)
    return found


def _cache(team: Membership) -> str:
    return os.path.dirname(places.index_file(team.replica))


def _scrub(caller: Caller, team: Membership) -> None:
    for file in glob.glob(os.path.join(glob.escape(_cache(team)), "*.rules*")):
        stash.remove(file)
    if (folder := caller.replica) and os.path.exists(places.index_file(team.replica)):
        folder.refresh()
        folder.index.scrub()


def remove(team: Membership) -> None:
    """Leave nothing of the team's items on this machine."""
    for folder in (team.replica, _cache(team)):
        shutil.rmtree(folder, ignore_errors=True)
    for name in ("manifest", "record", "incoming"):
        stash.remove(os.path.join(team.folder, name))
