"""Choosing the brain, naming projects, linking folders and changing settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from byheart.core.caller import Caller, LocalCaller
from byheart.core.vault import add_vault_layout
from byheart.core.write import as_owner
from byheart.guard.renames import renamed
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
    """Make a brain, or finish one. With a path, it becomes this machine's.

    In a folder that holds someone's notes, the brain goes in `byheart/` and the notes are linked.
    """
    caller.refuse_if("unreadable_settings")
    chosen = Path(places.absolute(path or caller.settings.brain))
    if chosen.exists() and not chosen.is_dir():
        raise Refusal("not_a_folder", f"{chosen} is a file.", "Name a folder.")
    if path and str(chosen) != caller.settings.brain and caller.personal.root.is_dir():
        as_owner(caller, "switch to another brain")
    is_vault = _holds_notes(chosen)
    root = chosen / "byheart" if is_vault else chosen
    existed = (root / layout.SETTINGS).exists()
    in_new_brain = caller.reopened(str(root))
    store = in_new_brain.personal  # Refuses a brain of a newer format before anything is written.
    if vault_layout:
        add_vault_layout(root)
    store.make()
    in_new_brain.note_project()
    notes = []
    if path:
        settings_files.write_local("brain", value=str(root))
        if caller.settings.chosen_by == "BYHEART_HOME" and settings.load().brain != str(root):
            notes.append("BYHEART_HOME names another brain, and takes precedence while it is set.")
    if is_vault and (name := _link_vault(in_new_brain, str(chosen))):
        notes.append(f"Your notes in {chosen} are linked as {name}: searched, never written.")
    return {"path": str(root), "brain": PERSONAL, "created": not existed, "notes": notes}


def _link_vault(caller: LocalCaller, vault: str) -> str | None:
    """Link the notes around a new brain and return the link's name, unless they are linked."""
    linked = caller.settings.table("links").values()
    if any(places.is_inside(vault, folder) for folder in linked):
        return None
    for folder in linked:
        if places.inside(folder, vault):  # It is about to be linked with the rest.
            unlink(caller, folder)
    return str(link(caller.reopened(), vault)["name"])


def _holds_notes(folder: Path) -> bool:
    """Return whether a folder that is no brain has Markdown notes, or is an Obsidian vault."""
    if not folder.is_dir() or (folder / layout.SETTINGS).exists():
        return False
    names = set(os.listdir(folder))
    if names & layout.SIGNS:
        names -= {*layout.FOLDERS, "README.md"}
    if ".obsidian" in names:
        return True
    for name in names:
        if name.startswith("."):
            continue
        if is_markdown(name) or any(is_markdown(file.name) for file in (folder / name).rglob("*")):
            return True
    return False


def describe_project(caller: LocalCaller) -> dict[str, Any]:
    """Return the caller's project, where its items are written, and notes on its name."""
    place = caller.place
    notes = []
    if place.rival:
        notes.append(
            f"Another remote has the name {place.rival}, so this project is {place.project}. "
            f"If they are one, as with a fork, `byheart project {place.rival}` joins the two."
        )
    notes += [f"{message} {fix}" for _, message, fix in renamed(caller.book, place)]
    if place.off:
        notes.append("byheart is off here. `byheart project NAME` turns it on.")
    if team := is_bound(caller, caller.project):
        notes.append("Its items are written to the team. --no-team keeps one personal.")
    return {
        "project": caller.project,
        "root": place.root,
        "remote": place.remote or None,
        "off": place.off,
        "writes_to": TEAM if team else PERSONAL,
        "notes": notes,
    }


def is_bound(caller: Caller, project: str | None) -> bool:
    """Return whether a project's items go to the team."""
    if not (project and caller.book.membership):
        return False
    return slug(project) in map(slug, caller.settings["team.projects"])


def bind_team(caller: LocalCaller, team: bool) -> dict[str, Any]:
    """Send this project's writes to the team from now on, or stop. No item moves."""
    as_owner(caller, "decide which projects write to the team")
    if not caller.project:
        raise Refusal("no_project", "This folder is in no project.", "Name one: `project NAME`.")
    if team:
        caller.team()  # Refuses if there is no login.
    names = [
        name for name in caller.settings["team.projects"] if slug(name) != slug(caller.project)
    ]
    if team:
        names.append(caller.project)
    settings_files.write_local("team", "projects", value=names or None)
    return describe_project(caller.reopened())


def bind_project(caller: LocalCaller, name: str | None, team: bool | None = None) -> dict[str, Any]:
    """Name the project of this checkout, or with None keep byheart out of it."""
    as_owner(caller, "rename a project or switch it off")
    if team and name is None:
        raise Refusal("usage", "--team and --off contradict each other.", "Keep one of them.")
    if team:
        caller.team()  # Refuses if there is no login.
    caller.refuse_if("newer_format", "unreadable_settings")
    name = "" if name is None else _checked_project_name(name)
    caller.refuse_if_lost()
    caller.personal.make()
    place = caller.place
    projects = caller.book.projects
    if name:
        name = projects.names().get(slug(name), name)  # Keep the spelling that is known already.
    if not place.remote:
        settings_files.write_local(
            "folders", place.main or os.path.realpath(caller.cwd), value=name
        )
    if not projects.bind(place.remote, name):
        raise Failure(
            "read_only", f"{caller.settings.brain} cannot be written.", "Make it writable."
        )
    after = caller.reopened()
    after.book.projects.forget_former_names(after.place)
    described = bind_team(after, team) if name and team is not None else describe_project(after)
    caller.personal.refresh()
    former = slug(place.project or GLOBAL)
    if name and former != slug(name) and former in caller.personal.index.projects():
        described["notes"].append(
            f"The rules and notes of {place.project} no longer apply here. `byheart revise ID "
            f"--project {name}` moves one, and `byheart project {place.project}` goes back."
        )
    return described


def _checked_project_name(given: str) -> str:
    """Return a project's name with its spaces tidied, or refuse it."""
    name = " ".join(str(clean(FIELDS["project"], given) or GLOBAL).split())
    if slug(name) == GLOBAL or secrets.find_credential(name):
        raise Refusal("invalid_scope", "That cannot be a project's name.", "Choose another.")
    return name


def link(caller: LocalCaller, path: str, name: str | None = None) -> dict[str, Any]:
    """Have a folder of notes searched along with the brain. Return its name and path."""
    caller.refuse_if("unreadable_settings")
    folder = places.absolute(path)
    links = caller.settings.table("links")
    if not os.path.isdir(folder):
        raise Refusal("not_a_folder", f"{folder} is not a folder.", "Name a folder of notes.")
    if places.is_inside(os.path.realpath(folder), os.path.realpath(caller.settings.brain)):
        raise Refusal("in_brain", f"{folder} is part of the brain.", "It is searched already.")
    wanted = slug(name or os.path.basename(folder) or "notes")
    real = os.path.realpath(folder)
    for other, linked in links.items():
        other_real = os.path.realpath(linked)
        if other_real == real and (name is None or wanted == other):
            return {"name": other, "path": linked}
        if places.is_inside(real, other_real) or places.inside(other_real, real):
            message = f"{folder} overlaps {linked}, so its notes would be loaded twice."
            raise Refusal("already_linked", message, f"Run `byheart link --remove {other}` first.")
    taken = (*links, *_RESERVED_NAMES)
    if name and wanted in taken:
        raise Refusal("name_in_use", f"A brain is already named {wanted}.", "Choose another name.")
    choices = (wanted, *(f"{wanted}-{n}" for n in range(2, len(taken) + 2)))
    name = next(choice for choice in choices if choice not in taken)
    settings_files.write_local("links", name, value=folder)
    return {"name": name, "path": folder}


def unlink(caller: LocalCaller, name_or_path: str) -> dict[str, Any]:
    """Stop searching a linked folder, and delete its index."""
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
    """Return every setting, or the one named, with its value and where that comes from."""
    loaded = caller.settings
    values = loaded.values | {"brain": loaded.brain}
    origins = loaded.origins | {"brain": loaded.origins.get("brain", "default")}
    if loaded.chosen_by in ("argument", "BYHEART_HOME"):
        origins["brain"] = loaded.chosen_by
    if model := os.environ.get("BYHEART_MODEL"):
        values["model"], origins["model"] = model, "BYHEART_MODEL"
    if name:
        name = name if name in values else name.casefold()
        values = {name: values.get(name, settings_files.declared(name).default)}
    return [
        {
            "name": key,
            "value": value,
            "origin": origins.get(key, "default"),
            "help": settings_files.declared(key).help,
        }
        for key, value in values.items()
    ]


def change_setting(caller: LocalCaller, name: str, value: str | None, local: bool) -> None:
    """Set a setting, or with None unset it.

    It goes in the brain, so that it follows the owner, unless `local` or this machine's own
    file has it already.
    """
    as_owner(caller, "change a setting")
    setting = settings_files.declared(name)
    if setting.local:
        message = f"`config` does not set `{name}`. {setting.help}"
        raise Refusal("invalid_setting", message, "Use that command to change it.")
    if name == "model" and value:
        folder = os.path.normpath(os.path.join(caller.cwd, value))
        if os.path.isfile(os.path.join(caller.cwd, value, "tokenizer.json")):
            value = folder  # A full path, as the setting is read from any folder.
    cleaned = None if value is None else settings_files.clean(setting, value)
    if secrets.find_credential(value or ""):
        raise Refusal("credential", "That looks like a credential.", "Settings hold none.")
    file = places.config(places.CONFIG)
    local = local or name == "history"  # Consent is given on each machine.
    if not (local or caller.settings.origins.get(name) == file):
        caller.refuse_if_lost()
        caller.personal.make()
        file = str(caller.personal.root / layout.SETTINGS)
    settings_files.write(file, name.split("."), cleaned)
