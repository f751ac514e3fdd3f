"""Merge two machines' brains, in memory.

Where they conflict the remote's version is kept, since other machines may be using it, and this
machine's becomes a proposal. An item is followed by its id when it is retired or moved.
"""

from __future__ import annotations

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count

from byheart.jobs.sync import file_merges
from byheart.jobs.sync.clone import Clone, Tree, difference, is_file
from byheart.jobs.sync.committing import has_markers, is_shareable
from byheart.model import frontmatter, layout
from byheart.model.encoding import decode
from byheart.model.item import stamp
from byheart.model.merging import Conflict
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores import ledger_format
from byheart.stores.purge import tombstones
from byheart.verbs.proposals import WAITING

_MADE_TWICE = "two machines each made {id}, and the other one has kept the id"
_CHANGED_TWICE = "two machines changed {id} differently, and the other change was kept"
_CHANGED_AND_DROPPED = "one machine changed {id} while another retired or deleted it"
_HAS_MARKERS = "{id} came from the remote with merge conflict markers in it"


@dataclass(frozen=True)
class Disagreement:
    """A conflict that the owner has to settle."""

    id: str
    path: str
    """The path of the proposal, or of the second copy of a file that no proposal can hold."""
    cause: str


class Merge:
    """A three-way merge, done on construction. Its results are `tree` and `disagreements`.

    `ours` is this machine's tree, `theirs` is the remote's, and `base` is the last they shared.
    """

    def __init__(self, clone: Clone, base: Tree, ours: Tree, theirs: Tree, now: datetime) -> None:
        self._clone = clone
        self._now = now
        self.base = base
        self.ours = ours
        self.theirs = theirs
        self.tree: Tree = dict(ours)
        self.disagreements: list[Disagreement] = []
        self.our_paths = set(difference(base, ours))
        self.their_paths = set(difference(base, theirs))
        self.contested: set[str] = set()
        """The paths of items that both sides changed."""
        clone.load(theirs.get(path) for path in self.their_paths)
        changed_by_both = self.our_paths & self.their_paths
        clone.load(tree.get(path) for tree in (base, ours) for path in changed_by_both)
        for group in self._groups():
            self._merge(group)
        self._refuse_file_over_folder()

    def read(self, path: str, tree: Tree | None = None) -> bytes | None:
        """Return a file's bytes from a tree, by default the merged one, or None."""
        return self._clone.read((self.tree if tree is None else tree).get(path))

    def put(self, path: str, data: bytes | None) -> None:
        """Set a file in the merged tree. None deletes it."""
        if data is None:
            self.tree.pop(path, None)
        else:
            self.tree[path] = self._clone.entry(data, self.theirs.get(path) or self.ours.get(path))

    def _groups(self) -> Iterator[list[str]]:
        """Yield the paths that changed, in groups: all those of one item, or one other file."""
        by_id = defaultdict(list)
        for path in sorted(self.our_paths | self.their_paths):
            key = fold(layout.stem(path)) if _is_item(path) else f"/{path}"
            by_id[key].append(path)
        for paths in by_id.values():
            in_base, in_ours, in_theirs = (
                len(tree.keys() & paths) for tree in (self.base, self.ours, self.theirs)
            )
            # Names such as README recur from folder to folder, and are no one's id.
            is_an_id = in_base > 0 or layout.is_valid_id(layout.stem(paths[0]))
            if is_an_id and max(in_base, in_ours, in_theirs) <= 1:
                yield paths
            else:
                yield from ([path] for path in paths)

    def _merge(self, paths: list[str]) -> None:
        """Merge one group of paths into `tree`, which starts as a copy of ours."""
        if self.their_paths.isdisjoint(paths):
            return
        first = paths[0]
        trees = (self.base, self.ours, self.theirs)
        entries = [tree[path] for tree in trees for path in paths if path in tree]
        if not all(map(is_shareable, paths)):
            self._remove(paths)
        elif first.startswith(f"{ledger_format.FOLDER}/") or tombstones.is_tombstone(first):
            self._merge_record(first)
        elif not all(map(is_file, entries)):
            self._merge_links(paths)
        elif self.our_paths.isdisjoint(paths) and not self._theirs_has_markers(paths):
            for path in paths:
                self.put(path, self.read(path, self.theirs))
        elif not self._merge_by_lines(first):
            self.contested.update(paths)
            self._remove(paths)
            self._merge_item(*(_path_in(tree, paths) for tree in trees))

    def _remove(self, paths: list[str]) -> None:
        for path in paths:
            self.tree.pop(path, None)

    def _merge_links(self, paths: list[str]) -> None:
        """Take their side where a symlink or submodule is involved, unless we have a file there."""
        for path in self.their_paths.intersection(paths):
            if is_file(self.ours.get(path)):
                continue
            if path in self.theirs:
                self.tree[path] = self.theirs[path]
            else:
                self.tree.pop(path, None)

    def _refuse_file_over_folder(self) -> None:
        """Refuse if a path is both a file and a folder. Git would silently drop the file."""
        folders: set[str] = set()
        for path in self.tree:
            folders.update(path[:end] for end, character in enumerate(path) if character == "/")
        if both := folders & self.tree.keys():
            message = f"{min(both)} is a file on one machine and a folder on another."
            raise Refusal("in_the_way", message, "Rename the one here, and sync again.")

    def _theirs_has_markers(self, paths: list[str]) -> bool:
        return any(has_markers(path, self.read(path, self.theirs)) for path in paths)

    def _merge_record(self, path: str) -> None:
        """Merge a file in .ledger/, or a tombstone. The remote cannot delete one."""
        ours, theirs = self.read(path), self.read(path, self.theirs)
        if ours and theirs and (ledger_format.is_ledger(path) or path in self.our_paths):
            self.put(path, file_merges.merged_ledger_file(path, ours, theirs))
        elif theirs is not None:
            self.put(path, theirs)

    def _merge_by_lines(self, path: str) -> bool:
        """Merge a file of independent lines. Return False if it is not such a file."""
        base, ours, theirs = (self.read(path, tree) for tree in (self.base, self.ours, self.theirs))
        if not file_merges.is_list(path, base, ours, theirs):
            return False
        try:
            theirs = theirs and file_merges.without_markers(path, theirs)
            if ours in (base, theirs):
                self.put(path, theirs)
            else:
                self.put(path, file_merges.merged_list(base, ours, theirs))
        except Refusal:
            return False
        return True

    def _merge_item(
        self, base_path: str | None, our_path: str | None, their_path: str | None
    ) -> None:
        """Merge an item that both sides changed. A path is None on a side that lacks the item."""
        base = self.read(base_path or "", self.base)
        ours = self.read(our_path or "", self.ours)
        theirs = self.read(their_path or "", self.theirs)
        if their_path and theirs and has_markers(their_path, theirs):
            self.put(our_path or their_path, ours)
            self._propose_version(
                our_path or their_path, theirs, _HAS_MARKERS, to=their_path, is_new=ours is None
            )
        elif our_path and their_path and ours is not None and theirs is not None:
            self._merge_versions(base_path, our_path, their_path, base, ours, theirs)
        elif path := our_path or their_path:  # Only one side has it.
            kept = theirs if ours is None else ours
            if base_path is None or (path, kept) != (base_path, base):
                self.put(path, kept)
            if base_path and kept != base:
                self._propose_retiring(path)

    def _merge_versions(
        self,
        base_path: str | None,
        our_path: str,
        their_path: str,
        base: bytes | None,
        ours: bytes,
        theirs: bytes,
    ) -> None:
        """Merge the place and the text of a file that both sides have."""
        if our_path == layout.SETTINGS:
            kept, proposed = file_merges.merged_settings(base, ours, theirs)
            self.put(our_path, kept)
            if proposed != kept:
                self._propose_version(our_path, proposed, _CHANGED_TWICE)
            return
        ours_is_live = not _is_retired(our_path)
        theirs_is_live = not _is_retired(their_path)
        path = our_path if their_path == base_path else their_path

        # If one side retired the item while the other changed it, it stays in use for now.
        retirement_is_disputed = False
        if base_path and not _is_retired(base_path) and ours_is_live != theirs_is_live:
            live_path, live_data = (our_path, ours) if ours_is_live else (their_path, theirs)
            if live_path != base_path or live_data != base:
                retirement_is_disputed = True
                path = live_path

        try:
            moved_apart = base_path not in (None, our_path, their_path) and our_path != their_path
            if moved_apart and ours_is_live and theirs_is_live:
                raise Conflict("place")
            if base_path is None and layout.live_path(our_path) != layout.live_path(their_path):
                raise Conflict("place")
            self.put(path, file_merges.merged_text(their_path, base, ours, theirs))
            if retirement_is_disputed:
                self._propose_retiring(path)
        except Conflict:
            if base_path is None and _is_item(our_path) and not our_path.startswith("context/"):
                self._keep_both(our_path, their_path, ours, theirs)
            elif ours_is_live and not theirs_is_live:  # A retired text must not displace it.
                self.put(our_path, ours)
                self._propose_version(our_path, theirs, _CHANGED_AND_DROPPED, to=their_path)
            else:
                self.put(their_path, theirs)
                self._propose_version(their_path, ours, _CHANGED_TWICE, to=our_path)

    def _keep_both(self, our_path: str, their_path: str, ours: bytes, theirs: bytes) -> None:
        """Keep two new items that have one id. Theirs keeps the id, unless only ours is in use."""
        if _is_retired(their_path) and not _is_retired(our_path):
            kept_path, other_path, other = our_path, their_path, theirs
            self.put(our_path, ours)
        else:
            kept_path, other_path, other = their_path, our_path, ours
            self.put(their_path, theirs)
        new_path = self._unused_path_beside(other_path)
        if _is_retired(other_path):
            self.put(new_path, other)
        else:
            cause = _MADE_TWICE.format(id=layout.stem(kept_path))
            self._propose_version(new_path, other, cause, is_new=True)

    @cached_property
    def _names_in_use(self) -> set[str]:
        return {fold(layout.stem(path)) for path in (*self.ours, *self.theirs)}

    def _unused_name(self, wanted: str) -> str:
        """Reserve and return `wanted`, with a number after it if a file has that name."""
        names = (f"{wanted[: layout.MAX_ID - 4]}-{n}" if n > 1 else wanted for n in count(1))
        name = next(name for name in names if fold(name) not in self._names_in_use)
        self._names_in_use.add(fold(name))
        return name

    def _unused_path_beside(self, path: str) -> str:
        """Return a path in the same folder, with a number added to the file's name."""
        folder, name = posixpath.split(path)
        stem, ending = posixpath.splitext(name)
        self._names_in_use.add(fold(stem))
        return posixpath.join(folder, self._unused_name(stem) + ending)

    def _propose_version(
        self, path: str, data: bytes, cause: str, to: str | None = None, is_new: bool = False
    ) -> None:
        """Propose the version that was not kept, so the owner can choose it instead.

        A file that a proposal cannot hold is saved as a second copy.
        """
        text = None
        if _is_item(path) or path == layout.SETTINGS:
            with suppress(Refusal):
                text = decode(data).raw
        if text is None:
            copy = self._unused_path_beside(to or path)
            self.put(copy, data)
            name = posixpath.basename(path)
            self.disagreements.append(Disagreement(name, copy, cause.format(id=name)))
            return
        request: dict[str, object] = {"path": path}
        if to and to != path:
            request["to"] = to
        if not is_new:
            request["version"] = layout.digest(self.read(path) or b"")
        self._propose("resolve", path, request | {"lines": text.splitlines(keepends=True)}, cause)

    def _propose_retiring(self, path: str) -> None:
        if _is_item(path) and not _is_retired(path):
            request: dict[str, object] = {
                "path": path,
                "version": layout.digest(self.read(path) or b""),
            }
            self._propose("retire", path, request, _CHANGED_AND_DROPPED)

    def _propose(self, verb: str, path: str, request: dict[str, object], cause: str) -> None:
        """Add a proposal to the merged tree, and record the disagreement."""
        id = layout.stem(path)
        cause = cause.replace("{id}", posixpath.basename(path) if path == layout.SETTINGS else id)
        header = {"verb": verb, "created": stamp(self._now), "proposed_by": "sync", "cause": cause}
        request_json = json.dumps(request, indent=2, ensure_ascii=False)
        page = frontmatter.render(
            header, f"{verb.capitalize()} {id}.\n\n```json\n{request_json}\n```"
        )
        name = self._unused_name(layout.id_from(f"{verb} {id}"))
        self.put(f"{WAITING}/{name}.md", page.encode("utf-8", "replace"))
        self.disagreements.append(Disagreement(id, f"{WAITING}/{name}.md", cause))


def _path_in(tree: Tree, paths: list[str]) -> str | None:
    """Return the first of these paths that a tree has, or None."""
    return next((path for path in paths if path in tree), None)


def _is_item(path: str) -> bool:
    """Return whether a path is an item's, and no part of it is hidden."""
    return layout.is_item(path) and "/." not in f"/{path}"


def _is_retired(path: str) -> bool:
    return path.startswith("archive/")
