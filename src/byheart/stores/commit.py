"""Change several files so that a crash, at any point, leaves all of the changes or none.

An intent names the files. New contents are staged beside them, with a second name for the old, so
that a full disk shows before anything has changed and going back needs no space. The ledger's line
commits. An intent with no line is rolled back, except where someone has edited a file since.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from byheart.machine.files import sync_folder, write_durably
from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet, Operation, Touch
from byheart.model.item import stamp
from byheart.model.refusal import Refusal
from byheart.stores import ledger as lines
from byheart.stores.ledger import Ledger

_SYNC_ONE_BY_ONE = 64


def read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def digest(data: bytes | None) -> str | None:
    return None if data is None else layout.digest(data)


def operation_for(planned: ChangeSet, seq: int, actor: Actor, now: datetime) -> Operation:
    return Operation(
        op=os.urandom(7).hex(),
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
    return ledger.local / "intent"


def _target(root: Path, file: Touch) -> Path:
    """A link is written through, so that it stays a link."""
    path = root / file.path
    return path.resolve() if file.after and path.is_symlink() else path


def _staged(target: Path, op: str, number: int, side: str) -> Path:
    return target.with_name(f".{op}.{number}.{side}")


def commit(root: Path, ledger: Ledger, operation: Operation, changes: Sequence[Change]) -> None:
    """Call with the brain's lock held."""
    op, bulk = operation.op, len(changes) > _SYNC_ONE_BY_ONE and hasattr(os, "sync")
    targets = [_target(root, file) for file in operation.files]
    try:
        write_durably(intent_file(ledger), lines.encode(operation))
        sync_folder(ledger.local)
        sides = [data for c in changes for data in (c.before, c.after) if data is not None]
        ledger.keep_texts(op, {layout.digest(data): data for data in sides})
        folders = {target.parent for target in targets}
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        leaving = {t.name: t for t, c in zip(targets, changes, strict=True) if c.after is None}
        for number, (target, change) in enumerate(zip(targets, changes, strict=True)):
            _stage(target, change, op, number, sync=not bulk)
            if change.before is None and change.after is not None and target.name in leaving:
                with suppress(FileNotFoundError):  # A private file stays so when it moves.
                    shutil.copymode(leaving[target.name], _staged(target, op, number, "new"))
        if bulk:
            os.sync()
        for number, (target, change) in enumerate(zip(targets, changes, strict=True)):
            if read(target) != change.before:
                message = f"{change.path} was edited while it was being written."
                raise Refusal("edited_meanwhile", message, "Try again.")
            if change.after is None:
                target.replace(_staged(target, op, number, "old"))
            else:
                _staged(target, op, number, "new").replace(target)
        for folder in {*folders, *(folder.parent for folder in folders)}:
            sync_folder(folder)
        ledger.append(operation)
    except BaseException:
        with suppress(OSError):
            recover(root, ledger)
        raise
    with suppress(OSError):
        _clear(root, ledger, operation, committed=True)


def _stage(target: Path, change: Change, op: str, number: int, sync: bool) -> None:
    if change.after is None:
        return
    new, old = (_staged(target, op, number, side) for side in ("new", "old"))
    write_durably(new, change.after, sync=sync)
    if change.before is not None:
        with suppress(FileNotFoundError):  # The check before replacing it reports that.
            shutil.copymode(target, new)
            try:
                os.link(target, old)
            except OSError:
                write_durably(old, change.before, sync=sync)


def recover(root: Path, ledger: Ledger) -> list[str]:
    """Settle an open intent, if there is one, and give the paths that it concerned."""
    raw = read(intent_file(ledger))
    if raw is None:
        return []
    try:
        operation = lines.decode(raw)
    except (ValueError, TypeError, KeyError):  # Torn, so no file had been touched.
        intent_file(ledger).unlink()
        return []
    ledger.drop_torn_line()
    committed = ledger.operation(operation.op) is not None
    for number, file in enumerate(() if committed else operation.files):
        target = _target(root, file)
        old, new = (_staged(target, operation.op, number, side) for side in ("old", "new"))
        if _holds(target, file.after) and not os.path.lexists(new):
            if file.before is None:
                target.unlink()
            elif os.path.lexists(old):
                old.replace(target)
    if not committed:
        _remove(ledger.pack(operation.op))
    _clear(root, ledger, operation, committed)
    return [file.path for file in operation.files]


def _holds(target: Path, wanted: str | None) -> bool:
    """Whatever is in the way of a write, such as a folder, must not stop its recovery."""
    if not os.path.isfile(target):
        return wanted is None and not os.path.lexists(target)
    return digest(read(target)) == wanted


def _remove(file: Path) -> None:
    if os.path.lexists(file):
        file.unlink()


def _clear(root: Path, ledger: Ledger, operation: Operation, committed: bool) -> None:
    emptied: set[Path] = set()
    for number, file in enumerate(operation.files):
        if file.before or not committed:
            for side in ("old", "new"):
                _remove(_staged(_target(root, file), operation.op, number, side))
            emptied.update(Path(file.path).parents[:-2])
    for folder in sorted(emptied, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
    intent_file(ledger).unlink()
