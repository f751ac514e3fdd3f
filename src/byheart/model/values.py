"""Turn whatever a file, a flag or a tool call gave for a field into its one clean form."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from difflib import get_close_matches
from functools import lru_cache

from byheart.model.encoding import tidy
from byheart.model.frontmatter import Value, split_commas
from byheart.model.item import FIELDS, Field, instant
from byheart.model.refusal import Refusal

MAX_NAME = 128

_LONGEST_PATTERN = 2000
_MOST_REPEATS = 200_000
"""Nested counted repeats are unrolled when compiled, where no deadline can interrupt."""

_PLAIN_PATTERN = re.compile(r"(?:\(\?i\))?(?:\\b|[|^$]|(?:\\[dswDSW\W]|[^][\\(){}|^$*+?])[*+?]?)*+")
"""A regular expression with no group, set or counted repeat, which is certain to be valid."""
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_JSON_LIST = re.compile(r'\s*\[\s*"')
_FLAGS = dict.fromkeys(("true", "yes", "on", "y", "1"), True)
_FLAGS |= dict.fromkeys(("false", "no", "off", "n", "0"), False)
_OTHER_NAMES = {"scope": "project", "globs": "paths", "applyto": "paths", "alwaysapply": "always"}
_DATE_FORMS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"),
    *("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y"),
)


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """Return up to three of the choices that are spelled like a name, the closest first."""
    return get_close_matches(name.lower(), list(choices), n=3, cutoff=cutoff)


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """Return "Did you mean X? ", with its trailing space, or "" if no choice is close."""
    close = nearest(name, choices)
    return f"Did you mean {' or '.join(close)}? " if close else ""


@lru_cache(maxsize=256)  # The same unknown keys come up in file after file.
def likely_field(key: str) -> str | None:
    """Return the field that an unknown key was probably meant to be, or None."""
    return _OTHER_NAMES.get(key.lower()) or next(iter(nearest(key, FIELDS, 0.8)), None)


def clean_fields(raw_fields: Mapping[str, object]) -> tuple[dict[str, Value], list[Refusal]]:
    """Return the clean value of each field that has one, and a refusal for each bad one."""
    fields: dict[str, Value] = {}
    problems = []
    for name, raw in raw_fields.items():
        if name not in FIELDS:
            likely = likely_field(name)
            fix = f"Use `{likely}`." if likely else "Leave it out."
            problems.append(Refusal("unknown_field", f"There is no field `{name}`.", fix))
            continue
        try:
            value = clean(FIELDS[name], raw)
            if value is not None:
                fields[name] = value
        except Refusal as problem:
            problems.append(problem)
    return fields, problems


def clean(field: Field, raw: object) -> Value | None:
    """Return a field's value in its stored form, or None if it is empty. Refuse a bad one."""
    if raw is None or (isinstance(raw, str) and not raw.strip()):
        return None
    if field.is_list:
        parts = (_clean_one(field, _text(field, part)) for part in as_list(field, raw))
        return tuple(dict.fromkeys(part for part in parts if part.strip())) or None
    if isinstance(raw, list | tuple) and len(raw) == 1:
        raw = raw[0]
    text = _text(field, raw).strip()
    match field.shape:
        case "flag":
            if text.lower() not in _FLAGS:
                raise _invalid(field, text, "true or false")
            return _FLAGS[text.lower()]
        case "integer":
            return int(_number(field, text, -1e6, 1e6, "a whole number up to a million"))
        case "share":
            return _number(field, text, 0, 1, "a number from 0 to 1")
        case "time":
            return _time(field, text)
    return _clean_one(field, text)


def _text(field: Field, raw: object) -> str:
    """Return a single value as text, and refuse a list or a table."""
    if isinstance(raw, date):
        return raw.isoformat()
    if not isinstance(raw, str | int | float):
        raise _invalid(field, raw, "a list of plain text" if field.is_list else "one plain value")
    return checked_text(str(raw), f"`{field.name}`")


def checked_text(text: str, what: str) -> str:
    """Return text tidied, and refuse it if it could not be saved and read back."""
    if _NOT_TEXT.search(text):
        raise Refusal("not_text", f"{what} holds bytes that are not text.", "Send it as UTF-8.")
    return tidy(text)


def as_list(field: Field, raw: object) -> Iterable[object]:
    """Return the values of a list field, which may have come as one piece of text."""
    if isinstance(raw, list | tuple):
        return raw
    if not isinstance(raw, str):
        return [raw]
    if _JSON_LIST.match(raw):  # Some clients send a list as its JSON text.
        try:
            return list(json.loads(raw))
        except (ValueError, RecursionError):
            pass
    if field.shape == "names" and (listed := re.fullmatch(r"\s*\[([^\[\]]*)\]\s*", raw)):
        return split_commas(listed[1])
    if field.shape == "literals":
        return [raw]
    return raw.split(", ") if field.shape == "commands" else split_commas(raw)


def _clean_one(field: Field, text: str) -> str:
    """Return one text value of a field, or one member of its list, checked and tidied."""
    if field.name.endswith("_pattern"):
        _check_pattern(field, text)
    if field.shape in ("literals", "text"):
        return text
    text = text.replace("\xa0", " ").replace("\u202f", " ").strip()
    if field.choices and text:
        choice = re.sub("[ -]", "_", text.lower())
        if choice not in field.choices:
            raise _invalid(field, text, f"one of {', '.join(field.choices)}")
        return choice
    if field.shape == "globs":
        text = text.replace("\\", "/")
        if len(text) > 2 and text[0] in "“„‘" and text[-1] in "”“’":  # YAML keeps curly quotes.
            text = text[1:-1]
        if ".." in text.split("/"):
            raise _invalid(field, text, "a path inside the project, from its root")
    if field.shape in ("name", "names") and (len(text) > MAX_NAME or "\n" in text):
        raise _invalid(field, text, f"one line of at most {MAX_NAME} characters")
    return text.removeprefix("#") if field.name == "tags" else text


def _check_pattern(field: Field, text: str) -> None:
    """Refuse a regular expression that is invalid, or that would take too long to compile."""
    if len(text) <= _LONGEST_PATTERN and _PLAIN_PATTERN.fullmatch(text):
        return
    import regex  # Slow to import and to compile with.

    repeats = math.prod(max(int(count), 1) for count in re.findall(r"\{(\d{1,9})", text))
    if len(text) > _LONGEST_PATTERN or repeats > _MOST_REPEATS:
        raise _invalid(field, text, "a shorter regular expression, with smaller repeat counts")
    try:
        regex.compile(text)
    except (regex.error, RecursionError, OverflowError) as error:
        raise _invalid(field, text, f"a regular expression ({error})") from None


def _number(field: Field, text: str, low: float, high: float, wanted: str) -> float:
    """Return the number in a text, and refuse one outside `low` to `high`."""
    try:
        number = float(text.replace(",", ".") if field.shape == "share" else text)
    except ValueError:
        number = math.nan
    if not low <= number <= high or (field.shape == "integer" and number % 1):
        raise _invalid(field, text, wanted)
    return number


def _time(field: Field, text: str) -> str:
    """Return a date or time in ISO 8601, and refuse one that is unreadable or ambiguous."""
    if ":" not in text:
        with suppress(ValueError):
            return date.fromisoformat(text).isoformat()
    try:
        instant(text.upper()).astimezone(UTC)
        return text.upper()
    except (ValueError, OverflowError):
        pass
    readings = set()
    for form in _DATE_FORMS:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form).date().isoformat())
    if len(readings) == 1:  # 01/02/2026 has two.
        return readings.pop()
    raise _invalid(field, text, "a date such as 2026-03-31, with or without a time")


def _invalid(field: Field, raw: object, wanted: str) -> Refusal:
    """Return the refusal of a value, where `wanted` says what it should have been."""
    return Refusal(
        "invalid_field",
        f"`{field.name}` cannot be {str(raw)[:60]!r}.",
        f"Make `{field.name}` {wanted}.",
    )
