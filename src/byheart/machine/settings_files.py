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
from byheart.machine.files import read_within, replace_file
from byheart.machine.places import BRAIN_SETTINGS, CONFIG
from byheart.model.encoding import Saved, decode
from byheart.model.frontmatter import split_commas
from byheart.model.layout import FORMAT
from byheart.model.refusal import Refusal, about
from byheart.model.values import did_you_mean


@dataclass(frozen=True)
class Setting:
    """The declaration of one setting. Its default also gives its type."""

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
    Setting(
        "budget.file_characters",
        6000,
        "More text at one action, for unseen rules that were imported for its files. "
        "It is 0 if you set an action budget and not this.",
    ),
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
    Setting("history", "off", "`on` keeps a digest of each conversation.", ("on", "off")),
    Setting("profiles.*.memory", "all", "What a profile is given.", ("all", "project", "none")),
    Setting("shell.wrappers", [], "Programs that run the command that follows them."),
    Setting("shell.no_files", [], "Programs whose arguments are never files."),
    Setting("shell.moments.*", [], "More commands that count as a moment."),
    Setting("shell.tools.*", {}, "The spellings of a tool that the built-in table lacks."),
    Setting("mcp.*.reads", "", "The argument of an MCP tool that names the files it reads."),
    Setting("mcp.*.writes", "", "The argument that names the files it writes."),
    Setting("mcp.*.content", "", "The argument with their whole new text."),
    Setting("mcp.*.old", "", "The argument with the text that it replaces."),
    Setting("mcp.*.new", "", "The argument with the text that it adds."),
    Setting("mcp.*.deletes", "", "The argument that names the files it deletes."),
    Setting("mcp.*.runs", "", "The argument with the shell line that it runs."),
    Setting("mcp.*.folder", "", "The argument with the folder that it works in."),
    Setting("brain", "", "The personal brain, as `init` chose it.", local=True),
    Setting("links.*", "", "A linked folder, from `link`.", local=True),
    Setting("folders.*", "", "The project of a folder with no remote, from `project`.", local=True),
    Setting("trusted.*", "", "A repository whose rules apply, from `trust`.", local=True),
    Setting("declined.*", "", "One whose rules do not, from `trust --remove`.", local=True),
    Setting("team.url", "", "The team's server, from `login`.", local=True),
    Setting("team.tenant", "", "The tenant there, from `login`.", local=True),
    Setting("team.projects", [], "Projects whose writes go to the team.", local=True),
)


def declared(name: str) -> Setting:
    """Return the setting of this name, or refuse a name that is unknown."""
    for setting in SETTINGS:
        if fnmatchcase(name, setting.name):
            return setting
    hint = did_you_mean(name, (setting.name for setting in SETTINGS))
    raise Refusal(
        "unknown_setting", f"There is no setting `{name}`.", f"{hint}`byheart config` lists them."
    )


def clean(setting: Setting, raw: object) -> Any:
    """Return a value from TOML or the command line as the setting's type, or refuse it."""
    text = str(raw).strip()
    wanted = "text"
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
    """Return a settings file's text and its parsed tables, both empty if it is missing."""
    try:
        saved = decode(read_within(Path(path)))
        return saved, tomllib.loads(saved.text)
    except (FileNotFoundError, NotADirectoryError):
        return Saved(""), {}
    except (OSError, Refusal, tomllib.TOMLDecodeError, RecursionError) as error:
        cause = error.message if isinstance(error, Refusal) else f"{error}."
        raise Refusal(
            "unreadable_settings", f"{path} cannot be read: {cause}", "Correct it."
        ) from None


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value in nested tables with its dotted name. Names that the owner chose stay."""
    for key, value in table.items():
        if prefix in ("links.", "folders.", "trusted.", "declined.", "shell.tools."):
            yield prefix + key, value
            continue
        name = prefix + (key.casefold() if prefix == "profiles." else _usual_spelling(key))
        if isinstance(value, dict):
            yield from _flatten(value, f"{name}.")
        else:
            yield name, value


def _usual_spelling(key: str) -> str:
    return key.lower().replace("-", "_")


def check_format(file: str, table: Mapping[str, Any] | None = None) -> None:
    """Refuse a brain that a later release wrote."""
    if table is None:
        _, table = _open(file)
    version = str(dict(_flatten(table)).get("format", FORMAT))
    if not version.isdecimal() or int(version) > FORMAT:
        raise Refusal(
            "newer_format",
            f"The brain at {os.path.dirname(file)} has format {version}; this reads {FORMAT}.",
            "Upgrade byheart.",
        )


def read(chosen_brain: str | None, chosen_by: str, last_good: Mapping[str, Any]) -> dict[str, Any]:
    """Return the attributes of `Settings`, read from the files.

    This machine's file wins over the brain's, and that over the defaults. A file that cannot be
    read keeps its values from `last_good`.
    """
    problems: list[Refusal] = []
    stamps: dict[str, Any] = {}

    def values_of(file: str, local: bool) -> dict[str, Any]:
        stamps[file] = stash.stamp(file)
        try:
            _, table = _open(file)
            if not local:
                check_format(file, table)
        except Refusal as problem:
            problems.append(problem)
            origins = last_good.get("origins", {})
            return {name: last_good["values"][name] for name in origins if origins[name] == file}
        values = {}
        for name, raw in _flatten(table):
            try:
                if name != "format" and (local or not declared(name).local):
                    values[name] = clean(declared(name), raw)
            except Refusal as problem:
                problems.append(about(file, problem))
        return values

    local = values_of(places.config(CONFIG), local=True)
    if not chosen_brain:
        chosen_by = CONFIG if local.get("brain") else "default"
    brain = chosen_brain or places.absolute(local.get("brain") or "~/byheart")
    own = os.path.join(brain, BRAIN_SETTINGS)
    nested = os.path.join(brain, "byheart", BRAIN_SETTINGS)
    stamps |= {own: stash.stamp(own), nested: stash.stamp(nested)}
    if stamps[nested] and not stamps[own]:  # `init` made it inside a folder of notes.
        brain = os.path.dirname(nested)
        own = nested
    shared = values_of(own, local=False)
    defaults = {setting.name: setting.default for setting in SETTINGS if "*" not in setting.name}
    if (shared | local).keys() & {"budget.action_rules", "budget.action_characters"}:
        defaults["budget.file_characters"] = 0  # An owner's limit on an action holds for all rules.
    values = defaults | shared | local
    for name in values:
        if name.startswith("links."):
            values[name] = places.absolute(values[name])
    return {
        "brain": brain,
        "chosen_by": chosen_by,
        "values": values,
        "origins": dict.fromkeys(shared, own) | dict.fromkeys(local, places.config(CONFIG)),
        "problems": [(p.code, p.message, p.fix) for p in problems],
        "stamps": stamps,
    }


def write(file: str, keys: Sequence[str], value: object) -> None:
    """Set one key, or drop it for None, and keep the rest of the file as its owner wrote it."""
    import tomlkit

    with stash.Lock(places.state("settings.lock")):
        saved, _ = _open(file)
        document = tomlkit.parse(saved.text)
        table: Any = document
        for depth, key in enumerate(keys):
            is_owners_name = depth > 0 and keys[0] in ("links", "folders", "trusted", "declined")
            if not is_owners_name:  # Keep the spelling that the file already has.
                key = next((written for written in table if _usual_spelling(written) == key), key)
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
    """Set one key in this machine's config.toml, or drop it for None."""
    write(places.config(CONFIG), keys, value)
