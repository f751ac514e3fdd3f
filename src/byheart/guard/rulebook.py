"""All the rules that can apply on this machine, and which of them hold where."""

from __future__ import annotations

import os

from byheart.guard import snapshot
from byheart.machine.projects import Projects
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.scope import CALLER_CONDITIONS, Situation, fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from byheart.guard.case import Case
    from byheart.guard.effects import Effects
    from byheart.guard.rule import Command, Rule
    from byheart.guard.shell.cues import Table
    from byheart.guard.snapshot import Snapshot
    from byheart.machine.membership import Membership
    from byheart.machine.projects import Place
    from byheart.machine.settings import Settings


class Rulebook:
    """The compiled rules of the personal brain, the team and each repository, loaded on demand."""

    membership: Membership | None = None
    seconds_to_compile: float | None = None
    """How long one brain may take. The hook sets it, and goes on with the rules that are ready."""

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
        if not snapshots and settings.values.get("team.url"):
            from byheart.machine.membership import membership  # Each module costs the hook time.

            self.membership = membership(settings)
        self._snapshots = snapshots or {}
        self._load_team = load_team

    def _load(self, root: str, brain: str) -> Snapshot:
        return snapshot.load(root, brain, self.settings, self.seconds_to_compile)

    @property
    def personal(self) -> Snapshot:
        """The owner's rules."""
        if None not in self._snapshots:
            self._snapshots[None] = self._load(self.settings.brain, PERSONAL)
        return self._snapshots[None]

    @property
    def table(self) -> Table:
        """What is known of each shell tool."""
        return self.personal.table

    @property
    def team(self) -> Snapshot | None:
        """The team's rules, as this machine's replica has them."""
        if self._load_team:
            self._snapshots[TEAM] = self._load_team()
        elif self.membership and TEAM not in self._snapshots:
            self._snapshots[TEAM] = self._load(self.membership.replica, TEAM)
        return self._snapshots.get(TEAM)

    def repo(self, place: Place) -> Snapshot | None:
        """Return a repository's own rules, or None unless they are trusted."""
        if not (place.repo_brain and place.trusted):
            return None
        if place.repo_brain not in self._snapshots:
            self._snapshots[place.repo_brain] = self._load(place.repo_brain, REPO)
        return self._snapshots[place.repo_brain]

    def snapshots(self, place: Place) -> list[Snapshot]:
        """Return the compiled rules of each brain whose rules apply in a checkout."""
        return [s for s in (self.personal, self.team, self.repo(place)) if s is not None]

    def rules(self, place: Place) -> list[Rule]:
        """Return all the rules of those brains, in force or not."""
        return [rule for brain in self.snapshots(place) for rule in brain.rules()]

    def trusts_another_repository(self, place: Place) -> bool:
        """Return whether a command that leaves this checkout could come under other rules."""
        return any(root != place.main for root in self.settings.table("trusted"))

    def may_enter_other_rules(self, place: Place, words: set[str]) -> bool:
        """Return whether a line with these words could move into another trusted repository."""
        if not (words and self.trusts_another_repository(place)):
            return False
        from byheart.guard.shell import cues

        return cues.could_move(words)

    def has_marked(self, mark: str, place: Place) -> bool:
        """Return whether any rule of those brains has a mark, without unpacking one."""
        return any(mark in brain.cues("mark") for brain in self.snapshots(place))

    def problems(self) -> list[str]:
        """Return what is wrong with the rule files that have been loaded so far."""
        problems = list(dict.fromkeys(p for s in self._snapshots.values() for p in s.problems))
        if self.membership and not os.path.isdir(self.membership.replica):
            problems.append(
                "The team's rules are missing here, and do not apply until they are fetched."
            )
        return problems

    def case(self, rule: Rule, effects: Effects, repository: Place | None = None) -> Case:
        """Apply a rule to an action. With a `repository`, it sees only what happens there."""
        from byheart.guard.case import Case  # A call that matches nothing makes no case.

        return Case(rule, effects, self.holds, repository)

    def recorded_commands(self, effects: Effects) -> list[Command]:
        """Return the commands whose runs some rule wants recorded, wherever a line goes."""
        commands: list[Command] = []
        if effects.runs:
            for place in effects.places():
                for brain in self.snapshots(place):
                    for rule in brain.marked("records"):
                        commands += rule.watches["recorded_commands"]
        return commands

    def holds(
        self, rule: Rule, place: Place, situation: Situation, names: Sequence[str] = ()
    ) -> bool:
        """Return whether a rule is in force. `names` are those of the file in question, if any."""
        return (
            not place.off
            and _in_scope(rule, situation, names)
            and not self.overrider(rule, place, situation, names)
        )

    def overrider(
        self, rule: Rule, place: Place, situation: Situation, names: Sequence[str] = ()
    ) -> Rule | None:
        """Return the rule that replaces this one here. Only the owner's can cross brains."""
        claims = [(self.personal, fold(rule.ref))]
        own = self.repo(place) if rule.brain == REPO else self.personal
        if rule.brain == TEAM and self.team is not None:
            own = self.team
        if own is not None:
            claims.append((own, fold(rule.id)))
        for brain, name in claims:
            for other in brain.rules(brain.cued_by("overrides", [name])):
                if (names or not other.paths) and _in_scope(other, situation, names):
                    return other
        return None


def _in_scope(rule: Rule, situation: Situation, names: Sequence[str]) -> bool:
    """Return whether a rule is enabled, its conditions hold, and its globs cover the file."""
    if not rule.enabled or is_elsewhere(rule, situation):
        return False
    if not (names and (rule.paths or rule.except_paths)):
        return True
    from byheart.guard.globs import first_match

    if rule.paths and not first_match(rule.paths, names):
        return False
    return not first_match(rule.except_paths, names)


def is_elsewhere(rule: Rule, situation: Situation) -> bool:
    """Return whether one of a rule's conditions is not met, leaving its `paths` aside."""
    return bool(situation.unmet(rule.conditions)) or not is_on_its_branches(rule, situation)


def is_on_its_branches(rule: Rule, situation: Situation) -> bool:
    """Return whether a branch that counts is in a rule's `branches`, and is not excepted."""
    if not (rule.branches or rule.except_branches):
        return True
    from byheart.guard.globs import fits_glob, globs_overlap

    branches = situation.branches()
    if not branches:
        return not rule.branches
    for branch in branches:  # It is a glob for a push of many.
        is_named = any(globs_overlap(branch, glob) for glob in rule.branches or ["*"])
        if is_named and not any(fits_glob(branch, glob) for glob in rule.except_branches):
            return True
    return False


def stated(**names: str | Sequence[str] | None) -> Situation:
    """Return what the caller says of itself, with the environment supplying the rest."""
    values = {c.name: names.get(c.name) or os.getenv(c.variable) for c in CALLER_CONDITIONS}
    return Situation(branch=names.get("branch"), **values)
