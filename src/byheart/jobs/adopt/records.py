"""What `adopt` did for each project, kept in the client's folder so that it can be reversed."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from byheart.clients import known
from byheart.machine.files import replace_file
from byheart.model.refusal import Refusal

_FORMAT = 1
SET_ASIDE = ".before-adopt"
"""What is added to the name of a client's folder when it is set aside."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """One project's adoption. Its field names are the keys in the saved file."""

    root: str
    """The project's folder."""
    link: str
    """Where the client kept its memory."""
    target: str
    """The folder in the brain. Empty once the adoption has ended."""
    spelled: str = ""
    """The same, as the client's setting has it."""
    displaced: str | None = None
    """The user's own value of that setting, to put back when the adoption ends."""
    made_file: bool = False
    """Whether the settings file is one that `adopt` made."""
    aside: str = ""
    """Where the client's folder was put."""
    left: list[str] = field(default_factory=list)
    """The files in it that stayed out of the brain."""
    handed_back: dict[str, str] = field(default_factory=dict)
    """The digest of each lesson that the client was given a copy of when the adoption ended."""


def _file(client: str) -> Path:
    return Path(known.adapter(client).folder(os.environ), ".byheart-adopted")


def load(client: str) -> dict[str, Record]:
    """Return a client's records by the project's root. Refuses a file that cannot be read."""
    try:
        saved = json.loads(_file(client).read_bytes())
        if saved["format"] > _FORMAT:
            message = f"{_file(client)} was written by a newer byheart."
            raise Refusal("newer_format", message, "Upgrade byheart.")
        return {row["root"]: Record(**row) for row in saved["projects"]}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError, KeyError):
        fix = "Delete it, and run `byheart adopt` again in each project."
        raise Refusal("unreadable_config", f"{_file(client)} cannot be read.", fix) from None


def save(client: str, record: Record) -> None:
    """Add a project's record to a client's file, in place of any earlier one."""
    by_root = load(client) | {record.root: record}
    rows = [asdict(project) for project in by_root.values()]
    saved = json.dumps({"format": _FORMAT, "projects": rows}, indent=2)
    replace_file(_file(client), f"{saved}\n".encode())
