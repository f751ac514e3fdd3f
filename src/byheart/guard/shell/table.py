"""Builds the table of tools from `tools.toml` and the user's `[shell]` settings."""

from __future__ import annotations

import functools
import marshal
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, cast

from byheart.guard.shell.compiled import Cues, Pattern, PatternList, Table
from byheart.guard.shell.files import CHANGING_COMMANDS
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.table_settings import Toml, bad_setting, check_settings
from byheart.guard.shell.tool_specs import compile_tool, file_commands

_CHANGE = "change"
"""The topic under which the cues list commands that write or delete, beside the moments."""


def load_table(user_settings: Mapping[str, object]) -> Table:
    """Return the built-in table with the user's additions. Raises a `Refusal` for a bad one."""
    check_settings(user_settings)
    if any(user_settings.values()):
        return _build(user_settings)
    table: Table = marshal.loads(_packed_built_in_table())
    return table


@functools.cache
def _packed_built_in_table() -> bytes:
    """Return the table with no additions, packed so that no caller can change the cached one."""
    return marshal.dumps(cast(Any, _build({})))


def _build(user_settings: Toml) -> Table:
    built_in = tomllib.loads(files(__package__).joinpath("tools.toml").read_text("utf-8"))
    settings = _merged(built_in, user_settings)
    specs = _tool_specs(settings)
    tools = {name: compile_tool(name, spec) for name, spec in specs.items()}

    # The rest of the table is made of patterns, and to compile one takes the table so far.
    table: Table = {"names": _names(specs), "tools": _packed(tools), "moments": {}, "cues": {}}
    changing_commands = list(CHANGING_COMMANDS)
    for name, spec in specs.items():
        commands = file_commands(name, spec, tools[name])
        for key, texts in commands.items():
            if texts:
                patterns = [compile_pattern(text, table) for text in texts]
                tools[name][cast(PatternList, key)] = patterns
        changing_commands += commands["edits"] + commands["removes"]
        changing_commands += [f"{name} {option}" for option in spec.get("outputs", ())]
    table["tools"] = _packed(tools)
    _add_moments_and_cues(table, {**settings["moments"], _CHANGE: changing_commands})
    return table


def _add_moments_and_cues(table: Table, commands_by_topic: dict[str, list[str]]) -> None:
    moments: dict[str, list[tuple[str, Pattern]]] = {}
    cues: dict[str, dict[str, list[Cues]]] = {}
    for topic, texts in commands_by_topic.items():
        for text in texts:
            pattern = compile_pattern(text, table)
            program_names, *other_cues = pattern["cues"]
            for name in program_names:
                cues.setdefault(name, {}).setdefault(topic, []).append(other_cues)
            if topic != _CHANGE:
                for program in pattern["programs"]:
                    moments.setdefault(program, []).append((topic, pattern))
    table["moments"] = _packed(moments)
    table["cues"] = _packed(cues)


def _packed(entries: Mapping[str, Any]) -> dict[str, bytes]:
    return {name: marshal.dumps(entry) for name, entry in entries.items()}


def _tool_specs(settings: Toml) -> dict[str, Toml]:
    """Return each tool's spec, with what `no_files`, `wrappers` and `like` add to it."""
    specs: dict[str, Toml] = dict(settings["tools"])
    for name in settings["no_files"]:
        specs[name] = {"reads": [], **specs.get(name, {})}
    for wrapper in settings["wrappers"]:
        name, _, command = " ".join(wrapper.split()).partition(" ")
        specs[name] = _merged(specs.get(name, {}), {"wraps": [command]})
    return {name: _with_inherited(name, specs) for name in specs}


def _with_inherited(name: str, specs: Mapping[str, Toml]) -> Toml:
    """Return a tool's spec on top of that of the tool which it is `like`, if there is one."""
    other = specs[name].get("like")
    if other is None:
        return specs[name]
    if other not in specs or "like" in specs[other]:
        raise bad_setting(
            f"shell.tools.{name}.like names {other!r}, which the table does not describe.",
            "Name a tool that has options or commands of its own.",
        )
    shared = {key: specs[other][key] for key in specs[other] if key not in ("names", "shortcuts")}
    return _merged(shared, specs[name])


def _merged(base: Toml, extra: Toml, holds_usages: bool = False) -> Toml:
    """Return `base` with `extra` added, in the plain types that `marshal` can keep.

    Tables merge, lists and strings of options grow, and other values are replaced.
    """
    merged = dict(base)
    for key, value in extra.items():
        key = str(key)
        if isinstance(value, Mapping):
            merged[key] = _merged(base.get(key, {}), value, holds_usages=key == "commands")
        elif isinstance(value, list):
            merged[key] = [*base.get(key, ()), *map(str, value)]
        elif isinstance(value, str):
            grows = key in base and (holds_usages or key in ("options", "words"))
            merged[key] = f"{base[key]} {value}" if grows else str(value)
        else:
            merged[key] = value if isinstance(value, bool) else int(value)
    return merged


def _names(specs: Mapping[str, Toml]) -> dict[str, str]:
    """Return each name that starts a tool, with the tool and any subcommand that it stands for."""
    names = {name: name for name in specs}
    for name, spec in specs.items():
        names |= dict.fromkeys(spec.get("names", ()), name)
        for shortcut, command in spec.get("shortcuts", {}).items():
            names[shortcut] = f"{name} {command}"
    return names
