"""`byheart setup`: put byheart into the agent clients, or take it out."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from byheart.cli.command import DONE, FAILED, REFUSED, Output, Run, bold, dim, harmless, verb
from byheart.cli.offers import make_offers
from byheart.clients import installing, skills
from byheart.clients.naming import in_prose
from byheart.core import config
from byheart.jobs.adopt import adoption
from byheart.jobs.doctor import project_folders
from byheart.machine import signals
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Refusal

_OUTCOMES = {
    "installed": "hooks, skills and MCP server installed, and the hook ran.",
    "unchanged": "already set up, and the hook ran.",
    "plugin": "uses byheart's plugin, so it needs no other hooks or skills. The hook ran.",
    "plugin_only": "nothing of setup's is left, but byheart's plugin is still installed.",
    "removed": "byheart removed. Your brain is untouched.",
    "absent": "byheart was not there.",
    "planned": "would change:",
    "nothing": "nothing to change.",
}


@verb(
    "setup",
    "setup claude-code --dry-run",
    "setup codex --remove",
    asks=lambda options: options["remove"] and not options["dry_run"] and "removes byheart's hooks",
)
@click.argument("clients", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@click.option("--remove", is_flag=True, help="Take byheart out again.")
@click.option("--yes", "-y", is_flag=True, help="Accept what it offers, such as starter rules.")
@click.option("--snippet", is_flag=True, help="Print the config for any other MCP client.")
def setup(
    run: Run, clients: tuple[str, ...], dry_run: bool, remove: bool, yes: bool, snippet: bool
) -> Output | None:
    """Put byheart's hooks and MCP server into your agent clients.

    CLIENTS are {clients}; with none, every one
    that is found. All else in their config stays as it is.
    """
    if snippet:
        click.echo(installing.snippet(sys.executable))
        return None
    names = clients or installing.found(os.environ)
    if not names:
        fix = f"Name one of {', '.join(installing.NAMES)}, or use --snippet for another."
        raise Refusal("no_client", "No agent client was found on this machine.", fix)
    plans, errors = [], []
    for name in names:
        try:
            plans.append(installing.plan(name, os.environ, sys.executable, remove))
        except Refusal as refusal:
            if clients or len(names) == 1:
                raise
            errors.append(refusal.as_json())
    installs = bool(plans) and not (dry_run or remove)
    notes = _prepare_brain(run) if installs else []
    report: Json = {"clients": [], "errors": errors}
    status = REFUSED if errors else DONE
    for plan in plans:
        try:
            report["clients"].append(_carry_out(run, plan, dry_run, remove))
        except ByheartError as failure:
            errors.append(failure.as_json())
            status = FAILED
    if not run.json:
        click.echo("\n".join(_client_lines(harmless(report))))
    if installs and report["clients"]:
        notes += make_offers(run, yes)
    report["notes"] = notes
    if errors:
        report["error"] = errors[0]
    return Output(report, lambda data: data["notes"], status)


setup.help = (setup.help or "").format(clients=in_prose(installing.NAMES, "and"))


def _prepare_brain(run: Run) -> list[str]:
    """Make the brain if there is none yet, and return what to tell the user of it."""
    caller = run.caller
    if caller.settings.is_lost:
        return []
    brain = config.init(caller, None)
    run.reload()
    notes: list[str] = []
    if brain["created"]:
        notes.append(f"Made your brain at {brain['path']}.")
    notes += brain["notes"]
    if caller.settings.chosen_by == "argument":
        notes.append(f"Hooks use this brain only after `byheart init {brain['path']}`.")
    return notes


def _carry_out(run: Run, plan: installing.Plan, dry_run: bool, remove: bool) -> Json:
    """Install or remove byheart in one client, and return that client's part of the report."""
    folders = project_folders(os.getcwd())
    skill_plan = skills.plan(plan.client, os.environ, remove or plan.by_plugin)
    released = adoption.release(plan.client, dry_run=dry_run) if remove else []
    changes = (*plan.changes, *skill_plan.changes)
    has_changes = bool(changes or released)
    if dry_run:
        status = "planned" if has_changes else "nothing"
    elif remove:
        status = "removed" if has_changes else "absent"
        if plan.by_plugin:
            status = "plugin_only"
        skills.apply(skill_plan)  # First, so that a client's folder that setup made can go.
        installing.apply(plan)
        if not plan.by_plugin:
            signals.forget_calls(plan.client)
    else:
        status = "installed" if has_changes else "unchanged"
        installing.apply(plan)
        skills.apply(skill_plan)
        installing.prove(plan.client, os.environ, run.caller.cwd)
        signals.note_call(f"{plan.client}.setup")
        if plan.by_plugin:
            status = "plugin"
    problems: Sequence[installing.Problem] = ()
    if status == "plugin":
        problems = installing.inspect(plan.client, os.environ, sys.executable, folders).problems
    elif not remove:
        problems = installing.switched_off(plan.client, os.environ, folders)
    obstacles = [f"{problem.cause} {problem.fix}" for problem in problems]
    return {
        "name": plan.client,
        "title": plan.title,
        "status": status,
        "files": [str(change.path) for change in changes],
        "diff": plan.diff + skill_plan.diff if dry_run else "",
        "notes": [*plan.notes, *skill_plan.notes, *released, *obstacles],
    }


def _with_skills_as_one(files: list[str]) -> list[str]:
    """Return the paths, with their common folder in place of the skills' own files."""
    paths = map(Path, files)
    return list(
        dict.fromkeys(str(path.parents[1] if path.name == "SKILL.md" else path) for path in paths)
    )


def _client_lines(data: Json) -> Iterator[str]:
    for client in data["clients"]:
        yield f"{bold(client['title'])}: {_OUTCOMES[client['status']]}"
        if client["diff"]:
            yield client["diff"]
        else:
            yield from (f"  {dim(file)}" for file in _with_skills_as_one(client["files"]))
        yield from (f"  {note}" for note in client["notes"])
    for error in data["errors"]:
        yield f"{click.style('Not set up:', fg='red')} {error['message']}\nFix: {error['fix']}"
