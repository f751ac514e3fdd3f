"""What the owner types to Claude Code other than a prompt, as its transcripts record it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

from byheart.clients.fields import items, nested, text
from byheart.clients.transcripts import streams
from byheart.clients.transcripts.events import Reading
from byheart.clients.transcripts.typed import own_answers
from byheart.model.json_object import Json

_REFUSAL = "The user doesn't want to proceed"
_WORDS_FOLLOW = "the user said:\n"
_NOTE_FOLLOWS = "\n\nNote: The user's next message"
_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)
_SLASH_COMMAND = re.compile(r"\A/[\w:-]+(?:\s+|\Z)")
_LOOK_BACK_BYTES = 1024 * 1024
_MOST_QUEUED = 100


def words_of_refusal(result: str) -> str:
    """Return what the owner typed when refusing a tool call, from the call's error."""
    if not result.startswith(_REFUSAL):
        return ""
    words = result.partition(_WORDS_FOLLOW)[2].partition(_NOTE_FOLLOWS)[0]
    return "" if words.startswith("The user wants to clarify") else words


def command_arguments(message: str) -> str:
    """Return the words after a slash command, or nothing if the message is not such a command."""
    arguments = _ARGUMENTS.search(message) if message.lstrip().startswith("<command-") else None
    return arguments[1] if arguments else ""


def answers_in(row: Json) -> Iterator[str]:
    """Yield the owner's own answers to the agent's questions, if a row reports any."""
    result = row.get("toolUseResult")
    if isinstance(result, dict) and isinstance(result.get("answers"), dict):
        yield from own_answers(items(result, dict, "questions"), result["answers"].values())


class Queue:
    """Follows the prompts that are typed while the agent works, to give each delivered one once.

    A prompt that waits for the turn to end gets an ordinary row. One that is delivered during the
    turn leaves the queue by `remove`, and some versions also write an attachment for it.
    """

    def __init__(self, reading: Reading) -> None:
        self.cwd = ""
        """The latest working folder. The queue's own rows have none."""
        self._path = reading.path
        self._unread_bytes, _ = reading.position
        self._waiting: deque[str] = deque(maxlen=_MOST_QUEUED)
        self._reported_once: deque[tuple[str, str]] = deque(maxlen=_MOST_QUEUED)
        """The type of row and the text of each delivery that the other type may yet repeat."""

    def delivered_by(self, row: Json) -> str:
        """Take in any row, and return the prompt that it delivers during a turn, or nothing."""
        self.cwd = text(row, "cwd") or self.cwd
        kind = text(row, "type")
        if kind == "queue-operation":
            self._catch_up()
            prompt = self._apply(text(row, "operation"), row.get("content"))
            twin = ("attachment", prompt)
        elif kind == "attachment" and nested(row, kind).get("type") == "queued_command":
            self._catch_up()
            prompt = _as_text(nested(row, kind).get("prompt"))
            twin = ("queue-operation", prompt)
        else:
            return ""
        if twin in self._reported_once:
            self._reported_once.remove(twin)
            return ""
        if prompt:
            self._reported_once.append((kind, prompt))
        return _SLASH_COMMAND.sub("", prompt)

    def _apply(self, operation: str, content: object) -> str:
        """Change the queue, and return the prompt that was delivered with no row of its own."""
        prompt = _as_text(content)
        if operation == "enqueue":
            self._waiting.append(prompt)
        elif operation == "popAll":  # The owner took them back.
            self._waiting.clear()
        elif operation in ("remove", "dequeue"):
            if prompt and prompt in self._waiting:
                self._waiting.remove(prompt)
            elif not prompt and self._waiting:
                prompt = self._waiting.popleft()
        return prompt if operation == "remove" else ""

    def _catch_up(self) -> None:
        """If the reading began in the middle of the file, take in the rows just before there."""
        end, self._unread_bytes = self._unread_bytes, 0
        if not end:
            return
        cwd = self.cwd
        earlier = Reading(self._path, position=(max(end - _LOOK_BACK_BYTES, 0), 1))
        for (offset, _), row in streams.rows(earlier):
            if offset >= end:
                break
            try:
                self.delivered_by(row)
            except ValueError:  # The earlier reading has counted it.
                continue
        self.cwd = cwd or self.cwd


def _as_text(content: object) -> str:
    """Return a queued prompt's text. With an image it is a list of blocks."""
    if isinstance(content, list):
        return "\n\n".join(text(block, "text") for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""
