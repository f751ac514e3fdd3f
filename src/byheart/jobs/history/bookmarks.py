"""How far each transcript has been read. Losing this costs only a second reading."""

from __future__ import annotations

import time
import zlib
from typing import NamedTuple

from byheart.clients.transcripts.events import Mark
from byheart.clients.transcripts.table import Transcript
from byheart.history import folders
from byheart.history.withheld import fingerprint
from byheart.machine import stash

_SAMPLE_BYTES = 512
_SECONDS_BETWEEN_SAVES = 5


class Bookmark(NamedTuple):
    """Where the reading of one transcript ended."""

    stamp: str
    """Changes whenever the transcript does."""
    read_at: float
    digest: str
    """The id of its last conversation, if it has one."""
    last_turn: Mark
    """The owner's last message. Reading goes on from there, as that turn may be unfinished."""
    checksum: int
    """Of the bytes there, which tells whether the file has only grown since."""


def stamp_of(source: Transcript) -> str:
    """Return a text that changes with a transcript, or with a database's write-ahead log."""
    log = f"{source.path}-wal"
    return str([stash.stamp(str(source.path)), stash.size(log) and stash.modified_at(log)])


def checksum_at(source: Transcript, mark: Mark) -> int:
    """Return a checksum of the start of a transcript's line."""
    offset, _ = mark
    with source.path.open("rb") as file:
        file.seek(offset)
        return zlib.crc32(file.readline(_SAMPLE_BYTES))


def can_go_on(source: Transcript, bookmark: Bookmark) -> bool:
    """Return whether a transcript can be read from its bookmark, and not from its start."""
    offset, _ = bookmark.last_turn
    if not source.format.resumes or not offset:
        return False
    return checksum_at(source, bookmark.last_turn) == bookmark.checksum


class Bookmarks:
    """The bookmarks of all transcripts."""

    def __init__(self) -> None:
        self._file = folders.data("bookmarks-1")
        self._stored = stash.load_dict(self._file)
        self._saved_at = time.monotonic()

    def get(self, source: Transcript) -> Bookmark | None:
        """Return a transcript's bookmark, or None if it has never been read."""
        stored = self._stored.get(fingerprint(str(source.path)))
        return Bookmark(*stored) if stored else None

    def put(self, source: Transcript, bookmark: Bookmark) -> None:
        """Set a transcript's bookmark, and save them all if that was last done a while ago."""
        self._stored[fingerprint(str(source.path))] = tuple(bookmark)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        """Write the bookmarks to their file."""
        stash.save(self._file, self._stored)
        self._saved_at = time.monotonic()
