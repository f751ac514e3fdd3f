"""Instructions that were written as JSON, turned into the Markdown that they stand for."""

from __future__ import annotations

import json
from collections.abc import Iterator

from byheart.formats.markdown.outline import fenced

_WORDING = ("description", "rule", "text", "instruction", "content", "message")


class _Object(list[tuple[str, object]]):
    """Its members in order, so that a repeated key loses nothing."""


def as_markdown(text: str) -> str:
    """The text itself unless all of it is JSON."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return "\n".join(_lines(json.loads(text, object_pairs_hook=_Object, strict=False), 2))
    except (ValueError, RecursionError):
        return text


def _lines(value: object, level: int) -> Iterator[str]:
    if isinstance(value, _Object):
        for key, member in value:
            if not isinstance(member, list):
                yield _entry(key, member)
        for key, member in value:
            if isinstance(member, list):
                yield f"\n{'#' * min(level, 6)} {key.replace('_', ' ')}\n"
                yield from _lines(member, level + 1)
    elif isinstance(value, list):
        for member in value:
            yield from _lines(member, level)
    else:
        yield _entry("", value)


def _entry(key: str, value: object) -> str:
    label = f"{key.replace('_', ' ')}: " if key and key.lower() not in _WORDING else ""
    if not isinstance(value, str):
        return f"\n<!-- {label}{json.dumps(value)} -->\n"
    return f"\n{label}\n{fenced(value)}\n" if "\n" in value else f"- {label}{value}"
