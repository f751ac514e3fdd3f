"""The name of the ledger file that this machine appends to.

A brain's `local/` folder holds a random name. Git leaves that folder behind, but a tool such as
Dropbox copies it, so it also says which machine the name belongs to. Any other machine adds its
own id to the name.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from byheart.machine import places, stash
from byheart.machine.files import replace_private_file
from byheart.model import layout

_ID_LENGTH = 12


def clone_name(local: Path) -> str:
    """Return this machine's name in the ledger whose `local/` folder is given.

    The random part is chosen on first use, and again if the note of it is damaged.
    """
    name = stash.utf8_text(stash.read(str(local / "clone"))).strip()
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        name = os.urandom(6).hex()
        replace_private_file(local / "clone", name.encode())
    machine = _machine_id()
    if machine and _first_line(str(local / "machine"), machine) not in (machine, ""):
        return f"{name}-{machine}"
    return name


def _machine_id() -> str:
    """Return this machine's random id, or "" if it has none and none can be saved.

    It is kept with the data, so that clearing the state folder costs no `undo`.
    """
    line = _first_line(places.data("machine"), os.urandom(16).hex())
    return layout.digest(line.encode())[:_ID_LENGTH] if line else ""


def _first_line(path: str, default: str) -> str:
    """Return a file's first line, after adding `default` if it has none. "" if that fails.

    Processes that add theirs at the same moment all read the same first line.
    """
    if not stash.read_lines(path):
        stash.append(path, f"{default}\n".encode())
    return next(iter(stash.read_lines(path)), "")
