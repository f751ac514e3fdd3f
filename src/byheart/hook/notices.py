"""What the user should hear when a conversation starts."""

from __future__ import annotations

import os

from byheart.guard.renames import renamed, untrusted
from byheart.hook.changed_files import changed_files
from byheart.hook.syncing import sync_trouble
from byheart.machine import places, signals
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from byheart.hook.call import Call

_NAMED = 5


def notices_at_start(call: Call) -> list[str]:
    """Return what has changed or gone wrong since the user was last told.

    A change of the rules is found only once. If this call cannot show it, it waits for another.
    """
    changes = [*_removals(call), *_repository(call), *changed_files(call), *_team_removals(call)]
    if call.event.shows_notice != "always":
        for change in changes:
            call.tell_once(change)
        changes = []
    return [
        *changes,
        *of_project(call),
        *_proposals(call),
        *_rival(call),
        *sync_trouble(call),
        *_team_trouble(call),
    ]


def of_project(call: Call) -> list[str]:
    """Return why rules are off in this checkout. The owner hears it again until they act."""
    faults = [*renamed(call.book, call.place), *untrusted(call.book, call.place)]
    return [f"{message} {fix}" for _, message, fix in faults]


def _names(ids: Iterable[str]) -> str:
    """Return the first few ids in order, and how many more there are."""
    ordered = sorted(ids)
    names = ", ".join(ordered[:_NAMED])
    if len(ordered) > _NAMED:
        names += f" and {len(ordered) - _NAMED} more"
    return names


def _removals(call: Call) -> Iterator[str]:
    """Report personal rules that blocked when the last conversation started, and no longer do."""
    if not os.path.isdir(call.settings.brain):
        return
    blocking = {rule.id: rule.version for rule in call.book.personal.marked("blocking")}
    before = signals.swap_known(call.settings.brain, blocking) or {}
    if gone := before.keys() - blocking.keys():
        yield f"These rules were removed or no longer block: {_names(gone)}. See `byheart log`."


def _repository(call: Call) -> Iterator[str]:
    """Report that the repository's rules have changed or are gone."""
    place = call.place
    if not place.repo_brain:
        was_trusted = place.root and f"trusted.{place.main}" in call.settings.values
        if was_trusted and (gone := signals.swap_known(f"{place.root}{os.sep}{REPO_BRAIN}", {})):
            yield f"This repository's rules are gone: {_names(gone)}."
        return
    snapshot = call.book.repo(place)
    if snapshot is None:
        return
    current = {rule.id: rule.version for rule in snapshot.rules()}
    before = signals.swap_known(place.repo_brain, current)
    if before is not None and before != current:
        changed = {id for id in {*before, *current} if before.get(id) != current.get(id)}
        yield f"This repository's rules have changed: {_names(changed)}. See `byheart rules`."


def _team_removals(call: Call) -> Iterator[str]:
    """Report team rules that no longer block, even after a logout."""
    team = call.book.membership
    snapshot = call.book.team
    current = {rule.id: rule.version for rule in snapshot.marked("blocking")} if snapshot else {}
    before = signals.swap_known(places.state("teams"), current) or {}
    if gone := before.keys() - current.keys():
        cause = "See `byheart log`." if team else "This machine has logged out."
        yield f"These rules of the team no longer block: {_names(gone)}. {cause}"


def _team_trouble(call: Call) -> Iterator[str]:
    """Report trouble with the team's server."""
    if team := call.book.membership:
        from byheart.hook.team import team_trouble

        yield from team_trouble(team)


def _proposals(call: Call) -> Iterator[str]:
    """Report waiting proposals, once a day."""
    waiting = signals.waiting_proposals(call.settings.brain)
    if waiting and signals.is_first(call.settings.brain, "proposals"):
        count = "1 proposal waits" if waiting == 1 else f"{waiting} proposals wait"
        yield f"{count} for you. `byheart proposals` lists them."


def _rival(call: Call) -> Iterator[str]:
    """Report, once, that the project took another name because its own was in use."""
    place = call.place
    if place.rival and signals.is_first(place.remote, "rival", "ever"):
        yield (
            f"Another remote has the name {place.rival}, so this project is {place.project}. "
            f"`byheart project {place.rival}` joins the two."
        )
