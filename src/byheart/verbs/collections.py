"""Check which projects and shelves a caller may write to.

A project or shelf is "open" once the brain has it. The owner may open a new one freely. An agent
may do so only by passing its name as `opened`, to say that the owner asked for it.
"""

from __future__ import annotations

from collections.abc import Iterator

from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, PRIORITIES, slug
from byheart.model.values import did_you_mean
from byheart.verbs.view import View

_CONDITION_NAMES = {name: name for name in PRIORITIES} | {"file": "paths", "path": "paths"}
_MAX_NAMES_LISTED = 30


def project_name(view: View, named: str | None, here: str | None) -> str | None:
    """Return the project's name as the brain already spells it, or None for `global`."""
    if named is None or slug(named) == GLOBAL:
        return None
    if here and slug(here) == slug(named):
        return here
    return view.projects().get(slug(named), named)


def is_open(view: View, project: str, here: str | None) -> bool:
    """Return whether the brain has this project, or the caller is working in it."""
    return slug(project) in (*view.projects(), slug(here or GLOBAL))


def of_project(
    view: View, project: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
    """Yield the reasons why the actor may not write to this project."""
    if is_open(view, project, here):
        return
    if field := _CONDITION_NAMES.get(slug(project).replace("-", "_")):
        yield Refusal(
            "invalid_scope",
            f"{project!r} is the name of a condition, and a scope is a project or `global`.",
            f"Put the value in `{field}`, and give a project or `global` as the scope.",
        )
    elif slug(project) in view.shelves():
        yield Refusal("invalid_scope", f"{project!r} is a shelf.", "Use `shelve` for it.")
    else:
        yield from _of_new_collection(view, "project", project, here, actor, opened)


def of_shelf(
    view: View, shelf: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
    """Yield the reasons why the actor may not write to this shelf."""
    if slug(shelf) in view.shelves():
        return
    if slug(shelf) == GLOBAL or is_open(view, shelf, here):
        message = f"{shelf!r} is a project's collection, not a shelf."
        yield Refusal("invalid_shelf", message, "Choose another name for the shelf.")
    else:
        yield from _of_new_collection(view, "shelf", shelf, here, actor, opened)


def _of_new_collection(
    view: View, kind: str, name: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
    """Yield a refusal if an agent names a new project or shelf that the owner did not ask for."""
    if not actor.agent or (opened and slug(opened) == slug(name)):
        return
    project_names = set(view.projects().values())
    if here:
        project_names.add(here)
    projects = sorted(project_names)
    shelves = sorted(view.shelves())
    suggestion = did_you_mean(name, projects if kind == "project" else shelves)
    yield Refusal(
        "unknown_project" if kind == "project" else "unopened_collection",
        f"There is no {kind} named {name!r}. Open projects: {_name_list(projects)}. "
        f"Shelves: {_name_list(shelves)}.",
        f"{suggestion}Use one of these, or ask "
        "the owner. If they name a new one, repeat its name in `new_collection_named_by_owner`.",
    )


def _name_list(names: list[str]) -> str:
    shown = [*names[:_MAX_NAMES_LISTED], "..."] if len(names) > _MAX_NAMES_LISTED else names
    return ", ".join(shown) or "none"
