"""Recognise what an earlier import stored, and whether it or its source has changed since."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from byheart.formats.draft import Draft
from byheart.model.codec import read_item
from byheart.model.imported import without_mark
from byheart.model.item import BINDING, CHECKS, TRIGGERS, Item
from byheart.model.layout import digest
from byheart.model.refusal import Refusal
from byheart.model.scope import slug

FINGERPRINT_KEY = "imported"
"""The frontmatter key of a fingerprint: a hash of the source's text, then one of its fields."""

_HASH_LENGTH = 12
_FINGERPRINT_LINE = re.compile(rb"^imported: *\"?([0-9a-f]{24})\b", re.MULTILINE)
_COMMIT = re.compile(r"#[0-9a-f]{40,64}:")
_MIN_SIMILARITY = 0.7
_MIN_SIMILARITY_ACROSS_FILES = 0.9
_COMPARED_LENGTH = 400


def _hash(text: str) -> str:
    return digest(text.strip().encode("utf-8", "replace"))[:_HASH_LENGTH]


def fingerprint_of(draft: Draft, item: Item) -> str:
    """Return the hash of an item's text followed by the hash of its draft's fields."""
    fields = {**draft.extra, **draft.fields, "project": slug(item.project or "-"), "origin": ""}
    pairs = sorted(
        (key, list(value) if isinstance(value, tuple) else value) for key, value in fields.items()
    )
    return _hash(item.text) + _hash(repr(pairs))


@dataclass(frozen=True)
class Earlier:
    """An item that is in the brain, with its file's bytes and its fingerprint, or "" for none."""

    item: Item
    data: bytes
    fingerprint: str

    @classmethod
    def read(cls, path: str, data: bytes, brain: str) -> Iterator[Earlier]:
        """Yield the item in a file, or nothing if the file is not an item."""
        try:
            item = read_item(path, data, brain)
        except Refusal:
            return
        match = _FINGERPRINT_LINE.search(data)
        yield cls(item, data, match[1].decode() if match else "")

    @property
    def is_edited(self) -> bool:
        """Whether its text has been changed since it was imported."""
        return bool(self.fingerprint) and not self.has_text_of(_hash(self.item.text))

    def has_text_of(self, fingerprint: str) -> bool:
        """Return whether it was imported with the text that this fingerprint stands for."""
        return self.fingerprint[:_HASH_LENGTH] == fingerprint[:_HASH_LENGTH]

    def has_fields_of(self, fingerprint: str) -> bool:
        """Return whether it was imported with the fields that this fingerprint stands for."""
        return self.fingerprint[_HASH_LENGTH:] == fingerprint[_HASH_LENGTH:]


def _source_key(item: Item) -> tuple[str, str]:
    """Return the file and the project that an item came from, leaving out a pack's commit."""
    return _COMMIT.sub(":", item.origin or ""), slug(item.project or "-")


def _content_key(item: Item) -> object:
    """Return a value that is equal for items with the same source, text, triggers and checks."""
    behaviour = (getattr(item, name) for name in ("paths", *TRIGGERS, *CHECKS))
    return _source_key(item), item.text, *behaviour


class History:
    """Matches the drafts of this import with the items that earlier imports stored."""

    def __init__(self, earlier: Iterable[Earlier], pairs: Sequence[tuple[Draft, Item]]) -> None:
        incoming = [(draft, item) for draft, item in pairs if not draft.record]
        incoming_fingerprints = {fingerprint_of(draft, item) for draft, item in incoming}
        incoming_contents = {_content_key(item) for _, item in incoming}
        self._unmatched: dict[tuple[str, str], list[Earlier]] = {
            _source_key(item): [] for _, item in incoming
        }
        """For each file being imported, the stored items that it no longer holds word for word."""
        self._by_fingerprint: dict[tuple[str | None, str], Earlier] = {}
        self._origins: set[str | None] = set()
        self._fingerprints: set[str] = set()
        self._contents: set[object] = set()
        """Stands in for the fingerprint of items without one, such as a confirmed proposal."""
        for stored in earlier:
            item = stored.item
            if stored.fingerprint:
                self._fingerprints.add(stored.fingerprint)
                is_unchanged = stored.fingerprint in incoming_fingerprints
            else:
                self._contents.add(_content_key(item))
                is_unchanged = _content_key(item) in incoming_contents
            is_in_use = not item.path.startswith(("archive/", "proposals/"))
            if is_in_use and not is_unchanged and _source_key(item) in self._unmatched:
                self._unmatched[_source_key(item)].append(stored)
            if is_in_use:
                self._by_fingerprint[item.origin, stored.fingerprint] = stored
                self._origins.add(item.origin)
        new_items = [item for draft, item in incoming if not self.has(draft, item)]
        self._rewordings = self._pair_up(new_items)

    def _pair_up(self, new_items: Sequence[Item]) -> dict[Item, Earlier]:
        """Match new items with stored ones, the most alike first, and each at most once.

        A rule may have moved to another file of the same project, if its words are much the same.
        """
        stored_items = [stored for unmatched in self._unmatched.values() for stored in unmatched]
        matches = []
        for item, stored in product(new_items, stored_items):
            file, project = _source_key(item)
            stored_file, stored_project = _source_key(stored.item)
            is_same_file = file == stored_file
            if project == stored_project and (is_same_file or item.kind in BINDING):
                least = _MIN_SIMILARITY if is_same_file else _MIN_SIMILARITY_ACROSS_FILES
                if (score := _similarity(stored.item, item)) >= least:
                    matches.append((score, item, stored))
        rewordings: dict[Item, Earlier] = {}
        for _, item, stored in sorted(matches, key=lambda match: -match[0]):
            unmatched = self._unmatched[_source_key(stored.item)]
            if item not in rewordings and stored in unmatched:
                unmatched.remove(stored)
                rewordings[item] = stored
        return rewordings

    def stored_as(self, draft: Draft, item: Item) -> Earlier | None:
        """Return the item in use that this very draft of this very file became, or None.

        A stored item is returned at most once.
        """
        return self._by_fingerprint.pop((item.origin, fingerprint_of(draft, item)), None)

    def knows_file(self, origin: str) -> bool:
        """Return whether an item in use came from this file."""
        return origin in self._origins

    def has(self, draft: Draft, item: Item) -> bool:
        """Return whether this very draft has been imported already."""
        return (
            fingerprint_of(draft, item) in self._fingerprints
            or _content_key(item) in self._contents
        )

    def add(self, draft: Draft, item: Item) -> None:
        """Count a draft as imported, so that a second copy of it is recognised."""
        self._fingerprints.add(fingerprint_of(draft, item))

    def reworded(self, item: Item) -> Earlier | None:
        """Return the stored item that this is a new wording of, or None.

        A stored item is matched at most once.
        """
        return self._rewordings.pop(item, None)

    def gone(self) -> list[Earlier]:
        """Return the stored items that their file no longer holds in any wording."""
        return [stored for unmatched in self._unmatched.values() for stored in unmatched]


def _similarity(old: Item, new: Item) -> float:
    """Return how alike two items are, from 0 to 1. Passages with one title count as similar."""
    binds = new.kind in BINDING
    if (old.kind in BINDING) != binds:
        return 0
    old_text = without_mark(old.shown) if binds else old.text[:_COMPARED_LENGTH]
    new_text = without_mark(new.shown) if binds else new.text[:_COMPARED_LENGTH]
    heading = old_text.partition(": ")[0] + ": "
    if new_text.startswith(heading):  # Every rule of a section shares it.
        old_text, new_text = old_text.removeprefix(heading), new_text.removeprefix(heading)
    elif binds and _statement(old_text) == _statement(new_text):  # It is under another heading.
        return _MIN_SIMILARITY_ACROSS_FILES
    matcher = SequenceMatcher(None, old_text, new_text, autojunk=False)
    score = matcher.ratio() if matcher.quick_ratio() >= _MIN_SIMILARITY else 0
    if not binds and new.title and old.title == new.title:
        return max(score, _MIN_SIMILARITY)
    return score


def _statement(shown: str) -> str:
    """Return a rule's text without the heading in front of it."""
    return shown.partition(": ")[2] or shown
