"""One past conversation, put through the hook's evaluator as if the rules had been there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from byheart.clients.fields import absolute
from byheart.clients.mcp_tools import fill_in
from byheart.core.caller import Caller
from byheart.guard import delivery
from byheart.guard.action import Action
from byheart.guard.delivery import written_text
from byheart.guard.effects import Effects
from byheart.guard.evaluate import judge
from byheart.guard.prompting import named_in_prompt
from byheart.guard.result import Result
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.guard.verdict import PAUSE_CAUSE
from byheart.jobs.learn.sources import folder_of, place_of
from byheart.jobs.replay.workspace import TranscriptWorkspace
from byheart.model.scope import Situation


@dataclass(frozen=True)
class Outcome:
    """What one rule would have done at one point of a conversation."""

    rule: Rule
    effect: str
    """`block`, `ask`, `warn` or `show`."""
    cause: str


class Rerun:
    """Takes a conversation's events in order, and gives the outcomes of each."""

    def __init__(self, caller: Caller, book: Rulebook) -> None:
        self._caller = caller
        self._book = book
        self._workspace = TranscriptWorkspace(book)
        self._actions = 0
        self._seen: dict[str, tuple[int, str]] = {}
        """By ref: the action at which a rule was shown, and its version."""
        self._paused: set[str] = set()
        self._has_acted_this_turn = False

    def note_branch(self, branch: str) -> None:
        """Take the branch that the transcript now names. `HEAD` stands for a detached one."""
        self._workspace.current_branch = None if branch == "HEAD" else branch

    def start(self, cwd: str) -> Iterator[Outcome]:
        """Yield the rules that are shown when the conversation starts."""
        effects = self._effects(Action("", cwd))
        for rule in delivery.Opening(self._book, effects.place, effects.situation, {}).shown:
            self._mark_seen(rule)
            yield Outcome(rule, "show", "the conversation starts")

    def prompt(self, cwd: str, text: str) -> Iterator[Outcome]:
        """Yield the rules that are shown at a user's prompt."""
        effects = self._effects(Action("", cwd))
        for rule in self._show(named_in_prompt(self._book, effects.place, effects.situation, text)):
            yield Outcome(rule, "show", "the prompt is about it")

    def act(self, action: Action, call_id: str) -> list[Outcome]:
        """Return the outcomes of one tool call."""
        self._actions += 1
        self._has_acted_this_turn = True
        effects = self._effects(action)
        effects.read_line()
        self._workspace.begin(effects)
        outcomes = list(self._judge(effects))
        self._workspace.end(effects, call_id)
        return outcomes

    def note_result(self, call_id: str, result: Result) -> None:
        """Take in how the shell command of an earlier call ended."""
        self._workspace.add_outcome(call_id, result.outcome)

    def finish(self, cwd: str) -> Iterator[Outcome]:
        """Yield the outcomes at the end of a turn, if the agent did something in it."""
        if self._has_acted_this_turn:
            self._has_acted_this_turn = False
            effects = self._effects(Action("", cwd))
            effects.moments.add("finish")
            yield from self._judge(effects)

    def _effects(self, action: Action) -> Effects:
        """Return an action's effects, after making its paths absolute on this machine."""
        action.cwd = cwd = folder_of(self._caller, action.cwd)
        if action.mcp:
            fill_in(action, self._book.settings, place_of(self._caller, cwd).root)
        action.reads = [absolute(path, cwd) for path in action.reads]
        action.deletes = [absolute(path, cwd) for path in action.deletes]
        for write in action.writes:
            write.path = absolute(write.path, cwd)
        place = place_of(self._caller, cwd)
        stated = Situation() if place.root else Situation(project=place.project)
        return Effects(self._book, self._workspace, action, stated)

    def _judge(self, effects: Effects) -> Iterator[Outcome]:
        verdict = judge(self._book, effects)
        blocks_first = [*verdict.having("block"), *verdict.breaches]
        first_breaches = {breach.rule: breach for breach in reversed(blocks_first)}
        for rule, breach in first_breaches.items():
            self._mark_seen(rule)
            yield Outcome(rule, breach.action, breach.detail)
        for rule in verdict.pauses:
            if rule.ref not in self._paused:
                self._paused.add(rule.ref)
                self._mark_seen(rule)
                yield Outcome(rule, "block", PAUSE_CAUSE)
        for rule in self._show(verdict.fired, verdict.distances, written_text(effects)):
            yield Outcome(rule, "show", verdict.fired[rule])

    def _show(
        self, rules: Iterable[Rule], distances: Mapping[Rule, int] | None = None, written: str = ""
    ) -> list[Rule]:
        """Return those of the rules that the hook would show now, which then count as seen."""
        settings = self._book.settings
        gap = settings["budget.repeat_after"]
        due = [rule for rule in rules if rule.is_due(self._seen, self._actions, gap)]
        chosen = delivery.in_turn(due, self._seen, settings, {}, distances, written) if due else []
        for rule in chosen:
            self._mark_seen(rule)
        return chosen

    def _mark_seen(self, rule: Rule) -> None:
        self._seen[rule.ref] = (self._actions, rule.version)
