"""Choosing the brain, naming projects, linking folders and changing settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from byheart.core.caller import Caller, LocalCaller
from byheart.core.vault import add_vault_layout
from byheart.core.write import as_owner
from byheart.machine import places, settings, settings_files, stash
from byheart.model import layout, secrets
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.item import FIELDS
from byheart.model.refusal import Failure, Refusal
from byheart.model.scope import GLOBAL, fold, slug
from byheart.model.values import clean, did_you_mean
from byheart.search.schema import is_markdown

_RESERVED_NAMES = (PERSONAL, REPO, TEAM)


def init(caller: LocalCaller, path: str | None, vault_layout: bool = False) -> dict[str, Any]:
    """Make a brain, or finish one. With a path, it becomes this machine's."""
    caller.refuse_if("unreadable_settings")
    chosen = Path(places.absolute(path or caller.settings.brain))
    if chosen.exists() and not chosen.is_dir():
        raise Refusal("not_a_folder", f"{chosen} is a file.", "Name a folder.")
    if path and str(chosen) != caller.settings.brain and caller.personal.root.is_dir():
        as_owner(caller, "switch to another brain")
    nested = _holds_notes(chosen)
    root = chosen / "byheart" if nested else chosen
    existed = (root / layout.SETTINGS).exists()
    made = caller.reopened(str(root))
    store = made.personal
    if vault_layout:
        add_vault_layout(root)
    store.make()
    made.note_project()
    notes = []
    if path:
        settings_files.write_local("brain", value=str(root))
        if caller.settings.chosen_by == "BYHEART_HOME" and settings.load().brain != str(root):
            notes.append("BYHEART_HOME names another brain, and wins while it is set.")
    linked = made.settings.table("links").values()
    if nested and all(places.inside(str(chosen), folder) is None for folder in linked):
        for folder in linked:
            if places.inside(folder, str(chosen)):  # It is about to be linked with the rest.
                unlink(made, folder)
        made = caller.reopened(str(root))
        name = link(made, str(chosen))["name"]
        notes.append(f"Your notes in {chosen} are linked as {name}: searched, never written.")
    return {"path": str(root), "brain": PERSONAL, "created": not existed, "notes": notes}


def _holds_notes(folder: Path) -> bool:
    if not folder.is_dir() or (folder / layout.SETTINGS).exists():
        return False
    names = set(os.listdir(folder))
    if names & layout.SIGNS:
        names -= {*layout.FOLDERS, "README.md"}
    return ".obsidian" in names or any(
        is_markdown(name) or any(is_markdown(file.name) for file in (folder / name).rglob("*"))
        for name in names
        if name[0] != "."
    )


def describe_project(caller: LocalCaller) -> dict[str, Any]:
    place, notes = caller.place, []
    if place.rival:
        notes.append(
            f"Another remote has the name {place.rival}, so this project is {place.project}. "
            f"If they are one, as with a fork, `byheart project {place.rival}` joins the two."
        )
    if former := caller.book.projects.former_name(place):
        notes.append(
            f"Before it had a remote, a folder of this name was the project {former}. "
            f"If this is that folder, `byheart project {former}` brings its items back."
        )
    if place.off:
        notes.append("byheart is off here. `byheart project NAME` turns it on.")
    if team := is_bound(caller, caller.project):
        notes.append("Its items are written to the team. --no-team keeps one personal.")
    about = {"project": caller.project, "root": place.root, "remote": place.remote or None}
    return about | {"off": place.off, "writes_to": TEAM if team else PERSONAL, "notes": notes}


def is_bound(caller: Caller, project: str | None) -> bool:
    """Whether a project's items go to the team."""
    if not (project and caller.book.membership):
        return False
    return slug(project) in map(slug, caller.settings["team.projects"])


def bind_team(caller: LocalCaller, team: bool) -> dict[str, Any]:
    """Send this project's writes to the team from now on, or stop. No item moves."""
    as_owner(caller, "decide which projects write to the team")
    if not caller.project:
        raise Refusal("no_project", "This folder is in no project.", "Name one: `project NAME`.")
    if team:
        caller.team()
    names = [
        name for name in caller.settings["team.projects"] if slug(name) != slug(caller.project)
    ]
    settings_files.write_local("team", "projects", value=names + [caller.project] * team or None)
    return describe_project(caller.reopened())


def bind_project(caller: LocalCaller, name: str | None, team: bool | None = None) -> dict[str, Any]:
    """Name the project of this checkout, or with None keep byheart out of it."""
    as_owner(caller, "rename a project or switch it off")
    if team and name is None:
        raise Refusal("usage", "--team and --off contradict each other.", "Keep one of them.")
    if team:
        caller.team()
    caller.refuse_if("newer_format", "unreadable_settings")
    name = "" if name is None else " ".join(str(clean(FIELDS["project"], name) or GLOBAL).split())
    if name and (slug(name) == GLOBAL or secrets.find_credential(name)):
        raise Refusal("invalid_scope", "That cannot be a project's name.", "Choose another.")
    caller.refuse_if_lost()
    caller.personal.make()
    place, projects = caller.place, caller.book.projects
    name = name and projects.names().get(slug(name), name)
    if not place.remote:
        settings_files.write_local(
            "folders", place.main or os.path.realpath(caller.cwd), value=name
        )
    if not projects.bind(place.remote, name):
        raise Failure(
            "read_only", f"{caller.settings.brain} cannot be written.", "Make it writable."
        )
    after = caller.reopened()
    described = bind_team(after, team) if name and team is not None else describe_project(after)
    caller.personal.refresh()
    was = slug(place.project or GLOBAL)
    if name and was != slug(name) and was in caller.personal.index.projects():
        described["notes"].append(
            f"The rules and notes of {place.project} no longer apply here. `byheart revise ID "
            f"--project {name}` moves one, and `byheart project {place.project}` goes back."
        )
    return described


def link(caller: LocalCaller, path: str, name: str | None = None) -> dict[str, Any]:
    caller.refuse_if("unreadable_settings")
    folder, links = places.absolute(path), caller.settings.table("links")
    if not os.path.isdir(folder):
        raise Refusal("not_a_folder", f"{folder} is not a folder.", "Name a folder of notes.")
    if places.inside(os.path.realpath(folder), os.path.realpath(caller.settings.brain)) is not None:
        raise Refusal("in_brain", f"{folder} is part of the brain.", "It is searched already.")
    wanted = slug(name or os.path.basename(folder) or "notes")
    real = os.path.realpath(folder)
    for other, linked in links.items():
        theirs = os.path.realpath(linked)
        if theirs == real and (name is None or wanted == other):
            return {"name": other, "path": linked}
        if places.inside(real, theirs) is not None or places.inside(theirs, real):
            message = f"{folder} overlaps {linked}, so its notes would be found twice."
            raise Refusal("already_linked", message, f"Run `byheart link --remove {other}` first.")
    taken = (*links, *_RESERVED_NAMES)
    if name and wanted in taken:
        raise Refusal("name_in_use", f"A brain is already named {wanted}.", "Choose another name.")
    choices = (wanted, *(f"{wanted}-{n}" for n in range(2, len(taken) + 2)))
    name = next(choice for choice in choices if choice not in taken)
    settings_files.write_local("links", name, value=folder)
    return {"name": name, "path": folder}


def unlink(caller: LocalCaller, name_or_path: str) -> dict[str, Any]:
    links = caller.settings.table("links")
    for name, folder in links.items():
        if name == fold(name_or_path) or folder == places.absolute(name_or_path):
            settings_files.write_local("links", name, value=None)
            for suffix in ("", "-journal"):
                stash.remove(places.index_file(folder) + suffix)
            return {"name": name, "path": folder}
    fix = f"{did_you_mean(name_or_path, links)}`byheart status` lists the linked brains."
    raise Refusal("unknown_link", f"{name_or_path} is not linked.", fix)


def show_settings(caller: LocalCaller, name: str | None = None) -> list[dict[str, Any]]:
    found = caller.settings
    values = found.values | {"brain": found.brain}
    origins = found.origins | {"brain": found.origins.get("brain", "default")}
    if found.chosen_by in ("argument", "BYHEART_HOME"):
        origins["brain"] = found.chosen_by
    if model := os.environ.get("BYHEART_MODEL"):
        values["model"], origins["model"] = model, "BYHEART_MODEL"
    if name:
        name = name if name in values else name.casefold()
        values = {name: values.get(name, settings_files.declared(name).default)}
    return [
        {"name": key, "value": value, "origin": origins.get(key, "default")}
        | {"help": settings_files.declared(key).help}
        for key, value in values.items()
    ]


def change_setting(caller: LocalCaller, name: str, value: str | None, local: bool) -> None:
    """Set it in the brain, so that it follows the owner, unless this machine already says."""
    as_owner(caller, "change a setting")
    setting = settings_files.declared(name)
    if setting.local:
        message = f"`config` does not set `{name}`. {setting.help}"
        raise Refusal("invalid_setting", message, "Use that command to change it.")
    if (
        name == "model"
        and value
        and os.path.isfile(os.path.join(caller.cwd, value, "tokenizer.json"))
    ):
        value = os.path.normpath(os.path.join(caller.cwd, value))  # It is read from anywhere.
    cleaned = None if value is None else settings_files.clean(setting, value)
    if secrets.find_credential(value or ""):
        raise Refusal("credential", "That looks like a credential.", "Settings hold none.")
    file = places.config(settings.CONFIG)
    if not (local or caller.settings.origins.get(name) == file):
        caller.refuse_if_lost()
        caller.personal.make()
        file = str(caller.personal.root / layout.SETTINGS)
    settings_files.write(file, name.split("."), cleaned)
