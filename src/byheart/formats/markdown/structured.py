"""Convert instructions that were written as JSON or YAML into Markdown."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from byheart.formats.markdown.outline import fenced

_YAML_KEY = re.compile(r"(?P<indent> *)(?:- )?(?P<name>[a-z_][\w-]*):(?: +(?P<value>.*))?")
# Keys whose value is the instruction itself, and so needs no label.
_TEXT_KEYS = ("description", "rule", "text", "instruction", "content", "message")


class _Object(list[tuple[str, object]]):
    """A JSON object as a list of its members, so that a repeated key loses nothing."""


def as_markdown(text: str) -> str:
    """Return the text as Markdown if all of it is JSON or nested YAML, or else unchanged."""
    if not text.lstrip().startswith(("{", "[")):
        return _from_yaml(text) if _is_yaml(text) else text
    try:
        return "\n".join(_from_json(json.loads(text, object_pairs_hook=_Object, strict=False), 2))
    except (ValueError, RecursionError):
        return text


def _is_yaml(text: str) -> bool:
    """Return whether every line is a key or is indented, and some top-level key opens a group."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip() and line[0] != "#"]
    keys = [key for line in lines if (key := _YAML_KEY.fullmatch(line))]
    all_keys_or_indented = all(line[0] == " " or _YAML_KEY.fullmatch(line) for line in lines)
    return (
        all_keys_or_indented
        and "```" not in text
        and any(not (key["indent"] or key["value"]) for key in keys)
    )


def _from_yaml(text: str) -> str:
    """Turn keys that open a group into headings, and other lines into list items.

    It works line by line, since much of such YAML would not parse, and a parser would drop its
    comments.
    """
    lines = []
    for line in map(str.rstrip, text.split("\n")):
        key = _YAML_KEY.fullmatch(line)
        if key and key["value"] in (None, "|", "|-", ">", ">-"):
            level = min(2 + len(key["indent"]) // 2, 6)
            lines.append(f"\n{'#' * level} {key['name'].replace('_', ' ')}\n")
        elif key:
            lines.append(_list_item(key["name"], _unquoted(key["value"])))
        elif line.lstrip().startswith(("- ", "# ")):
            lines.append(f"- {_unquoted(line.lstrip()[2:])}")
        else:
            lines.append(line.lstrip())
    return "\n".join(lines)


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])((?:(?!\1).)*)\1$""", r"\2", value)


def _from_json(value: object, level: int) -> Iterator[str]:
    """Yield Markdown lines for a JSON value, with a heading for each nested object or array."""
    if isinstance(value, _Object):
        for key, member in value:
            if not isinstance(member, list):
                yield _list_item(key, member)
        for key, member in value:
            if isinstance(member, list):
                yield f"\n{'#' * min(level, 6)} {key.replace('_', ' ')}\n"
                yield from _from_json(member, level + 1)
    elif isinstance(value, list):
        for member in value:
            yield from _from_json(member, level)
    else:
        yield _list_item("", value)


def _list_item(key: str, value: object) -> str:
    """Return a value as a list item. Text of several lines is fenced; a number is a comment."""
    label = f"{key.replace('_', ' ')}: " if key and key.lower() not in _TEXT_KEYS else ""
    if not isinstance(value, str):
        return f"\n<!-- {label}{json.dumps(value)} -->\n"
    return f"\n{label}\n{fenced(value)}\n" if "\n" in value else f"- {label}{value}"
