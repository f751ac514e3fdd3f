"""The rules of a situation, sorted by the same code that the hook runs."""

from __future__ import annotations

from collections.abc import Callable

from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import ListedRule, Rules
from byheart.guard import wording
from byheart.guard.action import Action
from byheart.guard.delivery import Opening
from byheart.guard.effects import Effects
from byheart.guard.rule import Rule
from byheart.guard.staleness import stale_checks
from byheart.model.scope import Situation, fold


def rules(
    caller: Caller,
    situation: Situation,
    *,
    everything: bool = False,
    path: str | None = None,
    realm: str | None = None,
    local: bool = False,
) -> Rules:
    refresh_replica(caller, local)
    caller.personal.settle()
    caller.note_project()
    book, place = caller.book, caller.place
    names: list[str] = []
    if path:
        file = Effects(book, Action("", caller.cwd), situation).file(caller.absolute(path))
        names = file.names
        within = [*situation.names.get("subtree", ()), names[0]]
        situation = situation.but(subtree=within, instance=file.situation.names.get("instance"))
    opening = Opening(book, place, situation, caller.events.use())
    shown, eligible, elsewhere = set(opening.shown), set(opening.eligible), set(opening.elsewhere)

    def state(rule: Rule) -> str:
        if not rule.enabled or place.off:
            return "disabled"
        if rule in elsewhere:
            return "elsewhere"
        if rule not in eligible or (names and book.overrider(rule, place, situation, names)):
            return "overridden"
        if names and not book.holds(rule, place, situation, names):
            return "elsewhere"
        waits = rule.lane == "triggered" and opening.is_given
        return "shown" if rule in shown else "waiting" if waits else "withheld"

    every = [
        _listed(rule, state(rule), place.root if rule in eligible else None)
        for rule in sorted(book.rules(place), key=lambda rule: rule.rank)
        if realm is None or fold(rule.realm or "") == fold(realm)
    ]

    def having(test: Callable[[str], bool]) -> tuple[ListedRule, ...]:
        return tuple(rule for rule in every if test(rule.state))

    warnings = caller.warnings()
    if place.off:
        warnings += ("byheart is off in this project. `byheart project NAME` turns it on.",)
    return Rules(
        project=situation.project,
        rules=having(lambda state: everything or state in ("shown", "waiting")),
        withheld=having(lambda state: state == "withheld"),
        elsewhere=having(lambda state: state == "elsewhere"),
        eligible=len(having(lambda state: state in ("shown", "waiting", "withheld"))),
        block=wording.block(opening.shown, len(eligible)),
        warnings=warnings,
    )


def _listed(rule: Rule, state: str, root: str | None) -> ListedRule:
    scope: dict[str, str | tuple[str, ...]] = {
        name: value.rstrip("/") for name, value in rule.conditions.items()
    }
    if rule.paths:
        scope["paths"] = tuple(dict.fromkeys(glob[0] for glob in rule.paths))
    return ListedRule(
        id=rule.id,
        text=rule.text,
        lane=rule.lane,
        state=state,
        brain=rule.brain,
        path=rule.path,
        project=rule.project,
        scope=scope,
        priority=rule.priority,
        checks=tuple(rule.checks),
        problems=tuple(f"Stale: {cause}" for cause in (stale_checks(rule, root) if root else ())),
    )
