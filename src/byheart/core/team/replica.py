"""The copy of the team's brain that hooks and reads use, kept up by the server's feed."""

from __future__ import annotations

import base64
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from byheart.core.caller import Caller
from byheart.core.team import purges
from byheart.core.team.connection import Server
from byheart.core.team.turns import turn
from byheart.machine import places, settings, stash
from byheart.machine.membership import Membership, membership
from byheart.model.item import instant
from byheart.model.json_object import Json
from byheart.stores.bundle import is_plain
from byheart.stores.commit import read

Stamps = dict[str, object]


def refresh(caller: Caller, server: Server) -> None:
    """Fetch what has changed. If anything else has touched the replica, fetch all of it."""
    team = caller.team()
    with turn(team, "replica", server.seconds):
        current = membership(settings.load(caller.settings.brain))
        if current is None or current.folder != team.folder:
            return  # A logout had its turn first.
        manifest = os.path.join(team.folder, "manifest")
        cursor, known = stash.load(manifest) or (None, {})
        found = _stamps(team.replica)
        intact = known == found and os.path.isdir(team.replica)
        reached, stamps, replaced = _follow(team, server, cursor if intact else None, found)
        if found or known:
            purges.carry_out(caller, stamps.keys() - known.keys(), stamps.keys(), replaced)
        if (reached, stamps) != (cursor, known):
            stash.save(manifest, (reached, stamps))
        team.note(refreshed=time.time(), problem=None, turned_away=False, hung=None)


def _follow(
    team: Membership, server: Server, cursor: str | None, found: Stamps
) -> tuple[str, Stamps, dict[str, bytes]]:
    """Apply the feed. Gives its end, the files, and what those that changed held before.

    Files are replaced one by one and stale ones go last, so a rule is never briefly missing.
    """
    stamps, seen, replaced = dict(found), set(found), {}
    for page in _pages(server, cursor):
        os.makedirs(team.replica, exist_ok=True)
        if page["reset"]:
            stamps = {}
            for path in found:
                if os.path.islink(link := os.path.join(team.replica, path)):
                    os.unlink(link)
        for entry in (entry for entry in page["files"] if is_plain(entry["path"])):
            seen.add(path := entry["path"])
            if entry["data"] is None:
                stamps.pop(path, None)
                continue
            file = Path(team.replica, path)
            if before := _put(team, file, base64.b64decode(entry["data"]), entry["at"]):
                replaced[path] = before
            stamps[path] = stash.stamp(str(file))
        cursor = page["cursor"]
    for path in seen - stamps.keys():
        if (file := Path(team.replica, path)).is_file():
            replaced[path] = file.read_bytes()
        stash.remove(str(file))
    return str(cursor), stamps, replaced


def _pages(server: Server, cursor: str | None) -> Iterator[Json]:
    while True:
        yield (page := server.get("changes", cursor=cursor))
        if not page["more"]:
            return
        cursor = page["cursor"]


def _put(team: Membership, file: Path, data: bytes, at: str) -> bytes | None:
    """Gives what it replaced. A file that a power cut spoils no longer matches the manifest."""
    if file.is_dir():
        shutil.rmtree(file)
    before, changed = read(file), instant(at).timestamp()
    if before != data or abs(file.stat().st_mtime - changed) > 1:
        staged = Path(team.folder, "incoming")
        staged.write_bytes(data)
        os.utime(staged, (changed, changed))  # Rules rank by when they last changed.
        file.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(file)
    return None if before == data else before


def _stamps(root: str) -> Stamps:
    found: Stamps = {}
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        for file in (os.path.join(folder, name) for name in (*names, *links)):
            found[places.inside(file, root) or ""] = stash.stamp(file)
    return found


def remove(team: Membership) -> None:
    """Leave nothing of the team's items on this machine."""
    for folder in (team.replica, os.path.dirname(places.index_file(team.replica))):
        shutil.rmtree(folder, ignore_errors=True)
    for name in ("manifest", "record", "incoming"):
        stash.remove(os.path.join(team.folder, name))
