"""What the user should hear when a conversation starts."""

from __future__ import annotations

import os

from byheart.hook.syncing import sync_trouble
from byheart.machine import places, signals
from byheart.machine.projects import REPO_BRAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from byheart.hook.call import Call

_NAMED = 5


def news(call: Call) -> list[str]:
    return [
        *_removals(call),
        *_repository(call),
        *_proposals(call),
        *_rival(call),
        *sync_trouble(call),
        *_team(call),
    ]


def _names(ids: Iterable[str]) -> str:
    listed = sorted(ids)
    return ", ".join(listed[:_NAMED]) + f" and {len(listed) - _NAMED} more" * (len(listed) > _NAMED)


def _removals(call: Call) -> Iterator[str]:
    if os.path.isdir(call.settings.brain):
        blocking = {rule.id: rule.version for rule in call.book.personal.marked("blocking")}
        if (
            gone := (signals.swap_known(call.settings.brain, blocking) or {}).keys()
            - blocking.keys()
        ):
            yield f"These rules were removed or no longer block: {_names(gone)}. See `byheart log`."


def _repository(call: Call) -> Iterator[str]:
    place = call.place
    if not place.repo_brain:
        was_trusted = place.root and f"trusted.{place.main}" in call.settings.values
        if was_trusted and (gone := signals.swap_known(f"{place.root}{os.sep}{REPO_BRAIN}", {})):
            yield f"This repository's rules are gone: {_names(gone)}."
        return
    found = call.book.repo(place)
    if found is None:
        if signals.is_first(place.main or "", "untrusted", "ever"):
            yield "This repository has its own rules. They do nothing until `byheart trust`."
        return
    now = {rule.id: rule.version for rule in found.rules()}
    before = signals.swap_known(place.repo_brain, now)
    if before is not None and before != now:
        changed = {id for id in {*before, *now} if before.get(id) != now.get(id)}
        yield f"This repository's rules have changed: {_names(changed)}. See `byheart rules`."


def _team(call: Call) -> Iterator[str]:
    """Others change these rules, and a logout that no hook saw takes them all away."""
    team, found = call.book.membership, call.book.team
    now = {rule.id: rule.version for rule in found.marked("blocking")} if found else {}
    before = signals.swap_known(places.state("teams"), now) or {}
    if gone := before.keys() - now.keys():
        cause = "See `byheart log`." if team else "This machine has logged out."
        yield f"These rules of the team no longer block: {_names(gone)}. {cause}"
    if team:
        from byheart.hook.team import team_trouble

        yield from team_trouble(team)


def _proposals(call: Call) -> Iterator[str]:
    folder = os.path.join(call.settings.brain, "proposals")
    waiting = (
        sum(name.endswith(".md") for name in os.listdir(folder)) if os.path.isdir(folder) else 0
    )
    if waiting and signals.is_first(call.settings.brain, "proposals"):
        count = "1 proposal waits" if waiting == 1 else f"{waiting} proposals wait"
        yield f"{count} for you. `byheart proposals` lists them."


def _rival(call: Call) -> Iterator[str]:
    place = call.place
    if place.rival and signals.is_first(place.remote, "rival", "ever"):
        yield (
            f"Another remote has the name {place.rival}, so this project is {place.project}. "
            f"`byheart project {place.rival}` joins the two."
        )
