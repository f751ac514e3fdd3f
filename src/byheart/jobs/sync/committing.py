"""Commit the brain's changes: a commit for each operation, so that git has every text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache

from byheart.jobs.sync.clone import Clone, Commit, Tree, difference, is_file
from byheart.machine.git import fields, listed
from byheart.model import layout
from byheart.model.changes import Operation
from byheart.model.codec import CONFLICT_MARKERS
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.secrets import find_credential, redact
from byheart.stores import ledger_format
from byheart.stores.commit import read
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge.folder import HALF_WRITTEN
from byheart.verbs.proposals import is_learned

SUBJECT = "byheart: sync"
_MAX_SEPARATE_COMMITS = 2000


def has_markers(path: str, data: bytes | None) -> bool:
    """Return whether a rule or a lesson index holds git's conflict markers.

    Other files never count, since markers may be the subject of a note.
    """
    matters = path.startswith("rules/") or layout.is_lesson_index(path)
    return matters and b"<<<<<<< " in (data or b"") and bool(CONFLICT_MARKERS.search(_text(data)))


def is_shareable(path: str) -> bool:
    """Return whether sync may send or write this path.

    It may not if the path leads out of the brain or into .git, or is for this machine only.
    """
    parts = path.lower().replace("\\", "/").split("/")
    escapes = any(part.rstrip(". ") in ("", ".git", "git~1") for part in parts)
    is_local = parts[:2] == [ledger_format.FOLDER, "local"] or HALF_WRITTEN.fullmatch(parts[-1])
    return not (escapes or is_local or os.path.splitdrive(path)[0])


def uncommitted(clone: Clone) -> list[str]:
    """Return the paths that may differ from the last commit."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", ".")
    rows = fields(clone.git.run(*status))  # Each is two status letters, a space and a path.
    paths = (row[3:].removeprefix(clone.prefix) for row in rows)
    return sorted(set(filter(is_shareable, paths)))


def commit_changes(store: FolderStore, clone: Clone) -> str | None:
    """Commit the brain's files, and return the branch's commit. Hold the brain's lock."""
    head = clone.resolve("HEAD")
    paths = uncommitted(clone)
    old = clone.tree(head)
    new = _tree_on_disk(store, clone, old, paths)
    if changes := difference(old, new):
        clone.load(old.get(path) for path in changes)
        _refuse_filters(clone, changes)
        refuse_if_any([p for path in changes for p in _problems(clone, path, old, new)])
        new_head = clone.commit([head], _commits(store, clone, old, new))
        clone.move_head(head, new_head)
        head = new_head
    if paths:
        clone.refresh_index()
    return head


def _tree_on_disk(store: FolderStore, clone: Clone, old: Tree, paths: Iterable[str]) -> Tree:
    """Return the tree `old` with these paths as they are on disk.

    A proposal from `learn` is left out, and so is a new symlink. One that has replaced a committed
    file is followed.
    """
    new = dict(old)
    for path in paths:
        file = store.root / path
        was_file = is_file(old.get(path))
        is_included = file.is_file() and (was_file or not file.is_symlink())
        data = read(file) if is_included else None
        if data is None:
            if was_file:
                del new[path]
        elif not _stays_here(path, data, old):
            new[path] = clone.entry(data, old.get(path))
    return new


def _stays_here(path: str, data: bytes, old: Tree) -> bool:
    """Return whether a file is a proposal from `learn` that no commit has yet."""
    return path not in old and is_learned(path, data)


def _refuse_filters(clone: Clone, paths: Iterable[str]) -> None:
    """Refuse if git has a filter for any path. Sync runs none, and one may be encrypting it."""
    out = clone.git.run("check-attr", "--stdin", "-z", "filter", given=listed(paths))
    rows = os.fsdecode(out).split("\0")  # A path, "filter" and a value, for each path.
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
    """Return the kind of credential that a file has gained, or None.

    Only added lines count, so one that the owner has committed with git stops nothing.
    """
    if after is None or ledger_format.is_ledger(path):
        return None
    known = set(_text(before).split("\n"))
    added = (line for line in _text(after).split("\n") if line not in known)
    return find_credential("\n".join([path if before is None else "", *added]))


def _problems(clone: Clone, path: str, old: Tree, new: Tree) -> Iterator[Refusal]:
    """Yield the reasons not to commit a file: a new credential, or conflict markers."""
    after = clone.read(new.get(path))
    if credential := _new_credential(path, clone.read(old.get(path)), after):
        remedy = "Take it out"
        if layout.is_item(path):
            remedy += f", or run `byheart purge {redact(layout.stem(path))}`"
        yield Refusal(
            "credential",
            f"{redact(path)} holds what looks like {credential}, so nothing was committed.",
            f"{remedy}. If it is not a secret, commit that file with git yourself.",
        )
    if has_markers(path, after):
        message = f"{path} holds merge conflict markers, so nothing was committed."
        yield Refusal("conflict_markers", message, "Keep the lines that you want, and sync again.")


def _commits(store: FolderStore, clone: Clone, old: Tree, new: Tree) -> list[Commit]:
    """Return the commits from `old` to `new`: one for each operation, and one for the rest."""
    commits = list(_operation_commits(store, clone, old, new))
    tree = dict(old)
    for commit in commits:
        _apply(commit, tree)
    rest = difference(tree, new)
    only_ledger_is_left = all(path.startswith(f"{ledger_format.FOLDER}/") for path in rest)
    if commits and only_ledger_is_left:
        last = commits.pop()
        return [*commits, Commit(last.subject, {**last.changes, **rest})]
    return [*commits, Commit(SUBJECT, rest)]


def _apply(commit: Commit, tree: Tree) -> None:
    for path, entry in commit.changes.items():
        if entry:
            tree[path] = entry
        else:
            tree.pop(path, None)


def _operation_commits(store: FolderStore, clone: Clone, old: Tree, new: Tree) -> Iterator[Commit]:
    """Yield a commit for each uncommitted operation whose texts are safe to share.

    Another machine needs the texts between two syncs too, to show and undo what was done.
    """
    operations = _uncommitted_operations(store, clone, old, new)[-_MAX_SEPARATE_COMMITS:]
    gone = {file.path for operation in operations for file in operation.files} - new.keys()
    ignored = clone.git.ignored(gone) if gone else set()

    @cache
    def is_safe_to_commit(path: str, entry: str) -> bool:
        if entry == new.get(path):
            return True
        data = clone.read(entry)
        return not (
            _new_credential(path, clone.read(old.get(path)), data) or has_markers(path, data)
        )

    for operation in operations:
        texts = store.ledger.kept_texts(operation.op, (file.after for file in operation.files))
        changes: dict[str, str | None] = {}
        for file in operation.files:
            if file.path in ignored or (file.path not in new and _is_kept_back(store, file.path)):
                continue
            if file.after is None:
                changes[file.path] = None
            elif file.after in texts and not _stays_here(file.path, texts[file.after], old):
                changes[file.path] = clone.entry(texts[file.after], old.get(file.path))
        if changes and all(
            is_safe_to_commit(path, entry) for path, entry in changes.items() if entry
        ):
            # It names no item, since an id can hold part of a secret.
            yield Commit(f"byheart: {operation.verb} {operation.op}", changes)


def _is_kept_back(store: FolderStore, path: str) -> bool:
    """Return whether a path is missing from the new tree on purpose, and was not deleted."""
    return not is_shareable(path) or os.path.lexists(store.root / path)


def _uncommitted_operations(
    store: FolderStore, clone: Clone, old: Tree, new: Tree
) -> list[Operation]:
    """Return this clone's operations that the ledger has in `new` and not in `old`."""
    own_file = f"{ledger_format.FOLDER}/{store.ledger.own_file.name}"

    def operations_in(tree: Tree) -> list[Operation]:
        lines = ledger_format.read_lines(clone.read(tree.get(own_file)) or b"")
        return [operation for _, operation in lines if operation]

    committed = {operation.op for operation in operations_in(old)}
    return [operation for operation in operations_in(new) if operation.op not in committed]
