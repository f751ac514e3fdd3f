"""Delete digests, or take phrases out of them, leaving no copy in the index."""

from __future__ import annotations

import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace

from byheart.history import digest, withheld
from byheart.history.index import opened_index
from byheart.history.withheld import without_phrases
from byheart.machine import places
from byheart.model.refusal import Refusal
from byheart.model.secrets import holds_phrase, seal


def forget(ids: Collection[str]) -> None:
    """Delete these conversations' digests and other copies, and never read them in again."""
    with digest.lock():
        withheld.add_forgotten(ids)
        for id in ids:
            digest.path_of(id).unlink(missing_ok=True)
            shutil.rmtree(places.state("conversations", places.key(id)), ignore_errors=True)
        shutil.rmtree(places.cache("learning"), ignore_errors=True)
        _remove_copies()


def purge(texts: Collection[str]) -> None:
    """Take a purged item's texts out of every digest, and keep them out of later ones."""
    if not texts:
        return
    with digest.lock():
        known = withheld.purged_phrases()
        new = [text for text in texts if not any(holds_phrase(text, phrase) for phrase in known)]
        withheld.add_purged_phrases(filter(None, map(seal, new)))
        remove_phrases(withheld.purged_phrases())


def remove_phrases(phrases: Sequence[str]) -> None:
    """Take sealed phrases out of every digest that can be read. Hold the digests' lock."""
    ids = digest.all_ids()
    for id in ids:
        try:
            _remove_from_digest(id, phrases)
        except Refusal:
            continue  # Every listing and search names it as unreadable.
    if ids:
        _remove_copies()


def _remove_from_digest(id: str, phrases: Sequence[str]) -> None:
    header = digest.read_header(id)
    branch = without_phrases(header.branch, phrases)
    origin = without_phrases(header.origin, phrases)
    entries = (
        replace(entry, text=without_phrases(entry.text, phrases))
        for entry in digest.read_entries(id)
    )
    digest.write(replace(header, branch=branch, origin=origin), entries)


def _remove_copies() -> None:
    """Remove what is no longer in a digest from the index, and from a write that was killed."""
    digest.unfinished_file().unlink(missing_ok=True)
    with opened_index() as index:
        index.refresh()
        index.drop_deleted_terms()
