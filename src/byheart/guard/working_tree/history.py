"""What a conversation knows of its checkouts: how it found them, and when its calls ran."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from byheart.guard.path_moments import path_moments
from byheart.guard.texts import read_text
from byheart.machine import stash
from byheart.machine.conversation import AWAITED, CALL_ENDED, TURN_ENDED, VISITED

if TYPE_CHECKING:
    from byheart.guard.working_tree.checkout import Checkout
    from byheart.machine.conversation import Conversation

_LARGEST_KEPT = 1024 * 1024
_MOST_KEPT = 16 * 1024 * 1024


@dataclass
class Baseline:
    """A checkout apart from what the conversation did to it. It is stored by these names."""

    head: str | None = None
    reflog_size: int = 0
    stashes: list[str] = field(default_factory=list)
    stamps: dict[str, object] = field(default_factory=dict)
    """The stamp of each file that was already changed."""
    texts: dict[str, str | None] = field(default_factory=dict)
    """What each of those held, or None if that was not kept."""
    edited_outside: dict[str, str | None] = field(default_factory=dict)
    """The same for files that have changed since, while none of its calls was running."""


class _Call(NamedTuple):
    """One tool call that may have changed files."""

    started: int
    agent: str
    is_awaited: bool
    """Whether its end will be reported. If not, it runs until its agent's next call."""
    paths: list[str]
    """The files that it writes, or none if it may write any."""


class History:
    """The record of one conversation. With none, every uncommitted change counts as the agent's."""

    def __init__(self, conversation: Conversation | None = None) -> None:
        self._conversation = conversation

    def baseline(self, checkout: Checkout) -> Baseline:
        """Return how the conversation found a checkout, and take note of that the first time."""
        if self._conversation is None:
            return Baseline(reflog_size=checkout.reflog_size())
        file = self._conversation.baseline_file(checkout.root)
        if saved := stash.load_dict(file):
            return Baseline(**saved)
        others = [path for path in checkout.status if not self.changed_in_a_call(path)]
        baseline = Baseline(
            head=checkout.head(),
            reflog_size=checkout.reflog_size(),
            stashes=checkout.stashes(),
            stamps={path: stash.stamp(path) for path in others},
            texts=_texts_to_keep(others, checkout.root),
        )
        stash.save(file, vars(baseline))
        self._conversation.note_fact(f"{VISITED}{checkout.root}")
        return baseline

    def note_outside_edits(self, checkout: Checkout) -> None:
        """Keep what others have changed, lest it become the agent's when that edits the file."""
        assert self._conversation
        baseline = self.baseline(checkout)
        edited = [
            path
            for path in checkout.status
            if not (is_as_found(baseline, path) or self.changed_in_a_call(path))
        ]
        baseline.edited_outside |= _texts_to_keep(edited, checkout.root)
        baseline.stashes = list(dict.fromkeys([*baseline.stashes, *checkout.stashes()]))
        stash.save(self._conversation.baseline_file(checkout.root), vars(baseline))

    def changed_in_a_call(self, path: str) -> bool:
        """Return whether a file last changed while one of the conversation's calls could do so."""
        if self._conversation is None:
            return True
        changed_at = _change_time(path)
        for call, ended in self._calls:
            if call.started <= changed_at <= ended and (not call.paths or path in call.paths):
                return True
        return False

    def has_noted(self, fact: str) -> bool:
        """Return whether the hook has passed this to `Conversation.note_fact`."""
        return fact in self._facts

    @cached_property
    def _facts(self) -> set[str]:
        return self._conversation.facts() if self._conversation else set()

    @cached_property
    def _calls(self) -> list[tuple[_Call, float]]:
        """Each call, with the time at which it ended."""
        assert self._conversation
        calls: list[tuple[_Call, float]] = []
        running: dict[str, _Call] = {}
        for kind, time, agent, call_id, *paths in self._conversation.call_log():
            for id, call in list(running.items()):
                is_followed = kind != CALL_ENDED and call.agent == agent and not call.is_awaited
                if kind == TURN_ENDED or id == call_id or is_followed:
                    calls.append((running.pop(id), int(time)))
            if kind not in (CALL_ENDED, TURN_ENDED):
                running[call_id] = _Call(int(time), agent, kind == AWAITED, paths)
        return calls + [(call, float("inf")) for call in running.values()]


def is_as_found(baseline: Baseline, path: str) -> bool:
    """Return whether a file was already changed before the conversation, and is untouched since."""
    return path in baseline.stamps and baseline.stamps[path] == stash.stamp(path)


def _change_time(path: str) -> int:
    """Return when a file last changed, in nanoseconds. For one that is gone, its folder tells."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    status = os.lstat(path)
    return max(status.st_ctime_ns, status.st_mtime_ns) if os.name == "nt" else status.st_ctime_ns


def _texts_to_keep(paths: list[str], root: str) -> dict[str, str | None]:
    """Return each file's text, or None for one that is large, binary or named like a secret."""
    texts: dict[str, str | None] = dict.fromkeys(paths)
    room = _MOST_KEPT
    for path in sorted(paths, key=stash.size):
        size = stash.size(path)
        if size <= min(room, _LARGEST_KEPT) and "credentials" not in path_moments(path, False):
            texts[path] = read_text(path, root) if os.path.lexists(path) else ""
            room -= size
    return texts
