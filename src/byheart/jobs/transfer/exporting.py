"""Export rules to a client's files, or items to a stream of lines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from byheart.core.caller import LocalCaller
from byheart.formats import jsonl, table, triples
from byheart.formats.draft import PERSONAL
from byheart.guard import snapshot
from byheart.jobs.transfer import export_plan
from byheart.model import frontmatter, layout, secrets
from byheart.model.brains import REPO
from byheart.model.encoding import decode
from byheart.model.item import Item, conditions, priority
from byheart.model.refusal import Refusal
from byheart.model.scope import fold, slug
from byheart.model.sync_copies import is_ignored_copy
from byheart.stores.folder_store import FolderStore

STREAMS = ("jsonl", "triples")


@dataclass(frozen=True, kw_only=True)
class Exported:
    """The outcome of exporting rules, or of checking that the files are up to date."""

    format: str
    status: Literal["written", "current", "stale"]
    rules: tuple[str, ...]
    already_there: tuple[str, ...]
    """Rules that this client still reads in the file that they were imported from."""
    personal: tuple[str, ...]
    """Personal and global rules, which were left out."""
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
    """Write this project's rules to a client's files, or with `check` only compare them.

    `personal` adds the owner's global and personal rules. `repo` exports only the repo brain.
    """
    if caller.place.root is None:
        message = "Rules are exported to a project's files, and this folder is in no project."
        raise Refusal("no_project", message, "Run it in a repository.")
    notes: list[str] = []
    project = slug(caller.project or "")
    rules, left_out = [], []
    for store in _stores(caller, repo, needs_trust=not check):
        store.refresh()
        for rule in _items(store, ("rules/",), notes):
            if not rule.enabled or rule.never_store or slug(rule.project or project) != project:
                continue
            is_personal = PERSONAL in map(fold, rule.tags) or not rule.project
            if store.name != REPO and is_personal and not personal:
                left_out.append(rule.id)
            elif reason := _reason_to_omit(rule):
                notes.append(f"{rule.id} is left out. {reason}")
            else:
                rules.append(rule)
    plan = export_plan.plan(table.FORMATS[format], _in_export_order(rules), Path(caller.place.root))
    changes = plan.changes()
    if not check:
        export_plan.apply(plan)
    status: Literal["written", "current", "stale"] = "current"
    if changes:
        status = "stale" if check else "written"
    return Exported(
        format=format,
        status=status,
        rules=tuple(plan.exported),
        already_there=tuple(plan.already_there),
        personal=tuple(left_out),
        written=tuple(
            sorted(plan.name(path) for path, data in changes.items() if data is not None)
        ),
        removed=tuple(sorted(plan.name(path) for path, data in changes.items() if data is None)),
        notes=(*notes, *plan.notes),
        warnings=caller.warnings(),
    )


def export_lines(
    caller: LocalCaller, format: str, notes: list[str], repo: bool = False
) -> Iterator[str]:
    """Yield the lines for each live item that is not on a shelf.

    A message is added to `notes` for each file that cannot be read.
    """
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
    """Return the stores to export from.

    A missing or untrusted brain is refused, or the export would remove its rules from the files.
    """
    if caller.settings.is_lost and not repo:
        message = f"The brain at {caller.settings.brain} is missing."
        raise Refusal("brain_missing", message, "Put it back, or export with --repo.")
    if repo and not caller.place.repo_brain:
        raise Refusal("no_repo_brain", "This repository has no brain.", "Drop --repo.")
    if caller.place.repo_brain and needs_trust and not caller.place.trusted:
        message = f"The brain in {caller.place.repo_brain} is not trusted yet."
        raise Refusal("untrusted", message, "Read its rules with `byheart trust`.")
    stores = []
    if caller.personal.root.is_dir() and not repo:
        stores.append(caller.personal)
    if caller.place.repo_brain:
        stores.append(caller.repo_store())
    return stores


def _items(store: FolderStore, folders: tuple[str, ...], notes: list[str]) -> Iterator[Item]:
    """Yield the items in these folders that are not excluded, noting each unreadable one."""
    hidden = store.excluded
    for path in store.index.paths():
        if not path.startswith(folders) or snapshot.is_hidden(path, hidden):
            continue
        if is_ignored_copy(path, store.has):
            notes.append(f"{path} is a sync tool's copy. It is left out.")
            continue
        try:
            yield store.item(path)
        except Refusal as problem:
            notes.append(f"{problem.message} It is left out.")


def _reason_to_omit(rule: Item) -> str | None:
    """Return why a rule is unfit to export, or None."""
    if credential := secrets.find_credential(rule.text):
        return f"It holds what looks like {credential}."
    is_unusable = not rule.text or "<<<<<<< " in rule.text
    return rule.problems[0] if rule.problems and is_unusable else None


def _in_export_order(rules: list[Item]) -> list[Item]:
    """Sort rules the same way on every machine, dropping those overridden in the whole project.

    A personal rule that has the id of a repo rule is renamed.
    """
    overridden: set[tuple[str, str]] = set()
    for rule in rules:
        if not rule.paths and conditions(rule).keys() <= {"project"}:
            overridden.update((rule.brain, fold(id)) for id in rule.overrides)
    repo_ids = {rule.id for rule in rules if rule.brain == REPO}
    kept = []
    for rule in rules:
        if (rule.brain, fold(rule.id)) in overridden:
            continue
        clashes = rule.brain != REPO and rule.id in repo_ids
        kept.append(replace(rule, id=f"{rule.id}-personal") if clashes else rule)
    return sorted(kept, key=lambda rule: (-priority(rule), rule.shown, rule.id))
