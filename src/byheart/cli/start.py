"""The `init`, `project` and `config` commands: choose the brain, the project and settings."""

from __future__ import annotations

import json
from collections.abc import Iterator

import click

from byheart.cli.command import Output, Run, bold, columns, dim, verb
from byheart.core import config
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal


@verb(
    "init",
    "init ~/Documents/vault --layout vault",
    asks=lambda options: options["path"] and "chooses another brain",
)
@click.argument("path", required=False)
@click.option("--layout", type=click.Choice(["vault"]), help="Add numbered folders for your notes.")
def init(run: Run, path: str | None, layout: str | None) -> Output:
    """Make your personal brain, or choose where it is.

    In a folder that already holds notes, the brain goes in byheart/ and the notes are linked.
    """
    result = config.init(run.caller, path, vault_layout=bool(layout))

    def lines(data: Json) -> Iterator[str]:
        yield f"{'Made' if data['created'] else 'Using'} the brain at {bold(data['path'])}."
        yield from data["notes"]

    return Output(result | {"warnings": []}, lines)


@verb(
    "project",
    "project shop",
    "project shop --team",
    "project --off",
    asks=lambda options: (
        (options["name"] or options["off"] or options["team"] is not None)
        and "changes this project's rules, or where its writes go"
    ),
)
@click.argument("name", required=False)
@click.option("--off", is_flag=True, help="Keep byheart out of this project.")
@click.option("--team/--no-team", default=None, help="Send this project's writes to the team.")
def project(run: Run, name: str | None, off: bool, team: bool | None) -> Output:
    """Show or set this folder's project."""
    if name is not None and off:
        raise Refusal("usage", "A name and --off contradict each other.", "Keep one of them.")
    if name is not None or off:
        bound = config.bind_project(run.caller, name, team)
    elif team is not None:
        bound = config.bind_team(run.caller, team)
    else:
        run.caller.note_project()
        return Output(config.describe_project(run.caller), project_lines)
    return Output(bound | {"warnings": []}, project_lines)


def project_lines(data: Json) -> Iterator[str]:
    """Yield the lines that say which project this folder is in."""
    if data["project"]:
        yield f"Project {bold(data['project'])}  {dim(data['remote'] or data['root'] or '')}"
    elif not data["off"]:
        yield "This folder is in no project. `byheart project NAME` makes it one."
    yield from data["notes"]


def _changes_setting(options: Json) -> str | None:
    """Return why `config` needs the owner's approval, or None if it only reads."""
    words = [word for word in options["words"] if word not in ("get", "set")]
    has_value = len(words) > 1 or "=" in "".join(words)
    return "changes a setting" if options["unset"] or has_value else None


@verb(
    "config",
    "config budget.project 8",
    "config shell.wrappers rtk",
    asks=_changes_setting,
    name="config",
)
@click.argument("words", metavar="[NAME [VALUE]]", nargs=-1)
@click.option("--unset", is_flag=True, help="Go back to the default.")
@click.option("--local", is_flag=True, help="Set it for this machine only.")
def config_command(run: Run, words: tuple[str, ...], unset: bool, local: bool) -> Output:
    """Show each setting with its origin, or set one."""
    if words and words[0] in ("get", "set"):  # As git and npm spell it.
        words = words[1:]
    name, *values = words or ("",)
    if "=" in name:
        name, _, first = name.partition("=")
        values.insert(0, first)
    if unset and not name:
        raise Refusal("usage", "--unset names no setting.", "Write `byheart config NAME --unset`.")
    if values or unset:
        config.change_setting(run.caller, name, None if unset else " ".join(values), local)
        run.reload()

    def lines(data: Json) -> Iterator[str]:
        rows = [(s["name"], json.dumps(s["value"]), dim(s["origin"])) for s in data["settings"]]
        yield from columns(rows)
        yield from (dim(setting["help"]) for setting in data["settings"] if name)

    return Output({"settings": config.show_settings(run.caller, name)}, lines)
