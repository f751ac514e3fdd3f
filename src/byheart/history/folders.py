"""Where history is kept, and which project a conversation counts for. The hook imports this."""

from __future__ import annotations

import os

from byheart.machine import places, stash
from byheart.model.scope import slug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.machine.projects import Place


def data(*parts: str) -> str:
    """Return a path among the owner's data: the digests, and what must stay out of them."""
    return places.data("history", *parts)


def digests() -> str:
    """Return the folder of the digests."""
    return data("digests")


def cache(*parts: str) -> str:
    """Return a path among what can be rebuilt from the digests."""
    return places.cache("history", *parts)


def state(*parts: str) -> str:
    """Return a path among the locks and requests of the background process."""
    return places.state("history", *parts)


def make(folder: str) -> None:
    """Make a folder that only its owner can open, and that git ignores if it is in a checkout."""
    stash.make_private_folder(folder)
    ignore_file = os.path.join(folder, ".gitignore")
    if not os.path.exists(ignore_file):
        with open(ignore_file, "w", encoding="utf-8") as file:
            file.write("*\n")


class Here:
    """Someone's project and folder, for telling which conversations were held there."""

    def __init__(self, project: str | None, place: Place, cwd: str) -> None:
        self.project = slug(project or "")
        is_this_checkout = self.project == slug(place.project or "")
        self.repository = (place.main or cwd) if is_this_checkout else None
        """Matches a checkout's conversations even if its project has had another name."""

    def holds(self, project: str, repository: str) -> bool:
        """Return whether a conversation of this project and repository counts as held here."""
        return repository == self.repository or bool(project and slug(project) == self.project)
