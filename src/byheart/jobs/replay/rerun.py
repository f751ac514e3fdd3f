"""One past conversation, put through the hook's evaluator as if the rules had been there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from byheart.clients.fields import absolute
from byheart.core.caller import Caller
from byheart.guard import delivery
from byheart.guard.action import Action, Write
from byheart.guard.activity import deeds
from byheart.guard.effects import Effects, File
from byheart.guard.evaluate import judge, named_in_prompt
from byheart.guard.rule import Rule
from byheart.guard.rulebook import Rulebook
from byheart.jobs.learn.sources import folder_of, place_of
from byheart.model.scope import Situation

_FILES_KEPT = 100
_LONGEST_KEPT = 200_000
_DEEDS_KEPT = 2000


@dataclass(frozen=True)
class Outcome:
    rule: Rule
    effect: str
    """`block`, `ask`, `warn` or `show`."""
    cause: str


class Rerun:
    """Writes are judged by what the transcript shows: the files on disk have since moved on."""

    def __init__(self, caller: Caller, book: Rulebook) -> None:
        self._caller = caller
        self._book = book
        self._actions = 0
        self._seen: dict[str, tuple[int, str]] = {}
        self._paused: set[str] = set()
        self._deeds: dict[tuple[str, str, str], None] = {}
        """In the order in which each last happened, which is all that `run_first` needs."""
        self._texts: dict[str, str] = {}
        self._met: set[str] = set()
        self._unfinished = False

    def _scene(self, action: Action) -> Effects:
        action.cwd = cwd = folder_of(self._caller, action.cwd)
        action.reads = [absolute(path, cwd) for path in action.reads]
        action.deletes = [absolute(path, cwd) for path in action.deletes]
        for write in action.writes:
            write.path = absolute(write.path, cwd)
        place = place_of(self._caller, action.cwd)
        given = Situation() if place.root else Situation(project=place.project)
        return Effects(self._book, action, given, lambda: list(self._deeds))

    def start(self, cwd: str) -> Iterator[Outcome]:
        scene = self._scene(Action("", cwd))
        for rule in delivery.Opening(self._book, scene.place, scene.situation, {}).shown:
            self._seen[rule.ref] = 0, rule.version
            yield Outcome(rule, "show", "the conversation starts")

    def prompt(self, cwd: str, text: str) -> Iterator[Outcome]:
        for rule in self._shown(named_in_prompt(self._scene(Action("", cwd)), text)):
            yield Outcome(rule, "show", "the prompt is about it")

    def act(self, action: Action) -> list[Outcome]:
        self._actions += 1
        self._unfinished = True
        scene = self._scene(action)
        scene.read_line()
        for file in scene.files:
            self._set_history(file)
        outcomes = list(self._judged(scene))
        awaited = [
            command
            for found in self._book.snapshots(scene.place)
            for rule in found.marked("run_first")
            for command in rule.checks["run_first"]
        ]
        for deed in deeds(scene, awaited):
            self._deeds.pop(deed, None)
            self._deeds[deed] = None
            if len(self._deeds) > _DEEDS_KEPT:
                del self._deeds[next(iter(self._deeds))]
        return outcomes

    def finish(self, cwd: str) -> Iterator[Outcome]:
        """The end of a turn in which the agent did something."""
        if self._unfinished:
            self._unfinished = False
            scene = self._scene(Action("", cwd))
            scene.moments.add("finish")
            yield from self._judged(scene)

    def _judged(self, scene: Effects) -> Iterator[Outcome]:
        verdict = judge(scene)
        broken = {breach.rule: breach for breach in reversed(verdict.breaches)}
        for rule, breach in broken.items():
            self._seen[rule.ref] = self._actions, rule.version
            yield Outcome(rule, rule.action, breach.detail)
        for rule in verdict.pauses:
            if rule.ref not in self._paused:
                self._paused.add(rule.ref)
                self._seen[rule.ref] = self._actions, rule.version
                yield Outcome(rule, "block", "it is irreversible, so it is read first")
        for rule in self._shown(verdict.fired, verdict.distances):
            yield Outcome(rule, "show", verdict.fired[rule])

    def _shown(
        self, rules: Iterable[Rule], distances: Mapping[Rule, int] | None = None
    ) -> list[Rule]:
        settings = self._book.settings
        due = delivery.due(rules, self._seen, self._actions, settings["budget.repeat_after"])
        chosen = delivery.in_turn(due, self._seen, settings, {}, distances) if due else []
        self._seen.update({rule.ref: (self._actions, rule.version) for rule in chosen})
        return chosen

    def _set_history(self, file: File) -> None:
        write, before = file.write, self._texts.pop(file.path, "")
        file.is_new = bool(write and write.content is not None and file.path not in self._met)
        if len(self._met) < _DEEDS_KEPT:
            self._met.add(file.path)
        if file.how == "delete" and not os.path.isdir(file.path):
            file.texts = before, ""
            return
        file.texts = _before_and_after(write, before) if write else (before, before)
        if 0 < len(file.texts[1]) < _LONGEST_KEPT:
            self._texts[file.path] = file.texts[1]
        if len(self._texts) > _FILES_KEPT:
            del self._texts[next(iter(self._texts))]


def _before_and_after(write: Write, before: str) -> tuple[str, str]:
    if write.content is not None:
        return before, write.content
    after = write.rewrite(before) if write.rewrite else before + (write.appended or "")
    for old, new, everywhere in write.edits:
        if not old or old not in after:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
        else:
            after = after.replace(old, new, -1 if everywhere else 1)
    return before, after
