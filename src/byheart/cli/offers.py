"""The optional steps that `setup` offers. Nothing is added unless the user agrees."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from byheart.cli.command import Run, harmless
from byheart.cli.learn import offer_first_learn
from byheart.cli.link import reindex_with_progress
from byheart.cli.transfer import imported_lines
from byheart.cli.trust import rule_lines
from byheart.core import items, trust
from byheart.core.results import as_json
from byheart.guard.renames import untrusted
from byheart.jobs.transfer.discovery import instruction_files
from byheart.jobs.transfer.importing import Imported, import_files
from byheart.model.plurals import count
from byheart.model.refusal import Refusal

Agree = Callable[[str], bool]

_FILES_NAMED = 4

STARTERS: dict[str, dict[str, Any]] = {
    "no-force-push": {
        "text": "Never force-push. If a branch of your own must be rewritten, use "
        "--force-with-lease.",
        "forbid_command": ["git push --force", "git push --mirror"],
        "falsifier": "Every remote refuses a force push by itself.",
        "severity": "irreversible",
    },
    "no-skipping-hooks": {
        "text": "Do not skip git hooks, with --no-verify or otherwise. Fix what they report.",
        "forbid_command": [
            "git commit --no-verify",
            "git push --no-verify",
            "git merge --no-verify",
            "git -c core.hooksPath commit",
            "git -c core.hooksPath push",
            "git config core.hooksPath /dev/null",
            "HUSKY=0 git commit",
            "HUSKY=0 git push",
            "LEFTHOOK=0 git commit",
            "LEFTHOOK=0 git push",
            "SKIP=* git commit",
            "SKIP=* git push",
        ],
        "falsifier": "No repository relies on its git hooks.",
        "severity": "costly",
    },
    "no-reading-env": {
        "text": "Do not read .env files: they hold secrets. .env.example has the names.",
        "forbid_read": [".env", ".env.*"],
        "except_paths": [
            ".env*.{example,sample,template,dist}",
            ".env.{example,sample,template}.*",
        ],
        "falsifier": "No .env file holds a secret.",
        "severity": "irreversible",
    },
    "ask-before-discarding": {
        "text": "Ask before throwing away uncommitted work. `git stash` keeps it.",
        "forbid_command": [
            "git reset --hard",
            "git clean --force",
            "git checkout --",
            "git checkout --force",
            "git switch --discard-changes",
            "git restore --worktree",
        ],
        "except_commands": ["git checkout --ours", "git checkout --theirs"],
        "falsifier": "Uncommitted work is backed up as it is made.",
        "action": "ask",
        "severity": "irreversible",
    },
}


def _offer_starter_rules(run: Run, agree: Agree) -> list[str]:
    store = run.caller.personal
    store.refresh()
    missing = {id: rule for id, rule in STARTERS.items() if not store.find(id)}
    if not missing:
        return []
    listed = "".join(f"\n  {rule['text']}" for rule in missing.values())
    if not agree(f"Starter rules, for every project:{listed}\nAdd them?"):
        return ["`byheart setup --yes` adds starter rules: no force pushes, --no-verify or .env."]
    added = []
    for id, rule in missing.items():
        fields = {"kind": "rule", "project": "global", **rule}
        text = fields.pop("text")
        try:
            added.append(
                items.remember(
                    run.caller, text, fields, id=id, reason="A starter rule.", team=False
                )
            )
        except Refusal:
            continue  # The owner has one like it already.
    if not added:
        return []
    outcome = "Proposed" if run.caller.actor.unattended else "Added"
    ids = ", ".join(result.id for result in added)
    return [f"{outcome} {count(len(added), 'starter rule')}: {ids}."]


def _offer_import(run: Run, agree: Agree) -> list[str]:
    root = run.caller.place.root
    if not (root and instruction_files(Path(root))):
        return []
    preview = import_files(run.caller, (), dry_run=True)
    if not preview.items:
        return _skipped_lines(preview)
    names = harmless(", ".join(preview.files[:_FILES_NAMED]))
    if not agree(f"This project has instruction files ({names}). Import them?"):
        return [f"`byheart import` brings in this project's instruction files: {names}."]
    imported = import_files(run.caller, (), reason="Offered by setup.")
    *_, summary = imported_lines(as_json(imported))
    return [summary, *_skipped_lines(imported)]


def _skipped_lines(imported: Imported) -> list[str]:
    """Return the lines of an import's report that name what it left out."""
    return [line for line in imported_lines(as_json(imported)) if line.startswith("Skipped ")]


def _offer_trust(run: Run, agree: Agree) -> list[str]:
    caller = run.caller
    faults = untrusted(caller.book, caller.place)
    # `--yes` is given before the rules are seen, so it cannot stand for trusting them.
    if faults and run.is_interactive and not run.json:
        listed = "\n".join(rule_lines(harmless(trust.review(caller))))
        if click.confirm(f"\n{listed}\nLet these bind your agents here?"):
            trust.set_trust(caller, True)
            del run.caller  # It is cached, and the next one must see the trust.
            return ["This repository's rules are trusted."]
    return [f"{message} {fix}" for _, message, fix in faults]


def _fetch_model(run: Run, agree: Agree) -> list[str]:
    return list(reindex_with_progress(run, embed=False)["notes"])


OFFERS = {
    "Starter rules": _offer_starter_rules,
    "`byheart trust`": _offer_trust,
    "`byheart import`": _offer_import,
    "`byheart reindex`": _fetch_model,
    "`byheart learn`": offer_first_learn,  # Last, so that it has the model.
}


def make_offers(run: Run, yes: bool) -> list[str]:
    """Make each offer, fetch the embedding model, and give a line on each outcome."""

    def agree(question: str) -> bool:
        return yes or (run.is_interactive and click.confirm(f"\n{question}"))

    if run.caller.settings.is_lost:
        return []
    notes = []
    for name, offer in OFFERS.items():
        try:
            notes += offer(run, agree)
        except Refusal as refusal:  # The clients are set up all the same.
            notes.append(f"{name} would be refused. {refusal.message} {refusal.fix}")
    return notes
