"""Read the fields of a payload, checking their types.

A field may go by several names, and null counts as absent.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TypeVar

    from byheart.model.json_object import Json

    Environ = Mapping[str, str]
    T = TypeVar("T")

_TYPE_NAMES = {str: "text", dict: "an object", list: "a list", bool: "true or false"}
OUR_MARK = "[byheart] "
"""Opens a reason that a client will send back as if it were the user's next prompt."""
_MACHINE_TEXT = (
    OUR_MARK,
    "<task-notification",
    "<teammate-message",
    "<subagent_notification",
    "<system_notification",
    "<hook_prompt",
    "<local-command-",
)


def optional(fields: Json, kind: type[T], *names: str) -> T | None:
    """Return the first of these fields that is set, or None. ValueError if it is not a `kind`."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and not value.isascii():
            # JSON can carry half of a surrogate pair, which no file name or log can.
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if isinstance(value, kind):
            return value
        if value is not None:
            raise ValueError(f"`{name}` in the hook's payload must be {_TYPE_NAMES[kind]}")
    return None


def text(fields: Json, *names: str) -> str:
    """Return a text field, or an empty text."""
    return optional(fields, str, *names) or ""


def nested(fields: Json, *names: str) -> Json:
    """Return an object field, or an empty object."""
    return optional(fields, dict, *names) or {}


def items(fields: Json, kind: type[T], *names: str) -> list[T]:
    """Return a list field whose members are all of one kind, or an empty list."""
    members: list[T] = optional(fields, list, *names) or []
    if not all(isinstance(item, kind) for item in members):
        raise ValueError(f"each of `{names[0]}` in the hook's payload must be {_TYPE_NAMES[kind]}")
    return members


def absolute(path: str, cwd: str) -> str:
    """Return a path in full, with `~` expanded and relative to `cwd`."""
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))


def working_folder(named: str) -> str:
    """Return the folder that a payload names, or the process's own if it names none."""
    return os.path.abspath(named)


def home(environ: Mapping[str, str]) -> str:
    """Return the user's home folder."""
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    return environ.get(variable) or os.path.expanduser("~")


def start_source(payload: Json) -> str:
    """Return why a conversation starts: `resume`, `compact`, or else `startup`, as after /clear."""
    source = text(payload, "source")
    return source if source in ("resume", "compact") else "startup"


def own_words(prompt: str) -> str:
    """Return a prompt without the context that hooks put before it; empty if a machine wrote it."""
    prompt = prompt.strip()
    while prompt.startswith("<hook_context>"):
        prompt = prompt.partition("</hook_context>")[2].lstrip()
    return "" if prompt.startswith(_MACHINE_TEXT) else prompt


def decoded(arguments: object) -> object:
    """Return a tool's arguments, parsed if the client sent them as JSON inside a string."""
    if not (isinstance(arguments, str) and arguments.lstrip().startswith("{")):
        return arguments
    import json

    try:
        return json.loads(arguments)
    except ValueError:
        return arguments
