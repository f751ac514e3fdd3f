"""`byheart recipes`: list the ready-made rules, and add them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from byheart.cli import flags
from byheart.cli.command import DONE, REFUSED, Output, Run, bold, columns, dim, verb
from byheart.core.write import Rehearsed
from byheart.jobs import recipes
from byheart.jobs.recipes import Destination
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal, about, refuse_if_any
from byheart.recipes.recipe import load, load_all
from byheart.recipes.values import KEYS, Values


@verb(
    "recipes",
    "recipes add no-commits-on-main tests-pass-first",
    "recipes add no-ai-attribution --global",
    "recipes add migrations-add-only --repo --set migrations=db/changes",
    name="recipes",
    writes=True,
)
@click.argument("action", required=False, type=click.Choice(["add"]), metavar="[add]")
@click.argument("names", nargs=-1)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Use this value, not the project's. Repeat a key for several.",
)
@click.option("--repo", is_flag=True, help="Keep them in this repository's .byheart/.")
@flags.everywhere_option
@flags.team_option
def recipes_command(
    run: Run,
    action: str | None,
    names: tuple[str, ...],
    settings: tuple[str, ...],
    repo: bool,
    everywhere: bool,
    team: bool | None,
) -> Output:
    """List ready-made rules, or add them.

    A recipe fills itself in from this project, and says what it chose.
    """
    destination = Destination(everywhere, repo, team)
    if action is None:
        output = _list_recipes(run, destination)
    else:
        output = _add_recipes(run, names, _parse_settings(settings), destination)
    if run.rehearsing:  # It came to no write.
        raise Rehearsed([])
    return output


def _list_recipes(run: Run, destination: Destination) -> Output:
    listed = []
    for recipe in load_all():
        rule = recipes.find_added(run.caller, recipe.name, destination)
        listed.append(
            {
                "name": recipe.name,
                "group": recipe.group,
                "text": recipe.summary,
                "keys": recipe.keys,
                "added": rule.id if rule else None,
            }
        )
    return Output({"recipes": listed}, _list_lines)


def _list_lines(data: Json) -> Iterator[str]:
    for group, members in groupby(data["recipes"], key=lambda recipe: recipe["group"]):
        yield bold(group.capitalize())
        rows = [
            (recipe["name"], dim("added") if recipe["added"] else "", recipe["text"])
            for recipe in members
        ]
        yield from columns(rows, indent="  ")
    yield ""
    yield "Add some with `byheart recipes add NAME...`. Words in capitals come from the project,"
    yield "or from `--set`, as in `--set test_command='make test'`."


def _parse_settings(settings: Sequence[str]) -> Values:
    """Return the values of each `--set KEY=VALUE`, by key."""
    given: Values = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if not value.strip():
            message = f"--set {setting[:80]!r} gives no value."
            raise Refusal("usage", message, "Write it as KEY=VALUE.")
        given.setdefault(key.strip().lower().replace("-", "_"), []).append(value.strip())
    return given


def _add_recipes(run: Run, names: Sequence[str], given: Values, destination: Destination) -> Output:
    """Add each recipe. If some are written and others refused, the answer has both."""
    if not names:
        raise Refusal("usage", "No recipe is named.", "`byheart recipes` lists them.")
    chosen = [load(name) for name in dict.fromkeys(names)]
    results = []
    refusals = []
    for prepared in recipes.prepare(run.caller, chosen, given, destination):
        try:
            results.append(recipes.add(run.caller, prepared, destination))
        except Refusal as refusal:
            refusals.append(about(prepared.name, refusal))
    if not any(result.written for result in results):
        refuse_if_any(refusals)
    report = {"recipes": results, "errors": [refusal.as_json() for refusal in refusals]}
    return Output(report, _added_lines, REFUSED if refusals else DONE)


def _added_lines(data: Json) -> Iterator[str]:
    for result in data["recipes"]:
        written = result["written"]
        if written is None:
            yield f"{bold(result['id'])} is there already. `byheart revise` changes it."
            continue
        outcome = result["outcome"] if written["status"] == "stored" else written["status"]
        where = dim(f"{written['brain']}:{written['path']}".removeprefix("personal:"))
        yield f"{outcome.capitalize()} {bold(result['id'])}  {where}  {dim('op ' + written['op'])}"
        yield f"  {result['text']}"
        for key, values in result["values"].items():
            chosen = ", ".join(values) or "none"
            yield f"  {KEYS[key].noun.capitalize()}: {chosen}  {dim(f'(--set {key}=...)')}"
        yield from (f"  {note}" for note in written["notes"])
    for error in data["errors"]:
        yield f"{click.style('Refused:', fg='red')} {error['message']}\nFix: {error['fix']}"
