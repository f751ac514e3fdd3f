"""Follow an agent's to-do list through the calls of its client's planning tool."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from byheart.guard.action import Action

_LIST_ARGUMENTS = {
    "TodoWrite": "todos",
    "todowrite": "todos",
    "todo_write": "todos",
    "write_todos": "todos",
    "update_plan": "plan",
}
"""The tools that are given the whole list, each with the argument that holds it."""
_TEXT_FIELDS = ("content", "step", "subject", "description")
_CLOSED = ("completed", "cancelled", "deleted")


class Todo(NamedTuple):
    """One item of a to-do list."""

    text: str
    is_open: bool


def todos_after(action: Action, before: Sequence[Todo]) -> list[Todo] | None:
    """Return the list as an action leaves it, or None if the action is not about the list."""
    arguments = action.arguments
    if action.tool in _LIST_ARGUMENTS:
        listed = arguments.get(_LIST_ARGUMENTS[action.tool])
        if isinstance(listed, list):
            return [_todo(fields) for fields in listed if isinstance(fields, dict)]
    elif action.tool == "TaskCreate":
        return [*before, _todo(arguments)]
    elif action.tool == "TaskUpdate" and "status" in arguments:
        # Claude Code numbers tasks from 1, in the order in which they were made.
        changed = str(arguments.get("taskId"))
        is_open = arguments["status"] not in _CLOSED
        return [
            Todo(todo.text, is_open) if str(number) == changed else todo
            for number, todo in enumerate(before, 1)
        ]
    return None


def _todo(fields: Mapping[str, object]) -> Todo:
    text = next((fields[name] for name in _TEXT_FIELDS if fields.get(name)), "")
    return Todo(" ".join(str(text).split()), fields.get("status") not in _CLOSED)
