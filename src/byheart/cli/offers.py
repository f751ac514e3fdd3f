"""The optional steps that `setup` offers. Nothing is added unless the user agrees."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import click

from byheart.cli.command import Run, harmless
from byheart.cli.enforce import offer_enforce
from byheart.cli.history import offer_history
from byheart.cli.learn import offer_first_learn
from byheart.cli.link import reindex_with_progress
from byheart.cli.starters import offer_starter_rules, offer_starter_updates
from byheart.cli.transfer import imported_lines
from byheart.cli.trust import rule_lines
from byheart.core import trust
from byheart.core.results import as_json
from byheart.guard.renames import untrusted
from byheart.jobs.transfer.discovery import instruction_files
from byheart.jobs.transfer.importing import Imported, import_files
from byheart.model.refusal import Refusal, cause_and_fix

_FILES_NAMED = 4


class Agree(Protocol):
    """Asks the user a question."""

    def __call__(self, question: str, /, default: bool = False) -> bool:
        """Return whether they agree. `default` is what a bare Enter means."""


def _offer_import(run: Run, agree: Agree) -> list[str]:
    """Offer to import the project's instruction files, if they hold anything new."""
    root = run.caller.place.root
    if not (root and instruction_files(Path(root))):
        return []
    preview = import_files(run.caller, (), dry_run=True)
    if not preview.items:
        return _skipped_lines(preview)
    names = harmless(", ".join(preview.files[:_FILES_NAMED]))
    question = f"This project has instruction files ({names}). Import them, to enforce their rules?"
    if not agree(question, default=True):  # It blocks nothing, and one `undo` reverses it.
        return [f"`byheart import` brings in this project's instruction files: {names}."]
    imported = import_files(run.caller, (), reason="Offered by setup.")
    *_, summary = imported_lines(as_json(imported))
    return [summary, *_skipped_lines(imported)]


def _skipped_lines(imported: Imported) -> list[str]:
    """Return the lines of an import's report that name what it left out."""
    return [line for line in imported_lines(as_json(imported)) if line.startswith("Skipped ")]


def _offer_trust(run: Run) -> list[str]:
    """Offer to trust the repository's own rules, if they are off for want of that."""
    caller = run.caller
    faults = untrusted(caller.book, caller.place)
    # `--yes` is given before the rules are seen, so it cannot stand for trusting them.
    if faults and run.is_interactive and not run.json:
        listed = "\n".join(rule_lines(harmless(trust.review(caller))))
        if click.confirm(f"\n{listed}\nApply these rules to your agents here?"):
            trust.set_trust(caller, True)
            run.reload()
            return ["This repository's rules are trusted."]
    return [f"{message} {fix}" for _, message, fix in faults]


def _fetch_model(run: Run) -> list[str]:
    return list(reindex_with_progress(run, embed=False)["notes"])


def make_offers(run: Run, yes: bool) -> list[str]:
    """Make each offer, fetch the embedding model, and give a line on each outcome."""

    def agree(question: str, default: bool = False) -> bool:
        return yes or (run.is_interactive and click.confirm(f"\n{question}", default=default))

    if run.caller.settings.is_lost:
        return []
    may_ask = run.is_interactive and not yes
    offers: dict[str, Callable[[], list[str]]] = {
        "Newer starter rules": lambda: offer_starter_updates(run, may_ask),
        "Starter rules": lambda: offer_starter_rules(run, agree),
        "`byheart trust`": lambda: _offer_trust(run),
        "`byheart import`": lambda: _offer_import(run, agree),
        "`byheart reindex`": lambda: _fetch_model(run),
        "`byheart learn`": lambda: offer_first_learn(run, agree),  # It can use the model now.
        "`byheart history`": lambda: offer_history(run),
        "`byheart enforce`": lambda: offer_enforce(run, may_ask=may_ask),
    }
    notes = []
    for name, offer in offers.items():
        try:
            notes += offer()
        except Refusal as refusal:  # The clients are set up all the same.
            notes.append(f"{name} would be refused. {cause_and_fix(refusal)}")
    return notes
