"""What a purge leaves behind: enough to recognise the item, and nothing to read it from."""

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
"""Stands where the item's id stood, since an id is often the first words of the text."""

_PATH = re.compile(r"\.purged/[0-9a-f]{8,32}\.json")
_LISTS = ("ids", "versions", "texts")


@dataclass(frozen=True, kw_only=True)
class Tombstone:
    op: str
    at: str
    salt: str
    ids: frozenset[str] = frozenset()
    """Salted hashes of the id and the paths of the item and its proposals."""
    versions: frozenset[str] = frozenset()
    """The digest of each version of those files, as the ledger had them."""
    texts: frozenset[str] = frozenset()
    """Salted hashes of its text, for a clone that was told the same thing separately."""

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.op}.json"

    def covers(self, id: str) -> bool:
        return self._hash(id) in self.ids

    def covers_text(self, text: str) -> bool:
        return self._hash(text) in self.texts

    def widened(
        self, ids: Iterable[str], versions: Iterable[str], texts: Iterable[str]
    ) -> Tombstone:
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
    """One that covers nothing yet."""
    return Tombstone(op=op, at=at, salt=os.urandom(16).hex())


def is_tombstone(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def encode(tombstone: Tombstone) -> bytes:
    about = {"format": FORMAT, "op": tombstone.op, "at": tombstone.at, "salt": tombstone.salt}
    lists = {name: sorted(getattr(tombstone, name)) for name in _LISTS}
    return json.dumps(about | lists, indent=1).encode() + b"\n"


def decode(path: str, data: bytes) -> Tombstone:
    try:
        kept = json.loads(data)
        if kept["format"] > FORMAT:
            message = f"{path} has format {kept['format']}; this reads {FORMAT}."
            raise Refusal("newer_format", message, "Upgrade byheart.")
        lists = {name: frozenset(map(str, kept[name])) for name in _LISTS}
        found = Tombstone(op=str(kept["op"]), at=str(kept["at"]), salt=str(kept["salt"]), **lists)
        if is_tombstone(path) and found.path == path:
            return found
    except (ValueError, TypeError, KeyError):
        pass
    fix = "Restore it from git, on the machine that changed it."
    raise Refusal("damaged_tombstone", f"{path}, the record of a purge, cannot be read.", fix)
