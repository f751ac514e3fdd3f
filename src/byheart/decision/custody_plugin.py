"""Find changes to files that could switch off or alter byheart's plugin in a client."""

from __future__ import annotations

import contextlib
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from byheart.clients import known, plugins
from byheart.clients.installers import jsonc
from byheart.clients.installers.plugin import MARKETPLACE_FILE
from byheart.guard.effects import File
from byheart.machine.places import is_within
from byheart.model.refusal import Refusal


def records() -> list[str]:
    """Return the files, apart from their settings, in which clients keep track of the plugin."""
    clients = [name for name in known.CLIENTS if known.has_plugin(name, os.environ)]
    return [str(path) for client in clients for path in known.plugin(client).records(os.environ)]


def file_reasons(file: File, project_root: str) -> Iterator[str]:
    """Yield why the owner must approve a change to the files that a client loads as the plugin."""
    for client in known.names_with("plugin"):
        if any(_reaches(file, path) for path in _loaded_paths(client, project_root)):
            yield f"changes byheart's plugin in {known.title(client)}"


def _loaded_paths(client: str, project_root: str) -> Iterator[Path]:
    """Yield the plugin's folder and, if it is used in place, its marketplace's list."""
    with contextlib.suppress(Refusal):
        if installed := plugins.find(client, os.environ, [project_root]):
            yield installed.root
            listing = installed.root.parent / MARKETPLACE_FILE
            if listing.exists():
                yield listing


def _reaches(file: File, path: Path) -> bool:
    """Return whether a change is to this path, to something in it, or deletes a folder above it."""
    return is_within(file.path, str(path)) or (
        file.how == "delete" and is_within(str(path), file.path)
    )


def changes_entries(config: str, before: str, after: str) -> bool:
    """Return whether a change to a client's config alters what it says of byheart's plugin."""
    if "byheart@" not in before + after and config not in records():
        return False
    try:
        old = _entries(_parse(config, before))
    except ValueError:
        return False
    try:
        return old != _entries(_parse(config, after))
    except ValueError:
        return bool(old)


def _parse(config: str, text: str) -> object:
    text = text.removeprefix("\ufeff")
    if config.endswith(".toml"):
        return tomllib.loads(text)
    return {} if jsonc.is_blank(text) else jsonc.parse(text).value


def _entries(value: object, route: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], object]]:
    """Return each part of a config that is about byheart or switches all plugins off."""
    if route == ("features", "plugins"):
        return [(route, value)] if value is False else []
    is_named = isinstance(value, dict) and value.get("name") == "byheart"
    if is_named or (route and route[-1].partition("@")[0] == "byheart"):
        return [(route, value)]
    if isinstance(value, dict):
        return [found for key in sorted(value) for found in _entries(value[key], (*route, key))]
    if isinstance(value, list):
        return [found for member in value for found in _entries(member, route)]
    return []
