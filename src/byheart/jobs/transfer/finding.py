"""Find a project's instruction files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from byheart.formats import table

_CLIENTS = (
    *(".claude", ".codex", ".agents", ".gemini", ".cursor", ".github"),
    *(".windsurf", ".devin", ".clinerules", ".cline", ".kiro"),
)
_OTHER_PEOPLES = ("node_modules", "vendor", "third_party", "site-packages", "__pycache__")


def instruction_files(project_root: Path) -> list[Path]:
    """Each file that some client would load, once, under its real name where it has two."""
    found = [
        path
        for path in files_under(project_root)
        if table.format_by_place(_from(project_root, path))
    ]
    found.sort(key=lambda path: (path.is_symlink(), len(path.parts), path))
    unique: dict[str, Path] = {}
    for path in found:
        unique.setdefault(os.path.realpath(path), path)
    return list(unique.values())


def _from(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix()


def files_under(root: Path) -> Iterator[Path]:
    """Less dependencies, other checkouts and ignored folders. An ignored file may be personal."""
    ignores: dict[Path, GitIgnoreSpec] = {}
    followed = {os.path.realpath(root)}

    def enters(path: Path) -> bool:
        if path.name in _OTHER_PEOPLES or os.path.lexists(path / ".git"):
            return False
        if not any(part.lower() in _CLIENTS for part in path.relative_to(root.parent).parts):
            above = (base for base in path.parents if base in ignores)
            ignored = any(ignores[base].match_file(f"{_from(base, path)}/") for base in above)
            return not (ignored or path.name.startswith(".") or path.is_symlink())
        if path.is_symlink():  # Clients follow a link to a shared folder of rules.
            real = os.path.realpath(path)
            if real in followed or root.resolve().is_relative_to(real):
                return False
            followed.add(real)
        return True

    for top, folders, files in os.walk(root, followlinks=True):
        folder = Path(top)
        if ".gitignore" in files and (spec := _ignored(folder / ".gitignore")):
            ignores[folder] = spec
        folders[:] = sorted(name for name in folders if enters(folder / name))
        yield from (folder / name for name in sorted(files))


def _ignored(file: Path) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines())
    except (OSError, ValueError):
        return None
