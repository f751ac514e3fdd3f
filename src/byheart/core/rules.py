"""The rules of a situation, sorted by the same code that the hook runs."""

from __future__ import annotations

from dataclasses import replace

from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.core.results import ListedRule, Rules
from byheart.guard import wording
from byheart.guard.action import Action
from byheart.guard.delivery import Opening
from byheart.guard.effects import Effects
from byheart.guard.rule import Rule
from byheart.guard.staleness import stale_checks
from byheart.model.brains import REPO
from byheart.model.item import BINDING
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
    """List the rules that an agent is given in a situation, or with `everything` all of them.

    `path` narrows them to those that hold for one file.
    """
    online = refresh_replica(caller, local)
    caller.personal.settle()
    caller.note_project()
    book = caller.book
    place = caller.place
    file_names: list[str] = []
    if path:
        effects = Effects(book, caller.workspace(), Action("", caller.cwd), situation)
        file = effects.file(caller.absolute(path))
        file_names = file.names
        within = [*situation.names.get("subtree", ()), file_names[0]]
        situation = situation.but(subtree=within, instance=file.situation.names.get("instance"))
    opening = Opening(book, place, situation, caller.events.use())
    shown = set(opening.shown)
    eligible = set(opening.eligible)
    elsewhere = set(opening.elsewhere)

    def state(rule: Rule) -> str:
        if not rule.enabled or place.off:
            return "disabled"
        if rule in elsewhere:
            return "elsewhere"
        if rule not in eligible or (
            file_names and book.overrider(rule, place, situation, file_names)
        ):
            return "overridden"
        if file_names and not book.holds(rule, place, situation, file_names):
            return "elsewhere"
        if rule in shown:
            return "shown"
        return "waiting" if rule.lane == "triggered" and opening.is_given else "withheld"

    def is_in_realm(rule: Rule) -> bool:
        return realm is None or fold(rule.realm or "") == fold(realm)

    proposed = filter(is_in_realm, _proposed(caller, online) if everything else ())
    listed = []
    for rule in sorted(book.rules(place), key=lambda rule: rule.rank):
        if is_in_realm(rule):
            root = place.root if rule in eligible else None
            listed.append(_listed(caller, rule, state(rule), root))

    def in_state(*states: str) -> tuple[ListedRule, ...]:
        return tuple(rule for rule in listed if rule.state in states)

    warnings = caller.warnings()
    if place.off:
        warnings += ("byheart is off in this project. `byheart project NAME` turns it on.",)
    return Rules(
        project=situation.project,
        rules=tuple(listed) if everything else in_state("shown", "waiting"),
        withheld=in_state("withheld"),
        elsewhere=in_state("elsewhere"),
        eligible=len(in_state("shown", "waiting", "withheld")),
        block=wording.block(opening.shown, len(eligible)),
        proposed=tuple(_listed(caller, rule, "proposed", None) for rule in proposed),
        warnings=warnings,
    )


def _proposed(caller: Caller, online: bool) -> list[Rule]:
    """Return the new rules that wait for the owner: here and, if `online`, on the team's server."""
    from byheart.guard.compiling import compile_rule  # These are slow to import.
    from byheart.verbs import proposals

    items = [
        replace(each.item, brain=REPO if each.repo else caller.personal.name, path=each.path)
        for each in proposals.in_folder(caller.personal)
        if each.item
    ]
    if caller.book.membership and online:
        from byheart.core.team import waiting

        items += waiting.proposed_items(caller)
    return [compile_rule(item, caller.book.table)[0] for item in items if item.kind in BINDING]


def _listed(caller: Caller, rule: Rule, state: str, root: str | None) -> ListedRule:
    """Describe a rule. With `root`, its checks are also tested for staleness in that checkout."""
    scope: dict[str, str | tuple[str, ...]] = {
        name: value.rstrip("/") for name, value in rule.conditions.items()
    }
    if rule.paths:
        scope["paths"] = tuple(dict.fromkeys(glob["written"] for glob in rule.paths))
    for name in ("branches", "except_branches"):
        if globs := getattr(rule, name):
            scope[name] = tuple(globs)
    stale = stale_checks(rule, caller.workspace(), root) if root else ()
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
        problems=tuple(f"Stale: {cause}" for cause in stale),
    )
