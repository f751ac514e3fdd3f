"""Which projects and shelves a caller may write to."""

from __future__ import annotations

from collections.abc import Iterator

from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, PRIORITIES, slug
from byheart.model.values import did_you_mean
from byheart.verbs.view import View

_CONDITION_NAMES = {name: name for name in PRIORITIES} | {"file": "paths", "path": "paths"}
_LISTED = 30


def project_name(view: View, named: str | None, here: str | None) -> str | None:
    """A project as the brain already spells it, and None for `global`."""
    if named is None or slug(named) == GLOBAL:
        return None
    return here if here and slug(here) == slug(named) else view.projects().get(slug(named), named)


def is_open(view: View, project: str, here: str | None) -> bool:
    return slug(project) in (*view.projects(), slug(here or GLOBAL))


def of_project(
    view: View, project: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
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
        yield from _unopened(view, "project", project, here, actor, opened)


def of_shelf(
    view: View, shelf: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
    if slug(shelf) in view.shelves():
        return
    if slug(shelf) == GLOBAL or is_open(view, shelf, here):
        message = f"{shelf!r} is a project's collection, not a shelf."
        yield Refusal("invalid_shelf", message, "Choose another name for the shelf.")
    else:
        yield from _unopened(view, "shelf", shelf, here, actor, opened)


def _unopened(
    view: View, sort: str, name: str, here: str | None, actor: Actor, opened: str | None
) -> Iterator[Refusal]:
    if not actor.agent or (opened and slug(opened) == slug(name)):
        return
    projects = sorted({*view.projects().values(), *filter(None, [here])})
    shelves = sorted(view.shelves())
    yield Refusal(
        "unknown_project" if sort == "project" else "unopened_collection",
        f"There is no {sort} named {name!r}. Open projects: {_listed(projects)}. "
        f"Shelves: {_listed(shelves)}.",
        f"{did_you_mean(name, projects if sort == 'project' else shelves)}Use one of these, or ask "
        "the owner. If they name a new one, repeat its name in `new_collection_named_by_owner`.",
    )


def _listed(names: list[str]) -> str:
    shown = [*names[:_LISTED], "..."] if len(names) > _LISTED else names
    return ", ".join(shown) or "none"
