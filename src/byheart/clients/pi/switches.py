"""What keeps Pi from loading byheart's extension: a setting, or another file beside it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from byheart.clients.installers.installer import Environ, Problem
from byheart.clients.installers.switches import FileSwitch, Switch
from byheart.clients.pi import folder

EXTENSION = Path("extensions", "byheart.js")
"""From the folder of the user's config."""
_SOLE_ENTRY_POINTS = ("index.ts", "index.js")
_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")


def switches_in(environ: Environ, project: Path | None) -> list[Switch | FileSwitch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    config = Path(folder(environ))
    full_path = (config / EXTENSION).as_posix()
    is_off_for_user = partial(_excludes, [full_path, EXTENSION.as_posix()])
    switches = [Switch(("extensions",), is_off_for_user, [config / "settings.json"])]
    if project:
        is_off_here = partial(_names_and_excludes, full_path)
        switches.append(Switch(("extensions",), is_off_here, [project / ".pi" / "settings.json"]))
    return [*switches, *_neighbours(config / EXTENSION)]


def _neighbours(extension: Path) -> Iterator[FileSwitch]:
    """Yield the files beside the extension, if it is there, that can make Pi pass it over."""
    if not os.path.exists(extension):
        return
    for path in map(extension.with_name, _SOLE_ENTRY_POINTS):
        cause = f"Pi loads {path} and no other extension in that folder."
        problem = Problem("hooks_disabled", cause, "Give that file another name.")
        yield FileSwitch(path, lambda text: True, problem)
    for path in map(extension.with_name, _IGNORE_FILES):
        cause = f"{path} keeps Pi from loading {extension.name}."
        problem = Problem("hooks_disabled", cause, f"Add the line `!{extension.name}`.")
        yield FileSwitch(path, _ignores_extension, problem)


def _ignores_extension(text: str) -> bool:
    from pathspec import GitIgnoreSpec  # The hook seldom needs it, and it is slow to import.

    try:
        return GitIgnoreSpec.from_lines(text.splitlines()).match_file(EXTENSION.name)
    except ValueError:  # One of its lines is no pattern.
        return False


def _excludes(paths: list[str], entries: object) -> bool:
    """Return whether a list leaves out the file that goes by these paths.

    `-PATH` wins over `+PATH`, which wins over `!GLOB`.
    """
    if any(path in paths for path in _marked(entries, "-")):
        return True
    if any(path in paths for path in _marked(entries, "+")):
        return False
    return any(_matches(glob, paths) for glob in _marked(entries, "!"))


def _names_and_excludes(path: str, entries: object) -> bool:
    """Return whether a project's list leaves out a file of the user's, which it must name too."""
    return path in _marked(entries, "") and _excludes([path], entries)


def _marked(entries: object, mark: str) -> list[str]:
    """Return the paths or globs in the entries that start with a mark."""
    texts = map(str, entries) if isinstance(entries, list) else ()
    marked = [text.removeprefix(mark) for text in texts if text.startswith(mark)]
    return [os.path.expanduser(text.removeprefix("./")) for text in marked]


def _matches(glob: str, paths: list[str]) -> bool:
    """Return whether a glob covers the file, by its name or by one of its paths."""
    if "/" not in glob:
        return fnmatchcase(EXTENSION.name, glob)
    return any(fnmatchcase(path, glob.replace("**/", "*")) for path in paths)
