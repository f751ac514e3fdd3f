"""Ask git which files of a checkout have changed since its last commit."""

from __future__ import annotations

import os
from pathlib import Path

from byheart.machine.git import Git
from byheart.model.refusal import Failure

_SECONDS = 2


def uncommitted(root: str) -> dict[str, bool] | None:
    """Return each changed file of a checkout and whether it is staged, or None if git fails."""
    git = Git(Path(root), seconds=_SECONDS)
    try:
        listing = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    except Failure:
        return None
    is_staged = {}
    for entry in filter(None, os.fsdecode(listing).split("\0")):
        state_in_index, name = entry[0], entry[3:]
        is_staged[os.path.normpath(os.path.join(root, name))] = state_in_index not in " ?"
    return is_staged
