"""Which versions of each imported instruction file the owner knows of, on this machine."""

from __future__ import annotations

import os
import sys

from byheart.machine import places, stash

_BLOCK_BEGIN = b"<!-- byheart:begin"
_BLOCK_END = b"<!-- byheart:end -->"
_MOST_BYTES = 4 * 1024 * 1024
_MOST_VERSIONS = 20


def path_of(origin: str, project_root: str) -> str:
    """Return the path of the file that an item's `origin` names."""
    return os.path.realpath(os.path.join(project_root, os.path.expanduser(origin)))


def version_of(path: str) -> str | None:
    """Return a hash of a file's words outside any exported block, or None if it cannot be read."""
    if not os.path.isfile(path) or stash.size(path) > _MOST_BYTES:
        return None
    before, _, rest = stash.read(path).partition(_BLOCK_BEGIN)
    _, _, after = rest.partition(_BLOCK_END)
    return stash.checksum(b" ".join([*before.split(), *after.split()])).hex()


def known_versions(path: str) -> list[str]:
    """Return the version that was last imported, and those that the owner was told of since."""
    return stash.load(_state_file(path)) or []


def note_import(path: str) -> None:
    """Record that a file has just been imported as it now is."""
    if version := version_of(path):
        stash.save(_state_file(path), [version])


def note_known(path: str, version: str) -> None:
    """Record that the owner need not be told of this version again."""
    stash.save(_state_file(path), [*known_versions(path), version][-_MOST_VERSIONS:])


def _state_file(path: str) -> str:
    """Return where a file's versions are kept. Each version of Python hashes in its own way."""
    return places.state("imported", sys.implementation.cache_tag, places.key(path))
