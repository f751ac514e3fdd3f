"""What one conversation has been shown and has done, shared by its parallel hook calls."""

from __future__ import annotations

import os
import time

from byheart.machine import places, quickjson, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_SECONDS_FOR_LOCK = 1.5
_RECORD = "deeds"
_COPY = "deeds.copy"
"""The same lines again. They show a record that was cut short or altered, and still parses."""
_ROW_LENGTHS = range(3, 7)
_CALL_ROW_LENGTHS = range(4, 100_000)
_WINDOW_TYPES = {"seen": dict, "done": set, "skills": set, "pending": list}
_CLOCK_LAG = 10_000_000
"""In nanoseconds, how far the clock that stamps files may be behind the true one."""

# The kinds of row in the log of calls. The end of an awaited call will be reported.
AWAITED = "awaited"
UNAWAITED = "unawaited"
CALL_ENDED = "call ended"
TURN_ENDED = "turn ended"

# Facts about a conversation's work.
RAN_STASH = "ran stash"
VISITED = "visited "


def let_through(ref: str, path: str | None) -> str:
    """Return the fact that an action on a file went ahead, although it broke a rule.

    With no `path` it stands for every file, as after an install command that was approved.
    """
    return f"let through {ref} {path}"


def asked_at_commit(ref: str, path: str | None) -> str:
    """Return the fact that a rule asked or warned about a changed file at a commit."""
    return f"asked at commit {ref} {path}"


class Window:
    """What one agent's context window has been given. Compaction empties it."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.seen: dict[str, tuple[int, str]] = saved.setdefault("seen", {})
        """By ref: the action at which an item was shown, and its version then."""
        self.done: set[str] = saved.setdefault("done", set())
        """What has happened that should happen only once. See `once`."""
        self.skills: set[str] = saved.setdefault("skills", set())
        self.pending: list[str] = saved.setdefault("pending", [])
        """Context that waits for the tool's result."""

    def empty(self) -> None:
        """Forget everything, as the agent has."""
        for collection in (self.seen, self.done, self.skills, self.pending):
            collection.clear()

    def once(self, what: str) -> bool:
        """Note that something has happened, and return True if this is the first time."""
        first = what not in self.done
        self.done.add(what)
        return first


class Conversation:
    """The saved state of one conversation.

    Read it at any time. Change it inside `with`, which holds the lock, gives the agent's window,
    and saves it unless the block fails.
    """

    def __init__(self, session: str, agent: str = "", folder: str = "") -> None:
        """`folder` names the state of a conversation whose session is not known."""
        self._folder = folder or places.state("conversations", places.key(session))
        self._agent = agent
        self._lock = stash.Lock(self._file("lock"), _SECONDS_FOR_LOCK)
        self._windows: dict[str, Any] | None = None
        self._is_new = False
        """Whether its windows were found never to have been saved."""
        self.troubles: list[str] = []
        """Sentences for the user about state that was damaged, or could not be saved."""

    def _file(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def _take_lock(self) -> None:
        self._lock.__enter__()
        if self._lock.timed_out:
            self.troubles.append(f"Another process is holding {self._file('lock')}.")

    def __enter__(self) -> Window:
        self._take_lock()
        self._windows = None
        return self.window

    def __exit__(self, error: object, *_: object) -> None:
        has_changes = error is None and self._windows is not None
        if has_changes and not stash.save(self._file("windows"), self._windows):
            self._note_unwritable("windows")
        elif has_changes and self._is_new:
            stash.append(self._marker(), b".")
        self._lock.__exit__()

    @property
    def window(self) -> Window:
        """The context window of this call's agent."""
        if self._windows is None:
            self._windows = self._load_windows()
        return Window(self._windows.setdefault(self._agent, {}))

    def _load_windows(self) -> dict[str, Any]:
        file = self._file("windows")
        windows = stash.load(file)
        if windows is None and os.path.lexists(file):  # Another call may just have made it.
            windows = stash.load(file)
        elif windows is None:
            self._is_new = True
            self._note_if_deleted()
            return {}
        if isinstance(windows, dict) and all(map(_is_window, windows.values())):
            return windows
        self.troubles.append(f"{file} is damaged, so rules for a skill in use may not apply.")
        return {}

    def _marker(self) -> str:
        """Return the file, kept apart from the state, which says that there has been some."""
        return places.cache("conversations", os.path.basename(self._folder))

    def _note_if_deleted(self) -> None:
        """Tell the user, once, if state that was saved earlier has gone."""
        # The marker is made after the windows, so it is looked for before them.
        if os.path.exists(self._marker()) and not os.path.lexists(self._file("windows")):
            stash.remove(self._marker())
            self.troubles.append(
                f"The state in {self._folder} was deleted. Checks such as `run_first` may miss an "
                "earlier edit."
            )

    def _append(self, name: str, data: bytes) -> None:
        if not stash.append(self._file(name), data):
            self._note_unwritable(name)

    def _note_unwritable(self, name: str) -> None:
        file = self._file(name)
        path = file if os.path.isdir(file) else self._folder
        self.troubles.append(
            f"{path} cannot be written: is the disk full, or read-only? Until it can, checks that "
            "look back on the conversation, such as `run_first`, are off."
        )

    def count_action(self) -> None:
        """Count one more tool call."""
        self._append("actions", b".")

    @property
    def actions(self) -> int:
        """How many tool calls there have been."""
        return stash.size(self._file("actions"))

    def count_block(self) -> None:
        """Count one more tool call that the hook has blocked."""
        self._append("blocks", b".")

    @property
    def blocks(self) -> int:
        """How many tool calls the hook has blocked."""
        return stash.size(self._file("blocks"))

    @property
    def has_begun(self) -> bool:
        """Whether the hook has been called in this conversation."""
        return os.path.exists(self._file("windows")) or self.actions > 0

    def record(self, rows: Iterable[tuple[str, ...]]) -> None:
        """Add edits, reads, and the runs and results of commands, to the conversation's record."""
        if lines := "".join(f"{quickjson.dumps(row)}\n" for row in rows):
            for name in (_RECORD, _COPY):
                self._append(name, f"\n{lines}".encode())  # The last write may have been torn.

    def activity(self) -> list[tuple[str, ...]]:
        """Return all that `record` has added, oldest first. Damage is skipped, and noted."""
        file = self._file(_RECORD)
        copy = stash.read(self._file(_COPY))  # It is written last, so it is read first.
        record = stash.read(file)
        rows = []
        damaged = []
        for number, line in enumerate(record.split(b"\n"), 1):
            if not line:
                continue
            if row := _parse_row(line):
                rows.append(row)
            else:
                damaged.append(number)
        consequence = "Checks such as `run_first` may miss an earlier edit."
        if damaged:
            self.troubles.append(f"{stash.skipped_lines(file, damaged)} {consequence}")
        elif not record and stash.size(file) and not stash.read(file):
            self.troubles.append(f"{file} cannot be read. {consequence}")
        elif copy != record and not _holds_every_line(record, copy):
            self.troubles.append(f"{file} or its copy is damaged. {consequence}")
        return rows

    def log_call(self, kind: str, call_id: str = "", paths: Iterable[str] = ()) -> None:
        """Log that a call which may change files starts or ends now, or that the turn ends."""
        row = (kind, str(time.time_ns() - _CLOCK_LAG), self._agent, call_id, *paths)
        self._append("calls", f"\n{quickjson.dumps(row)}\n".encode())

    def call_log(self) -> list[tuple[str, ...]]:
        """Return the rows that `log_call` has added, oldest first."""
        lines = stash.read(self._file("calls")).split(b"\n")
        rows = [_parse_row(line, _CALL_ROW_LENGTHS) for line in lines]
        return [row for row in rows if row and row[1].isdecimal()]

    def note_fact(self, fact: str) -> None:
        """Keep a fact for all of the conversation's agents. It outlasts compaction."""
        self._append("facts", f"{fact}\n".encode("utf-8", "replace"))

    def facts(self) -> set[str]:
        """Return what `note_fact` has kept."""
        return set(stash.read_lines(self._file("facts")))

    def baseline_file(self, root: str) -> str:
        """Return the file that says how the conversation found a checkout."""
        return self._file(f"baseline-{places.key(root)}")

    def checkouts(self) -> list[str]:
        """Return the roots of the checkouts that have a baseline, and still exist."""
        roots = [fact.removeprefix(VISITED) for fact in self.facts() if fact.startswith(VISITED)]
        return sorted(root for root in roots if places.has_git(root))

    def examine(self) -> None:
        """Try the lock and read every file, so that `troubles` says what is wrong with them."""
        if os.path.exists(self._file("lock")):
            self._take_lock()
            self._lock.__exit__()
        self._load_windows()
        self.activity()
        for name in ("actions", _RECORD, _COPY):
            file = self._file(name)
            if os.path.lexists(file) and not (os.path.isfile(file) and os.access(file, os.W_OK)):
                self._note_unwritable(name)


def _is_window(saved: object) -> bool:
    """Return whether a saved value has the shape that `Window` takes."""
    return isinstance(saved, dict) and all(
        isinstance(saved[name], kind) for name, kind in _WINDOW_TYPES.items() if name in saved
    )


def _parse_row(line: bytes, lengths: range = _ROW_LENGTHS) -> tuple[str, ...] | None:
    """Return the row on a line of the record, or None if the line is blank or damaged."""
    try:
        row = quickjson.loads(line.decode()) if line else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, list) or len(row) not in lengths:
        return None
    return tuple(row) if all(isinstance(part, str) for part in row) else None


def _holds_every_line(record: bytes, copy: bytes) -> bool:
    """Return whether the record has each line as often as the copy does, in whatever order."""
    from collections import Counter

    return Counter(copy.splitlines()) <= Counter(record.splitlines())
