"""Whether an action that touches byheart's own files or commands would loosen a rule."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from byheart.clients.known import config_files
from byheart.guard import texts
from byheart.guard.compiling import as_item
from byheart.guard.effects import File, Run
from byheart.guard.shell.reading import Step
from byheart.guard.wording import escape
from byheart.hook.call import Call
from byheart.hook.custody import own_folders, within
from byheart.machine import places
from byheart.model import layout, secrets
from byheart.model.brains import PERSONAL, REPO
from byheart.model.changes import Change
from byheart.model.item import Item
from byheart.model.scope import slug
from byheart.verbs.approval import needs_owner

_REHEARSAL = "from byheart.cli.rehearsal import main; main()"
_REHEARSAL_SECONDS = 12
_SWITCHES = (
    "byheart",
    "BYHEART_",
    "XDG_",
    '"HOME"',
    "disableAllHooks",
    "hooksConfig",
    "hooks = false",
    "hooks.state",
)


def _brain_of(call: Call, file: File) -> tuple[str, str, str] | None:
    """The name and root of the brain that a file is in, and its path there."""
    roots = {PERSONAL: call.settings.brain}
    if file.place.repo_brain and file.place.trusted:
        roots[REPO] = file.place.repo_brain
    for name, root in roots.items():
        path = places.inside(file.path, root)
        if path is None:
            path = places.inside(os.path.realpath(file.path), os.path.realpath(root))
        if path is not None:
            return name, root, path
    return None


def refusal(call: Call, files: Sequence[File]) -> str | None:
    """A direct write into a brain is a write all the same, and meets the gate's hard limits."""
    team = call.book.membership
    for file in files:
        if team and within(file.path, team.replica):
            return (
                "Blocked by byheart: this is a copy of the team's brain, which only its server "
                "changes. Use byheart's `revise` tool."
            )
        if not (found := _brain_of(call, file)):
            continue
        before, after = texts.before_and_after(file, found[1])
        added = "\n".join(line for line in after.split("\n") if line not in before)
        if sort := secrets.find_credential(added):
            return (
                f"Blocked by byheart: this would store {sort} in the brain. Leave the secret out."
            )
        for rule in call.book.personal.marked("never_store"):
            here = rule.conditions.get("project") in (None, slug(call.place.project or "global"))
            if here and any(secrets.holds_phrase(added, p) for p in rule.checks["never_store"]):
                return f"Blocked by the owner's rule [{escape(rule.id)}]: {escape(rule.text)}"
        if call.unattended:
            return (
                "Blocked by byheart: nobody is watching this run, so the brain's files cannot be "
                "changed directly. Use byheart's `remember` tool, which leaves a proposal."
            )
    return None


def reasons(call: Call, files: Sequence[File], runs: Sequence[Run]) -> list[str]:
    """Why the owner must agree to these writes and byheart commands, as clauses."""
    every = [call.place, *(file.place for file in files)]
    snapshots = {id(s): s for place in every for s in call.book.snapshots(place)}.values()
    blocking = [as_item(rule) for found in snapshots for rule in found.marked("blocking")]
    found = [reason for file in files for reason in _of_file(call, file, blocking)]
    line = call.event.action and call.event.action.command
    if runs and "BYHEART_UNATTENDED" in (line or ""):
        found.append("tells byheart that someone is watching")
    for run in runs:
        found += _rehearse(run.step, follows_another=run is not runs[0])
    return found


def _of_file(call: Call, file: File, blocking: Sequence[Item]) -> Iterator[str]:
    brain, cache, *machine = own_folders(call)
    removes = file.how == "delete"
    if found := _brain_of(call, file):
        yield from _of_brain_file(call, file, *found, blocking)
    elif any(within(file.path, own) or (removes and within(own, file.path)) for own in machine):
        yield "changes byheart's settings, state or program"
    elif within(file.path, cache) and not removes:  # What is deleted there is only built again.
        yield "changes byheart's compiled rules"
    elif removes and blocking and within(brain, file.path):
        yield "deletes the brain"
    for config in config_files(os.environ, file.place.root or call.event.cwd):
        if within(config, file.path) and _touches_hooks(file, config):
            yield f"changes the hooks in {config}"


def _of_brain_file(
    call: Call, file: File, brain: str, root: str, path: str, blocking: Sequence[Item]
) -> Iterator[str]:
    if brain == PERSONAL and path.split("/")[0] in (layout.SETTINGS, layout.EXCLUDED, ".ledger"):
        yield "changes byheart's settings or history"
    elif path.startswith("proposals/") and os.path.exists(file.path):
        yield "changes a proposal that waits for the owner"
    elif os.path.isdir(file.path) or path == layout.SETTINGS:
        folder = "" if path in ("", layout.SETTINGS) else f"{path}/"
        act = "removes" if file.how == "delete" else "could change"
        inside = [r.id for r in blocking if r.brain == brain and r.path.startswith(folder)]
        yield from (f"{act} the blocking rule {id}" for id in inside)
    elif path.startswith("rules/") and layout.is_item(path):
        before = Path(file.path).read_bytes() if os.path.isfile(file.path) else None
        text = texts.before_and_after(file, root)[1]
        if file.write and not (file.is_shown and text):
            yield f"writes the rule {layout.stem(path)} without showing its text"
        change = Change(path, before, text.encode("utf-8", "replace") if file.write else None)
        needed = needs_owner([change], brain, blocking)
        yield from needed
        if file.write and before is None and not needed:
            call.notices.append(
                f"The agent is adding the rule {layout.stem(path)}, in {file.path}."
            )
    elif path.startswith("rules/") and blocking and file.write and file.write.content is None:
        yield f"could bring in rules through {path}"


def _touches_hooks(file: File, config: str) -> bool:
    """Clients keep much else in these files, which is none of byheart's business."""
    if file.write is None:
        return "byheart" in (
            texts.read_text(config, os.path.dirname(os.path.realpath(config))) or ""
        )
    before, after = texts.before_and_after(file, os.path.dirname(os.path.realpath(config)))
    if not file.is_shown or (file.write.source and before == after):
        return True
    try:
        if json.loads(before or "{}").get("hooks") != json.loads(after).get("hooks"):
            return "byheart" in before or _switches(before) != _switches(after)
    except (ValueError, AttributeError):
        if "byheart" in before and config.endswith((".json", ".js")) and "//" not in before:
            return True  # A file that no longer parses loses every hook.
    return _switches(before) != _switches(after)


def _switches(text: str) -> list[str]:
    parts = text.replace(",", "\n").split("\n")
    return [part.strip() for part in parts if any(switch in part for switch in _SWITCHES)]


def _rehearse(step: Step, follows_another: bool) -> list[str]:
    """Have the command line plan the write in a process of its own, and stop short of it."""
    unknown = "runs a byheart command whose effect cannot be seen beforehand"
    environment = os.environ | {k: v for k, v in step.assigns.items() if k.startswith("BYHEART_")}
    unsure = "unsure" if step.dynamic else "later" if follows_another else "sure"
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-c", _REHEARSAL, unsure, *step.argv[1:]],
            cwd=step.cwd if os.path.isdir(step.cwd) else None,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_REHEARSAL_SECONDS,
        )
        found: list[str] | None = json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        found = None
    return [unknown] if found is None else found
