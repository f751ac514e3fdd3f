"""Choose what leaves the brain, and send it to a client's files or to a stream."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from byheart.core.caller import LocalCaller
from byheart.formats import jsonl, table, triples
from byheart.formats.draft import PERSONAL
from byheart.guard import snapshot
from byheart.jobs.transfer import planning
from byheart.model import frontmatter, layout, secrets
from byheart.model.brains import REPO
from byheart.model.encoding import decode
from byheart.model.item import Item, conditions, priority
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.stores.folder_store import FolderStore

STREAMS = ("jsonl", "triples")


@dataclass(frozen=True, kw_only=True)
class Exported:
    format: str
    status: Literal["written", "current", "stale"]
    rules: tuple[str, ...]
    already_there: tuple[str, ...]
    """Rules that the file they were imported from still tells this client."""
    personal: tuple[str, ...]
    """Rules that were held back."""
    written: tuple[str, ...]
    removed: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def export_rules(
    caller: LocalCaller,
    format: str,
    *,
    check: bool = False,
    personal: bool = False,
    repo: bool = False,
) -> Exported:
    """`personal` adds the owner's global and personal rules; `repo` leaves their brain out."""
    if caller.place.root is None:
        message = "Rules are exported to a project's files, and this folder is in no project."
        raise Refusal("no_project", message, "Run it in a repository.")
    notes: list[str] = []
    here = slug(caller.project or "")
    rules, held = [], []
    for store in _stores(caller, repo, needs_trust=not check):
        store.refresh()
        for rule in _items(store, ("rules/",), notes):
            if not rule.enabled or rule.never_store or slug(rule.project or here) != here:
                continue
            private = PERSONAL in map(fold, rule.tags) or not rule.project
            if store.name != REPO and private and not personal:
                held.append(rule.id)
            elif fault := _fault(rule):
                notes.append(f"{rule.id} is left out. {fault}")
            else:
                rules.append(rule)
    plan = planning.plan(table.FORMATS[format], _ordered(rules), Path(caller.place.root))
    changes = plan.changes()
    if not check:
        planning.apply(plan)
    return Exported(
        format=format,
        status="current" if not changes else "stale" if check else "written",
        rules=tuple(plan.exported),
        already_there=tuple(plan.already_there),
        personal=tuple(held),
        written=tuple(sorted(plan.name(p) for p, data in changes.items() if data is not None)),
        removed=tuple(sorted(plan.name(p) for p, data in changes.items() if data is None)),
        notes=(*notes, *plan.notes),
        warnings=caller.warnings(),
    )


def export_lines(
    caller: LocalCaller, format: str, notes: list[str], repo: bool = False
) -> Iterator[str]:
    """The lines of each item in use, less the shelves. `notes` names what is unreadable."""
    for store in _stores(caller, repo, needs_trust=False):
        store.refresh()
        shelves = store.shelves()
        for item in _items(store, ("rules/", "memory/", "library/"), notes):
            if item.shelf or layout.collection_of(item.path) in shelves:
                continue
            item = replace(item, project=caller.project) if store.name == REPO else item
            if format == "triples":
                yield "".join(triples.write(item))
            else:
                entries = frontmatter.parse(decode(store.read(item.path) or b"").raw).entries
                yield jsonl.write(item, {entry.key: entry.value for entry in entries})


def _stores(caller: LocalCaller, repo: bool, needs_trust: bool) -> list[FolderStore]:
    """A brain that went unread would have its rules taken out of the files, so that is refused."""
    if caller.settings.is_lost and not repo:
        message = f"The brain at {caller.settings.brain} is missing."
        raise Refusal("brain_missing", message, "Put it back, or export with --repo.")
    if repo and not caller.place.repo_brain:
        raise Refusal("no_repo_brain", "This repository has no brain.", "Drop --repo.")
    if caller.place.repo_brain and needs_trust and not caller.place.trusted:
        message = f"The brain in {caller.place.repo_brain} is not trusted yet."
        raise Refusal("untrusted", message, "Read its rules with `byheart trust`.")
    own = [caller.personal] if caller.personal.root.is_dir() and not repo else []
    return own + ([caller.repo_store()] if caller.place.repo_brain else [])


def _items(store: FolderStore, folders: tuple[str, ...], notes: list[str]) -> Iterator[Item]:
    hidden = store.excluded
    for path in store.index.paths():
        if path.startswith(folders) and not snapshot.is_hidden(path, hidden):
            try:
                yield store.item(path)
            except Refusal as problem:
                notes.append(f"{problem.message} It is left out.")


def _fault(rule: Item) -> str | None:
    if sort := secrets.find_credential(rule.text):
        return f"It holds what looks like {sort}."
    return (
        rule.problems[0] if rule.problems and (not rule.text or "<<<<<<< " in rule.text) else None
    )


def _ordered(rules: list[Item]) -> list[Item]:
    """The same on every machine, less each rule that another replaces throughout the project."""
    wide = (r for r in rules if not r.paths and conditions(r).keys() <= {"project"})
    replaced = {(rule.brain, fold(id)) for rule in wide for id in rule.overrides}
    shared = {rule.id for rule in rules if rule.brain == REPO}
    kept = (
        replace(rule, id=f"{rule.id}-personal")
        if rule.brain != REPO and rule.id in shared
        else rule
        for rule in rules
        if (rule.brain, fold(rule.id)) not in replaced
    )
    return sorted(kept, key=lambda rule: (-priority(rule), rule.shown, rule.id))
