"""`status` and `doctor`: how things stand, and what is wrong."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from byheart import __version__
from byheart.clients import installing
from byheart.core import models, recall
from byheart.core.caller import LocalCaller
from byheart.core.config import describe_project
from byheart.core.rules import rules as rules_for
from byheart.core.team.status import team_status
from byheart.guard.checks import load_check
from byheart.guard.renames import renamed, untrusted
from byheart.jobs import rule_health, state_health
from byheart.jobs.adopt import adoption
from byheart.jobs.enforce.offering import coverage
from byheart.jobs.sync.status import sync_status
from byheart.machine import signals
from byheart.model.item import stamp
from byheart.model.refusal import ByheartError, Refusal, cause_and_fix
from byheart.model.scope import slug
from byheart.search.embedding import missing_runtime
from byheart.stores.folder import Folder
from byheart.verbs import proposals

_TRANSCRIPT_LAG = 900
"""Seconds. A long turn can write to its transcript for a while after the last hook call."""


@dataclass(frozen=True)
class Problem:
    """Something that keeps byheart from working as the owner expects."""

    code: str
    message: str
    fix: str


def _when(seconds: float | None) -> str | None:
    return stamp(datetime.fromtimestamp(seconds, UTC)) if seconds else None


def project_folders(cwd: str) -> list[str]:
    """Return where a conversation here may start: this folder, and each up to the checkout's."""
    folders = [Path(cwd), *Path(cwd).parents]
    root = next((folder for folder in folders if os.path.exists(folder / ".git")), folders[0])
    return [str(folder) for folder in folders if folder.is_relative_to(root)]


def _clients(caller: LocalCaller) -> list[tuple[installing.Report, list[Problem]]]:
    """Inspect each client on this machine, and return its report with its problems."""
    clients = []
    for name in installing.found(os.environ):
        report = installing.inspect(name, os.environ, sys.executable, project_folders(caller.cwd))
        problems = [Problem(p.code, p.cause, p.fix) for p in report.problems]
        last_call = max(signals.last_call(name) or 0, signals.last_call(f"{name}.setup") or 0)
        if last_call and (report.newest_transcript or 0) > last_call + _TRANSCRIPT_LAG:
            message = f"{report.title} has been used since it last called byheart's hook."
            fix = f"Run `byheart setup {name}`, with `--remove` if you no longer want it there."
            problems.append(Problem("hook_silent", message, fix))
        clients.append((report, problems))
    return clients


def _client_entry(report: installing.Report) -> dict[str, Any]:
    last = _when(signals.last_call(report.client))
    return {"name": report.client, "installed": report.installed, "last_hook_call": last}


def _brains(caller: LocalCaller, folders: list[Folder]) -> list[dict[str, Any]]:
    """Describe each brain that the settings or the repository name, whether or not it is there."""
    paths = {"personal": caller.settings.brain} | caller.settings.table("links")
    if caller.place.repo_brain:
        paths["repo"] = caller.place.repo_brain
    counts = {folder.name: folder.index.counts() for folder in folders}
    brains = []
    for name, path in paths.items():
        if name in counts:
            state = "ok"
        elif name == "repo":
            state = "untrusted"
        elif name == "personal" and not caller.settings.is_lost:
            state = "not made yet"
        else:
            state = "missing"
        brains.append({"name": name, "path": path, "items": counts.get(name, {}), "state": state})
    return brains


def _as_brain(team: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Return the team's row for the list of brains, or no row."""
    return [{key: team[key] for key in ("name", "path", "items", "state")}] if team else []


def status(caller: LocalCaller) -> dict[str, Any]:
    """Return the state of the project, the brains, the team, sync and the clients."""
    team = team_status(caller)
    folders = caller.folders()
    clients = _clients(caller)
    rules = rules_for(caller, caller.situation())
    project = describe_project(caller)
    project["notes"] += [f"{cause} {fix}" for _, cause, fix in untrusted(caller.book, caller.place)]
    return {
        "version": __version__,
        **project,
        "brains": [*_brains(caller, folders), *_as_brain(team.team)],
        "team": team.team,
        "sync": sync_status(caller),
        "eligible": rules.eligible,
        "coverage": coverage(caller),
        "health": rule_health.summary(rule_health.of_rules(caller)),
        "proposals": len(caller.personal.names_in(proposals.WAITING)),
        "allowed": {ref: _when(t) for ref, t in signals.waivers(caller.settings.brain).items()},
        "mode": "hybrid" if _has_model(caller) else "lexical",
        "skipped": recall.skipped(folders),
        "clients": [_client_entry(report) for report, _ in clients],
        "warnings": [
            *caller.warnings(),
            *(f"{message} {fix}" for _, message, fix in state_health.unwritable_folders()),
            *(f"{message} {fix}" for _, message, fix in team.problems),
            *(f"{p.message} {p.fix}" for _, problems in clients for p in problems),
            *(f"{rule.id}: {problem}" for rule in rules for problem in rule.problems),
        ],
    }


def _has_model(caller: LocalCaller) -> bool:
    try:
        return models.model(caller) is not None
    except ByheartError:
        return False


def doctor(caller: LocalCaller) -> dict[str, Any]:
    """Return the problems, and notes that are only worth knowing. It runs each installed hook."""
    clients = _clients(caller)
    problems = [Problem(*problem) for problem in caller.settings.problems]
    faults = [*renamed(caller.book, caller.place), *untrusted(caller.book, caller.place)]
    as_notes = {f"{message} {fix}" for _, message, fix in faults}
    notes = [note for note in describe_project(caller)["notes"] if note not in as_notes]
    problems += [Problem(*fault) for fault in (*faults, *state_health.faults(caller))]
    for folder, project in caller.settings.table("folders").items():
        if project and not os.path.isdir(folder):
            notes.append(f"{folder} is gone. If it moved, run `byheart project {project}` there.")
    try:
        problems += [Problem(*problem) for problem in team_status(caller).problems]
        problems += _brain_problems(caller, notes)
    except Refusal:
        pass  # The settings' problems say why the brain cannot be read.
    problems += [Problem(*problem) for problem in adoption.problems(caller)]
    for report, client_problems in clients:
        problems += client_problems
        notes += [*report.notes, *report.plugin_notes]
        if not report.installed:
            notes.append(f"{report.title} does not use byheart: `byheart setup {report.client}`.")
        elif not client_problems:
            said = installing.ask_client(report.client, os.environ, caller.cwd)
            problems += [Problem(each.code, each.cause, each.fix) for each in said]
            try:
                installing.prove(report.client, os.environ, caller.cwd)
            except ByheartError as failure:
                problems.append(Problem(failure.code, failure.message, failure.fix))
    if not _has_model(caller) and models.model_name(caller).lower() != "none":
        missing = missing_runtime()
        fix = "`byheart reindex` fetches the embedding model."
        if missing:
            fix = cause_and_fix(missing)
        notes.append(f"Recall is by words only. {fix}")
    if sys.platform == "win32":
        notes.append("On Windows, PowerShell lines are matched by plain words.")
    entries = [_client_entry(report) for report, _ in clients]
    return {"ok": not problems, "problems": problems, "notes": notes, "clients": entries}


def _brain_problems(caller: LocalCaller, notes: list[str]) -> Iterator[Problem]:
    """Yield what is wrong with the brains, sync and the rules. Add lesser things to `notes`."""
    folders = caller.folders()
    for brain in _brains(caller, folders):
        if brain["state"] == "missing":
            message = f"The brain {brain['name']} at {brain['path']} is missing."
            command = "byheart init" if brain["name"] == "personal" else "byheart link --remove"
            yield Problem(
                "brain_missing", message, f"Put it back, or run `{command} {brain['path']}`."
            )
        elif brain["state"] == "untrusted":
            notes.append("This repository's own rules do not apply.")
        elif brain["state"] != "ok":
            notes.append(f"There is no brain at {brain['path']}. The first write makes one.")
    synced = sync_status(caller)
    if synced.is_overdue:
        message = f"Sync has failed since {synced.failing_since}."
        yield Problem("sync_failing", message, synced.problem or "Run `byheart sync`.")
    elif synced.unsynced or synced.problem:
        notes.append(synced.summary)
    if caller.personal.root.is_dir() and not os.access(caller.personal.root, os.W_OK):
        yield Problem("read_only", f"{caller.personal.root} is read-only.", "Make it writable.")
    rules = rules_for(caller, caller.situation(), everything=True)
    for problem in caller.book.problems():
        yield Problem("broken_rule", problem, "Correct the file.")
    for store in caller.stores:
        fix = "Restore it from git, or delete what is damaged. No item is affected."
        yield from (Problem("ledger_damaged", damage, fix) for damage in store.ledger.damage())
    for rule in rules:
        fix = f"Revise or retire {rule.id}."
        yield from (Problem("stale_check", f"{rule.id}: {p}", fix) for p in rule.problems)
        for cause in filter(None, (load_check(name).why_off() for name in rule.checks)):
            yield Problem("check_off", f"{rule.id}: {cause}.", "Install it beside byheart.")
    visited = {*caller.project_names(), slug(caller.project or "global")}
    unknown = {rule.project for rule in rules if rule.project and slug(rule.project) not in visited}
    for project in sorted(unknown):
        notes.append(f"Some rules are scoped to {project}, where byheart has never run.")
    skipped = [s for s in recall.skipped(folders) if not s["path"].startswith("rules/")]
    notes += [f"{s['brain']}:{s['path']}: {s['cause']}" for s in skipped]
