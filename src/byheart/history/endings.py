"""Where each project's latest conversations stopped, in a file that the hook can afford to read."""

from __future__ import annotations

from byheart.history import folders
from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Ending(TypedDict):
        """Where one conversation stopped."""

        conversation: str
        client: str
        project: str
        repository: str
        checkout: str
        branch: str
        started: str
        at: str
        seconds: float
        """`at`, in seconds since 1970."""
        request: str
        reply: str
        todos: list[str]
        """Those that are open."""
        files: list[str]
        """Those that it edited, the latest last."""
        failing_command: str
        """The last that failed and did not succeed later."""


_RECENT_SECONDS = 2 * 3600


def _file() -> str:
    return folders.cache("endings-1")


def save(endings: list[Ending]) -> None:
    """Replace the file. The endings must be in order, the latest first."""
    stash.save(_file(), endings)


def latest(here: folders.Here) -> list[Ending]:
    """Return the endings of the latest conversations that were held here, the latest first."""
    endings: list[Ending] = stash.load(_file()) or []
    return [ending for ending in endings if here.holds(ending["project"], ending["repository"])]


def concurrent(endings: list[Ending]) -> list[Ending]:
    """Return the first ending, and those of conversations that were going on at the same time."""
    return endings[:1] + [other for other in endings[1:] if _overlap(other, endings[0])]


def _overlap(earlier: Ending, last: Ending) -> bool:
    """Return whether one conversation stopped during the last, and not long before its end."""
    return (
        earlier["at"] > last["started"] and last["seconds"] - earlier["seconds"] < _RECENT_SECONDS
    )
