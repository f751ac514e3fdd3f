"""Decide whether an action on byheart's own files, or a byheart command, loosens a rule."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from byheart.clients import known
from byheart.decision import custody_plugin
from byheart.guard import texts
from byheart.guard.compiling import as_item
from byheart.guard.effects import Effects, File, Run
from byheart.guard.rulebook import Rulebook
from byheart.guard.shell.reading import Step
from byheart.guard.snapshot import Snapshot
from byheart.guard.wording import escape
from byheart.machine import places, stash
from byheart.machine.new_rules import NewRules
from byheart.machine.places import is_within
from byheart.model import layout, secrets
from byheart.model.brains import PERSONAL, REPO
from byheart.model.changes import Change
from byheart.model.item import MAX_BYTES, Item
from byheart.model.scope import slug
from byheart.verbs.approval import needs_owner

_REHEARSAL = "from byheart.cli.approval_check import main; main()"
_REHEARSAL_SECONDS = 12
_FORMATTERS = ("prettier", "biome", "dprint", "oxfmt", "taplo")
"""Programs that change how a config is laid out, and not what it says."""
_SWITCHES = (
    "byheart",
    "BYHEART_",
    "XDG_",
    '"HOME"',
    "disableAllHooks",
    "hooksConfig",
    "executionSandbox",
    "QWEN_CODE_SAFE_MODE",
    "QWEN_CODE_SIMPLE",
    "hooks = false",
    "hooks.state",
)


class _BrainFile(NamedTuple):
    """Where a file is in a brain."""

    brain: str
    root: str
    path: str
    """From the brain's root."""


def _find_in_brain(book: Rulebook, file: File) -> _BrainFile | None:
    """Return where a file is in the personal brain or a trusted repository's, or None."""
    roots = {PERSONAL: book.settings.brain}
    if file.place.repo_brain and file.place.trusted:
        roots[REPO] = file.place.repo_brain
    for name, root in roots.items():
        path = places.inside(file.path, root)
        if path is None:
            path = places.inside(os.path.realpath(file.path), os.path.realpath(root))
        if path is not None:
            return _BrainFile(name, root, path)
    return None


def refusal(
    book: Rulebook, effects: Effects, files: Sequence[File], unattended: bool
) -> str | None:
    """Return why these writes are blocked outright, or None.

    A direct write into a brain meets the same hard limits as one through the gate.
    """
    team = book.membership
    for file in files:
        if team and is_within(file.path, team.replica):
            return (
                "Blocked by byheart: this is a copy of the team's brain, which only its server "
                "changes. Use byheart's `revise` tool."
            )
        in_brain = _find_in_brain(book, file)
        if in_brain is None:
            continue
        before, after = texts.before_and_after(file, in_brain.root)
        added = "\n".join(line for line in after.split("\n") if line not in before)
        if credential := secrets.find_credential(added):
            cause = f"this would store {credential} in the brain"
            return f"Blocked by byheart: {cause}. Leave the secret out."
        for rule in book.personal.marked("never_store"):
            here = rule.conditions.get("project") in (None, slug(effects.place.project or "global"))
            if here and any(secrets.holds_phrase(added, p) for p in rule.checks["never_store"]):
                return f"Blocked by the owner's rule [{escape(rule.id)}]: {escape(rule.text)}"
        if unattended:
            return (
                "Blocked by byheart: nobody is watching this run, so the brain's files cannot be "
                "changed directly. Use byheart's `remember` tool, which leaves a proposal."
            )
    return None


def reasons(
    book: Rulebook, effects: Effects, files: Sequence[File], runs: Sequence[Run]
) -> list[str]:
    """Return why the owner must approve these writes and commands, as clauses that follow "it"."""
    blocking = _blocking_rules(book, effects, files)
    clauses: list[str] = []
    for file in files:
        clauses += _file_reasons(book, file, blocking)
        clauses += _config_reasons(file, file.place.root or effects.action.cwd)
        if not _find_in_brain(book, file):
            clauses += _switch_reasons(file, {file.place.root, effects.action.cwd})
        clauses += custody_plugin.file_reasons(file, effects.place.root or effects.action.cwd)
    if runs and "BYHEART_UNATTENDED" in (effects.action.command or ""):
        clauses.append("tells byheart that someone is watching")
    for run in runs:
        clauses += _rehearse(book, run.step, follows_another=run is not runs[0])
    return clauses


def added_rules(book: Rulebook, files: Sequence[File]) -> Iterator[str]:
    """Yield the file of each rule that these writes add."""
    for file in files:
        in_brain = _find_in_brain(book, file)
        path = in_brain.path if in_brain else ""
        is_rule = path.startswith("rules/") and layout.is_item(path)
        if is_rule and file.write and not os.path.exists(file.path):
            yield file.path


def _blocking_rules(book: Rulebook, effects: Effects, files: Sequence[File]) -> list[Item]:
    """Return the blocking rules of every brain that applies here or where the files are."""
    snapshots: dict[int, Snapshot] = {}  # By identity, because places share the personal brain's.
    for place in (effects.place, *(file.place for file in files)):
        snapshots |= {id(snapshot): snapshot for snapshot in book.snapshots(place)}
    return [as_item(rule) for one in snapshots.values() for rule in one.marked("blocking")]


def _file_reasons(book: Rulebook, file: File, blocking: Sequence[Item]) -> Iterator[str]:
    """Yield why the owner must approve writing or deleting one file."""
    removes = file.how == "delete"
    if in_brain := _find_in_brain(book, file):
        yield from _brain_file_reasons(book, file, in_brain, blocking)
    elif any(is_within(file.path, folder) for folder in places.machine_folders()):
        yield "changes byheart's settings, state or program"
    elif is_within(file.path, places.cache()) and not removes:  # What is deleted is built again.
        yield "changes byheart's compiled rules"
    elif removes and blocking and is_within(book.settings.brain, file.path):
        yield f"deletes {file.path}, which holds the brain"
    elif removes and any(is_within(folder, file.path) for folder in places.machine_folders()):
        yield f"deletes {file.path}, which holds byheart's settings, state or program"


def _config_reasons(file: File, project_root: str) -> Iterator[str]:
    """Yield why the owner must approve a change to a client's config."""
    if file.write and file.step and file.step.program in _FORMATTERS:
        return
    for config in (*known.config_files(os.environ, project_root), *custody_plugin.records()):
        if not is_within(config, file.path):
            continue
        if file.write and not _shows_its_text(file, config):
            yield f"writes {config} without showing its text, and so could switch the hooks off"
        elif _touches_hooks(file, config):
            yield f"changes the hooks in {config}"


def _real_folder(config: str) -> str:
    """Return the folder that a config is really in, as it is often a link to elsewhere."""
    return os.path.dirname(os.path.realpath(config))


def _shows_its_text(file: File, config: str) -> bool:
    """Return whether what a write leaves in a config is known beforehand."""
    before, after = texts.before_and_after(file, _real_folder(config))
    is_copy_of_unknown = file.write and file.write.source and before == after
    return file.is_shown and not is_copy_of_unknown


def _brain_file_reasons(
    book: Rulebook, file: File, in_brain: _BrainFile, blocking: Sequence[Item]
) -> Iterator[str]:
    """Yield why the owner must approve writing or deleting a file or folder in a brain."""
    brain, root, path = in_brain
    if brain == PERSONAL and path.split("/")[0] in (layout.SETTINGS, layout.EXCLUDED, ".ledger"):
        yield "changes byheart's settings or history"
    elif path.startswith("proposals/") and os.path.exists(file.path):
        yield "changes a proposal that waits for the owner"
    elif os.path.isdir(file.path) or path == layout.SETTINGS:
        folder = "" if path in ("", layout.SETTINGS) else f"{path}/"
        act = "removes" if file.how == "delete" else "could change"
        for rule in blocking:
            if rule.brain == brain and rule.path.startswith(folder):
                yield f"{act} the blocking rule {rule.id}"
    elif path.startswith("rules/") and layout.is_item(path):
        could_be_a_rule = os.path.isfile(file.path) and stash.size(file.path) <= MAX_BYTES
        before = Path(file.path).read_bytes() if could_be_a_rule else None
        text = texts.before_and_after(file, root)[1]
        if file.write and not (file.is_shown and text):
            yield f"writes the rule {layout.stem(path)} without showing its text"
        change = Change(path, before, text.encode("utf-8", "replace") if file.write else None)
        mendable = NewRules(book.settings.brain).mendable(root)
        yield from needs_owner([change], brain, blocking, mendable)
    elif path.startswith("rules/") and blocking and file.write and file.write.content is None:
        yield f"could bring in rules through {path}"


def _touches_hooks(file: File, config: str) -> bool:
    """Return whether a change to a client's config could remove byheart's hooks or disable them.

    Clients keep much else in these files, which is none of byheart's business.
    """
    if file.write is None:
        return "byheart" in (texts.read_text(config, _real_folder(config)) or "")
    before, after = texts.before_and_after(file, _real_folder(config))
    if config.endswith("byheart.js"):  # Any line of the script that calls the hook could stop it.
        return bool(before) and before != after
    if custody_plugin.changes_entries(config, before, after):
        return True
    try:
        if json.loads(before or "{}").get("hooks") != json.loads(after).get("hooks"):
            return "byheart" in before or _switch_lines(before) != _switch_lines(after)
    except (ValueError, AttributeError):
        if "byheart" in before and config.endswith(".json") and "//" not in before:
            return True  # A file that no longer parses loses every hook.
    return _switch_lines(before) != _switch_lines(after)


def _switch_reasons(file: File, folders: Collection[str | None]) -> Iterator[str]:
    """Yield a reason if a write would have `doctor` find a client's hooks switched off.

    `folders` are those in which a conversation may start.
    """
    if not file.write:
        return
    old, new = texts.before_and_after(file, _real_folder(file.path))
    before = old if os.path.exists(file.path) else None
    path = Path(file.path)
    for client in known.names_with("switches"):
        for project in filter(None, folders):
            for switch in known.switches(client).switches_in(os.environ, Path(project)):
                if switch.is_off_in(path, new) and not switch.is_off_in(path, before):
                    yield f"would switch the hooks off in {known.title(client)}"


def _switch_lines(text: str) -> list[str]:
    """Return the parts of a config that name byheart, or a setting that could switch it off."""
    parts = text.replace(",", "\n").split("\n")
    return [part.strip() for part in parts if any(switch in part for switch in _SWITCHES)]


def _rehearse(book: Rulebook, step: Step, follows_another: bool) -> list[str]:
    """Return why a byheart command needs approval, by running it as far as its write."""
    unknown = "runs a byheart command whose effect cannot be seen beforehand"
    environment = dict(os.environ)
    if book.settings.chosen_by == "argument":
        environment["BYHEART_HOME"] = book.settings.brain
    environment |= {k: v for k, v in step.assigns.items() if k.startswith("BYHEART_")}
    if step.dynamic:
        certainty = "unsure"  # Some of its words are known only when it runs.
    elif follows_another:
        certainty = "later"  # An earlier command of the line may change what it does.
    else:
        certainty = "sure"
    try:
        process = subprocess.run(
            [sys.executable, "-I", "-c", _REHEARSAL, certainty, *step.argv[1:]],
            cwd=step.cwd if os.path.isdir(step.cwd) else None,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_REHEARSAL_SECONDS,
        )
        clauses: list[str] | None = json.loads(process.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return [unknown]
    return [unknown] if clauses is None else clauses
