"""Tombstones: what a purge leaves, enough to recognise the item but not to read it."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from byheart.model.refusal import Refusal
from byheart.model.scope import fold

FOLDER = ".purged"
FORMAT = 1
PURGED = "purged"
"""The word that replaces a purged item's id, since an id is often the first words of the text."""

_PATH = re.compile(r"\.purged/[0-9a-f]{8,32}\.json")
_LISTS = ("ids", "versions", "texts")


@dataclass(frozen=True, kw_only=True)
class Tombstone:
    """The record of one purge. It is synced, so that other clones destroy the item too."""

    op: str
    at: str
    salt: str
    ids: frozenset[str] = frozenset()
    """Salted hashes of the id and the paths of the item and its proposals."""
    versions: frozenset[str] = frozenset()
    """The digest of each version of those files, as the ledger had them."""
    texts: frozenset[str] = frozenset()
    """Salted hashes of its text, to find a copy that another clone stored under the same id."""

    @property
    def path(self) -> str:
        """Where the tombstone is stored in the brain."""
        return f"{FOLDER}/{self.op}.json"

    def covers(self, id: str) -> bool:
        """Return whether this id or path was purged."""
        return self._hash(id) in self.ids

    def covers_text(self, text: str) -> bool:
        """Return whether this text was purged. Case and spacing do not matter."""
        return self._hash(text) in self.texts

    def widened(
        self, ids: Iterable[str], versions: Iterable[str], texts: Iterable[str]
    ) -> Tombstone:
        """Return a tombstone that also covers these ids, versions and texts."""
        return replace(
            self,
            ids=self.ids.union(map(self._hash, ids)),
            versions=self.versions.union(versions),
            texts=self.texts.union(map(self._hash, texts)),
        )

    def _hash(self, text: str) -> str:
        salted = f"{self.salt}{' '.join(fold(text).split())}"
        return hashlib.sha256(salted.encode("utf-8", "replace")).hexdigest()[:32]


def new(op: str, at: str) -> Tombstone:
    """Return a tombstone that covers nothing yet."""
    return Tombstone(op=op, at=at, salt=os.urandom(16).hex())


def is_tombstone(path: str) -> bool:
    """Return whether a path in a brain is a tombstone's."""
    return bool(_PATH.fullmatch(path))


def encode(tombstone: Tombstone) -> bytes:
    """Return the bytes of a tombstone's file."""
    header = {"format": FORMAT, "op": tombstone.op, "at": tombstone.at, "salt": tombstone.salt}
    lists = {name: sorted(getattr(tombstone, name)) for name in _LISTS}
    return json.dumps(header | lists, indent=1).encode() + b"\n"


def decode(path: str, data: bytes) -> Tombstone:
    """Parse a tombstone's file. Refuse if it is damaged, misnamed or from a later release."""
    try:
        stored = json.loads(data)
        if stored["format"] > FORMAT:
            message = f"{path} has format {stored['format']}; this release reads {FORMAT}."
            raise Refusal("newer_format", message, "Upgrade byheart.")
        lists = {name: frozenset(map(str, stored[name])) for name in _LISTS}
        tombstone = Tombstone(
            op=str(stored["op"]), at=str(stored["at"]), salt=str(stored["salt"]), **lists
        )
        if is_tombstone(path) and tombstone.path == path:
            return tombstone
    except (ValueError, TypeError, KeyError):
        pass
    fix = "Restore it from git, on the machine that changed it."
    raise Refusal("damaged_tombstone", f"{path}, the record of a purge, cannot be read.", fix)
