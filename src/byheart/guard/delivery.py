"""Which rules an agent is shown, when more apply than there is room for."""

from __future__ import annotations

import time

from byheart.guard.rulebook import is_elsewhere
from byheart.guard.verdict import IN_PATHS, QUOTED
from byheart.guard.wording import shown_text
from byheart.model.brains import REPO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping

    from byheart.guard.effects import Effects
    from byheart.guard.rule import Rule
    from byheart.guard.rulebook import Rulebook
    from byheart.machine.projects import Place
    from byheart.machine.settings import Settings
    from byheart.model.scope import Situation

_RECENT_SECONDS = 14 * 86_400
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
        """`use` counts how often each rule has mattered, by ref.

        `loaded` are the refs of rules that the client reads from its own files.
        """
        rules = sorted(book.rules(place), key=lambda rule: rule.rank)
        self.eligible = [rule for rule in rules if book.holds(rule, place, situation)]
        """Those in force here."""
        self.elsewhere = [r for r in rules if r.enabled and is_elsewhere(r, situation)]
        """Those whose conditions do not hold here."""
        self.is_given = book.settings.memory(situation.profile) != "none"
        """Whether an agent in this profile is shown any rules."""
        offered = [rule for rule in self.eligible if self.is_given and rule.ref not in loaded]
        self.shown = _shown_at_start(offered, book.settings, use)
        """Those that the budgets allow, in the order of their claim on the client's room."""


def _shown_at_start(offered: list[Rule], settings: Settings, use: Mapping[str, int]) -> list[Rule]:
    """Return the owner's pinned and standing rules, and then the repository's."""
    own_rules = [rule for rule in offered if rule.brain != REPO]
    repo_rules = [rule for rule in offered if rule.brain == REPO]
    global_room, project_room = settings["budget.global"], settings["budget.project"]

    # Global rules and the project's each take what room the others leave.
    everywhere = [rule for rule in _in_lane("standing", own_rules) if not rule.project]
    here = [rule for rule in _in_lane("standing", own_rules) if rule.project]
    standing = _best(here, project_room + max(global_room - len(everywhere), 0), use)
    standing += _best(everywhere, global_room + max(project_room - len(here), 0), use)
    standing += _only_checks(own_rules)[: global_room + project_room - len(standing)]
    scoped = [rule for rule in _in_lane("triggered", offered) if rule.comes_with_scope]

    from_repo = _best(_in_lane("standing", repo_rules), project_room, use)
    from_repo += _only_checks(repo_rules)[: project_room - len(from_repo)]
    repo_pins = _in_lane("pinned", repo_rules)
    shown = [
        *_in_lane("pinned", own_rules),
        *sorted({*standing, *within_budget(scoped, settings)}, key=lambda rule: rule.rank),
        *_within(repo_pins, len(repo_pins), settings["budget.pinned_characters"]),
        *(rule for rule in from_repo if rule not in scoped),
    ]
    return sorted(shown, key=lambda rule: rule.brain == REPO)


def _in_lane(lane: str, rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.lane == lane]


def _only_checks(rules: list[Rule]) -> list[Rule]:
    """Return the rules with a check and no trigger. Shown at the start, they save a failed try."""
    return [
        rule
        for rule in _in_lane("triggered", rules)
        if rule.action_checks
        and not (rule.paths or rule.commands or rule.moments or rule.tools or rule.mentions)
    ]


def _best(rules: list[Rule], room: int, use: Mapping[str, int]) -> list[Rule]:
    """Return `room` rules: by priority, then up to two new or revised ones, then by use.

    An import writes many rules at once, so the places that they win go to the best of them.
    """
    since = time.time() - _RECENT_SECONDS
    chosen: list[Rule] = []
    for priority in sorted({rule.priority for rule in rules}, reverse=True):
        if len(chosen) >= room:
            break
        peers = [rule for rule in rules if rule.priority == priority]
        recent = sorted((r for r in peers if r.changed > since), key=lambda r: -r.changed)
        recent = recent[:_PLACES_FOR_RECENT]
        by_use = sorted(peers, key=lambda rule: -use.get(rule.ref, 0))
        imported = (rule for rule in by_use if rule.is_imported)
        recent = [next(imported) if rule.is_imported else rule for rule in recent]
        chosen += recent + [rule for rule in by_use if rule not in recent]
    return chosen[:room]


def in_turn(
    rules: list[Rule],
    seen: Mapping[str, tuple[int, str]],
    settings: Settings,
    waited: Mapping[str, float],
    distances: Mapping[Rule, int] | None = None,
    written: str = "",
    client_has: Callable[[Rule], bool] = lambda rule: False,
) -> list[Rule]:
    """Return the rules to show at one action: unseen first, then the nearest, then by priority.

    If some do not fit, those that bear on the text being `written` move up, and keep their places.
    So do the top two and those that quote the action, but for the last place. The other places go
    to the rules that have waited longest. `waited` gives the time of each one's last turn in any
    conversation, so a rule comes up even if its action is rare.

    Then come the other unseen rules that were imported for the action's files, in a budget of
    their own, unless the `client_has` the instruction file that says them.
    """
    distance = {rule: (distances or {}).get(rule, IN_PATHS) for rule in rules}

    scores = dict.fromkeys(rules, 0.0)
    if written and len(within_budget(rules, settings)) < len(rules):
        from byheart.guard.relevance import relevance

        scores = relevance(rules, written)

    def by_claim(rule: Rule) -> tuple[object, ...]:
        shown_at, _ = seen.get(rule.ref, (-1, ""))
        nearness = min(distance[rule], IN_PATHS)  # Past a quote, shared words count for more.
        return rule.brain == REPO, shown_at, nearness, -scores[rule], distance[rule], rule.rank

    def by_wait(rule: Rule) -> tuple[object, ...]:
        return rule.brain == REPO, rule.ref in seen, waited.get(rule.ref, 0)

    ranked = sorted(rules, key=by_claim)
    chosen = within_budget(ranked, settings)
    if len(chosen) == len(ranked):
        return chosen
    quoting_places = [place for place, rule in enumerate(chosen, 1) if distance[rule] == QUOTED]
    fixed_places = min(max([_PLACES_BY_PRIORITY, *quoting_places]), len(chosen) - 1)
    for rule in ranked[fixed_places : len(chosen)]:
        if not scores[rule] or distance[rule] < IN_PATHS:
            break
        fixed_places += 1
    rest = sorted(ranked[fixed_places:], key=by_wait)
    chosen = within_budget(ranked[:fixed_places] + rest, settings)
    for_the_files = [
        rule
        for rule in ranked
        if rule.is_imported and rule.paths and (distances or {}).get(rule) in (QUOTED, IN_PATHS)
    ]
    new = [r for r in for_the_files if not (r.ref in seen or r in chosen or client_has(r))]
    return chosen + _within(new, len(new), settings["budget.file_characters"])


def written_text(effects: Effects) -> str:
    """Return the text that an action puts into files, as far as it spells that out."""
    texts = []
    for write in (file.write for file in effects.files if file.write):
        texts += [write.content or "", write.appended or ""]
        texts += [new for _, new, _ in write.edits]
    return "\n".join(filter(None, texts))


def within_budget(rules: list[Rule], settings: Settings) -> list[Rule]:
    """Return the first of the rules that fit in one action's budget."""
    return _within(rules, settings["budget.action_rules"], settings["budget.action_characters"])


def _within(rules: list[Rule], count: int, characters: int) -> list[Rule]:
    chosen: list[Rule] = []
    for rule in rules:
        if len(chosen) < count and len(shown_text(rule)) <= characters:
            chosen.append(rule)
            characters -= len(shown_text(rule))
    return chosen
