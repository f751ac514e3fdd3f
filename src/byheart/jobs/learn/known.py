"""Recognise instructions that are already rules, or were proposed, rejected or retired."""

from __future__ import annotations

from collections.abc import Iterable

from byheart.core.caller import Caller
from byheart.guard.rule import Rule
from byheart.guard.snapshot import Snapshot
from byheart.jobs.learn.agreement import InstructionIndex
from byheart.jobs.learn.detector import Detector
from byheart.machine import places, stash
from byheart.machine.projects import Place
from byheart.model import layout
from byheart.model.codec import read_item
from byheart.model.scope import slug
from byheart.verbs import proposals

_RETIRED = "archive/rules"


class KnownInstructions:
    """The instructions that `learn` must not propose again."""

    def __init__(self, caller: Caller, detector: Detector) -> None:
        self._caller = caller
        self._detector = detector
        self._file = places.state("brains", places.key(caller.settings.brain), "learnt")
        self._learnt: dict[str, str] = stash.load(self._file) or {}
        """The id that each sentence was proposed under, by its digest: owners reword proposals."""
        self._rules: dict[Snapshot, tuple[InstructionIndex[Rule], dict[str, Rule]]] = {}
        self._proposed: InstructionIndex[str] = InstructionIndex(detector)
        self._ids: set[str] = set()
        store = caller.personal
        for folder in (proposals.WAITING, proposals.REJECTED):
            for proposal in proposals.in_folder(store, folder):
                if proposal.item:
                    self._add_proposed(proposal.id, proposal.text, proposal.extra.get("quote", ""))
        for path in store.names_in(_RETIRED):
            self._add_proposed(layout.stem(path), read_item(path, store.read(path) or b"").shown)

    def _add_proposed(self, id: str, *texts: str) -> None:
        self._ids.add(id)
        for text in filter(None, texts):
            self._proposed.add(text, id)

    def rule_for(self, sentence: str, place: Place) -> Rule | None:
        """Return the rule that already gives this instruction in that place, or None."""
        learnt_id = self._learnt.get(_digest(sentence), "")
        for snapshot in self._caller.book.snapshots(place):
            if snapshot not in self._rules:
                index: InstructionIndex[Rule] = InstructionIndex(self._detector)
                for rule in snapshot.rules():
                    index.add(rule.text, rule)
                self._rules[snapshot] = index, {rule.id: rule for rule in snapshot.rules()}
            index, by_id = self._rules[snapshot]
            learnt_from_it = [by_id[learnt_id]] if learnt_id in by_id else []
            for rule in (*learnt_from_it, *index.agreeing(sentence)):
                if not rule.project or slug(rule.project) == slug(place.project or "-"):
                    return rule
        return None

    def was_proposed(self, sentence: str) -> bool:
        """Whether the sentence is waiting, was rejected or retired, or was kept in other words."""
        id = self._learnt.get(_digest(sentence))
        if id and (id in self._ids or self._caller.personal.find(id)):
            return True
        return any(self._proposed.agreeing(sentence))

    def note(self, id: str, sentences: Iterable[str]) -> None:
        """Record that these sentences were proposed under this id."""
        self._learnt |= dict.fromkeys(map(_digest, sentences), id)
        stash.save(self._file, self._learnt)


def _digest(sentence: str) -> str:
    return layout.digest(sentence.encode())
