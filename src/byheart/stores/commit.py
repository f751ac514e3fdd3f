"""Change several files so that a crash, at any point, leaves all of the changes or none.

First an intent file records the operation. Each new text is then staged beside its file, and the
old text gets a second name, so that a full disk shows before anything has changed and a rollback
needs no space. The files are replaced, and appending the ledger's line commits. An intent with no
ledger line is rolled back, except in files that someone has edited since.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from byheart.machine import stash
from byheart.machine.files import MAX_FILE_BYTES, read_within, sync_folder, write_durably
from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet, Operation, Touch
from byheart.model.item import stamp
from byheart.model.refusal import Refusal
from byheart.stores import ledger_format
from byheart.stores.ledger import Ledger

_MAX_SEPARATE_FSYNCS = 64


def read(file: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """Return a file's bytes, or None if there is no such file. Refuse one of over `limit`."""
    try:
        return read_within(file, limit)
    except (FileNotFoundError, NotADirectoryError):
        return None


def digest(data: bytes | None) -> str | None:
    """Return the hash of a file's bytes, or None for no file."""
    return None if data is None else layout.digest(data)


def operation_for(planned: ChangeSet, seq: int, actor: Actor, now: datetime) -> Operation:
    """Return the ledger's record of a planned write, as a rule with a new random `op`."""
    return Operation(
        op=planned.op or os.urandom(7).hex(),
        seq=seq,
        at=stamp(now, "microseconds"),
        by=actor.name,
        session=actor.session,
        verb=planned.verb,
        id=planned.id,
        kind=planned.kind,
        reason=planned.reason,
        undoes=planned.undoes,
        files=tuple(Touch(c.path, digest(c.before), digest(c.after)) for c in planned.changes),
    )


def intent_file(ledger: Ledger) -> Path:
    """Return the path of the file that exists only while a write is under way."""
    return ledger.local / "intent"


def _target(root: Path, file: Touch) -> Path:
    """Return the file to write. A symlink is followed, so that it stays a symlink."""
    path = root / file.path
    return path.resolve() if file.after and path.is_symlink() else path


def _staging_path(target: Path, op: str, number: int, side: str) -> Path:
    """Return the hidden name for the "old" or "new" text of an operation's nth file."""
    return target.with_name(f".{op}.{number}.{side}")


def commit(
    root: Path, ledger: Ledger, operation: Operation, changes: Sequence[Change], private: bool
) -> None:
    """Apply the changes and append the operation to the ledger. Hold the brain's lock.

    With `private`, only the owner has access to new files and folders.
    """
    op = operation.op
    sync_at_once = len(changes) > _MAX_SEPARATE_FSYNCS and hasattr(os, "sync")
    targets = [_target(root, file) for file in operation.files]
    try:
        write_durably(intent_file(ledger), ledger_format.encode(operation), private=True)
        sync_folder(ledger.local)
        texts = [data for c in changes for data in (c.before, c.after) if data is not None]
        ledger.keep_texts(op, {layout.digest(data): data for data in texts})
        folders = {target.parent for target in targets}
        for folder in folders:
            make_folder(folder, private)
        removed_by_name = {
            target.name: target
            for target, change in zip(targets, changes, strict=True)
            if change.after is None
        }
        for number, (target, change) in enumerate(zip(targets, changes, strict=True)):
            _stage(target, change, op, number, sync=not sync_at_once, private=private)
            is_new = change.before is None and change.after is not None
            if is_new and target.name in removed_by_name:
                with suppress(FileNotFoundError):  # A private file stays so when it moves.
                    shutil.copymode(
                        removed_by_name[target.name], _staging_path(target, op, number, "new")
                    )
        if sync_at_once:
            os.sync()
        for number, (target, change) in enumerate(zip(targets, changes, strict=True)):
            if read(target) != change.before:
                message = f"{change.path} was edited while it was being written."
                raise Refusal("edited_meanwhile", message, "Try again.")
            if change.after is None:
                target.replace(_staging_path(target, op, number, "old"))
            else:
                _staging_path(target, op, number, "new").replace(target)
        for folder in {*folders, *(folder.parent for folder in folders)}:
            sync_folder(folder)
        ledger.append(operation)
    except BaseException:
        with suppress(OSError):
            recover(root, ledger)
        raise
    with suppress(OSError):
        _clean_up(root, ledger, operation, committed=True)


def make_folder(folder: Path, private: bool) -> None:
    """Make a folder and any that are missing above it, with `private` for their owner alone."""
    if private:
        stash.make_private_folder(folder)
    else:
        folder.mkdir(parents=True, exist_ok=True)


def _stage(target: Path, change: Change, op: str, number: int, sync: bool, private: bool) -> None:
    """Write a file's new text beside it, and keep its old text under a second name."""
    if change.after is None:
        return
    new = _staging_path(target, op, number, "new")
    old = _staging_path(target, op, number, "old")
    write_durably(new, change.after, sync=sync, private=private)
    if change.before is not None:
        with suppress(FileNotFoundError):  # The check before replacing it reports that.
            shutil.copymode(target, new)
            try:
                os.link(target, old)
            except OSError:
                write_durably(old, change.before, sync=sync, private=private)


def recover(root: Path, ledger: Ledger) -> list[str]:
    """Clean up after an interrupted write, if there was one, and return its paths.

    A write that has no line in the ledger is rolled back.
    """
    raw = read(intent_file(ledger))
    if raw is None:
        return []
    try:
        operation = ledger_format.decode(raw)
    except (ValueError, TypeError, KeyError):  # Half written, so no file had been touched.
        intent_file(ledger).unlink()
        return []
    ledger.drop_torn_line()
    committed = ledger.operation(operation.op) is not None
    if not committed:
        _roll_back(root, operation)
        _remove_if_present(ledger.texts_file(operation.op))
    _clean_up(root, ledger, operation, committed)
    return [file.path for file in operation.files]


def _roll_back(root: Path, operation: Operation) -> None:
    """Restore each file that the operation replaced, unless someone has edited it since."""
    for number, file in enumerate(operation.files):
        target = _target(root, file)
        old = _staging_path(target, operation.op, number, "old")
        new = _staging_path(target, operation.op, number, "new")
        was_replaced = _has_digest(target, file.after) and not os.path.lexists(new)
        if not was_replaced:
            continue
        if file.before is None:
            target.unlink()
        elif os.path.lexists(old):
            old.replace(target)


def _has_digest(target: Path, wanted: str | None) -> bool:
    """Return whether the file has this hash, or for None, whether nothing is at that path.

    Something else in the file's place, such as a folder, gives False and not an error.
    """
    if not os.path.isfile(target):
        return wanted is None and not os.path.lexists(target)
    return digest(read(target)) == wanted


def _remove_if_present(file: Path) -> None:
    if os.path.lexists(file):
        file.unlink()


def _clean_up(root: Path, ledger: Ledger, operation: Operation, committed: bool) -> None:
    """Remove the staged files, any folders that are now empty, and last of all the intent."""
    emptied: set[Path] = set()
    for number, file in enumerate(operation.files):
        if file.before or not committed:
            for side in ("old", "new"):
                _remove_if_present(_staging_path(_target(root, file), operation.op, number, side))
            emptied.update(Path(file.path).parents[:-2])
    for folder in sorted(emptied, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
    intent_file(ledger).unlink()
