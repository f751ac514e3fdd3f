"""What the evaluator finds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from byheart.guard.rule import Rule


NAMED, QUOTED, IN_PATHS, RELATED = range(4)
"""How far from an action a rule is that fires. The nearer is shown first."""


class CannotRun(Exception):
    """A check that neither holds nor fails."""


class Breach:
    def __init__(
        self,
        rule: Rule,
        check: str,
        detail: str,
        path: str | None = None,
        lines: Sequence[int] = (),
    ) -> None:
        self.rule = rule
        self.check = check
        self.detail = detail
        self.path = path
        self.lines = lines


class Verdict:
    """Filled in as rules are judged, so that what was decided outlives a deadline."""

    def __init__(self) -> None:
        self.breaches: list[Breach] = []
        self.waived: list[Breach] = []
        self.fired: dict[Rule, str] = {}
        """The rules that are worth showing, and the trigger of each."""
        self.distances: dict[Rule, int] = {}
        self.pauses: list[Rule] = []
        """Irreversible rules, to be read before the action and not after it."""
        self.troubles: list[str] = []

    def fire(self, rule: Rule, cause: str, distance: int) -> None:
        """Of two causes for one rule, the nearer is kept."""
        if rule not in self.fired or distance < self.distances[rule]:
            self.fired[rule], self.distances[rule] = cause, distance

    def having(self, action: str) -> list[Breach]:
        return [breach for breach in self.breaches if breach.rule.action == action]

    @property
    def decision(self) -> Literal["allow", "ask", "block"]:
        return "block" if self.having("block") else "ask" if self.having("ask") else "allow"
