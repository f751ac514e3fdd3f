"""Typed reads of a payload. A field may go by several names; null counts as absent."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TypeVar

    from byheart.model.json_object import Json

    Environ = Mapping[str, str]
    T = TypeVar("T")

_KINDS = {str: "text", dict: "an object", list: "a list", bool: "true or false"}
OUR_MARK = "[byheart] "
"""Opens a reason that a client will send back as if it were the user's next prompt."""
_MACHINE_TEXT = (
    OUR_MARK,
    "<task-notification",
    "<teammate-message",
    "<subagent_notification",
    "<hook_prompt",
    "<local-command-",
)


def optional(fields: Json, kind: type[T], *names: str) -> T | None:
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and not value.isascii():
            # JSON can carry half of a surrogate pair, which no file name or log can.
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if isinstance(value, kind):
            return value
        if value is not None:
            raise ValueError(f"`{name}` in the hook's payload must be {_KINDS[kind]}")
    return None


def text(fields: Json, *names: str) -> str:
    return optional(fields, str, *names) or ""


def table(fields: Json, *names: str) -> Json:
    return optional(fields, dict, *names) or {}


def items(fields: Json, kind: type[T], *names: str) -> list[T]:
    found: list[T] = optional(fields, list, *names) or []
    if not all(isinstance(item, kind) for item in found):
        raise ValueError(f"each of `{names[0]}` in the hook's payload must be {_KINDS[kind]}")
    return found


def absolute(path: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))


def working_folder(named: str) -> str:
    """The folder that a payload names, or the process's own if it names none."""
    return os.path.abspath(named)


def home(environ: Mapping[str, str]) -> str:
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    return environ.get(variable) or os.path.expanduser("~")


def start_source(payload: Json) -> str:
    """Anything that begins with an empty context, such as `/clear`, is a startup."""
    source = text(payload, "source")
    return source if source in ("resume", "compact") else "startup"


def own_words(prompt: str) -> str:
    """A prompt without the context that hooks put before it; empty if a machine wrote it."""
    prompt = prompt.strip()
    while prompt.startswith("<hook_context>"):
        prompt = prompt.partition("</hook_context>")[2].lstrip()
    return "" if prompt.startswith(_MACHINE_TEXT) else prompt


def decoded(arguments: object) -> object:
    """A tool's arguments, which some clients send as JSON inside a string."""
    if not (isinstance(arguments, str) and arguments.lstrip().startswith("{")):
        return arguments
    import json

    try:
        return json.loads(arguments)
    except ValueError:
        return arguments
