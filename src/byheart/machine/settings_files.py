"""Every setting, and the two TOML files that hold them."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from byheart.machine import places, stash
from byheart.machine.files import replace_file
from byheart.machine.places import BRAIN_SETTINGS, CONFIG
from byheart.model.encoding import Saved, decode
from byheart.model.frontmatter import split_commas
from byheart.model.layout import FORMAT
from byheart.model.refusal import Refusal
from byheart.model.values import did_you_mean


@dataclass(frozen=True)
class Setting:
    name: str
    """A `*` stands for a name of the owner's choosing."""
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    local: bool = False
    """True of one machine only, so read from config.toml alone."""


SETTINGS = (
    Setting(
        "gate", "lenient", "`strict` asks of you what it asks of agents.", ("lenient", "strict")
    ),
    Setting("budget.global", 5, "Standing rules that hold everywhere, at conversation start."),
    Setting("budget.project", 5, "Standing rules of the project, at conversation start."),
    Setting("budget.pinned_characters", 4000, "All pinned rules that hold in one place."),
    Setting("budget.action_rules", 4, "Rules shown at one action."),
    Setting("budget.action_characters", 1200, "The text of the rules shown at one action."),
    Setting("budget.repeat_after", 50, "Actions after which a triggered rule is shown again."),
    Setting("model", "default", "The embedding model: a hub name, a folder, or `none`."),
    Setting(
        "sync", "auto", "`manual` stops the sync at conversation start and end.", ("auto", "manual")
    ),
    Setting(
        "context",
        "always",
        "`on-request` only tells agents where the standing context is.",
        ("always", "on-request"),
    ),
    Setting(
        "reminder",
        "on",
        "`off` stops reminding an agent to save a standing instruction that you gave.",
        ("on", "off"),
    ),
    Setting("profiles.*.memory", "all", "What a profile is given.", ("all", "project", "none")),
    Setting("shell.wrappers", [], "Programs that run the command that follows them."),
    Setting("shell.no_files", [], "Programs whose arguments are never files."),
    Setting("shell.moments.*", [], "More commands that count as a moment."),
    Setting("shell.tools.*", {}, "The spellings of a tool that the built-in table lacks."),
    Setting("brain", "", "The personal brain, as `init` chose it.", local=True),
    Setting("links.*", "", "A linked folder, from `link`.", local=True),
    Setting("folders.*", "", "The project of a folder with no remote, from `project`.", local=True),
    Setting("trusted.*", "", "A repository whose rules bind, from `trust`.", local=True),
    Setting("team.url", "", "The team's server, from `login`.", local=True),
    Setting("team.tenant", "", "The tenant there, from `login`.", local=True),
    Setting("team.projects", [], "Projects whose writes go to the team.", local=True),
)


def declared(name: str) -> Setting:
    for setting in SETTINGS:
        if fnmatchcase(name, setting.name):
            return setting
    hint = did_you_mean(name, (setting.name for setting in SETTINGS))
    raise Refusal(
        "unknown_setting", f"There is no setting `{name}`.", f"{hint}`byheart config` lists them."
    )


def clean(setting: Setting, raw: object) -> Any:
    """A value of the setting's type, from TOML or from the command line."""
    text, wanted = str(raw).strip(), "text"
    match setting.default:
        case int():
            if text.isdecimal():
                return int(text)
            wanted = "a whole number, 0 or more"
        case list():
            if isinstance(raw, str):
                return split_commas(text.removeprefix("[").removesuffix("]"))
            if isinstance(raw, list) and all(isinstance(part, str) for part in raw):
                return raw
            wanted = "a list of names"
        case dict():
            if isinstance(raw, dict):
                return raw
            wanted = "a table, in the settings file"
        case _ if setting.choices:
            if text.lower() in setting.choices:
                return text.lower()
            wanted = f"one of {', '.join(setting.choices)}"
        case _ if isinstance(raw, str):
            return text
    raise Refusal("invalid_setting", f"`{setting.name}` cannot be {text!r}.", f"Make it {wanted}.")


def _open(path: str) -> tuple[Saved, dict[str, Any]]:
    try:
        saved = decode(Path(path).read_bytes())
        return saved, tomllib.loads(saved.text)
    except (FileNotFoundError, NotADirectoryError):
        return Saved(""), {}
    except (OSError, Refusal, tomllib.TOMLDecodeError, RecursionError) as error:
        cause = error.message if isinstance(error, Refusal) else f"{error}."
        raise Refusal(
            "unreadable_settings", f"{path} cannot be read: {cause}", "Mend it."
        ) from None


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if prefix in ("links.", "folders.", "trusted.", "shell.tools."):
            yield prefix + key, value
            continue
        name = prefix + (key.casefold() if prefix == "profiles." else key.lower().replace("-", "_"))
        yield from _flatten(value, f"{name}.") if isinstance(value, dict) else [(name, value)]


def check_format(file: str, table: Mapping[str, Any] | None = None) -> None:
    """Refuse a brain that a later release wrote."""
    found = str(dict(_flatten(_open(file)[1] if table is None else table)).get("format", FORMAT))
    if not found.isdecimal() or int(found) > FORMAT:
        raise Refusal(
            "newer_format",
            f"The brain at {os.path.dirname(file)} has format {found}; this reads {FORMAT}.",
            "Upgrade byheart.",
        )


def read(given: str | None, chosen_by: str, last: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the defaults, the brain's file and this machine's, which wins."""
    problems: list[Refusal] = []
    stamps: dict[str, Any] = {}

    def values_of(file: str, local: bool) -> dict[str, Any]:
        stamps[file] = stash.stamp(file)
        try:
            table = _open(file)[1]
            if not local:
                check_format(file, table)
        except Refusal as problem:
            problems.append(problem)
            return {k: last["values"][k] for k, f in last.get("origins", {}).items() if f == file}
        found = {}
        for name, raw in _flatten(table):
            try:
                if name != "format" and (local or not declared(name).local):
                    found[name] = clean(declared(name), raw)
            except Refusal as problem:
                problems.append(Refusal(problem.code, f"{file}: {problem.message}", problem.fix))
        return found

    local = values_of(places.config(CONFIG), local=True)
    if not given:
        chosen_by = CONFIG if local.get("brain") else "default"
    brain = given or places.absolute(local.get("brain") or "~/byheart")
    own, nested = (os.path.join(brain, *folder, BRAIN_SETTINGS) for folder in ((), ("byheart",)))
    stamps |= {own: stash.stamp(own), nested: stash.stamp(nested)}
    if stamps[nested] and not stamps[own]:  # `init` made it inside a folder of notes.
        brain, own = os.path.dirname(nested), nested
    shared = values_of(own, local=False)
    values = {s.name: s.default for s in SETTINGS if "*" not in s.name} | shared | local
    return {
        "brain": brain,
        "chosen_by": chosen_by,
        "values": {k: places.absolute(v) if k[:6] == "links." else v for k, v in values.items()},
        "origins": dict.fromkeys(shared, own) | dict.fromkeys(local, places.config(CONFIG)),
        "problems": [(p.code, p.message, p.fix) for p in problems],
        "stamps": stamps,
    }


def write(file: str, keys: Sequence[str], value: object) -> None:
    """Set one key, or drop it for None, and keep the rest of the file as its owner wrote it."""
    import tomlkit

    with stash.Lock(places.state("settings.lock")):
        saved = _open(file)[0]
        document = tomlkit.parse(saved.text)
        table: Any = document
        for depth, key in enumerate(keys):
            named = keys[0] in ("links", "folders", "trusted") and depth
            key = next((k for k in table if not named and k.lower().replace("-", "_") == key), key)
            if depth < len(keys) - 1:
                if not isinstance(table.get(key, {}), Mapping):
                    message = f"In {file}, `{key}` is a value where a table is needed."
                    raise Refusal("invalid_setting", message, "Remove that line, and try again.")
                table = table.setdefault(key, tomlkit.table(is_super_table=depth < len(keys) - 2))
            elif value is None:
                table.pop(key, None)
            else:
                table[key] = value
        replace_file(Path(file), saved.encode(tomlkit.dumps(document).replace("\n", saved.newline)))


def write_local(*keys: str, value: object) -> None:
    write(places.config(CONFIG), keys, value)
