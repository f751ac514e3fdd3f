"""Turns one tool's entry in `tools.toml`, its spec, into the `Tool` that `calls` looks up."""

from __future__ import annotations

from typing import cast

from byheart.guard.shell.calls import long_flag
from byheart.guard.shell.compiled import Option, Tool
from byheart.guard.shell.table_settings import (
    OPTION_KEYS,
    PATTERN_KEYS,
    STARTING_KEYS,
    Toml,
    bad_setting,
)

_ANY_ORDER = "..."


def compile_tool(name: str, spec: Toml) -> Tool:
    """Return the tool without its `reads`, `edits` and `removes`, which need the whole table."""
    left_out = ("names", "shortcuts", "commands", *PATTERN_KEYS)
    tool = {key: value for key, value in spec.items() if key not in left_out}
    single_dash = spec.get("single_dash", False)
    usages, aliases = _usages_and_aliases(spec)

    tool["options"] = _read_options(name, spec.get("options", ""), single_dash)
    tool["words"] = _synonyms(spec)
    tool["means"] = _meanings(spec)
    tool["aliases"] = aliases
    commands = {
        command: _read_options(name, _inherited_usage(command, usages), single_dash)
        for command in _all_subcommands(spec, usages, aliases)
    }
    if commands:
        tool["commands"] = commands
        tool["lists"] = [command for command in usages if _ANY_ORDER in usages[command].split()]
    else:
        tool["lists"] = [] if "starts" in spec or "runs" in spec else [""]

    option_tables = [tool["options"], *commands.values()]
    for key in OPTION_KEYS:
        if key in spec:
            spellings = map(long_flag, spec[key]) if single_dash else spec[key]
            flags = [_first_name(spelling, option_tables) for spelling in spellings]
            tool[key] = list(dict.fromkeys(flags))
    return cast(Tool, tool)


def file_commands(name: str, spec: Toml, tool: Tool) -> dict[str, list[str]]:
    """Return the commands under `reads`, `edits` and `removes`, each with the program's name.

    A tool with no subcommands that starts no other command reads its operands by default.
    """
    listed = {key: spec.get(key, []) for key in PATTERN_KEYS}
    starts_commands = any(key in spec for key in STARTING_KEYS)
    if "reads" not in spec and "commands" not in tool and not starts_commands:
        listed["reads"] = [""]
    return {key: [f"{name} {command}" for command in listed[key]] for key in listed}


def _synonyms(spec: Toml) -> dict[str, str]:
    groups = [group.split("|") for group in spec.get("words", "").split()]
    return {word: group[0] for group in groups for word in group}


def _meanings(spec: Toml) -> dict[str, dict[str, str]]:
    meanings: dict[str, dict[str, str]] = {}
    for command_and_flag, other_command in spec.get("means", {}).items():
        command, _, flag = command_and_flag.rpartition(" ")
        meanings.setdefault(command, {})[long_flag(flag)] = other_command
    return meanings


def _usages_and_aliases(spec: Toml) -> tuple[dict[str, str], dict[str, str]]:
    """Return each subcommand's options as written, and the subcommand that each alias means.

    A key such as `volume rm|remove` gives the subcommand `volume rm` and one alias of it.
    """
    usages: dict[str, str] = {}
    aliases = dict(spec.get("aliases", {}))
    for key, usage in spec.get("commands", {}).items():
        parent, _, last_word = " ".join(key.split()).rpartition(" ")
        command, *others = (f"{parent} {word}".lstrip() for word in last_word.split("|"))
        aliases |= dict.fromkeys(others, command)
        usages[command] = f"{usages.get(command, '')} {usage}"
    return usages, aliases


def _all_subcommands(spec: Toml, usages: dict[str, str], aliases: dict[str, str]) -> list[str]:
    """Return every subcommand that the spec mentions anywhere, and those above them."""
    mentioned = [*usages, *aliases.values()]
    for key in STARTING_KEYS:
        mentioned += spec.get(key, ())
    mentioned += [spec[key] for key in ("default", "implicit") if key in spec]
    mentioned += [alias.rpartition(" ")[0] for alias in aliases]
    return list(dict.fromkeys(level for command in mentioned for level in _levels(command)))


def _levels(command: str) -> list[str]:
    """Return `compose` and `compose down` for `compose down`."""
    words = command.split()
    return [" ".join(words[:count]) for count in range(1, len(words) + 1)]


def _inherited_usage(command: str, usages: dict[str, str]) -> str:
    """Return the options of a subcommand, after those of the subcommands above it."""
    return " ".join(usages.get(level, "") for level in _levels(command))


def _first_name(spelling: str, option_tables: list[dict[str, Option]]) -> str:
    """Return the flag that a spelling stands for: `--force` for `-f`."""
    for options in option_tables:
        if spelling in options:
            flags, _ = options[spelling]
            return flags[0]
    return spelling


def _read_options(tool_name: str, usage: str, single_dash: bool) -> dict[str, Option]:
    """Return the options of `--force|-f --message|-m= -D:--delete,--force`, by spelling."""
    options: dict[str, Option] = {}
    for entry in usage.split():
        if entry == _ANY_ORDER:
            continue
        takes_value = entry[-1] if entry[-1] in "=?" else ""
        spellings, _, meaning = entry.removesuffix(takes_value).partition(":")
        names = spellings.split("|")
        if not all(name.startswith("-") and name.strip("-") for name in names):
            raise bad_setting(
                f"shell.tools.{tool_name} lists {entry!r} as an option.",
                'Write options as "--force|-f --message|-m=". A final = means it takes a value.',
            )
        names = [long_flag(name) if single_dash or "=" in name else name for name in names]
        flags = tuple(meaning.split(",")) if meaning else (names[0],)
        options |= dict.fromkeys(names, (flags, takes_value))
    return options
