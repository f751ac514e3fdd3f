"""The standard library's C JSON parser, without the `re` import that `json` would bring."""

from __future__ import annotations

try:
    from _json import encode_basestring_ascii
except ImportError:
    from json.encoder import encode_basestring_ascii

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    """The attributes that the C parser reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


try:
    from _json import make_scanner

    _scan: Any = make_scanner(_Options())  # type: ignore[arg-type]
except Exception:  # The parser is private to Python, so any release may change it.
    _scan = None


def loads(text: str) -> Any:
    """Parse JSON as `json.loads` does."""
    text = text.strip()
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except Exception:  # The text is not JSON, or the parser is missing or has changed.
        pass
    import json  # It raises the proper error, or succeeds where the shortcut did not.

    return json.loads(text)


def dumps(value: object) -> str:
    """Return plain data as one line of ASCII JSON."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(k)}: {dumps(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(dumps, value)) + "]"
    if value is None:
        return "null"
    return repr(value).lower()  # A number, `true` or `false`.
