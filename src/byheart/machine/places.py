"""The platform's folders for config, cache, state and data.

They are the ones that `platformdirs` gives, which is too slow to import on the hook's path.
"""

from __future__ import annotations

import os
import sys

CONFIG = "config.toml"
"""This machine's settings, in the config folder."""
BRAIN_SETTINGS = "byheart.toml"
"""A brain's settings, at its root."""


def home() -> str:
    """Return the user's home folder."""
    return os.path.expanduser("~")


def _folder(variable: str, linux: str, mac: str, windows: str = "") -> str:
    chosen = os.environ.get(variable, "")
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.join(home(), "AppData", "Local")
        return os.path.normpath(os.path.join(base, "byheart", windows))
    if os.path.isabs(chosen):
        return os.path.join(chosen, "byheart")
    return os.path.join(home(), mac if sys.platform == "darwin" else linux, "byheart")


def config(*parts: str) -> str:
    """Return a path in byheart's config folder."""
    folder = _folder("XDG_CONFIG_HOME", ".config", "Library/Application Support")
    return os.path.join(folder, *parts)


def cache(*parts: str) -> str:
    """Return a path in byheart's cache folder, where everything can be rebuilt."""
    return os.path.join(_folder("XDG_CACHE_HOME", ".cache", "Library/Caches", "Cache"), *parts)


def state(*parts: str) -> str:
    """Return a path in byheart's state folder, which holds what this machine alone knows."""
    folder = _folder("XDG_STATE_HOME", ".local/state", "Library/Application Support")
    return os.path.join(folder, *parts)


def data(*parts: str) -> str:
    """Return a path in byheart's data folder, which holds what is the owner's but in no brain."""
    folder = _folder("XDG_DATA_HOME", ".local/share", "Library/Application Support")
    return os.path.join(folder, *parts)


def key(text: str) -> str:
    """Return a short, safe file name that stands for a path or any other text."""
    number = int.from_bytes(text.encode("utf-8", "surrogatepass"), "big")
    readable = "".join(c for c in os.path.basename(text)[:24] if c.isascii() and c.isalnum())
    return f"{readable}-{number % 0xD6E8FEB86659FD93:016x}"


def index_file(root: str) -> str:
    """Return the path of the search index of the brain at `root`."""
    return cache("brains", key(root), "index.sqlite")


def lesson_paths_file() -> str:
    """Return the path of the small file that sums up the `paths` of every brain's lessons."""
    return cache("lesson-paths")


def absolute(path: str) -> str:
    """Return a path made absolute, with `~` expanded."""
    return os.path.abspath(os.path.expanduser(path))


def inside(path: str, folder: str) -> str | None:
    """Return a path relative to `folder`, with `/` between its parts, or None if outside it."""
    if path == folder:
        return ""
    prefix = folder.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def is_inside(path: str, folder: str) -> bool:
    """Return whether a path is at or under a folder, as written. It does not look at the disk."""
    return inside(path, folder) is not None


def is_within(path: str, *folders: str) -> bool:
    """Return whether a path is at or under any folder, as written or with links resolved."""
    if any(is_inside(path, folder) for folder in folders):
        return True
    real = os.path.realpath(path)
    return any(is_inside(real, os.path.realpath(folder)) for folder in folders)


def machine_folders() -> list[str]:
    """Return the folders of this machine's settings and state, and of the installed program."""
    folders = [config(), state()]
    package = os.path.dirname(os.path.dirname(__file__))
    if "site-packages" in package:  # A checkout is there to be edited.
        folders.append(package)
    return folders


def has_git(root: str) -> bool:
    """Return whether a project's root is that of a git checkout, and not a plain folder."""
    return os.path.exists(os.path.join(root, ".git"))
