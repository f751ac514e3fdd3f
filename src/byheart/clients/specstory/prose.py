"""Tell an agent's own words from what SpecStory renders among them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from byheart.clients.transcripts.events import Event, Position, ToolCall, agent_message
from byheart.guard.action import Action

_FOLDED = re.compile(r"^<(think|details)>.*?(?:</\1>|\Z)", re.MULTILINE | re.DOTALL)
"""Thinking, and the output of tools that early versions do not name."""
_TODO_HEADING = "## Todo List"
_TODO = re.compile(r"^- \[(.)\] (.+)", re.MULTILINE)


def events_in_prose(position: Position, body: str) -> Iterator[Event]:
    """Yield a section of an agent's turn as a message, or as the to-do list that it shows."""
    text = _FOLDED.sub("", body).strip()
    if not text.startswith(_TODO_HEADING):
        yield from agent_message(position, text)
        return
    todos = [
        {"content": content, "status": "pending" if box in " -" else "completed"}
        for box, content in _TODO.findall(text)
    ]
    yield ToolCall(position, Action("todo_write", position.cwd, arguments={"todos": todos}))
