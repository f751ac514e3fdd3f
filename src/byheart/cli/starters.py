"""The offers of `setup` to add the starter recipes, and to update those that are outdated."""

from __future__ import annotations

from collections.abc import Callable

import click

from byheart.cli.command import Run
from byheart.jobs import recipes
from byheart.jobs.recipes import Destination, Prepared
from byheart.model.plurals import count
from byheart.model.refusal import Refusal
from byheart.recipes.recipe import STARTERS, is_outdated, load_all

_EVERYWHERE = Destination(everywhere=True, team=False)


def offer_starter_rules(run: Run, agree: Callable[[str], bool]) -> list[str]:
    """Offer the starter rules that the owner has never had, and return a line on the outcome."""
    store = run.caller.personal
    store.refresh()
    missing = [starter for starter in _starters(run) if not store.find(starter.name)]
    if not missing:
        return []
    if not agree(f"Starter rules, for every project:{_listed(missing)}\nAdd them?"):
        names = ", ".join(starter.name for starter in missing)
        return [f"`byheart setup --yes` adds starter rules: {names}."]
    ids = []
    for starter in missing:
        try:
            ids.append(recipes.add(run.caller, starter, _EVERYWHERE).id)
        except Refusal:
            continue  # The owner has one like it already.
    if not ids:
        return []
    outcome = "Proposed" if run.caller.actor.unattended else "Added"
    return [
        f"{outcome} {count(len(ids), 'starter rule')}: {', '.join(ids)}.",
        "`byheart recipes` lists more ready-made rules.",
    ]


def offer_starter_updates(run: Run, may_ask: bool) -> list[str]:
    """Offer to update the starter rules that an earlier release stored and nobody has edited.

    Only an answer to this question updates one: `--yes` accepts additions alone.
    """
    outdated = []
    for starter in _starters(run):
        rule = recipes.find_added(run.caller, starter.name, _EVERYWHERE)
        if rule and is_outdated(starter.name, rule):
            outdated.append(starter)
    if not outdated:
        return []
    question = f"\nThese starter rules have newer checks:{_listed(outdated)}\nUpdate them?"
    if not (may_ask and click.confirm(question)):
        names = " ".join(starter.name for starter in outdated)
        command = f"byheart recipes add --global {names}"
        return [f"Your starter rules have newer versions. `{command}` updates them."]
    ids = [recipes.add(run.caller, starter, _EVERYWHERE).id for starter in outdated]
    return [f"Updated {count(len(ids), 'starter rule')}: {', '.join(ids)}."]


def _starters(run: Run) -> list[Prepared]:
    starters = [recipe for recipe in load_all() if recipe.group == STARTERS]
    return recipes.prepare(run.caller, starters, {}, _EVERYWHERE)


def _listed(starters: list[Prepared]) -> str:
    return "".join(f"\n  {starter.rule.text}" for starter in starters)
