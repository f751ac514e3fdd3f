"""Merge two machines' brains, in memory.

Where they truly disagree the remote's side stands, since other machines may be using it, and this
machine's waits as a proposal. An item is followed by its id when it is retired or moved.
"""

from __future__ import annotations

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count

from byheart.jobs.sync import files
from byheart.jobs.sync.clone import Clone, Tree, difference, is_file
from byheart.jobs.sync.committing import has_markers, is_shareable
from byheart.model import frontmatter, layout
from byheart.model.encoding import decode
from byheart.model.item import stamp
from byheart.model.merging import Conflict
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores import ledger
from byheart.stores.purge import tombstones
from byheart.verbs.proposals import WAITING

_MADE_TWICE = "two machines each made {id}, and the other one has kept the id"
_CHANGED_TWICE = "two machines changed {id} differently, and the other change stands"
_CHANGED_AND_DROPPED = "one machine changed {id} while another retired or deleted it"
_MARKED = "{id} came from the remote with merge conflict markers in it"


@dataclass(frozen=True)
class Disagreement:
    id: str
    path: str
    """Of the proposal, or of the second copy of a file that no proposal can hold."""
    cause: str


class Merge:
    def __init__(self, clone: Clone, base: Tree, ours: Tree, theirs: Tree, now: datetime) -> None:
        self._clone, self._now = clone, now
        self.base, self.ours, self.theirs = base, ours, theirs
        self.tree: Tree = dict(ours)
        self.disagreements: list[Disagreement] = []
        self.our_paths = set(difference(base, ours))
        self.their_paths = set(difference(base, theirs))
        self.contested: set[str] = set()
        """The places of items that both sides changed."""
        clone.load(theirs.get(path) for path in self.their_paths)
        clone.load(t.get(p) for t in (base, ours) for p in self.our_paths & self.their_paths)
        for group in self._groups():
            self._merge(group)
        self._refuse_file_over_folder()

    def read(self, path: str, tree: Tree | None = None) -> bytes | None:
        return self._clone.read((self.tree if tree is None else tree).get(path))

    def put(self, path: str, data: bytes | None) -> None:
        if data is None:
            self.tree.pop(path, None)
        else:
            self.tree[path] = self._clone.entry(data, self.theirs.get(path) or self.ours.get(path))

    def _groups(self) -> Iterator[list[str]]:
        """The paths that changed, with those of one item together."""
        by_id = defaultdict(list)
        for path in sorted(self.our_paths | self.their_paths):
            by_id[fold(layout.stem(path)) if _is_item(path) else f"/{path}"].append(path)
        for paths in by_id.values():
            sides = [
                [p for p in paths if p in tree] for tree in (self.base, self.ours, self.theirs)
            ]
            # Names such as README recur from folder to folder, and are no one's id.
            is_one = bool(sides[0]) or layout.is_valid_id(layout.stem(paths[0]))
            if is_one and all(len(side) <= 1 for side in sides):
                yield paths
            else:
                yield from ([path] for path in paths)

    def _merge(self, paths: list[str]) -> None:
        path, trees = paths[0], (self.base, self.ours, self.theirs)
        if self.their_paths.isdisjoint(paths):
            return
        if not all(map(is_shareable, paths)):
            for each in paths:
                self.tree.pop(each, None)
        elif path.startswith(f"{ledger.FOLDER}/") or tombstones.is_tombstone(path):
            self._merge_record(path)
        elif not all(is_file(tree[p]) for tree in trees for p in paths if p in tree):
            for each in self.their_paths.intersection(paths):
                if each in self.theirs and not is_file(self.ours.get(each)):
                    self.tree[each] = self.theirs[each]
                elif not is_file(self.ours.get(each)):
                    self.tree.pop(each, None)
        elif self.our_paths.isdisjoint(paths) and not self._is_marked(paths):
            for each in paths:
                self.put(each, self.read(each, self.theirs))
        elif not self._merge_by_lines(path):
            self.contested.update(paths)
            for each in paths:
                self.tree.pop(each, None)
            self._merge_item(*(next((p for p in paths if p in tree), None) for tree in trees))

    def _refuse_file_over_folder(self) -> None:
        """Git would keep the folder, and drop the file unseen."""
        folders = {p[:n] for p in self.tree for n, letter in enumerate(p) if letter == "/"}
        if both := folders & self.tree.keys():
            message = f"{min(both)} is a file on one machine and a folder on another."
            raise Refusal("in_the_way", message, "Rename the one here, and sync again.")

    def _is_marked(self, paths: list[str]) -> bool:
        return any(has_markers(path, self.read(path, self.theirs)) for path in paths)

    def _merge_record(self, path: str) -> None:
        ours, theirs = self.read(path), self.read(path, self.theirs)
        if ours and theirs and (ledger.is_ledger(path) or path in self.our_paths):
            self.put(path, files.merged_record(path, ours, theirs))
        elif theirs is not None:
            self.put(path, theirs)

    def _merge_by_lines(self, path: str) -> bool:
        base, ours, theirs = (self.read(path, t) for t in (self.base, self.ours, self.theirs))
        if not files.is_list(path, base, ours, theirs):
            return False
        try:
            theirs = theirs and files.without_markers(path, theirs)
            self.put(
                path, theirs if ours in (base, theirs) else files.merged_list(base, ours, theirs)
            )
        except Refusal:
            return False
        return True

    def _merge_item(self, was: str | None, here: str | None, there: str | None) -> None:
        """Each is where the item is on that side, if it is there at all."""
        base = self.read(was or "", self.base)
        ours, theirs = self.read(here or "", self.ours), self.read(there or "", self.theirs)
        if there and theirs and has_markers(there, theirs):
            self.put(here or there, ours)
            self._offer(here or there, theirs, _MARKED, to=there, is_new=ours is None)
        elif here and there and ours is not None and theirs is not None:
            self._merge_versions(was, here, there, base, ours, theirs)
        elif path := here or there:
            kept = theirs if ours is None else ours
            if was is None or (path, kept) != (was, base):
                self.put(path, kept)
            if was and kept != base:
                self._offer_to_retire(path)

    def _merge_versions(
        self, was: str | None, here: str, there: str, base: bytes | None, ours: bytes, theirs: bytes
    ) -> None:
        if here == layout.SETTINGS:
            standing, waiting = files.merged_settings(base, ours, theirs)
            self.put(here, standing)
            if waiting != standing:
                self._offer(here, waiting, _CHANGED_TWICE)
            return
        path = here if there == was else there
        live = [(p, data) for p, data in ((here, ours), (there, theirs)) if not _is_retired(p)]
        is_disputed = was and len(live) == 1 and not _is_retired(was) and live[0] != (was, base)
        path = live[0][0] if is_disputed else path
        try:
            if len({was, here, there} - {None}) == 3 and len(live) == 2:
                raise Conflict("place")
            if was is None and layout.live_path(here) != layout.live_path(there):
                raise Conflict("place")
            self.put(path, files.merged_text(there, base, ours, theirs))
            if is_disputed:
                self._offer_to_retire(path)
        except Conflict:
            if was is None and _is_item(here) and not here.startswith("context/"):
                self._keep_both(here, there, ours, theirs)
            elif len(live) == 1 and live[0][0] == here:  # The retired text must not displace it.
                self.put(here, ours)
                self._offer(here, theirs, _CHANGED_AND_DROPPED, to=there)
            else:
                self.put(there, theirs)
                self._offer(there, ours, _CHANGED_TWICE, to=here)

    def _keep_both(self, here: str, there: str, ours: bytes, theirs: bytes) -> None:
        if _is_retired(there) and not _is_retired(here):
            here, there, ours, theirs = there, here, theirs, ours
        self.put(there, theirs)
        if _is_retired(here):
            self.put(self._beside(here), ours)
        else:
            cause = _MADE_TWICE.format(id=layout.stem(there))
            self._offer(self._beside(here), ours, cause, is_new=True)

    @cached_property
    def _taken(self) -> set[str]:
        return {fold(layout.stem(path)) for path in (*self.ours, *self.theirs)}

    def _free(self, wanted: str) -> str:
        names = (f"{wanted[: layout.MAX_ID - 4]}-{n}" if n > 1 else wanted for n in count(1))
        name = next(name for name in names if fold(name) not in self._taken)
        self._taken.add(fold(name))
        return name

    def _beside(self, path: str) -> str:
        folder, name = posixpath.split(path)
        stem, ending = posixpath.splitext(name)
        self._taken.add(fold(stem))
        return posixpath.join(folder, self._free(stem) + ending)

    def _offer(
        self, path: str, data: bytes, cause: str, to: str | None = None, is_new: bool = False
    ) -> None:
        """Keep the side that does not stand, for the owner to take in place of the other."""
        try:
            text = decode(data).raw if _is_item(path) or path == layout.SETTINGS else None
        except Refusal:
            text = None
        if text is None:
            self.put(copy := self._beside(to or path), data)
            name = posixpath.basename(path)
            self.disagreements.append(Disagreement(name, copy, cause.format(id=name)))
            return
        request: dict[str, object] = {"path": path} | ({"to": to} if to and to != path else {})
        if not is_new:
            request["version"] = layout.digest(self.read(path) or b"")
        self._propose("resolve", path, request | {"lines": text.splitlines(keepends=True)}, cause)

    def _offer_to_retire(self, path: str) -> None:
        if _is_item(path) and not _is_retired(path):
            request: dict[str, object] = {
                "path": path,
                "version": layout.digest(self.read(path) or b""),
            }
            self._propose("retire", path, request, _CHANGED_AND_DROPPED)

    def _propose(self, verb: str, path: str, request: dict[str, object], cause: str) -> None:
        id = layout.stem(path)
        cause = cause.replace("{id}", posixpath.basename(path) if path == layout.SETTINGS else id)
        about = {"verb": verb, "created": stamp(self._now), "proposed_by": "sync", "cause": cause}
        held = json.dumps(request, indent=2, ensure_ascii=False)
        page = frontmatter.render(about, f"{verb.capitalize()} {id}.\n\n```json\n{held}\n```")
        name = self._free(layout.id_from(f"{verb} {id}"))
        self.put(f"{WAITING}/{name}.md", page.encode("utf-8", "replace"))
        self.disagreements.append(Disagreement(id, f"{WAITING}/{name}.md", cause))


def _is_item(path: str) -> bool:
    return layout.is_item(path) and "/." not in f"/{path}"


def _is_retired(path: str) -> bool:
    return path.startswith("archive/")
