"""Find a project's instruction files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from pathspec import GitIgnoreSpec

from byheart.formats import table
from byheart.machine.files import read_within
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

_CLIENT_FOLDERS = (
    *(".claude", ".codex", ".agents", ".gemini", ".cursor", ".github"),
    *(".windsurf", ".devin", ".clinerules", ".cline", ".kiro"),
)
_DEPENDENCY_FOLDERS = ("node_modules", "vendor", "third_party", "site-packages", "__pycache__")


def instruction_files(project_root: Path) -> list[Path]:
    """Return each file that some client would load, links last."""
    paths = [
        path
        for path in files_under(project_root)
        if table.format_by_place(_relative(project_root, path))
    ]
    return sorted(paths, key=lambda path: (path.is_symlink(), len(path.parts), path))


def _relative(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix()


def files_under(root: Path) -> Iterator[Path]:
    """Yield the files under a folder, but not in dependencies, other checkouts or ignored folders.

    An ignored file is still yielded, since personal instruction files are usually ignored.
    """
    ignores: dict[Path, GitIgnoreSpec] = {}
    followed: set[tuple[str, tuple[str, ...]]] = set()  # A link's target, and the folder it covers.

    def should_enter(path: Path) -> bool:
        if path.name in _DEPENDENCY_FOLDERS or os.path.lexists(path / ".git"):
            return False
        parts = path.relative_to(root.parent).parts
        in_client_folder = any(part.lower() in _CLIENT_FOLDERS for part in parts)
        if not in_client_folder:
            above = (base for base in path.parents if base in ignores)
            ignored = any(ignores[base].match_file(f"{_relative(base, path)}/") for base in above)
            return not (ignored or path.name.startswith(".") or path.is_symlink())
        if path.is_symlink():  # Clients follow a link to a shared folder of rules.
            real = os.path.realpath(path)
            covered = tuple(takewhile(lambda part: part.lower() not in _CLIENT_FOLDERS, parts))
            if (real, covered) in followed or root.resolve().is_relative_to(real):
                return False
            followed.add((real, covered))
        return True

    for top, folders, files in os.walk(root, followlinks=True):
        folder = Path(top)
        if ".gitignore" in files and (spec := _read_gitignore(folder / ".gitignore")):
            ignores[folder] = spec
        folders[:] = sorted(name for name in folders if should_enter(folder / name))
        yield from (folder / name for name in sorted(files))


def _read_gitignore(file: Path) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines(decode(read_within(file)).text.splitlines())
    except (OSError, ValueError, Refusal):
        return None
