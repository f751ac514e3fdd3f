"""A brain in a folder that byheart may write to."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.guard import snapshot
from byheart.machine import places, settings, signals, stash
from byheart.machine.files import disk_failure, replace_file, replace_private_file
from byheart.machine.locks import locked
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO
from byheart.model.changes import Actor, Change, ChangeSet, Operation, Touch
from byheart.model.refusal import ByheartError, Failure, Refusal
from byheart.search.schema import is_markdown
from byheart.stores import commit
from byheart.stores.base import BaseStore
from byheart.stores.commit import digest
from byheart.stores.folder import Folder
from byheart.stores.ledger import CARRIED, Ledger, Recorded
from byheart.stores.purge import tombstones

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_LOCK_SECONDS = 120
_EDITS_ONE_BY_ONE = 50
_STARTING_FILES = {
    layout.SETTINGS: f"format = {layout.FORMAT}\n",
    ".gitattributes": "* -text\n.ledger/projects.tsv merge=union\n",
}


def _names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


class FolderStore(Folder, BaseStore):
    """The personal brain or a repo brain: a folder with a ledger and a lock."""

    @cached_property
    def ledger(self) -> Ledger:
        """The brain's history."""
        key = places.key(str(self.root))
        # Git is a repo brain's shared history, so its ledger stays out of the repository.
        own = places.state("brains", key, "ledger") if self.name == REPO else self.root / ".ledger"
        return Ledger(Path(own), Path(places.cache("brains", key, "history.sqlite")), self.root)

    @property
    def repository(self) -> str | None:
        """The root of the checkout that it is in, if it is a repo brain."""
        return str(self.root.parent) if self.name == REPO else None

    @property
    def _is_private(self) -> bool:
        """Whether its files are for their owner alone. A repository's are as open as its others."""
        return self.name != REPO

    @property
    def is_made(self) -> bool:
        """Whether it has its settings file and a ledger for this clone."""
        return (self.ledger.local / "clone").exists() and (self.root / layout.SETTINGS).exists()

    def make(self) -> None:
        """Add whatever a brain lacks, and take the files that it has as its starting point."""
        with self._lock():
            is_new = not any(self.ledger.folder.glob("*.jsonl"))
            for folder in layout.FOLDERS if self.name == PERSONAL else ("rules",):
                commit.make_folder(self.file(folder), self._is_private)
            for name, text in _STARTING_FILES.items():
                if not self.file(name).exists():
                    replace_file(self.file(name), text.encode())
            replace_private_file(self.ledger.local / ".gitignore", b"*\n")
            self.ledger.next_seq()
            if is_new:
                Folder.refresh(self)
                self._record_edits(None, "found")
        self._mark_known()

    def _mark_known(self) -> None:
        """Leave a marker, by which this machine notices if the brain goes missing."""
        marker = settings.marker(str(self.root))
        if self.name == PERSONAL and not os.path.exists(marker):
            stash.append(marker, b"\n")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """Lock the brain, after finishing any write or purge that was cut short."""
        message = f"Another byheart has held {self.root} for two minutes. Nothing was changed."
        try:
            stash.make_private_folder(self.ledger.local)
            with locked(self.ledger.local / "lock", _LOCK_SECONDS, message):
                if settled := commit.recover(self.root, self.ledger):
                    self.index.update(settled)
                if self.unfinished_purges():
                    from byheart.stores.purge import folder as purge_folder

                    purge_folder.finish(self)
                yield
        except OSError as error:
            raise disk_failure(error, self.root) from error

    @contextmanager
    def planning(self) -> Iterator[None]:
        """Get ready to plan a write that will not be applied. Takes no lock, and makes no brain."""
        try:
            self.index.refresh_for_write(self.excluded)
            yield
        except OSError as error:
            raise disk_failure(error, self.root) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, for planning a write and applying it."""
        with self._lock():
            self.index.refresh_for_write(self.excluded)
            self._forget_rules()
            yield

    def refresh(self) -> None:
        """Settle any unfinished write, and bring the index up to date."""
        self.settle()
        super().refresh()

    def settle(self) -> None:
        """Finish or take back a write that was cut short. Reads go on where that cannot be done."""
        if commit.intent_file(self.ledger).exists() or self.unfinished_purges():
            with suppress(ByheartError), self._lock():
                pass  # Taking the lock does the work.

    def unfinished_purges(self) -> list[str]:
        """Return the file names of the tombstones that this clone has yet to carry out."""
        local = self.ledger.local
        finished = _names_in(local / "purged")
        names = (_names_in(self.root / tombstones.FOLDER) - finished) | _names_in(local / "purging")
        return sorted(n for n in names if tombstones.is_tombstone(f"{tombstones.FOLDER}/{n}"))

    def apply(self, planned: ChangeSet, actor: Actor, now: datetime) -> Operation:
        """Record hand edits to the files involved, then make the changes. Call inside `writing`."""
        paths = [change.path for change in planned.changes]
        for path in paths:
            self.file(path)  # Refuses a path that leads out of the brain.
        # The id may have been that of a file since deleted by hand. Record that deletion first.
        latest = self.ledger.latest(1, planned.id) if planned.id else []
        touched = [file.path for earlier in latest for file in earlier.files]
        former_paths = [path for path in touched if layout.stem(path) == planned.id]
        self._record_edits(list(dict.fromkeys([*former_paths, *paths])))
        operation = self.draft(planned, actor, now)
        return self.carry_out(operation, planned.changes)

    def acknowledge_rules(self, planned: ChangeSet, actor: Actor) -> None:
        """Tell the hook that the rules just written need no announcement.

        A personal rule that an agent removed, or that no longer blocks, is still announced.
        """
        paths = [change.path for change in planned.changes]
        ids = {layout.stem(path) for path in paths if path.startswith("rules/")}
        if not ids:
            return
        watched = self.compiled.rules() if self.name == REPO else self.compiled.marked("blocking")
        versions = {rule.id: rule.version for rule in watched}
        if actor.agent and self.name == PERSONAL:
            ids &= versions.keys()
        signals.acknowledge(str(self.root), versions, ids)

    def carry_out(self, operation: Operation, changes: Sequence[Change]) -> Operation:
        """Write the files and the ledger line of a drafted operation. Call with the lock held."""
        paths = [change.path for change in changes]
        commit.commit(self.root, self.ledger, operation, changes, self._is_private)
        if any(map(layout.affects_rules, paths)):
            self._forget_rules()
        # The write has committed. What follows only spares later calls some work.
        with suppress(OSError, ByheartError):
            self.index.update(paths)
            self.ledger.next_seq()
        self._mark_known()
        return operation

    def draft(self, planned: ChangeSet, actor: Actor, now: datetime) -> Operation:
        """Return the ledger's line for a write that has yet to be carried out."""
        return commit.operation_for(planned, self.ledger.next_seq(), actor, now)

    def record_hand_edits(self) -> None:
        """Bring the ledger up to date with the files, unless the brain is read-only."""
        if not _names_in(self.root) & layout.SIGNS:  # A read makes no brain of a mere folder.
            return
        with suppress(Failure):
            if not self.is_made and self.name == PERSONAL:
                self.make()
            with self._lock():
                self.record_edits()

    def record_edits(self) -> None:
        """Bring the ledger up to date with the files. Call with the lock held."""
        Folder.refresh(self)
        self._record_edits(None)

    def account_for_files(self) -> None:
        """Record what sync or purge has just changed, so that it is not taken for a hand edit."""
        Folder.refresh(self)
        self._record_edits(None, CARRIED)
        self._forget_rules()

    def _record_edits(self, paths: Sequence[str] | None, verb: str = "edit") -> None:
        """Record each of these files, or of all, that differs from what the ledger last has."""
        last = self.ledger.last_recorded(paths)
        recorded = {path: each.digest for path, each in last.items()}
        if paths is None:
            paths = self._changed_paths(recorded)
        edits = {}
        for path in paths:
            with suppress(OSError, Refusal):
                data = self.read(path)
                if digest(data) != recorded.get(path):
                    edits[path] = data
        if edits and (verb == CARRIED or len(edits) > _EDITS_ONE_BY_ONE):
            self._record(verb, edits, last)
        else:
            for path, data in edits.items():
                self._record(verb, {path: data}, last)

    def _changed_paths(self, recorded: Mapping[str, str | None]) -> list[str]:
        """Return the paths whose digest in the index is not the one recorded."""
        hashes = self.index.hashes()
        hidden = self.excluded
        paths = []
        for path in sorted({*hashes, *recorded}):
            if hashes.get(path) == recorded.get(path):
                continue
            is_tracked = path == layout.EXCLUDED or is_markdown(path)
            if is_tracked and not snapshot.is_hidden(path, hidden):
                paths.append(path)
        return paths

    def _record(
        self, verb: str, edits: dict[str, bytes | None], last: Mapping[str, Recorded]
    ) -> None:
        """Append one operation for these edits. `last` is what the ledger last had for each."""
        texts = {layout.digest(data): data for data in edits.values() if data is not None}
        former_digests_by_op: dict[str, list[str | None]] = {}
        touches = []
        for path, data in edits.items():
            before, recorded_by = last.get(path, Recorded())
            touches.append(Touch(path, before, digest(data)))
            if recorded_by and verb != CARRIED:
                former_digests_by_op.setdefault(recorded_by, []).append(before)
        for op, digests in former_digests_by_op.items():
            texts |= self.ledger.texts(op, digests)
        first = next(iter(edits))
        if len(edits) == 1:
            id = layout.stem(first) or first
            kind = "file"
            with suppress(Refusal):
                if layout.is_item(first):
                    kind = self.item(first).kind
        else:
            id = ""
            kind = "files"
        planned = ChangeSet(verb=verb, id=id, kind=kind, path=first, changes=())
        operation = self.draft(planned, Actor("hand"), datetime.now(UTC))
        self.ledger.keep_texts(operation.op, texts)
        self.ledger.append(replace(operation, files=tuple(touches)))

    @cached_property
    def compiled(self) -> snapshot.Snapshot:
        """The brain's rules, compiled."""
        return snapshot.load(str(self.root), self.name, self.book.settings)

    def _forget_rules(self) -> None:
        vars(self).pop("compiled", None)
        self._never_store = None

    @property
    def is_strict(self) -> bool:
        """Whether the gate asks of people all that it asks of agents."""
        return bool(self.book.settings["gate"] == "strict")

    @property
    def pinned_characters(self) -> int:
        """How many characters the pinned rules may add up to."""
        return int(self.book.settings["budget.pinned_characters"])

    @property
    def shell_table(self) -> Table:
        """The spellings of known tools, for reading a rule's commands."""
        return self.compiled.table

    def rule_count(self) -> int:
        """Count the brain's rules."""
        return len(self.compiled)

    def _never_store_sources(self) -> list[snapshot.Snapshot]:
        """Add the owner's rules for a repo brain, since others read what is written there."""
        return [self.compiled, self.book.personal] if self.name == REPO else [self.compiled]
