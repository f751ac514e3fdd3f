"""Ask git what the last commit of a checkout holds."""

from __future__ import annotations

from pathlib import Path

from byheart.guard.verdict import CannotRun
from byheart.machine.git import Git
from byheart.machine.places import has_git, inside
from byheart.model.refusal import Failure

_SECONDS = 3


def committed_names(root: str | None, folder: str) -> set[str]:
    """Return the names that HEAD has in a folder of a checkout. Raises `CannotRun`."""
    if root is None or not has_git(root):
        return set()
    git = Git(Path(root), seconds=_SECONDS)
    try:
        listing = git.ask("ls-tree", "-z", "--name-only", f"HEAD:{inside(folder, root)}")
        if listing is None:  # There is no commit or no such folder, unless this fails too.
            git.run("rev-parse", "--git-dir")
            return set()
    except Failure as failure:
        raise CannotRun(failure.message.rstrip(".")) from None
    return set(listing.split("\0"))
