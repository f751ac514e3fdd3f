"""Read transcripts into digests.

A digest is replaced in one step, and reading the same lines again gives the same entries. So a
kill at any point, or two readers at once, loses and doubles nothing.
"""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, dropwhile, groupby

from byheart.clients.transcripts.events import (
    START,
    AgentMessage,
    Event,
    Position,
    Reading,
    UserMessage,
)
from byheart.clients.transcripts.table import Transcript
from byheart.core.caller import LocalCaller
from byheart.history import digest, erasing, folders, withheld
from byheart.history.digest import Digest, Entry
from byheart.history.index import opened_index
from byheart.history.withheld import fingerprint
from byheart.jobs.history import bookmarks
from byheart.jobs.history.bookmarks import Bookmark, Bookmarks
from byheart.jobs.history.condensing import Condenser
from byheart.jobs.learn.sources import Progress, folder_of, never_store_phrases, place_of
from byheart.machine import stash
from byheart.machine.disk import Disk
from byheart.model.refusal import Refusal, cause_and_fix
from byheart.model.secrets import holds_phrase

_CLOCK_SLACK_SECONDS = 60
_JUST_NOW_SECONDS = 600
"""Where a transcript names no branch, work this recent is taken to be on the current one."""
_NAME_IS_WITHHELD = (
    "Some conversations were left out, as their project or folder has a never-store phrase in its "
    "name."
)


@dataclass
class Added:
    """What one run read and wrote."""

    transcripts: int = 0
    """How many had changed, and so were read."""
    bytes_read: int = 0
    digests: set[str] = field(default_factory=set)
    """The ids of those that are new or changed."""
    skipped: Counter[str] = field(default_factory=lambda: Counter(torn=0, huge=0, unknown=0))
    notes: list[str] = field(default_factory=list)


def add(
    caller: LocalCaller,
    sources: Sequence[Transcript],
    progress: Progress | None = None,
    since: float = 0,
) -> Added:
    """Bring the digests of these transcripts, and the index, up to date.

    A database's conversations that have not changed `since` that time are left out.
    """
    caller.refuse_if("newer_format", "unreadable_settings")
    caller.refuse_if_lost()  # Its rules say what must never be stored.
    digester = _Digester(caller, since)
    total = sum(source.size for source in sources)
    done = 0
    with digest.lock():
        digester.apply_new_phrases()
    for source in sources:
        digester.read_if_changed(source)
        done += source.size
        if progress:
            progress("Reading", done, total)
    digester.bookmarks.save()
    with opened_index() as index:
        index.refresh()
    return digester.added


class _Digester:
    """Reads transcripts one at a time, each under the digests' lock."""

    def __init__(self, caller: LocalCaller, since: float) -> None:
        self.added = Added()
        self.bookmarks = Bookmarks()
        self._caller = caller
        self._since = since
        self._never_store = never_store_phrases(caller)
        self._phrases = self._never_store
        self._forgotten = withheld.forgotten()
        self._last_turn = START
        self._is_complete = True
        """False if a conversation of the current transcript was left out for the time being."""

    def apply_new_phrases(self) -> None:
        """Take out of existing digests the phrases that rules have named since the last run."""
        file = folders.data("phrases-applied")
        applied = stash.load(file) or set()
        if new := [phrase for phrase in self._never_store if fingerprint(phrase) not in applied]:
            erasing.remove_phrases(new)
        stash.save(file, set(map(fingerprint, self._never_store)))

    def read_if_changed(self, source: Transcript) -> None:
        """Read what is new in a transcript. One that cannot be read gets a note."""
        bookmark = self.bookmarks.get(source)
        if bookmark and bookmark.digest and self._is_missing(bookmark.digest):
            bookmark = None
        if bookmark and bookmark.stamp == bookmarks.stamp_of(source):
            return
        with digest.lock():
            self._forgotten = withheld.forgotten()
            self._phrases = [*self._never_store, *withheld.purged_phrases()]
            try:
                self._read(source, bookmark)
            except Refusal as refusal:
                self.added.notes.append(cause_and_fix(refusal))
            except OSError as error:
                self.added.notes.append(f"{source.path} was skipped: {error.strerror or error}.")

    def _is_missing(self, id: str) -> bool:
        """Return whether a digest has gone without having been forgotten."""
        return not digest.path_of(id).exists() and fingerprint(id) not in self._forgotten

    def _read(self, source: Transcript, bookmark: Bookmark | None) -> None:
        stamp, read_at = bookmarks.stamp_of(source), time.time()
        reading = Reading(source.path, skipped=self.added.skipped, prose=True)
        continued = ""
        if bookmark and self._can_continue(source, bookmark):
            reading.position, continued = bookmark.last_turn, bookmark.digest
        if self._since:
            last_read = bookmark.read_at - _CLOCK_SLACK_SECONDS if bookmark else 0
            reading.changed_since = max(self._since, last_read)
        start_offset, start_line = reading.position
        self._last_turn, self._is_complete = reading.position, True
        last_id, last_turn = continued, self._last_turn
        for _, events in groupby(source.format.read(reading), lambda e: e.position.conversation):
            last_id = self._digest(source, self._noting_turns(events), continued, start_line)
            last_turn, self._last_turn = self._last_turn, START
            continued = ""
        self.added.transcripts += 1
        self.added.bytes_read += max(source.size - start_offset, 0)
        is_partial = reading.changed_since and source.path.suffix == ".db"
        if is_partial or not self._is_complete:
            stamp = ""  # So that `history add` reads what was left out.
        checksum = bookmarks.checksum_at(source, last_turn)
        self.bookmarks.put(source, Bookmark(stamp, read_at, last_id, last_turn, checksum))

    def _can_continue(self, source: Transcript, bookmark: Bookmark) -> bool:
        """Return whether a transcript has only grown, and its digest is not from another copy."""
        if not (bookmark.digest and bookmarks.can_go_on(source, bookmark)):
            return False
        stored = _stored_header(bookmark.digest)
        return stored is None or stored.origin == self._screen(os.fspath(source.path))

    def _noting_turns(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield the events, keeping the place of the owner's last message."""
        for event in events:
            if isinstance(event, UserMessage):
                self._last_turn = event.position.mark
            yield event

    def _digest(
        self, source: Transcript, events: Iterator[Event], continued: str, start_line: int
    ) -> str:
        """Write one conversation's digest, and return its id, or "" if it gets none.

        `continued` is the digest that the events belong to, if they begin at its `start_line`.
        """
        # A subagent's transcript has calls but no message, and gets no digest.
        events = dropwhile(lambda event: not isinstance(event, UserMessage | AgentMessage), events)
        first = next(events, None)
        if first is None:
            return continued
        header = self._header(source, first.position)
        if header is None:
            self._is_complete = False
            return ""
        id = continued or header.id
        if fingerprint(id) in self._forgotten:
            return id
        events = chain([first], events)
        if continued:
            self._continue(replace(header, id=id), source, events, start_line)
            return id
        entries = Condenser(self._screen, header.checkout, "", source.changed).entries(events)
        return self._write_whole(header, entries)

    def _continue(
        self, header: Digest, source: Transcript, events: Iterable[Event], start_line: int
    ) -> None:
        """Replace a digest's entries from a line of the transcript on."""

        def earlier() -> Iterator[Entry]:
            return (entry for entry in digest.read_entries(header.id) if entry.line < start_line)

        todo_list = ""
        for entry in earlier():
            if entry.kind == digest.TODO:
                todo_list = entry.text
        stored = digest.read_header(header.id)
        condenser = Condenser(self._screen, stored.checkout, todo_list, source.changed)
        header = replace(stored, branch=header.branch or stored.branch)
        self._write(header, chain(earlier(), condenser.entries(events)))

    def _write_whole(self, header: Digest, entries: Iterator[Entry]) -> str:
        """Write a digest from a conversation's start, unless a longer copy has given one."""
        first = next(entries, None)
        if first is None:
            return ""
        title = digest.title_of(first)
        stored = _stored_header(header.id)
        if stored and stored.title != title:  # Another conversation has the same id.
            header = replace(header, id=f"{header.id}-{fingerprint(title)[:6]}")
            stored = _stored_header(header.id)
        if fingerprint(header.id) in self._forgotten:
            return header.id
        if stored:
            header = replace(header, branch=header.branch or stored.branch)
        self._write(header, chain([first], entries), stored.entries if stored else 0)
        return header.id

    def _write(self, header: Digest, entries: Iterable[Entry], at_least: int = 0) -> None:
        if digest.write(header, entries, at_least):
            self.added.digests.add(header.id)

    def _header(self, source: Transcript, start: Position) -> Digest | None:
        """Return the header for a conversation, or None if none is kept where it was held."""
        folder = folder_of(self._caller, start.cwd)
        place = place_of(self._caller, start.cwd)
        if place.off:
            return None
        names = "\n".join([place.project or "", place.main or folder, place.root or folder])
        if any(holds_phrase(names, phrase) for phrase in self._never_store):
            if _NAME_IS_WITHHELD not in self.added.notes:
                self.added.notes.append(_NAME_IS_WITHHELD)
            return None
        branch = start.branch
        if not branch and time.time() - (start.at or 0) < _JUST_NOW_SECONDS:
            branch = Disk().branch(folder) or ""
        return Digest(
            id=withheld.id_of(start.conversation, start.cwd),
            client=re.sub(r"-(?:document|export)$", "", source.format.name),
            project=place.project or "",
            repository=place.main or folder,
            checkout=place.root or folder,
            branch=self._screen(branch),
            origin=self._screen(os.fspath(source.path)),
        )

    def _screen(self, text: str) -> str:
        return withheld.screened(text, self._phrases)


def _stored_header(id: str) -> Digest | None:
    return digest.read_header(id) if digest.path_of(id).exists() else None
