"""The families of package managers in `ecosystems.toml`, and how each names a package."""

from __future__ import annotations

import functools
import os
import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

from byheart.guard.globs import fits_glob


class Ecosystem:
    """One table of `ecosystems.toml`, whose head explains the keys."""

    def __init__(self, table: dict[str, Any]) -> None:
        self.installs: list[str] = table["installs"]
        self.members: list[str] = table.get("members", [])
        self.targets: list[str] = table.get("targets", [])
        self.given: list[str] = table.get("given", [])
        self.manifests: dict[str, str] = table["manifests"]
        self.folders: list[str] = table.get("folders", [])
        self._shared: list[str] = table.get("shared", [])
        self._divider: str = table.get("divider", "")
        self._name_patterns: list[str] = table["names"]
        self._separators: str = table.get("separators", "")
        self._is_nested: bool = table.get("nested", False)

    def packages_in(self, specs: Iterable[str]) -> set[str]:
        """Return the packages that operands or requirements name, without versions or extras."""
        packages = set()
        for spec in specs:
            matches = (re.match(pattern, spec.strip()) for pattern in self._name_patterns)
            match = next(filter(None, matches), None)
            if match and match[1]:
                packages.add(self._normalised(match[1]))
        return packages

    def is_among(self, package: str, globs: Collection[str]) -> bool:
        """Return whether one of these names or globs, as anyone spells them, has a package."""
        parts = package.split(self._divider) if self._divider else []
        for glob in map(self._normalised, globs):
            if any(fits_glob(part, glob) for part in parts):
                return True
            if fits_glob(package, glob) or (self._is_nested and fits_glob(package, f"{glob}/*")):
                return True
        return False

    def reader_of(self, path: str) -> str | None:
        """Return the name of the reader of a file, or None if it is none of these manifests."""
        segments = path.split(os.sep)
        for glob, reader in self.manifests.items():
            ending = "/".join(segments[-1 - glob.count("/") :])
            if fits_glob(ending, glob):
                return reader
        return None

    def is_shared(self, path: str) -> bool:
        """Return whether a manifest may declare packages for those in the folders below it."""
        return any(fits_glob(os.path.basename(path), glob) for glob in self._shared)

    def _normalised(self, name: str) -> str:
        if self._separators:
            name = re.sub(f"[{re.escape(self._separators)}]+", "-", name)
        return name.lower()


@functools.cache
def ecosystems() -> list[Ecosystem]:
    """Return every ecosystem."""
    with open(os.path.join(os.path.dirname(__file__), "ecosystems.toml"), "rb") as file:
        return [Ecosystem(table) for table in tomllib.load(file).values()]
