"""One tenant's brain, for the length of one transaction. It keeps what a folder would hold."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from byheart.guard.snapshot import Snapshot
from byheart.machine.settings_files import declared
from byheart.model import layout
from byheart.model.brains import TEAM
from byheart.model.changes import Actor, Change, ChangeSet, Operation
from byheart.model.codec import read_item
from byheart.model.item import Item
from byheart.model.refusal import Refusal, about
from byheart.model.scope import slug
from byheart.search.schema import VERSION
from byheart.stores.base import BaseStore
from byheart.stores.commit import digest, operation_for
from byheart.stores.postgres import entries, rules
from byheart.stores.postgres.database import OURS, SEEN, Rows
from byheart.stores.postgres.index import Index
from byheart.stores.postgres.ledger import Ledger

if TYPE_CHECKING:
    from byheart.guard.shell.cues import Table

_FILE_COLUMNS = ("data", "version", "projects", "ever", "changed", "at", "purged")
_OVERWRITE = "ON CONFLICT (tenant, path) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in _FILE_COLUMNS
)


class AccessPolicy(Protocol):
    """Knows whose each file is, and what the caller may change."""

    def reach(self, store: PostgresStore, path: str, data: bytes) -> Mapping[str, str]:
        """Return the names of the projects that a file concerns, by slug. '' stands for global."""

    def permit(self, store: PostgresStore, planned: ChangeSet) -> None:
        """Refuse a write that the caller may not make."""


@dataclass(frozen=True)
class Head:
    """The tenant's own row."""

    epoch: str
    """Changes whenever replicas must start again."""
    seq: int
    """The number of the last operation."""
    changed: int
    """The number of the last change to a file, which the feed counts by."""
    rules_mark: str
    """Changes whenever a rule does."""
    index_version: int
    passages: int
    """How many passages the index has. Ranking needs this and their total `length`."""
    length: int


_HEAD = f"SELECT {', '.join(Head.__annotations__)} FROM tenants WHERE {OURS}"


class PostgresStore(BaseStore):
    """A tenant's brain as one token sees it. `verbs.store.Store` says what its methods do."""

    name = TEAM
    linked = False
    repository = None
    is_made = True
    is_strict = False
    excluded: Sequence[str] = ()
    pinned_characters: int = declared("budget.pinned_characters").default

    def __init__(
        self, rows: Rows, policy: AccessPolicy, granted: Mapping[str, str] | None = None
    ) -> None:
        """`granted` names by slug the only projects that may be seen, besides what is global."""
        rows.allowed = None if granted is None else ["", *sorted(granted)]
        self.rows = rows
        self.policy = policy
        self.index = Index(rows, self.name)
        self.applied: list[Operation] = []
        self._granted = granted
        self._files: dict[str, bytes | None] = {}
        self._items: dict[tuple[str, bytes], Item] = {}
        self.is_locked = False
        self._planning = False

    @cached_property
    def ledger(self) -> Ledger:
        """The tenant's history."""
        return Ledger(self.rows)

    @cached_property
    def head(self) -> Head:
        """The tenant's row, as this transaction last read or wrote it."""
        return Head(*self.rows.one(_HEAD))

    def lock(self) -> None:
        """Keep every other writer out until the transaction ends."""
        if not self.is_locked:
            self._forget()
            self.head = Head(*self.rows.one(f"{_HEAD} FOR NO KEY UPDATE"))
            self.is_locked = True

    def _forget(self) -> None:
        """Drop all that was read before the lock was taken."""
        self._files.clear()
        self._items.clear()
        self._never_store = None
        for name in ("head", "_projects"):
            vars(self).pop(name, None)

    @contextmanager
    def planning(self) -> Iterator[None]:
        """Do nothing: the index changes with the files, so it is always ready."""
        yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, for planning a write and applying it."""
        self.lock()
        self.refresh()
        self._planning = True
        try:
            yield
        finally:
            self._planning = False

    def refresh(self) -> None:
        """Build the index anew if another release made it."""
        if self.head.index_version != VERSION:
            self.lock()
            if self.head.index_version != VERSION:
                self.reindex()

    def reindex(self) -> None:
        """Build the index anew from the files."""
        self.lock()
        self.index.hold_vectors()
        for table in (*entries.TABLES, "pending"):
            self.rows.run(f"DELETE FROM {table} WHERE {OURS}")
        query = f"SELECT changed, path, data, projects FROM files WHERE {OURS} AND data IS NOT NULL"
        files = [entries.Filed(*row) for row in self.rows.all(query)]
        passages, length = entries.replace(self.rows, (), files)
        self.advance(replace(self.head, index_version=VERSION, passages=passages, length=length))

    def make(self) -> None:
        """Do nothing: a tenant is whole from the start."""

    def acknowledge_rules(self, planned: ChangeSet, actor: Actor) -> None:
        """Do nothing: no hook runs on a server."""

    def location(self, path: str) -> str:
        """Return the path as it is, since the file is on nobody's disk."""
        return path

    def settle(self) -> None:
        """Do nothing: a transaction that was cut short leaves nothing to finish."""

    def record_hand_edits(self) -> None:
        """Do nothing: nobody edits these files by hand."""

    def apply(self, planned: ChangeSet, actor: Actor, now: datetime) -> Operation:
        """Make the changes and record them, or refuse and change nothing. Call inside `writing`."""
        self.policy.permit(self, planned)
        operation = operation_for(planned, self.head.seq + 1, actor, now)
        projects: set[str] = set()
        texts = {}
        for change in planned.changes:
            for data in (change.before, change.after):
                if data is not None:
                    projects.update(self.policy.reach(self, change.path, data))
                    texts[layout.digest(data)] = data
        self.put(planned.changes, operation, {change.path: now for change in planned.changes})
        self.ledger.append([(operation, projects)], texts)
        self.applied.append(operation)
        return operation

    def put(
        self,
        changes: Sequence[Change],
        last: Operation,
        times: Mapping[str, datetime],
        purged: Collection[str] = (),
    ) -> None:
        """Change the files and their index, and count the operations up to `last`."""
        stored = self.rows.all(
            f"SELECT path, version, ever FROM files WHERE {OURS} AND path = ANY(%(paths)s::text[])",
            paths=[change.path for change in changes],
        )
        versions = {path: version for path, version, _ in stored}
        former_projects = {path: ever for path, _, ever in stored}
        file_rows = []
        to_index = []
        project_names: dict[str, str] = {}
        for number, change in enumerate(changes, self.head.changed + 1):
            path = change.path
            data = change.after
            if versions.get(path) != digest(change.before):
                message = f"{path} belongs to a project that this token cannot see."
                raise Refusal("id_in_use", message, "Choose another id.")
            reach = {} if data is None else self.policy.reach(self, path, data)
            if layout.is_item(path):
                project_names |= reach
            file_rows.append(
                {
                    "path": path,
                    "folder": path.rpartition("/")[0],
                    "data": data,
                    "version": digest(data),
                    "projects": sorted(reach),
                    "ever": sorted({*reach, *former_projects.get(path, ())}),
                    "changed": number,
                    "at": times[path].isoformat(),
                    "purged": path in purged,
                }
            )
            if data is not None:
                to_index.append(entries.Filed(number, path, data, sorted(reach)))
        self.rows.insert("files", file_rows, _OVERWRITE)
        self.open_projects([name for name in project_names.values() if name])
        outdated = [change.path for change in changes if change.before is not None]
        passages, length = entries.replace(self.rows, outdated, to_index)
        head = self.head
        changes_a_rule = any(change.path.startswith("rules/") for change in changes)
        self.advance(
            replace(
                head,
                seq=last.seq,
                changed=head.changed + len(changes),
                rules_mark=os.urandom(8).hex() if changes_a_rule else head.rules_mark,
                passages=head.passages + passages,
                length=head.length + length,
            )
        )

    def advance(self, head: Head) -> None:
        """Store the tenant's new row."""
        changes = ", ".join(f"{name} = %({name})s" for name in vars(head))
        self.rows.run(f"UPDATE tenants SET {changes} WHERE {OURS}", **vars(head))
        self._files.clear()
        self._never_store = None
        self.head = head

    def open_projects(self, names: Collection[str]) -> None:
        """Add the projects that the tenant does not have yet. Call with the lock held."""
        if new := {slug(name): name for name in names if slug(name) not in self._projects}:
            self.rows.insert("projects", ({"slug": k, "name": v} for k, v in new.items()))
            self._projects.update(new)
            self._items.clear()

    def would_claim(self, project: str) -> bool:
        """Return whether opening a project would take over a global collection of that name."""
        return slug(project) not in self._projects and any(
            self.rows.one(
                f"SELECT true FROM files WHERE {OURS} AND path > %(folder)s || '/'"
                " AND path < %(folder)s || '0' AND data IS NOT NULL AND '' = ANY(projects) LIMIT 1",
                folder=f"{top}/{slug(project)}",
            )
            for top in ("library", "archive/library")
        )

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is none that the token may see."""
        if path not in self._files:
            self.fetch([path])
        return self._files[path]

    def has(self, path: str) -> bool:
        """Return whether the token sees a file at this path."""
        return self.read(path) is not None

    def fetch(self, paths: Sequence[str]) -> None:
        """Get in one query the files that are about to be read."""
        query = f"SELECT path, data FROM files WHERE {SEEN} AND path = ANY(%(paths)s::text[])"
        self._files |= dict.fromkeys(paths) | dict(self.rows.all(query, paths=paths))

    def item(self, path: str) -> Item:
        """Return the item in a file, or refuse."""
        data = self.read(path)
        if data is None:
            message = f"{layout.stem(path)} has just been moved, or is not this token's to see."
            raise Refusal("unknown_item", message, "Try again, or name another item.")
        try:
            return self.parse(path, data)
        except Refusal as problem:
            raise about(path, problem) from None

    def parse(self, path: str, data: bytes) -> Item:
        """Return the item in these bytes. It is cached, as a write asks several times."""
        if (path, data) not in self._items:
            known = self._projects if "library/" in path else ()
            self._items[path, data] = read_item(path, data, self.name, projects=known)
        return self._items[path, data]

    def names_in(self, folder: str) -> list[str]:
        """Return the paths of the Markdown files directly in a folder."""
        paths = self.rows.column(
            f"SELECT path FROM files WHERE {SEEN} AND folder = %(folder)s AND data IS NOT NULL",
            folder=folder,
        )
        return sorted(p for p in paths if p.endswith(".md") and "/." not in p[len(folder) :])

    def find(self, id: str) -> list[str]:
        """Return the paths with this id. A write also gets hidden ones, as ids are unique."""
        return self.index.find(id, hidden_too=self._planning)

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the items with this key."""
        return self.index.with_key(key)

    def alike(self, text: str) -> list[str]:
        """Return paths that include every near-duplicate of the text."""
        return self.index.alike(text)

    @cached_property
    def _projects(self) -> dict[str, str]:
        return dict(self.rows.all(f"SELECT slug, name FROM projects WHERE {OURS}"))

    def projects(self) -> Mapping[str, str]:
        """Return the names of the projects that the token may see, by slug."""
        if self._granted is None:
            return self._projects
        return {key: self._projects.get(key, name) for key, name in self._granted.items()}

    def shelves(self) -> set[str]:
        """Return no shelves: a server keeps none."""
        return set()

    @property
    def compiled(self) -> Snapshot:
        """The rules that the token may see, compiled."""
        return rules.snapshot(self.rows, self.head.epoch, self.head.rules_mark)

    @property
    def shell_table(self) -> Table:
        """The spellings of known tools, for reading a rule's commands."""
        return rules.shell_table()

    def rule_count(self) -> int:
        """Count the tenant's rules, including those that the token may not see."""
        if self._granted is None:
            return len(self.compiled)
        return int(
            self.rows.one(f"SELECT count(*) FROM files WHERE {OURS} AND {rules.IN_RULES}")[0]
        )
