"""Which rules an agent is shown, when more apply than there is room for."""

from __future__ import annotations

import time

from byheart.guard.evaluate import comes_with_scope
from byheart.guard.verdict import IN_PATHS, QUOTED
from byheart.guard.wording import shown_text
from byheart.model.brains import REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.machine.projects import Place
    from byheart.machine.settings import Settings
    from byheart.model.scope import Situation

_RECENT = 14 * 86_400
_PLACES_FOR_RECENT = 2
_PLACES_BY_PRIORITY = 2


class Opening:
    """The rules of one situation, as the start of a conversation sorts them."""

    def __init__(
        self,
        book: Rulebook,
        place: Place,
        situation: Situation,
        use: Mapping[str, int],
        loaded: Collection[str] = (),
    ) -> None:
        """`loaded` are the refs of rules that the client reads from its own files."""
        every = sorted(book.rules(place), key=lambda rule: rule.rank)
        settings = book.settings
        self.eligible = [rule for rule in every if book.holds(rule, place, situation)]
        self.elsewhere = [r for r in every if r.enabled and situation.unmet(r.conditions)]
        self.is_given = (
            settings.memory(next(iter(situation.names.get("profile", ())), None)) != "none"
        )
        offered = [rule for rule in self.eligible if self.is_given and rule.ref not in loaded]
        own = [rule for rule in offered if rule.brain != REPO]
        theirs = [rule for rule in offered if rule.brain == REPO]

        for_global, for_project = settings["budget.global"], settings["budget.project"]
        standing = [rule for rule in own if rule.lane == "standing"]
        everywhere = [rule for rule in standing if not rule.project]
        here = [rule for rule in standing if rule.project]
        chosen = [
            *_best(here, for_project + max(for_global - len(everywhere), 0), use),
            *_best(everywhere, for_global + max(for_project - len(here), 0), use),
        ]
        chosen += _checked(own)[: for_global + for_project - len(chosen)]
        scoped = [r for r in offered if r.lane == "triggered" and comes_with_scope(r)]
        from_repo = _best([rule for rule in theirs if rule.lane == "standing"], for_project, use)
        from_repo += _checked(theirs)[: for_project - len(from_repo)]
        pins = [rule for rule in theirs if rule.lane == "pinned"]
        self.shown = [
            *(rule for rule in own if rule.lane == "pinned"),
            *sorted({*chosen, *within_budget(scoped, settings)}, key=lambda rule: rule.rank),
            *_within(pins, len(pins), settings["budget.pinned_characters"]),
            *(rule for rule in from_repo if rule not in scoped),
        ]
        """In the order of their claim on the client's room."""
        self.shown.sort(key=lambda rule: rule.brain == REPO)


def _checked(rules: list[Rule]) -> list[Rule]:
    """Rules with a check take standing room that is spare, which saves the agent a failed try."""
    return [
        rule
        for rule in rules
        if rule.lane == "triggered"
        and rule.checks.keys() - {"never_store"}
        and not (rule.paths or rule.commands or rule.moments or rule.tools or rule.mentions)
    ]


def _best(rules: list[Rule], room: int, use: Mapping[str, int]) -> list[Rule]:
    """By priority; then up to two that are new or revised; then by use; then the newest."""
    since = time.time() - _RECENT
    chosen: list[Rule] = []
    for priority in sorted({rule.priority for rule in rules}, reverse=True):
        if len(chosen) >= room:
            break
        peers = [rule for rule in rules if rule.priority == priority]
        recent = sorted((r for r in peers if r.changed > since), key=lambda r: -r.changed)
        recent = recent[:_PLACES_FOR_RECENT]
        rest = [rule for rule in peers if rule not in recent]
        chosen += recent + sorted(rest, key=lambda rule: -use.get(rule.ref, 0))
    return chosen[:room]


def due(
    rules: Iterable[Rule], seen: Mapping[str, tuple[int, str]], now: int, gap: int
) -> list[Rule]:
    """Those not yet seen as they now stand, and triggered ones last seen `gap` actions ago."""
    return [
        rule
        for rule in rules
        if rule.ref not in seen
        or seen[rule.ref][1] != rule.version
        or (rule.lane == "triggered" and now - seen[rule.ref][0] > gap)
    ]


def in_turn(
    rules: list[Rule],
    seen: Mapping[str, tuple[int, str]],
    settings: Settings,
    waited: Mapping[str, float],
    distances: Mapping[Rule, int] | None = None,
) -> list[Rule]:
    """One action's worth: unseen first, then the nearest, then by priority.

    Past the top two, and those that quote the action, a place goes to whichever has waited longest;
    the last place always does. The wait spans conversations, so a rule comes up even if its action
    happens once in each.
    """
    far = {rule: (distances or {}).get(rule, IN_PATHS) for rule in rules}
    ranked = sorted(
        rules, key=lambda r: (r.brain == REPO, seen.get(r.ref, (-1,))[0], far[r], r.rank)
    )
    chosen = within_budget(ranked, settings)
    if len(chosen) == len(ranked):
        return chosen
    quoting = (n for n, rule in enumerate(chosen, 1) if far[rule] == QUOTED)
    fixed = min(max([_PLACES_BY_PRIORITY, *quoting]), len(chosen) - 1)
    rest = sorted(
        ranked[fixed:], key=lambda r: (r.brain == REPO, r.ref in seen, waited.get(r.ref, 0))
    )
    return within_budget(ranked[:fixed] + rest, settings)


def within_budget(rules: list[Rule], settings: Settings) -> list[Rule]:
    return _within(rules, settings["budget.action_rules"], settings["budget.action_characters"])


def _within(rules: list[Rule], count: int, characters: int) -> list[Rule]:
    chosen: list[Rule] = []
    for rule in rules:
        if len(chosen) < count and len(shown_text(rule)) <= characters:
            chosen.append(rule)
            characters -= len(shown_text(rule))
    return chosen
