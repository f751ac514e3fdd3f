"""Instructions that were written as JSON or YAML, turned into the Markdown that they stand for."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from byheart.formats.markdown.outline import fenced

_KEY = re.compile(r"( *)(- )?([a-z_][\w-]*):(?: +(.*))?")
_WORDING = ("description", "rule", "text", "instruction", "content", "message")


class _Object(list[tuple[str, object]]):
    """Its members in order, so that a repeated key loses nothing."""


def as_markdown(text: str) -> str:
    """The text itself unless all of it is JSON, or nested keys as in YAML."""
    if not text.lstrip().startswith(("{", "[")):
        return _from_yaml(text) if _is_yaml(text) else text
    try:
        return "\n".join(_lines(json.loads(text, object_pairs_hook=_Object, strict=False), 2))
    except (ValueError, RecursionError):
        return text


def _is_yaml(text: str) -> bool:
    lines = [line.rstrip() for line in text.split("\n") if line.strip() and line[0] != "#"]
    keys = [key for line in lines if (key := _KEY.fullmatch(line))]
    is_keyed = all(line[0] == " " or _KEY.fullmatch(line) for line in lines)
    return is_keyed and "```" not in text and any(not (key[1] or key[4]) for key in keys)


def _from_yaml(text: str) -> str:
    """Line by line, since much of it would not parse, and a parser would drop its comments."""
    lines = []
    for line in map(str.rstrip, text.split("\n")):
        key = _KEY.fullmatch(line)
        if key and key[4] in (None, "|", "|-", ">", ">-"):
            level = min(2 + len(key[1]) // 2, 6)
            lines.append(f"\n{'#' * level} {key[3].replace('_', ' ')}\n")
        elif key:
            lines.append(_entry(key[3], _unquoted(key[4])))
        elif line.lstrip().startswith(("- ", "# ")):
            lines.append(f"- {_unquoted(line.lstrip()[2:])}")
        else:
            lines.append(line.lstrip())
    return "\n".join(lines)


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])((?:(?!\1).)*)\1$""", r"\2", value)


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
