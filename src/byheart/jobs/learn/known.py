"""What the brain already says, waits to hear about, or has been told to drop."""

from __future__ import annotations

from collections.abc import Iterable

from byheart.core.caller import Caller
from byheart.guard.rule import Rule
from byheart.guard.snapshot import Snapshot
from byheart.jobs.learn.agreement import Sayings
from byheart.jobs.learn.detector import Detector
from byheart.machine import places, stash
from byheart.machine.projects import Place
from byheart.model import layout
from byheart.model.codec import read_item
from byheart.model.scope import slug
from byheart.verbs import proposals

_RETIRED = "archive/rules"


class Known:
    def __init__(self, caller: Caller, detector: Detector) -> None:
        self._caller = caller
        self._detector = detector
        self._file = places.state("brains", places.key(caller.settings.brain), "learnt")
        self._learnt: dict[str, str] = stash.load(self._file) or {}
        """The id that each sentence was proposed under, by its digest: owners reword proposals."""
        self._rules: dict[Snapshot, tuple[Sayings[Rule], dict[str, Rule]]] = {}
        self._decided: Sayings[str] = Sayings(detector)
        self._ids: set[str] = set()
        store = caller.personal
        for folder in (proposals.WAITING, proposals.REJECTED):
            for proposal in proposals.in_folder(store, folder):
                if proposal.item:
                    self._decide(proposal.id, proposal.text, proposal.extra.get("quote", ""))
        for path in store.names_in(_RETIRED):
            self._decide(layout.stem(path), read_item(path, store.read(path) or b"").shown)

    def _decide(self, id: str, *texts: str) -> None:
        self._ids.add(id)
        for text in filter(None, texts):
            self._decided.add(text, id)

    def rule_for(self, sentence: str, place: Place) -> Rule | None:
        """The rule that says this in that place."""
        book, id = self._caller.book, self._learnt.get(_digest(sentence), "")
        for found in book.snapshots(place):
            if found not in self._rules:
                self._rules[found] = Sayings(self._detector), {r.id: r for r in found.rules()}
                for rule in found.rules():
                    self._rules[found][0].add(rule.text, rule)
            sayings, by_id = self._rules[found]
            for rule in (*([by_id[id]] if id in by_id else ()), *sayings.agreeing(sentence)):
                if not rule.project or slug(rule.project) == slug(place.project or "-"):
                    return rule
        return None

    def was_proposed(self, sentence: str) -> bool:
        """Whether it waits, was turned down or retired, or was kept in some other form."""
        id = self._learnt.get(_digest(sentence))
        if id and (id in self._ids or self._caller.personal.find(id)):
            return True
        return any(self._decided.agreeing(sentence))

    def note(self, id: str, sentences: Iterable[str]) -> None:
        self._learnt |= dict.fromkeys(map(_digest, sentences), id)
        stash.save(self._file, self._learnt)


def _digest(sentence: str) -> str:
    return layout.digest(sentence.encode())
