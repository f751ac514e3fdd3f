"""Commit what has changed in the brain: a commit for each operation, so that git has every text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

from byheart.jobs.sync.clone import Clone, Commit, Tree, difference, is_file
from byheart.machine.git import fields, listed
from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.secrets import find_credential, redact
from byheart.stores import commit as on_disk
from byheart.stores import ledger
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge.folder import HALF_WRITTEN

SUBJECT = "byheart: sync"
_OPERATIONS_REPLAYED = 2000
_MARKERS = re.compile(r"^<{7} .*^={7}\s*$.*^>{7} ", re.MULTILINE | re.DOTALL)


def has_markers(path: str, data: bytes | None) -> bool:
    """Elsewhere they may be the subject of a note."""
    matters = path.startswith("rules/") or layout.is_lesson_index(path)
    return matters and b"<<<<<<< " in (data or b"") and bool(_MARKERS.search(_text(data)))


def is_shareable(path: str) -> bool:
    parts = path.lower().replace("\\", "/").split("/")
    escapes = any(part.rstrip(". ") in ("", ".git", "git~1") for part in parts)
    is_local = parts[:2] == [ledger.FOLDER, "local"] or HALF_WRITTEN.fullmatch(parts[-1])
    return not (escapes or is_local or os.path.splitdrive(path)[0])


def uncommitted(clone: Clone) -> list[str]:
    """Paths that may differ from the last commit."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", ".")
    paths = (row[3:].removeprefix(clone.prefix) for row in fields(clone.git.run(*status)))
    return sorted(set(filter(is_shareable, paths)))


def commit_changes(store: FolderStore, clone: Clone) -> str | None:
    """Call with the brain's lock held. Gives the commit that the branch is then at."""
    head, paths = clone.resolve("HEAD"), uncommitted(clone)
    old = clone.tree(head)
    new = _as_on_disk(store, clone, old, paths)
    if changes := difference(old, new):
        clone.load(old.get(path) for path in changes)
        _refuse_filters(clone, changes)
        refuse_if_any([p for path in changes for p in _problems(clone, path, old, new)])
        made = clone.commit([head], list(_commits(store, clone, old, new)))
        clone.move_head(head, made)
        head = made
    if paths:
        clone.refresh_index()
    return head


def _as_on_disk(store: FolderStore, clone: Clone, old: Tree, paths: Iterable[str]) -> Tree:
    """A new symlink stays here. One that stands for a committed file is read through."""
    new = dict(old)
    for path in paths:
        file, was_file = store.root / path, is_file(old.get(path))
        data = (
            on_disk.read(file) if file.is_file() and (was_file or not file.is_symlink()) else None
        )
        if data is not None:
            new[path] = clone.entry(data, old.get(path))
        elif was_file:
            del new[path]
    return new


def _refuse_filters(clone: Clone, paths: Iterable[str]) -> None:
    """Files are committed as they are, which must not defeat someone's encryption."""
    out = clone.git.run("check-attr", "--stdin", "-z", "filter", given=listed(paths))
    rows = os.fsdecode(out).split("\0")
    for path, value in zip(rows[::3], rows[2::3], strict=False):
        if value not in ("unspecified", "unset"):
            message = f"Git is set to pass {path} through the filter {value}, and sync runs none."
            raise Refusal("git_filter", message, "Drop the filter, or use git itself.")


def _text(data: bytes | None) -> str:
    try:
        return decode(data or b"").text
    except Refusal:
        return ""


def _new_credential(path: str, before: bytes | None, after: bytes | None) -> str | None:
    """Only added lines count, so one that the owner has committed with git stops nothing."""
    if after is None or ledger.is_ledger(path):
        return None
    known = set(_text(before).split("\n"))
    added = (line for line in _text(after).split("\n") if line not in known)
    return find_credential("\n".join([path if before is None else "", *added]))


def _problems(clone: Clone, path: str, old: Tree, new: Tree) -> Iterator[Refusal]:
    after = clone.read(new.get(path))
    if sort := _new_credential(path, clone.read(old.get(path)), after):
        purge = f", or run `byheart purge {redact(layout.stem(path))}`" * layout.is_item(path)
        yield Refusal(
            "credential",
            f"{redact(path)} holds what looks like {sort}, so nothing was committed.",
            f"Take it out{purge}. If it is no secret, commit that file with git yourself.",
        )
    if has_markers(path, after):
        message = f"{path} holds merge conflict markers, so nothing was committed."
        yield Refusal("conflict_markers", message, "Keep the lines that you want, and sync again.")


def _commits(store: FolderStore, clone: Clone, old: Tree, new: Tree) -> Iterator[Commit]:
    steps, reached = list(_replayed(store, clone, old, new)), dict(old)
    for step in steps:
        reached = _after(reached, step)
    rest = difference(reached, new)
    if steps and all(path.startswith(f"{ledger.FOLDER}/") for path in rest):
        last = steps.pop()
        yield from (*steps, Commit(last.subject, {**last.changes, **rest}))
    else:
        yield from (*steps, Commit(SUBJECT, rest))


def _after(tree: Tree, commit: Commit) -> Tree:
    for path, entry in commit.changes.items():
        if entry:
            tree[path] = entry
        else:
            tree.pop(path, None)
    return tree


def _replayed(store: FolderStore, clone: Clone, old: Tree, new: Tree) -> Iterator[Commit]:
    """Another machine needs the texts between two syncs too, to show and undo what was done."""
    operations = _unshared(store, clone, old, new)[-_OPERATIONS_REPLAYED:]
    gone = {file.path for operation in operations for file in operation.files} - new.keys()
    ignored = clone.git.ignored(gone) if gone else set()

    @cache
    def is_fit(path: str, entry: str) -> bool:
        if entry == new.get(path):
            return True
        data = clone.read(entry)
        return not (
            _new_credential(path, clone.read(old.get(path)), data) or has_markers(path, data)
        )

    for operation in operations:
        texts = store.ledger.kept_texts(operation.op, (file.after for file in operation.files))
        changes = {
            file.path: file.after and clone.entry(texts[file.after], old.get(file.path))
            for file in operation.files
            if (file.after is None or file.after in texts) and file.path not in ignored
            if file.path in new or not _is_kept_back(store, file.path)
        }
        if changes and all(is_fit(path, entry) for path, entry in changes.items() if entry):
            # It names no item, since an id can hold part of a secret.
            yield Commit(f"byheart: {operation.verb} {operation.op}", changes)


def _is_kept_back(store: FolderStore, path: str) -> bool:
    return not is_shareable(path) or os.path.lexists(store.root / path)


def _unshared(store: FolderStore, clone: Clone, old: Tree, new: Tree) -> list[Operation]:
    own = f"{ledger.FOLDER}/{store.ledger.own_file.name}"
    before, after = (
        [
            operation
            for _, operation in ledger.read_lines(clone.read(tree.get(own)) or b"")
            if operation
        ]
        for tree in (old, new)
    )
    shared = {operation.op for operation in before}
    return [operation for operation in after if operation.op not in shared]
