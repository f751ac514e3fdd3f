"""The keys that the `[shell]` settings may have, and the check of a user's settings."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from byheart.model.refusal import Refusal

Toml = Mapping[str, Any]
"""A table as it was read from `tools.toml` or from a user's settings."""

MOMENTS = (
    *("commit", "push", "publish", "deploy", "delete", "install", "credentials", "configure"),
    *("send", "spend", "prod_data"),
)
"""The moments that a shell command can amount to."""

STARTING_KEYS = ("wraps", "runs", "evals", "evals_each", "recurses", "passes")
"""The keys of a tool that list subcommands which start other commands."""
OPTION_KEYS = (
    "chdir",
    "lines",
    "unless",
    "starts",
    "encloses",
    "inputs",
    "outputs",
    "script_first",
)
"""The keys of a tool that list options."""
PATTERN_KEYS = ("reads", "edits", "removes")
"""The keys of a tool that list commands, written as a rule would name them."""

_TOOL_KEYS: dict[str, type] = {
    **dict.fromkeys(("names", "leads", "channels"), list),
    **dict.fromkeys((*STARTING_KEYS, *OPTION_KEYS, *PATTERN_KEYS), list),
    **dict.fromkeys(("options", "words", "default", "implicit", "like"), str),
    **dict.fromkeys(
        ("commands", "aliases", "marks", "shortcuts", "means", "defaults", "cancels"), dict
    ),
    **dict.fromkeys(("single_dash", "abbreviates", "after_dashes", "dashless", "help_last"), bool),
    "skip": int,
}
_TOP_KEYS: dict[str, type] = {"wrappers": list, "no_files": list, "tools": dict, "moments": dict}
_TYPE_NAMES = {
    list: 'a list of strings, such as ["a", "b"]',
    str: "a string",
    dict: "a table",
    bool: "true or false",
    int: "a whole number",
}


def bad_setting(message: str, fix: str) -> Refusal:
    """Return the refusal for a fault in the `[shell]` settings."""
    return Refusal("bad_shell_setting", message, fix)


def check_settings(settings: Toml) -> None:
    """Raise a `Refusal` for an unknown key, a value of the wrong type or a bad program name."""
    _check_keys("shell", settings, _TOP_KEYS)
    _check_keys("shell.moments", settings.get("moments", {}), dict.fromkeys(MOMENTS, list))
    tools = settings.get("tools", {})
    _check_keys("shell.tools", tools, dict.fromkeys(tools, dict))
    _check_program_names("shell.tools", tools)
    _check_program_names("shell.no_files", settings.get("no_files", ()))
    wrappers = [wrapper.partition(" ")[0] for wrapper in settings.get("wrappers", ())]
    _check_program_names("shell.wrappers", wrappers)
    for name, spec in tools.items():
        _check_tool(f"shell.tools.{name}", spec)


def _check_tool(place: str, spec: Toml) -> None:
    _check_keys(place, spec, _TOOL_KEYS)
    _check_program_names(f"{place}.names", spec.get("names", ()))
    for key, value in spec.items():
        if _TOOL_KEYS[key] is dict:
            _check_keys(f"{place}.{key}", value, dict.fromkeys(value, str))
    for key in ("aliases", "shortcuts", "means"):
        for name, meaning in spec.get(key, {}).items():
            if not name.strip() or not meaning.strip():
                raise bad_setting(f"{place}.{key} has an empty entry.", "Remove it.")


def _check_program_names(place: str, names: Iterable[str]) -> None:
    for name in names:
        if not name[:1].isalnum() or not all(char.isalnum() or char in "._-+" for char in name):
            raise bad_setting(
                f"{place} has {name!r}, which is not the name of a program.",
                "Give the name alone, without a folder.",
            )


def _check_keys(place: str, settings: Toml, types: Mapping[str, type]) -> None:
    """Refuse a key that `types` lacks, or a value that is not of its key's type."""
    for key, value in settings.items():
        if key not in types:
            similar = difflib.get_close_matches(key, types, n=1)
            fix = f"Did you mean {similar[0]}?" if similar else f"Use one of: {', '.join(types)}."
            raise bad_setting(f"{place} has no setting {key!r}.", fix)
        if not _has_type(value, types[key]):
            raise bad_setting(f"{place}.{key} is {value!r}.", f"Make it {_TYPE_NAMES[types[key]]}.")


def _has_type(value: object, expected: type) -> bool:
    if expected is list:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    return isinstance(value, Mapping if expected is dict else expected)
