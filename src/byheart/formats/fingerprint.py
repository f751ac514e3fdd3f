"""How an import knows what it brought in before, and what has changed on either side since."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from byheart.formats.draft import Draft
from byheart.model.codec import read_item
from byheart.model.item import BINDING, CHECKS, TRIGGERS, Item
from byheart.model.layout import digest
from byheart.model.refusal import Refusal
from byheart.model.scope import slug

IMPRINT = "imported"
"""The field that holds a hash of the source's text and one of its fields."""

_HALF = 12
_IMPRINT = re.compile(rb"^imported: *\"?([0-9a-f]{24})\b", re.MULTILINE)
_COMMIT = re.compile(r"#[0-9a-f]{40,64}:")
_SIMILAR = 0.7
_COMPARED = 400


def _hash(text: str) -> str:
    return digest(text.strip().encode("utf-8", "replace"))[:_HALF]


def imprint(draft: Draft, item: Item) -> str:
    given = {**draft.extra, **draft.fields, "project": slug(item.project or "-"), "origin": ""}
    fields = sorted((k, list(v) if isinstance(v, tuple) else v) for k, v in given.items())
    return _hash(item.text) + _hash(repr(fields))


@dataclass(frozen=True)
class Earlier:
    """An item as the brain has it, with the imprint of its source if it has one."""

    item: Item
    data: bytes
    imprint: str

    @classmethod
    def read(cls, path: str, data: bytes, brain: str) -> Iterator[Earlier]:
        """Nothing for a file that is no item."""
        try:
            item = read_item(path, data, brain)
        except Refusal:
            return
        found = _IMPRINT.search(data)
        yield cls(item, data, found[1].decode() if found else "")

    @property
    def is_edited(self) -> bool:
        return bool(self.imprint) and not self.has_text_of(_hash(self.item.text))

    def has_text_of(self, imprint: str) -> bool:
        return self.imprint[:_HALF] == imprint[:_HALF]

    def has_fields_of(self, imprint: str) -> bool:
        return self.imprint[_HALF:] == imprint[_HALF:]


def _source(item: Item) -> tuple[str, str]:
    """A pack's file is the same file at any commit."""
    return _COMMIT.sub(":", item.origin or ""), slug(item.project or "-")


def _gist(item: Item) -> object:
    return _source(item), item.text, *(getattr(item, n) for n in ("paths", *TRIGGERS, *CHECKS))


class History:
    """Earlier imports, set against the drafts of this one."""

    def __init__(self, earlier: Iterable[Earlier], pairs: Sequence[tuple[Draft, Item]]) -> None:
        parts = [(draft, item) for draft, item in pairs if not draft.record]
        marks = {imprint(draft, item) for draft, item in parts}
        gists = {_gist(item) for _, item in parts}
        self._left: dict[tuple[str, str], list[Earlier]] = {_source(i): [] for _, i in parts}
        self._marks: set[str] = set()
        self._unmarked: set[object] = set()
        for each in earlier:
            item = each.item
            # A confirmed proposal keeps its origin and loses its imprint.
            if each.imprint:
                self._marks.add(each.imprint)
            else:
                self._unmarked.add(_gist(item))
            current = each.imprint in marks if each.imprint else _gist(item) in gists
            if not (current or item.path.startswith(("archive/", "proposals/"))):
                self._left.get(_source(item), []).append(each)

    def has(self, draft: Draft, item: Item) -> bool:
        return imprint(draft, item) in self._marks or _gist(item) in self._unmarked

    def add(self, draft: Draft, item: Item) -> None:
        self._marks.add(imprint(draft, item))

    def reworded(self, item: Item) -> Earlier | None:
        """The item that this is a new wording of. Each is given out once."""
        left = self._left[_source(item)]
        scores = [_likeness(each.item, item) for each in left]
        best = max(scores, default=0)
        return left.pop(scores.index(best)) if best >= _SIMILAR else None

    def gone(self) -> list[str]:
        return [each.item.id for left in self._left.values() for each in left]


def _likeness(old: Item, new: Item) -> float:
    if (old.kind in BINDING) != (new.kind in BINDING):
        return 0
    one, other = (i.shown if i.kind in BINDING else i.text[:_COMPARED] for i in (old, new))
    heading = one.partition(": ")[0] + ": "
    if other.startswith(heading):  # Every rule of a section shares it.
        one, other = one.removeprefix(heading), other.removeprefix(heading)
    titled = _SIMILAR if new.kind not in BINDING and new.title and old.title == new.title else 0
    matcher = SequenceMatcher(None, one, other, autojunk=False)
    return max(titled, matcher.ratio() if matcher.quick_ratio() >= _SIMILAR else 0)
