"""Decide what a digest keeps of a transcript's events."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from byheart.clients.transcripts.events import (
    AgentMessage,
    CommandResult,
    Event,
    ToolCall,
    UserMessage,
)
from byheart.clients.transcripts.todos import Todo, todos_after
from byheart.guard.action import Action
from byheart.guard.result import FAILED, NOT_FOUND, REFUSED, SUCCEEDED, Result
from byheart.history.digest import AGENT, EDITED, OWNER, RAN, TODO, Entry
from byheart.history.summary import CLOSED_BOX, OPEN_BOX
from byheart.jobs.history.shell_edits import edited_by
from byheart.machine import places

_LONGEST_READ = 100_000
_LONGEST_COMMAND = 300
_LONGEST_ERROR_LINE = 200
_ERROR_LINES = 3
_OUTPUT_LINES_READ = 200
_AWAITING_RESULTS = 200
"""How many entries are held back, so that a command's result can still be added to it."""

_FENCE = re.compile(r"\s*(?:[-*] |\d+\. )?(`{3,}(?=[^`]*$)|~{3,})")
_LOG_LINE = re.compile(
    r"""\s*(?: \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d | \[?\d\d:\d\d:\d\d | \{" """
    r"""| at\ \S.*:\d+(?::\d+)?\)?$ | File\ ".*",\ line\ \d )""",
    re.VERBOSE,
)
_LEADING_CD = re.compile(r"""^cd +(?:"[^"]*"|'[^']*'|\S+) *(?:&&|;) *""")
_HEREDOC_BODY = re.compile(r"""(<<-? ?["']?(\w+)["']?[^\n]*)\n.*?(?:^\s*\2$|\Z)""", re.S | re.M)
_ERROR = re.compile(
    r"(?:error|exception)\b|\b(?:err!|fail(?:ed|ure)?\b|fatal|panic|denied|refused|cannot)"
    r"|not found|no such",
    re.IGNORECASE,
)


@dataclass(eq=False)
class _Held:
    """An entry that is not written yet, with the id of the call that it comes from."""

    entry: Entry
    call_id: str = ""


class Condenser:
    """Turns one conversation's events into entries."""

    def __init__(
        self, screen: Callable[[str], str], checkout: str, todo_list: str, default_time: float
    ) -> None:
        """`screen` takes the secrets out of a text. `todo_list` is the last one so far."""
        self._screen = screen
        self._checkout = checkout
        self._time = default_time
        self._todos = [
            Todo(line[len(OPEN_BOX) :], line.startswith(OPEN_BOX))
            for line in todo_list.splitlines()
        ]

    def entries(self, events: Iterable[Event]) -> Iterator[Entry]:
        """Yield the entries for these events."""
        held: deque[_Held] = deque()
        for event in events:
            if isinstance(event, CommandResult):
                self._add_result(held, event)
                continue
            self._time = event.position.at or self._time
            at = f"{datetime.fromtimestamp(self._time, UTC):%Y-%m-%dT%H:%M:%SZ}"
            _, line = event.position.mark
            for kind, text in self._texts(event):
                call_id = event.call_id if isinstance(event, ToolCall) else ""
                if text:
                    held.append(_Held(Entry(kind, at, text, line), call_id))
            while len(held) > _AWAITING_RESULTS:
                yield held.popleft().entry
        yield from (waiting.entry for waiting in held)

    def _texts(self, event: Event) -> Iterator[tuple[str, str]]:
        """Yield the kind and the text of each entry that an event gives."""
        if isinstance(event, UserMessage | AgentMessage):
            kind = OWNER if isinstance(event, UserMessage) else AGENT
            yield kind, _prose(self._screen(event.text[:_LONGEST_READ]))
        elif isinstance(event, ToolCall):
            yield from self._action_texts(event.action)

    def _action_texts(self, action: Action) -> Iterator[tuple[str, str]]:
        paths = [*(write.path for write in action.writes), *action.deletes]
        for path in paths:
            yield EDITED, self._shown_path(path)
        if action.command and not paths:
            line = self._screen(action.command[:_LONGEST_READ])
            yield RAN, _command_line(line)
            for path in edited_by(line, action.cwd, self._checkout):
                yield EDITED, self._shown_path(path)
        todos = todos_after(action, self._todos)
        if todos is not None:
            self._todos = todos
            lines = [
                (OPEN_BOX if todo.is_open else CLOSED_BOX) + self._screen(todo.text)
                for todo in todos
            ]
            yield TODO, "\n".join(lines) or "Nothing."

    def _shown_path(self, path: str) -> str:
        """Return a path from the checkout's root, without secrets."""
        relative = places.inside(path, self._checkout) or path
        # A URL that was taken for a path has lost a slash, and its password would not be found.
        return self._screen(relative.replace(":/", "://")).replace("://", ":/")

    def _add_result(self, held: deque[_Held], event: CommandResult) -> None:
        """Add to a command's entry how it ended. Drop the edits of a call that was refused."""
        of_call = [one for one in held if one.call_id and one.call_id == event.call_id]
        for waiting in reversed(of_call):
            if waiting.entry.kind == EDITED and event.result.outcome == REFUSED:
                held.remove(waiting)
            elif waiting.entry.kind == RAN:
                command = waiting.entry.text.partition("\n")[0]
                text = "\n".join([command, *self._error_lines(event.result)])
                waiting.entry = replace(waiting.entry, text=text, outcome=_outcome(event.result))
                return

    def _error_lines(self, result: Result) -> list[str]:
        """Return the last few lines of a failed command's output that tell of an error."""
        if result.outcome not in (FAILED, NOT_FOUND):
            return []
        ending = "\n".join(result.output.splitlines()[-_OUTPUT_LINES_READ:])
        lines = self._screen(ending[:_LONGEST_READ]).splitlines()
        errors = [line.strip()[:_LONGEST_ERROR_LINE] for line in lines if _ERROR.search(line)]
        return list(dict.fromkeys(errors))[-_ERROR_LINES:]


def _outcome(result: Result) -> str:
    if result.status is not None:
        return f"exit {result.status}"
    words = {SUCCEEDED: "exit 0", FAILED: "failed", NOT_FOUND: "exit 127", REFUSED: "refused"}
    return words.get(result.outcome, "")


def _prose(text: str) -> str:
    """Return a message without its code blocks and its lines of pasted logs."""
    kept = []
    open_fence = ""
    for line in text.splitlines():
        fence = _FENCE.match(line)
        if open_fence:
            if line.strip().startswith(open_fence) and not line.strip().strip("`~"):
                open_fence = ""
        elif fence:
            open_fence = fence[1]
        elif not _LOG_LINE.match(line):
            kept.append(line.rstrip())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _command_line(command: str) -> str:
    """Return the start of a command on one line, less a leading `cd` and any file's content."""
    if "git commit" not in command.partition("\n")[0]:  # That heredoc is a message, not code.
        command = _HEREDOC_BODY.sub(r"\1", command)
    return _LEADING_CD.sub("", " ".join(command.split()))[:_LONGEST_COMMAND]
