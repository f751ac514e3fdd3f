"""The bundled skills, and putting them where each client looks.

A receipt beside them holds the digest of each file as it was installed. A skill that differs from
that is the user's, and is neither replaced nor removed.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers import files
from byheart.clients.installers.files import Change
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.json_document import dig
from byheart.clients.known import adapter
from byheart.model.layout import digest
from byheart.model.refusal import Refusal

BUNDLED = Path(__file__).parents[1] / "skills"
_RECEIPT = ".byheart-skills"
_FORMAT = 1


@dataclass(frozen=True)
class Plan:
    """What installing, upgrading or removing one client's skills would do."""

    changes: tuple[Change, ...]
    """Empty when the skills are as they should be."""
    notes: tuple[str, ...]
    receipt: Change
    had_folder: bool
    """Whether the client's folder of skills was there before byheart's were."""

    @property
    def diff(self) -> str:
        """All the changes, as unified diffs."""
        return "".join(change.diff for change in self.changes)


def folder(client: str, environ: Environ) -> Path:
    """Return the folder in which a client looks for skills."""
    return Path(adapter(client).folder(environ), "skills")


def bundled_files() -> dict[str, str]:
    """Return the text of each file of byheart's skills, by its path among them."""
    paths = sorted(BUNDLED.glob("*/**/[!.]*"))
    return {
        file.relative_to(BUNDLED).as_posix(): file.read_text(encoding="utf-8")
        for file in paths
        if file.is_file() and "__pycache__" not in file.parts
    }


def _installed(root: Path, receipt: str | None) -> dict[str, str]:
    """Return the digest of each file that the receipt lists, by its path."""
    try:
        saved = json.loads(receipt or "{}")
        if saved["format"] > _FORMAT:
            message = f"{root / _RECEIPT} was written by a newer byheart."
            raise Refusal("newer_format", message, "Upgrade byheart.")
        return {
            name: saved_digest for name, saved_digest in saved["files"].items() if ".." not in name
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _had_folder(receipt: str) -> bool:
    try:
        return dig(json.loads(receipt), "had_folder") is True
    except ValueError:
        return False


def _skill_of(name: str) -> str:
    """Return the skill that a file's path belongs to."""
    return name.partition("/")[0]


def plan(client: str, environ: Environ, remove: bool = False) -> Plan:
    """Work out what installing, upgrading or removing the skills would change. Writes nothing."""
    root, bundled = folder(client, environ), bundled_files()
    receipt = files.read(root / _RECEIPT) if root.is_dir() else None
    installed = _installed(root, receipt)
    wanted = {} if remove else bundled
    changes: list[Change] = []
    notes = []
    digests: dict[str, str] = {}
    for skill in sorted({_skill_of(name) for name in (*bundled, *installed)}):
        names = sorted(name for name in {*bundled, *installed} if _skill_of(name) == skill)
        present = _unedited_files(root, names, bundled, installed)
        if present is None:
            notes.append(f"{root / skill} is your own or has your edits, so it stays as it is.")
            continue
        changes += [Change(root / name, present[name], wanted.get(name)) for name in names]
        digests |= {name: digest(wanted[name].encode()) for name in names if name in wanted}
    had_folder = root.is_dir() if receipt is None else _had_folder(receipt)
    written = None
    if digests:
        saved = {"format": _FORMAT, "files": digests, "had_folder": had_folder}
        written = json.dumps(saved, indent=2) + "\n"
    needed = tuple(change for change in changes if change.is_needed)
    return Plan(needed, tuple(notes), Change(root / _RECEIPT, receipt, written), had_folder)


def _unedited_files(
    root: Path, names: list[str], bundled: Mapping[str, str], installed: Mapping[str, str]
) -> dict[str, str | None] | None:
    """Return the present text of each of a skill's files, or None if the user has changed any."""
    if any(os.path.islink(root / part) for name in names for part in (name, _skill_of(name))):
        return None
    try:
        present = {name: files.read(root / name) for name in names}
    except Refusal:
        return None
    for name, text in present.items():
        if text is None or text == bundled.get(name):
            continue
        if installed.get(name) != digest(text.encode()):
            return None
    return present


def apply(plan: Plan) -> None:
    """Make every change or none, and leave behind no empty folder that was made for skills."""
    changes = [change for change in (*plan.changes, plan.receipt) if change.is_needed]
    files.carry_out(changes)
    root = plan.receipt.path.parent
    kept = {root} if plan.had_folder else set()
    for emptied in sorted(set(_emptied_folders(changes, root)) - kept, reverse=True):
        with contextlib.suppress(OSError):
            emptied.rmdir()


def _emptied_folders(changes: list[Change], root: Path) -> Iterator[Path]:
    """Yield the folders, up to `root`, above each file that is deleted."""
    for change in changes:
        if change.after is None:
            yield from (parent for parent in change.path.parents if parent.is_relative_to(root))
