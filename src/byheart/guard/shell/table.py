"""Builds the table of tools from `tools.toml` and the user's `[shell]` settings."""

from __future__ import annotations

import difflib
import functools
import marshal
import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from byheart.guard.shell.calls import long_flag
from byheart.guard.shell.files import CHANGERS
from byheart.guard.shell.patterns import MOMENTS, compile_pattern
from byheart.model.refusal import Refusal

if TYPE_CHECKING:
    from byheart.guard.shell.calls import Option, Tool
    from byheart.guard.shell.cues import Table

_COMMAND_LISTS = ("wraps", "runs", "evals", "evals_each", "recurses", "passes")
_OPTION_LISTS = ("chdir", "lines", "unless", "starts", "inputs", "outputs", "script_first")
_PATTERN_LISTS = ("reads", "edits", "removes")
_TOOL_KEYS: dict[str, type] = {
    **dict.fromkeys(
        ("names", "leads", "channels", *_COMMAND_LISTS, *_OPTION_LISTS, *_PATTERN_LISTS), list
    ),
    **dict.fromkeys(("options", "words", "default", "implicit", "like"), str),
    **dict.fromkeys(("commands", "aliases", "marks", "shortcuts", "means"), dict),
    **dict.fromkeys(("single_dash", "abbreviates", "after_dashes"), bool),
    "skip": int,
}
_TOP_KEYS: dict[str, type] = {"wrappers": list, "no_files": list, "tools": dict, "moments": dict}
_SHAPES = {
    list: 'a list of strings, such as ["a", "b"]',
    str: "a string",
    dict: "a table",
    bool: "true or false",
    int: "a whole number",
}


def load_table(extra: Mapping[str, object]) -> Table:
    """The built-in table with the user's additions, as data that `marshal` can keep.

    Each tool is packed on its own, so a hook unpacks only those that a line names.
    """
    _check_settings(extra)
    table: Table = _built(extra) if any(extra.values()) else marshal.loads(_built_in())
    return table


@functools.cache
def _built_in() -> bytes:
    """Building takes a tenth of a second. It is kept packed, so that no caller can change it."""
    return marshal.dumps(_built({}))


def _built(extra: Mapping[str, object]) -> Table:
    built_in = tomllib.loads(files(__package__).joinpath("tools.toml").read_text("utf-8"))
    settings = _merged(built_in, extra)
    specs: dict[str, dict[str, Any]] = settings["tools"]
    for name in settings["no_files"]:
        specs[name] = {"reads": []} | specs.get(name, {})
    for wrapper in settings["wrappers"]:
        name, _, command = " ".join(wrapper.split()).partition(" ")
        specs[name] = _merged(specs.get(name, {}), {"wraps": [command]})
    specs = {name: _with_likeness(name, specs) for name in specs}
    tools = {name: _tool(name, spec) for name, spec in specs.items()}
    table: Table = {"names": _names(specs), "tools": _packed(tools)}

    changers = list(CHANGERS)
    for name, tool in tools.items():
        for key in _PATTERN_LISTS:
            texts = [f"{name} {command}" for command in tool.pop(key, ())]
            if texts:
                tool[key] = [compile_pattern(text, table) for text in texts]
            changers += texts if key != "reads" else []
        changers += [f"{name} {option}" for option in specs[name].get("outputs", ())]
    table["tools"] = _packed(tools)

    moments: dict[str, list[object]] = {}
    cues: dict[str, dict[str, list[object]]] = {}
    for topic, texts in {**settings["moments"], "change": changers}.items():
        for pattern in (compile_pattern(text, table) for text in texts):
            for name in pattern["cues"][0]:
                cues.setdefault(name, {}).setdefault(topic, []).append(pattern["cues"][1:])
            for program in pattern["programs"] if topic != "change" else ():
                moments.setdefault(program, []).append((topic, pattern))
    return table | {"moments": _packed(moments), "cues": _packed(cues)}


def _packed(entries: Mapping[str, Any]) -> dict[str, bytes]:
    return {name: marshal.dumps(entry) for name, entry in entries.items()}


def _merged(base: Mapping[str, Any], extra: Mapping[str, Any], joins: bool = False) -> Any:
    """Tables merge, and lists and option strings grow. Other values are replaced."""
    merged = dict(base)
    for key, value in extra.items():
        if isinstance(value, Mapping):
            merged[str(key)] = _merged(base.get(key, {}), value, joins=key == "commands")
        elif isinstance(value, list):
            merged[str(key)] = [*base.get(key, ()), *map(str, value)]
        elif isinstance(value, str):
            grows = key in base and (joins or key in ("options", "words"))
            merged[str(key)] = f"{base[key]} {value}" if grows else str(value)
        else:
            merged[str(key)] = value if isinstance(value, bool) else int(value)
    return merged


def _with_likeness(name: str, specs: Mapping[str, dict[str, Any]]) -> Any:
    if (other := specs[name].get("like")) is None:
        return specs[name]
    if other not in specs or "like" in specs[other]:
        raise _refusal(
            f"shell.tools.{name}.like names {other!r}, which the table does not describe.",
            "Name a tool that has options or commands of its own.",
        )
    shared = {k: v for k, v in specs[other].items() if k not in ("names", "shortcuts")}
    return _merged(shared, specs[name])


def _names(specs: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """Each name that starts a tool, with the tool and any subcommand that the name stands for."""
    names = {name: name for name in specs}
    for name, spec in specs.items():
        names |= dict.fromkeys(spec.get("names", ()), name)
        names |= {key: f"{name} {value}" for key, value in spec.get("shortcuts", {}).items()}
    return names


def _tool(name: str, spec: Mapping[str, Any]) -> Tool:
    single_dash = spec.get("single_dash", False)
    tool = {key: value for key, value in spec.items() if key not in ("names", "shortcuts")}
    tool["options"] = _options(name, spec.get("options", ""), single_dash)
    groups = [group.split("|") for group in spec.get("words", "").split()]
    tool["words"] = {word: group[0] for group in groups for word in group}

    tool["means"] = {}
    for key, meant in spec.get("means", {}).items():
        command, _, flag = key.rpartition(" ")
        tool["means"].setdefault(command, {})[long_flag(flag)] = meant

    aliases = dict(spec.get("aliases", {}))
    usages: dict[str, str] = {}
    for key, usage in spec.get("commands", {}).items():
        parent, _, last = " ".join(key.split()).rpartition(" ")
        command, *others = (f"{parent} {word}".lstrip() for word in last.split("|"))
        aliases |= dict.fromkeys(others, command)
        usages[command] = f"{usages.get(command, '')} {usage}"
    named = [command for key in _COMMAND_LISTS for command in spec.get(key, ())]
    named += [spec[key] for key in ("default", "implicit") if key in spec]
    commands = {}
    for command in (*usages, *aliases.values(), *named, *(a.rpartition(" ")[0] for a in aliases)):
        words = command.split()
        usage = ""
        for count in range(1, len(words) + 1):
            path = " ".join(words[:count])
            usage += " " + usages.get(path, "")
            commands[path] = _options(name, usage, single_dash)
    tool |= {"commands": commands, "aliases": aliases}
    tool["lists"] = [command for command, usage in usages.items() if "..." in usage.split()]
    if not commands:
        del tool["commands"]
        tool["lists"] = [] if "starts" in spec or "runs" in spec else [""]
        if not any(key in spec for key in _COMMAND_LISTS):
            tool.setdefault("reads", [""])
    every = [tool["options"], *commands.values()]
    for key in _OPTION_LISTS:
        if key in spec:
            tool[key] = _first_names(spec[key], every, single_dash)
    return tool


def _first_names(flags: list[str], every: list[dict[str, Option]], single_dash: bool) -> list[str]:
    spelled = [long_flag(flag) if single_dash else flag for flag in flags]
    known = [
        next((options[flag][0][0] for options in every if flag in options), flag)
        for flag in spelled
    ]
    return list(dict.fromkeys(known))


def _options(tool: str, usage: str, single_dash: bool) -> dict[str, Option]:
    """Read `--force|-f --message|-m= -D:--delete,--force`."""
    options: dict[str, Option] = {}
    for entry in usage.split():
        if entry == "...":
            continue
        takes = entry[-1] if entry[-1] in "=?" else ""
        spelled, _, meaning = entry.removesuffix(takes).partition(":")
        names = spelled.split("|")
        if not all(name.startswith("-") and name.strip("-") for name in names):
            raise _refusal(
                f"shell.tools.{tool} lists {entry!r} as an option.",
                'Write options as "--force|-f --message|-m=". A final = means it takes a value.',
            )
        names = [long_flag(name) if single_dash or "=" in name else name for name in names]
        flags = tuple(meaning.split(",")) if meaning else (names[0],)
        options |= dict.fromkeys(names, (flags, takes))
    return options


def _refusal(message: str, fix: str) -> Refusal:
    return Refusal("bad_shell_setting", message, fix)


def _check_settings(extra: Mapping[str, Any]) -> None:
    _check_keys("shell", extra, _TOP_KEYS)
    _check_keys("shell.moments", extra.get("moments", {}), dict.fromkeys(MOMENTS, list))
    tools = extra.get("tools", {})
    _check_keys("shell.tools", tools, dict.fromkeys(tools, dict))
    _check_names("shell.tools", tools)
    _check_names("shell.no_files", extra.get("no_files", ()))
    _check_names("shell.wrappers", [each.partition(" ")[0] for each in extra.get("wrappers", ())])
    for name, spec in tools.items():
        _check_keys(f"shell.tools.{name}", spec, _TOOL_KEYS)
        _check_names(f"shell.tools.{name}.names", spec.get("names", ()))
        for key in spec:
            if _TOOL_KEYS[key] is dict:
                _check_keys(f"shell.tools.{name}.{key}", spec[key], dict.fromkeys(spec[key], str))
        for key in ("aliases", "shortcuts", "means"):
            if not all(old.strip() and new.strip() for old, new in spec.get(key, {}).items()):
                raise _refusal(f"shell.tools.{name}.{key} has an empty entry.", "Remove it.")


def _check_names(place: str, names: Iterable[str]) -> None:
    for name in names:
        if not name[:1].isalnum() or not all(char.isalnum() or char in "._-+" for char in name):
            raise _refusal(
                f"{place} has {name!r}, which is not the name of a program.",
                "Give the name alone, without a folder.",
            )


def _check_keys(place: str, given: Mapping[str, object], known: Mapping[str, type]) -> None:
    for key, value in given.items():
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1)
            fix = f"Did you mean {near[0]}?" if near else f"Use one of: {', '.join(known)}."
            raise _refusal(f"{place} has no setting {key!r}.", fix)
        sound = isinstance(value, Mapping if known[key] is dict else known[key])
        if not sound or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise _refusal(f"{place}.{key} is {value!r}.", f"Make it {_SHAPES[known[key]]}.")
