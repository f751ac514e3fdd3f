"""Add recipes to a brain, and find the rules that came from them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from byheart.core import items
from byheart.core.caller import LocalCaller
from byheart.core.results import Written
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.item import Item
from byheart.model.refusal import Refusal, about, refuse_if_any
from byheart.model.scope import GLOBAL, slug
from byheart.model.values import did_you_mean
from byheart.recipes.recipe import FilledRule, Recipe, is_outdated
from byheart.recipes.values import Values, choose_values


@dataclass(frozen=True)
class Destination:
    """Where a recipe is added. By default that is where `remember` puts this project's rules."""

    everywhere: bool = False
    repo: bool = False
    team: bool | None = None

    def includes(self, brain: str) -> bool:
        """Return whether a rule in this brain counts as having been added here."""
        if self.repo:
            return brain == REPO
        return self.team is None or (brain == TEAM) == self.team


@dataclass(frozen=True)
class Prepared:
    """A recipe, the values chosen for it, and the rule that they give."""

    name: str
    values: Values
    rule: FilledRule


@dataclass(frozen=True)
class Added:
    """What came of adding one recipe."""

    name: str
    id: str
    text: str
    outcome: Literal["added", "updated", "present"]
    values: Values
    written: Written | None = None


def prepare(
    caller: LocalCaller,
    recipes: Sequence[Recipe],
    given: Mapping[str, Sequence[str]],
    destination: Destination,
) -> list[Prepared]:
    """Fill in each recipe, or refuse with the problems of them all."""
    # What is true of this project would cause wrong blocks in others.
    root = None if destination.everywhere else caller.place.root
    problems = list(_unused_keys(recipes, given))
    prepared = []
    for recipe in recipes:
        try:
            values = choose_values(recipe.keys, root, given)
            prepared.append(Prepared(recipe.name, values, recipe.fill(values)))
        except Refusal as refusal:
            problems.append(about(recipe.name, refusal))
    refuse_if_any(problems)
    return prepared


def _unused_keys(recipes: Sequence[Recipe], given: Mapping[str, object]) -> Iterator[Refusal]:
    """Yield a refusal for each given key that none of the recipes has."""
    keys = sorted({key for recipe in recipes for key in recipe.keys})
    for key in given:
        if key not in keys:
            fix = f"{did_you_mean(key, keys)}`byheart recipes` shows what each one takes."
            yield Refusal("unknown_key", f"None of these recipes takes {key[:80]!r}.", fix)


def add(caller: LocalCaller, prepared: Prepared, destination: Destination) -> Added:
    """Store a recipe's rule. One that is there already is kept, unless outdated and unedited."""
    name = prepared.name
    existing = find_added(caller, name, destination)
    if existing and existing.brain == PERSONAL and is_outdated(name, existing):
        written = _update(caller, existing, prepared.rule)
        return Added(name, existing.id, prepared.rule.text, "updated", {}, written)
    if existing:
        return Added(name, existing.id, existing.text, "present", {})

    scope = {"project": GLOBAL} if destination.everywhere else {}
    written = items.remember(
        caller,
        prepared.rule.text,
        {"kind": "rule", **scope, **prepared.rule.fields},
        id=_new_id(caller, name, destination),
        reason=f"The recipe {name}.",
        repo=destination.repo,
        team=destination.team,
    )
    return Added(name, written.id, prepared.rule.text, "added", prepared.values, written)


def _update(caller: LocalCaller, item: Item, rule: FilledRule) -> Written:
    """Replace an outdated rule in the personal brain with what its recipe now gives."""
    return items.revise(
        caller,
        f"{PERSONAL}:{item.id}",
        rule.text,
        rule.fields,
        version=item.version,
        reason="Its recipe has changed.",
        team=False,
    )


def find_added(caller: LocalCaller, name: str, destination: Destination) -> Item | None:
    """Return the rule in use that came from a recipe and covers the destination, or None."""
    project = _project_slug(caller, destination)
    ids = (name, _scoped_id(name, project), _scoped_id(name, GLOBAL))
    for item in _stored_rules(caller, ids):
        item_project = caller.project if item.brain == REPO else item.project
        holds_there = slug(item_project or GLOBAL) in (GLOBAL, project)
        if holds_there and destination.includes(item.brain) and not item.retired:
            return item
    return None


def _new_id(caller: LocalCaller, name: str, destination: Destination) -> str:
    """Return the recipe's name, with the project added if another project's rule has that id."""
    project = _project_slug(caller, destination)
    for item in _stored_rules(caller, [name]):
        is_elsewhere = slug(item.project or GLOBAL) != project
        if is_elsewhere and item.brain != REPO and destination.includes(item.brain):
            return _scoped_id(name, project)
    return name


def _project_slug(caller: LocalCaller, destination: Destination) -> str:
    return GLOBAL if destination.everywhere else slug(caller.project or GLOBAL)


def _scoped_id(name: str, project: str) -> str:
    return f"{name}-{project}"[: layout.MAX_ID].rstrip("-")


def _stored_rules(caller: LocalCaller, ids: Sequence[str]) -> Iterator[Item]:
    """Yield the rules, in use or retired, that have these ids in any brain."""
    for brain in caller.folders():
        paths = [path for id in ids for path in brain.find(id)]
        yield from (item for item in map(brain.item, paths) if item.kind == "rule")
