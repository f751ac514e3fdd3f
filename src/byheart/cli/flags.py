"""Options that several verbs take. An item's fields become flags from their one declaration."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from byheart.cli.command import Run
from byheart.guard.rulebook import stated
from byheart.model.item import FIELDS, Field
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import CALLER_CONDITIONS, GLOBAL, Situation
from byheart.model.values import as_list

F = TypeVar("F", bound=Callable[..., Any])

_NAMED_WITH_A_VERB = ("overrides", "supersedes", "contradicts")
_METAVARS = {"globs": "GLOB", "name": "NAME", "names": "NAME", "time": "DATE", "integer": "N"}


def stacked(options: Iterable[Callable[[Any], Any]]) -> Callable[[F], F]:
    """Combine several option decorators into one, keeping their order."""
    listed = list(options)

    def decorate(function: F) -> F:
        for option in reversed(listed):
            function = option(function)
        return function

    return decorate


def flags_of(field: Field) -> list[str]:
    """Return the command-line flags that set an item's field."""
    flag = "--" + field.name.replace("_", "-")
    if field.shape == "flag":
        return [f"{flag}/--no-{flag[2:]}"]
    if field.name == "project":
        return [flag, "--scope"]
    if field.name.endswith("branches"):
        return [field.flag, flag]
    return [flag, field.flag] if field.name in _NAMED_WITH_A_VERB else [field.flag]


def _field_option(field: Field) -> Callable[[F], F]:
    choices = f" One of {', '.join(field.choices)}." if field.choices else ""
    settings: dict[str, Any] = {"default": None}
    if field.shape != "flag":
        settings = {"multiple": field.is_list, "metavar": _METAVARS.get(field.shape, "TEXT")}
    return click.option(*flags_of(field), field.name, help=field.help + choices, **settings)


def field_options(*names: str) -> Callable[[F], F]:
    """Return a decorator that adds a flag for each named field, or for every field."""
    return stacked(_field_option(FIELDS[name]) for name in names or FIELDS)


everywhere_option = click.option(
    "--global", "--no-scope", "everywhere", is_flag=True, help="It applies in every project."
)
reason_option = click.option("--reason", default="", help="Why, for the log.")
write_options = stacked(
    [
        reason_option,
        click.option("--propose", is_flag=True, help="Leave it for the owner to confirm."),
    ]
)
team_option = click.option(
    "--team/--no-team", default=None, help="Write to the team's brain, or not to it."
)
local_option = click.option(
    "--local", is_flag=True, help="Leave the team's brain out, and use no network."
)
all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Cover every project, and not only this one."
)
opens_option = click.option(
    "--new-collection-named-by-owner",
    "opens",
    metavar="NAME",
    help="For agents: repeat a new project or shelf that the owner named.",
)
situation_options = stacked(
    click.option(*c.flags, c.name, metavar="NAME", help=f"As if the {c.flags[0][2:]} were this.")
    for c in CALLER_CONDITIONS
)
branch_option = click.option("--branch", metavar="NAME", help="As if this branch were checked out.")


def given_fields(options: Json) -> Json:
    """Remove the item fields from a command's options, and return those that were set."""
    fields = {name: options.pop(name) for name in FIELDS if name in options}
    fields = {name: value for name, value in fields.items() if value not in (None, ())}
    for name, values in fields.items():
        if FIELDS[name].shape in ("names", "globs"):
            fields[name] = [part for value in values for part in as_list(FIELDS[name], value)]
    if options.pop("everywhere", False):
        if "project" in fields:
            message = "--project and --global contradict each other."
            raise Refusal("conflicting_scope", message, "Keep one of them.")
        fields["project"] = GLOBAL
    return fields


def project_to_report(run: Run, named: str | None, all_projects: bool) -> str | None:
    """Return the project that a report covers, or None for all.

    It is this project by default, but JSON covers all unless one is named.
    """
    if named and all_projects:
        message = "--project and --all-projects contradict each other."
        raise Refusal("conflicting_scope", message, "Keep one of them.")
    if named or all_projects or run.json:
        return named
    return run.caller.project


def given_situation(options: Json) -> Situation:
    """Remove the situation flags, such as `--project`, from the options and return them."""
    names = {condition.name: options.pop(condition.name) for condition in CALLER_CONDITIONS}
    if options.pop("everywhere", False):
        names["project"] = GLOBAL
    return stated(branch=options.pop("branch", None), **names)
