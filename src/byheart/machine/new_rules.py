"""The rules that an agent has added in its current turn, and so may still correct or undo.

Only the hook knows which conversation is acting. It notes that before each call that may write a
rule, and the process that then writes reads the note.
"""

from __future__ import annotations

import time

from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_NOTE_LIFETIME = 600


class NewRules:
    """The files of one owner's newest rules, each with the conversation that added it."""

    def __init__(self, brain: str) -> None:
        self._file = places.state("brains", places.key(brain), "new-rules")
        self._acting_file = f"{self._file}.acting"

    def note_acting(self, session: str) -> None:
        """Record that this conversation is about to make a call that may write a rule."""
        stash.save(self._acting_file, (session, time.time()))

    def _acting(self) -> str | None:
        match stash.load(self._acting_file):
            case (str(session), float(noted_at)) if time.time() - noted_at < _NOTE_LIFETIME:
                return session
        return None

    def add(self, files: Iterable[str]) -> None:
        """Record that the acting conversation has added the rules in these files."""
        if session := self._acting():
            with stash.Lock(f"{self._file}.lock"):
                stash.save(self._file, stash.load_dict(self._file) | dict.fromkeys(files, session))

    def mendable(self, root: str) -> set[str]:
        """Return the paths, in the brain at `root`, of the rules that this agent may correct."""
        acting = self._acting()
        files = [file for file, session in stash.load_dict(self._file).items() if session == acting]
        return {path for file in files if (path := places.inside(file, root))}

    def end_turn(self, session: str) -> None:
        """Hand the rules that a conversation has added over to the owner."""
        self._drop(lambda _, added_by: added_by == session)

    def note_stop(self, paths: Iterable[str]) -> None:
        """Hand over the rules at these paths of a brain, which have just stopped an action."""
        endings = tuple(f"/{path}" for path in paths)
        self._drop(lambda file, _: file.replace("\\", "/").endswith(endings))

    def _drop(self, is_dropped: Callable[[str, str], bool]) -> None:
        if stash.load_dict(self._file):
            with stash.Lock(f"{self._file}.lock"):
                rules = stash.load_dict(self._file).items()
                stash.save(self._file, {file: by for file, by in rules if not is_dropped(file, by)})
