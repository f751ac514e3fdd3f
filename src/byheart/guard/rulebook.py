"""All the rules that can bind on this machine, and which of them hold where."""

from __future__ import annotations

import os

from byheart.guard import globs, snapshot
from byheart.machine.membership import membership
from byheart.machine.projects import Projects, address
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.scope import CALLER_CONDITIONS, Situation, fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from byheart.guard.rule import Rule
    from byheart.guard.snapshot import Snapshot
    from byheart.machine.membership import Membership
    from byheart.machine.projects import Place
    from byheart.machine.settings import Settings


class Rulebook:
    membership: Membership | None = None

    def __init__(
        self,
        settings: Settings,
        snapshots: dict[str | None, Snapshot] | None = None,
        load_team: Callable[[], Snapshot] | None = None,
    ) -> None:
        """`snapshots` stand in for those on disk: by a repo brain's root, or None for personal.

        A book that is given any has the team's rules only if they are among them, as `team`,
        or from `load_team`, which is asked each time that they are needed.
        """
        self.settings = settings
        self.projects = Projects(settings)
        self.membership = None if snapshots else membership(settings)
        self._snapshots = snapshots or {}
        self._load_team = load_team

    @property
    def personal(self) -> Snapshot:
        if None not in self._snapshots:
            self._snapshots[None] = snapshot.load(self.settings.brain, PERSONAL, self.settings)
        return self._snapshots[None]

    @property
    def team(self) -> Snapshot | None:
        """The team's rules, as this machine's replica has them."""
        if self._load_team:
            self._snapshots[TEAM] = self._load_team()
        elif self.membership and TEAM not in self._snapshots:
            self._snapshots[TEAM] = snapshot.load(self.membership.replica, TEAM, self.settings)
        return self._snapshots.get(TEAM)

    def repo(self, place: Place) -> Snapshot | None:
        """The repository's own rules, once they are trusted."""
        if not (place.repo_brain and place.trusted):
            return None
        if place.repo_brain not in self._snapshots:
            self._snapshots[place.repo_brain] = snapshot.load(place.repo_brain, REPO, self.settings)
        return self._snapshots[place.repo_brain]

    def snapshots(self, place: Place) -> list[Snapshot]:
        return [s for s in (self.personal, self.team, self.repo(place)) if s is not None]

    def rules(self, place: Place) -> list[Rule]:
        return [rule for found in self.snapshots(place) for rule in found.rules()]

    def problems(self) -> list[str]:
        """What is wrong with the rule files that have been loaded so far."""
        found = list(dict.fromkeys(p for s in self._snapshots.values() for p in s.problems))
        if self.membership and not os.path.isdir(self.membership.replica):
            found.append(
                "The team's replica is missing, so its rules do not apply until it is fetched."
            )
        return found

    def holds(
        self, rule: Rule, place: Place, situation: Situation, names: Sequence[str] = ()
    ) -> bool:
        """Whether the rule is in force. `names` are those of the file in question, if any."""
        return (
            not place.off
            and _in_scope(rule, situation, names)
            and not self.overrider(rule, place, situation, names)
        )

    def overrider(
        self, rule: Rule, place: Place, situation: Situation, names: Sequence[str] = ()
    ) -> Rule | None:
        """The rule that replaces this one here. Only the owner's reach into another brain."""
        claims = [(self.personal, fold(rule.ref))]
        own = self.repo(place) if rule.brain == REPO else self.personal
        if rule.brain == TEAM and self.team is not None:
            own = self.team
        if own is not None:
            claims.append((own, fold(rule.id)))
        for found, name in claims:
            for other in found.rules(found.cued_by("overrides", [name])):
                if (names or not other.paths) and _in_scope(other, situation, names):
                    return other
        return None


def _in_scope(rule: Rule, situation: Situation, names: Sequence[str]) -> bool:
    if not rule.enabled or situation.unmet(rule.conditions):
        return False
    if names and rule.paths and not globs.first_match(rule.paths, names):
        return False
    return not globs.first_match(rule.except_paths, names)


def stated(**names: str | Sequence[str] | None) -> Situation:
    """What the caller says of itself, with the environment supplying the rest."""
    values = {c.name: names.get(c.name) or os.getenv(c.variable) for c in CALLER_CONDITIONS}
    return Situation(**values)


def situation_at(given: Situation, place: Place, path: str) -> Situation:
    """The caller's situation at one folder or file, which supplies what was not stated."""
    where = address(place, path)
    return given.but(
        project=given.project or place.project,
        subtree=given.names.get("subtree") or where,
        instance=[*given.names.get("instance", ()), where or ""],
    )
