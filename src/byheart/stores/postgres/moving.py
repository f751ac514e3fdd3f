"""Move a whole brain, with its history, into an empty tenant or out of one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from byheart.machine.settings_files import check_format
from byheart.model import layout, secrets
from byheart.model.changes import Change, Operation, Touch
from byheart.model.item import MAX_BYTES, instant, stamp
from byheart.model.refusal import Refusal
from byheart.stores.bundle import Bundle, unpack
from byheart.stores.postgres.database import OURS, Rows
from byheart.stores.postgres.store import PostgresStore
from byheart.stores.purge import tombstones
from byheart.stores.purge.traces import text_of

MOST_PARTS = 256

_UNKNOWN_PROJECT = "?"
"""No project has this slug, so history whose texts are missing is kept from limited tokens."""


def all_files(rows: Rows) -> dict[str, bytes]:
    """Return the bytes of every file of the tenant, by path."""
    return dict(rows.all(f"SELECT path, data FROM files WHERE {OURS} AND data IS NOT NULL"))


def take_out(store: PostgresStore) -> Bundle:
    """Return the tenant's files and history as a bundle."""
    store.lock()
    texts = dict(store.rows.all(f"SELECT digest, data FROM texts WHERE {OURS}"))
    return Bundle(all_files(store.rows), store.ledger.everything(), texts)


def keep_part(rows: Rows, upload: str, part: int, data: bytes) -> None:
    """Store one part of an upload, and drop the parts of any other upload."""
    rows.run(f"DELETE FROM uploads WHERE {OURS} AND upload != %(upload)s", upload=upload)
    rows.run(
        "INSERT INTO uploads VALUES (%(tenant)s, %(upload)s, %(part)s, %(data)s)"
        " ON CONFLICT (tenant, upload, part) DO UPDATE SET data = excluded.data",
        upload=upload,
        part=part,
        data=data,
    )


def uploaded(rows: Rows, upload: str, parts: int) -> Bundle:
    """Join the parts of an upload into a bundle, and delete them. Refuse if one is missing."""
    query = f"DELETE FROM uploads WHERE {OURS} AND upload = %(upload)s RETURNING part, data"
    data_by_part = dict(rows.all(query, upload=upload))
    if missing := [part for part in range(parts) if part not in data_by_part]:
        message = f"Part {missing[0]} of that upload has not arrived."
        raise Refusal("damaged_bundle", message, "Send it, then try again.")
    return unpack(b"".join(data_by_part[part] for part in range(parts)))


def bring_in(store: PostgresStore, bundle: Bundle, by: str) -> int:
    """Load a bundle into an empty tenant, and return the number of operations.

    The files keep their bytes, and the operations their ids.
    """
    with store.writing():
        if store.head.seq:
            message = "This tenant already has a history, so a brain cannot be moved into it."
            raise Refusal("not_empty", message, "Move it to a new tenant, or use `import`.")
        _refuse_unfit(store, bundle)
        now = datetime.now(UTC)
        operations = list({operation.op: operation for operation in bundle.operations}.values())
        operations += _unrecorded_changes(bundle, operations, by, now)
        operations = [replace(operation, seq=seq) for seq, operation in enumerate(operations, 1)]
        if not operations:
            return 0
        times = dict.fromkeys(bundle.files, now)
        for operation in operations:
            with suppress(ValueError, OverflowError):
                times |= dict.fromkeys(
                    (file.path for file in operation.files), instant(operation.at)
                )
        # A proposal's projects are its target's, so targets go in first.
        for is_proposal in (False, True):
            chosen = [
                Change(path, None, data)
                for path, data in sorted(bundle.files.items())
                if layout.live_path(path).startswith("proposals/") == is_proposal
            ]
            store.put(chosen, operations[-1], times)
        changed = [file for operation in operations for file in operation.files]
        digests_in_history = {digest for file in changed for digest in (file.before, file.after)}
        store.ledger.append(
            [
                (operation, set(_projects_concerned(store, bundle, operation)))
                for operation in operations
            ],
            {digest: data for digest, data in bundle.texts.items() if digest in digests_in_history},
        )
        # These operations keep their ids, which replicas may know from before a restore.
        store.advance(replace(store.head, epoch=os.urandom(16).hex()))
        return len(operations)


def _unrecorded_changes(
    bundle: Bundle, operations: list[Operation], by: str, now: datetime
) -> list[Operation]:
    """Return one operation for the files that differ from the end of their history, if any do."""
    last_digests = {file.path: file.after for operation in operations for file in operation.files}
    touches = []
    for path, data in sorted(bundle.files.items()):
        digest = layout.digest(data)
        belongs_in_history = layout.is_item(path) or layout.is_lesson_index(path) or not operations
        if belongs_in_history and last_digests.get(path) != digest:
            touches.append(Touch(path, last_digests.get(path), digest))
    if not touches:
        return []
    files = tuple(touches)
    op = layout.digest(repr((files, now)).encode())[:14]
    at = stamp(now, "microseconds")
    return [Operation(op=op, seq=0, at=at, by=by, verb="found", id="", kind="files", files=files)]


def _projects_concerned(
    store: PostgresStore, bundle: Bundle, operation: Operation
) -> Iterator[str]:
    """Yield the project of each version of each file that an operation touched."""
    for file in operation.files:
        for digest in filter(None, (file.before, file.after)):
            data = bundle.texts.get(digest)
            yield from (
                [_UNKNOWN_PROJECT] if data is None else store.policy.reach(store, file.path, data)
            )
    if not operation.files:
        yield _UNKNOWN_PROJECT


def _refuse_unfit(store: PostgresStore, bundle: Bundle) -> None:
    """Refuse a bundle that a server must not hold, going by its files and their past versions."""
    import tomllib

    with suppress(ValueError, RecursionError):
        settings = tomllib.loads(text_of(bundle.files.get(layout.SETTINGS, b"")))
        check_format(f"the upload/{layout.SETTINGS}", settings)
    folders = {
        path[:offset] for path in bundle.files for offset, char in enumerate(path) if char == "/"
    }
    changed = [file for operation in bundle.operations for file in operation.files]
    past_versions = {
        (file.path, bundle.texts[digest])
        for file in changed
        for digest in (file.before, file.after)
        if digest and digest in bundle.texts
    }
    for path, data in sorted({*bundle.files.items(), *past_versions}):
        if len(data) > MAX_BYTES and layout.is_item(path):
            raise Refusal("too_large", f"{path} is over 1 MiB.", "Split it, or exclude it.")
        if path in folders:
            raise Refusal("damaged_bundle", f"{path} is a file and a folder.", "Rename one.")
        if not tombstones.is_tombstone(path) and (
            credential := secrets.find_credential(text_of(data))
        ):
            message = f"{path} holds, or once held, what looks like {credential}."
            raise Refusal("credential", message, "Run `byheart purge` on it first.")
        if b"shelf" in data.lower() and _is_shelved(store, path, data):
            message = f"{path} is on a shelf, and a server stores no shelves."
            raise Refusal("invalid_shelf", message, "Leave it out, with its history.")


def _is_shelved(store: PostgresStore, path: str, data: bytes) -> bool:
    try:
        return bool(store.parse(path, data).shelf)
    except Refusal:
        return False
