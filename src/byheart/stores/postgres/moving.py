"""A whole brain into an empty tenant, and out again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from byheart.machine.settings_files import check_format
from byheart.model import layout, secrets
from byheart.model.changes import Change, Operation, Touch
from byheart.model.item import MAX_BYTES, instant, stamp
from byheart.model.refusal import Refusal
from byheart.stores import bundle as bundles
from byheart.stores.bundle import Bundle
from byheart.stores.postgres.database import OURS, Rows
from byheart.stores.postgres.store import PostgresStore
from byheart.stores.purge import tombstones
from byheart.stores.purge.traces import text_of

MOST_PARTS = 256

_UNKNOWN = "?"
"""No project has this slug, so history whose texts are missing is kept from limited tokens."""


def all_files(rows: Rows) -> dict[str, bytes]:
    return dict(rows.all(f"SELECT path, data FROM files WHERE {OURS} AND data IS NOT NULL"))


def take_out(store: PostgresStore) -> Bundle:
    store.lock()
    texts = dict(store.rows.all(f"SELECT digest, data FROM texts WHERE {OURS}"))
    return Bundle(all_files(store.rows), store.ledger.everything(), texts)


def keep_part(rows: Rows, upload: str, part: int, data: bytes) -> None:
    """One upload at a time: a new one drops what an abandoned one left."""
    rows.run(f"DELETE FROM uploads WHERE {OURS} AND upload != %(upload)s", upload=upload)
    rows.run(
        "INSERT INTO uploads VALUES (%(tenant)s, %(upload)s, %(part)s, %(data)s)"
        " ON CONFLICT (tenant, upload, part) DO UPDATE SET data = excluded.data",
        upload=upload,
        part=part,
        data=data,
    )


def uploaded(rows: Rows, upload: str, parts: int) -> Bundle:
    query = f"DELETE FROM uploads WHERE {OURS} AND upload = %(upload)s RETURNING part, data"
    found = dict(rows.all(query, upload=upload))
    if missing := [part for part in range(parts) if part not in found]:
        message = f"Part {missing[0]} of that upload has not arrived."
        raise Refusal("damaged_bundle", message, "Send it, then try again.")
    return bundles.unpack(b"".join(found[part] for part in range(parts)))


def bring_in(store: PostgresStore, bundle: Bundle, by: str) -> int:
    """Gives the number of operations. The files keep their bytes, and the history its ids."""
    with store.writing():
        if store.head.seq:
            message = "This tenant already has a history, which a move would tangle."
            raise Refusal("not_empty", message, "Move it to a new tenant, or use `import`.")
        _refuse_unfit(store, bundle)
        now = datetime.now(UTC)
        operations = list({operation.op: operation for operation in bundle.operations}.values())
        operations += _catching_up(bundle, operations, by, now)
        operations = [replace(each, seq=seq) for seq, each in enumerate(operations, 1)]
        if not operations:
            return 0
        times = dict.fromkeys(bundle.files, now)
        for operation in operations:
            with suppress(ValueError, OverflowError):
                times |= dict.fromkeys((f.path for f in operation.files), instant(operation.at))
        # A proposal's projects are its target's, so targets go in first.
        for is_proposal in (False, True):
            chosen = [
                Change(path, None, data)
                for path, data in sorted(bundle.files.items())
                if layout.live_path(path).startswith("proposals/") == is_proposal
            ]
            store.put(chosen, operations[-1], times)
        named = {d for op in operations for file in op.files for d in (file.before, file.after)}
        store.ledger.append(
            [(operation, set(_concerned(store, bundle, operation))) for operation in operations],
            {digest: data for digest, data in bundle.texts.items() if digest in named},
        )
        return len(operations)


def _catching_up(
    bundle: Bundle, operations: list[Operation], by: str, now: datetime
) -> list[Operation]:
    """One more operation, if the history does not end at the files as they are."""
    heads = {file.path: file.after for operation in operations for file in operation.files}
    files = tuple(
        Touch(path, heads.get(path), layout.digest(data))
        for path, data in sorted(bundle.files.items())
        if heads.get(path) != layout.digest(data)
        and (layout.is_item(path) or layout.is_lesson_index(path) or not operations)
    )
    op, at = layout.digest(repr((files, now)).encode())[:14], stamp(now, "microseconds")
    found = Operation(op=op, seq=0, at=at, by=by, verb="found", id="", kind="files", files=files)
    return [found] if files else []


def _concerned(store: PostgresStore, bundle: Bundle, operation: Operation) -> Iterator[str]:
    for file in operation.files:
        for digest in filter(None, (file.before, file.after)):
            data = bundle.texts.get(digest)
            yield from [_UNKNOWN] if data is None else store.warden.reach(store, file.path, data)
    if not operation.files:
        yield _UNKNOWN


def _refuse_unfit(store: PostgresStore, bundle: Bundle) -> None:
    import tomllib

    with suppress(ValueError, RecursionError):
        settings = tomllib.loads(text_of(bundle.files.get(layout.SETTINGS, b"")))
        check_format(f"the upload/{layout.SETTINGS}", settings)
    folders = {path[:at] for path in bundle.files for at, char in enumerate(path) if char == "/"}
    past = {
        (file.path, bundle.texts[digest])
        for operation in bundle.operations
        for file in operation.files
        for digest in (file.before, file.after)
        if digest and digest in bundle.texts
    }
    for path, data in sorted({*bundle.files.items(), *past}):
        if len(data) > MAX_BYTES and layout.is_item(path):
            raise Refusal("too_large", f"{path} is over 1 MiB.", "Split it, or exclude it.")
        if path in folders:
            raise Refusal("damaged_bundle", f"{path} is a file and a folder.", "Rename one.")
        if not tombstones.is_tombstone(path) and (sort := secrets.find_credential(text_of(data))):
            message = f"{path} holds, or once held, what looks like {sort}."
            raise Refusal("credential", message, "Run `byheart purge` on it first.")
        if b"shelf" in data.lower() and _is_shelved(store, path, data):
            message = f"{path} is on a shelf, and a server keeps none."
            raise Refusal("invalid_shelf", message, "Leave it out, with its history.")


def _is_shelved(store: PostgresStore, path: str, data: bytes) -> bool:
    try:
        return bool(store.parse(path, data).shelf)
    except Refusal:
        return False
