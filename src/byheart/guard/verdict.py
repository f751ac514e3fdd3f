"""What the evaluator finds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from byheart.guard.rule import Rule
    from byheart.guard.shell.step import Step


NAMED, QUOTED, IN_PATHS, RELATED = range(4)
"""How far from an action a rule is that fires. The nearer is shown first."""

PAUSE_CAUSE = "it is irreversible, so it is read first"


class CannotRun(Exception):
    """Raised by a check that cannot tell whether the action passes."""


class Breach:
    """One way in which an action fails one check."""

    def __init__(
        self,
        rule: Rule,
        check: str,
        detail: str,
        path: str | None = None,
        lines: Sequence[int] = (),
        *,
        step: Step | None = None,
    ) -> None:
        self.rule = rule
        self.check = check
        self.detail = detail
        """A clause that says what the action does: `it removes LICENSE`."""
        self.path = path
        """The name of the file in question, if there is one."""
        self.lines = lines
        is_guess = step and (step.is_guess or (path is not None and step.has_guessed_files()))
        self.action = "ask" if is_guess and rule.action == "block" else rule.action
        """The rule's action, but a guess at what a `step` does is put to the owner."""
        self.is_in_tree = False
        """Whether it was found in the working tree, and not in what the action shows."""


class Verdict:
    """All that was found of one action. It is filled in rule by rule, to outlive a deadline."""

    def __init__(self) -> None:
        self.breaches: list[Breach] = []
        self.waived: list[Breach] = []
        """The breaches of rules that the owner has waived."""
        self.fired: dict[Rule, str] = {}
        """The rules that are worth showing, and the trigger of each."""
        self.distances: dict[Rule, int] = {}
        self.pauses: list[Rule] = []
        """Irreversible rules, to be read before the action and not after it."""
        self.remarks: list[str] = []
        """Sentences for the agent and the owner about changed files. They stop nothing."""
        self.troubles: list[str] = []
        """Sentences for the user about rules that could not be checked."""

    def fire(self, rule: Rule, cause: str, distance: int) -> None:
        """Note that a rule is worth showing. Of two causes for one rule, the nearer is kept."""
        if rule not in self.fired or distance < self.distances[rule]:
            self.fired[rule] = cause
            self.distances[rule] = distance

    def having(self, action: str) -> list[Breach]:
        """Return the breaches whose `action` is this one."""
        return [breach for breach in self.breaches if breach.action == action]

    @property
    def decision(self) -> Literal["allow", "ask", "block"]:
        """The strictest action that a breach calls for."""
        if self.having("block"):
            return "block"
        return "ask" if self.having("ask") else "allow"
