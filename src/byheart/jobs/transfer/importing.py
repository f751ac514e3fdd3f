"""Import files or a pack, through the brain's one write path."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import Rehearsed, write
from byheart.formats import block
from byheart.formats.draft import Skipped
from byheart.jobs.enforce.offering import root_to_try
from byheart.jobs.enforce.trial import ProjectTrial
from byheart.jobs.enforce.writes import notes_on_reworded
from byheart.jobs.transfer import packs
from byheart.jobs.transfer.batch import ImportBatch, gather
from byheart.jobs.transfer.sources import Root, real_path
from byheart.machine import imported_files
from byheart.model import layout
from byheart.model.changes import Actor, ChangeSet
from byheart.model.item import FIELDS, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import slug
from byheart.model.values import clean
from byheart.verbs import proposals
from byheart.verbs.importing import planning, screening
from byheart.verbs.importing.request import Import, Outcome
from byheart.verbs.view import View

if TYPE_CHECKING:
    from byheart.verbs.store import Store


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The outcome of an import, or its preview."""

    status: Literal["stored", "proposed", "queued", "preview", "unchanged"]
    id: str
    """The import's name, or the proposal's id if the whole import needs the owner's approval."""
    kind: str = "files"
    op: str | None = None
    seq: int | None = None
    path: str = ""
    brain: str
    files: tuple[str, ...]
    items: tuple[Item, ...]
    """The items that are new or revised."""
    revised: tuple[str, ...]
    unchanged: int
    gone: tuple[str, ...]
    """Items that stay in the brain, though their file no longer holds them."""
    skipped: tuple[Skipped, ...]
    suggestions: tuple[str, ...]
    """Command lines that would add a check to a rule."""
    retired: tuple[str, ...] = ()
    """Rules that were pruned, because their file no longer holds them."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def import_files(
    caller: Caller,
    arguments: Sequence[str],
    *,
    dry_run: bool = False,
    project: str | None = None,
    repo: bool = False,
    propose: bool = False,
    reason: str = "",
    prune: bool = False,
) -> Imported:
    """Import the files, folders or pack that `arguments` name.

    With no arguments, import the project's instruction files. A pack's items always become
    proposals.
    """
    if repo and project:
        message = "Items in a repo brain apply only in that repository."
        raise Refusal("conflicting_scope", message, "Drop the scope, or drop --repo.")
    addresses = (packs.address(argument, caller.cwd, caller.place.root) for argument in arguments)
    pack = next(filter(None, addresses), None)
    is_pack = pack is not None
    # Neither a pack nor a dry run changes a rule, and a hook never fetches.
    if caller.rehearsing and (is_pack or dry_run):
        raise Rehearsed([])
    if is_pack and prune:
        raise Refusal("usage", "A pack only proposes, and cannot retire a rule.", "Drop --prune.")
    batch = read_batch(caller, arguments, pack, project)
    already_stored = _drop_own_exports(caller, batch)
    store = caller.repo_store() if repo and not is_pack else caller.personal
    request = Import(
        name=name_of(arguments),
        drafts=batch.drafts,
        project=str(clean(FIELDS["project"], project) or "") or None,
        here=caller.project,
        reason=reason,
        prune=prune,
    )
    if is_pack:
        waiting = {"proposed_by": caller.actor.name, "cause": "it comes from a shared pack"}
        if repo:
            waiting["repo"] = caller.repo_store().repository or ""
        request = replace(request, waiting=waiting)
        # It writes nothing but proposals, so it need not be held back as one more.
        caller.actor = replace(caller.actor, unattended=False)
        propose = False
    result = import_batch(caller, request, batch, store, dry_run=dry_run, propose=propose)
    if not (is_pack or dry_run):
        for origin in batch.files:
            imported_files.note_import(
                imported_files.path_of(origin, caller.place.root or caller.cwd)
            )
    return replace(result, unchanged=result.unchanged + already_stored)


def import_batch(
    caller: Caller,
    request: Import,
    batch: ImportBatch,
    store: Store | None = None,
    *,
    dry_run: bool = False,
    propose: bool = False,
) -> Imported:
    """Store drafts that have been read already, from files here or from a request to a server."""
    store = store or caller.personal
    is_pack = request.waiting is not None
    if propose or caller.actor.unattended:
        drafts, skipped = screening.screened(store, request)
        request = replace(request, drafts=drafts)
        batch.skipped = batch.skipped + skipped

    if dry_run:
        store.refresh()
        outcome = planning.outcome(store, request, caller.actor, datetime.now(UTC))
        written = None
    else:
        outcome, written = _write(caller, store, request, propose)
    needs_approval = is_pack or bool(written and written.status == "proposed")
    notes = list(outcome.notes)
    for item in outcome.items:
        if item.id in outcome.revised:
            notes += notes_on_reworded(caller, store, item)
    result = Imported(
        status="preview" if dry_run else "unchanged",
        id=request.name,
        brain=store.name,
        files=tuple(batch.files),
        items=tuple(outcome.items),
        revised=tuple(outcome.revised),
        unchanged=outcome.unchanged,
        gone=tuple(outcome.gone),
        retired=tuple(outcome.retired),
        skipped=(*batch.skipped, *outcome.skipped),
        notes=tuple(notes),
        suggestions=tuple(suggestions_for(caller, outcome.items, store)),
        warnings=caller.warnings(),
    )
    if written is None:
        return result
    return replace(
        result,
        status="proposed" if needs_approval else "stored",
        id=written.id,
        op=written.op,
        seq=written.seq,
        path=written.path,
        brain=written.brain,
        notes=tuple(filter(None, (written.effect, *written.notes, *notes))),
    )


def suggestions_for(caller: Caller, items: Sequence[Item], store: Store) -> Iterator[str]:
    """Yield the command line that adds each check which is sure after its trial."""
    trials = {root: ProjectTrial(caller, root) for root in (caller.place.root, None)}
    for item in items:
        draft = replace(item, version="")  # A preview or a pack has not stored it.
        if check := trials[root_to_try(caller, item)].sure_check(store, draft):
            yield check.command_line(item.id)


def name_of(arguments: Sequence[str]) -> str:
    """Return the name that an import has in the ledger, from its first argument."""
    return layout.id_from(
        Path(arguments[0].partition("#")[0]).name if arguments else "instruction files"
    )


def read_batch(
    caller: Caller, arguments: Sequence[str], pack: str | None, project: str | None
) -> ImportBatch:
    """Fetch the pack, or read the files that `arguments` name, to import into `project`."""
    if pack and len(arguments) > 1:
        raise Refusal(
            "mixed_import",
            "A pack cannot be imported together with other files.",
            "Import the others apart.",
        )
    if pack:
        return packs.fetch(pack)
    paths = [os.path.normpath(os.path.join(caller.cwd, os.path.expanduser(p))) for p in arguments]
    if not (paths or caller.place.root):
        fix = "Run it in a repository, or name the files."
        raise Refusal("no_project", "This folder is in no project to search.", fix)
    paths_by_root: dict[Root, list[Path]] = {}
    for path in map(Path, paths):
        paths_by_root.setdefault(_root_of(caller, path, project), []).append(path)
    batch = ImportBatch()
    if not paths:
        gather([], Root(Path(caller.place.root or "")), batch)
    for root, named in paths_by_root.items():
        gather(named, root, batch)
    return batch


def _root_of(caller: Caller, path: Path, project: str | None) -> Root:
    """Return the folder that a named file's scope is measured from: as a rule, its checkout."""
    working_root = Root(Path(caller.place.root or caller.cwd), bool(caller.place.root))
    wanted = slug(project or caller.project or "")
    is_in_this_project = working_root.is_checkout and path.is_relative_to(working_root.folder)
    for spelling in (path, real_path(path)):
        folder = spelling if os.path.isdir(spelling) else spelling.parent
        checkout = caller.book.projects.locate(str(folder))
        if not checkout.root:
            if working_root.place_of(path).startswith("~/."):  # A client's folder in the home.
                break
            continue
        is_foreign = checkout.root != caller.place.root and slug(checkout.project or "") != wanted
        if is_foreign and is_in_this_project:  # A submodule is a folder of this project.
            break
        return Root(Path(checkout.root), is_foreign=is_foreign)
    return working_root


def _drop_own_exports(caller: Caller, batch: ImportBatch) -> int:
    """Remove from the batch the exports of rules that a brain has, even retired or revised.

    Return how many of them were unchanged. The others are recorded as skipped.
    """
    if not any(draft.exported for draft in batch.drafts):
        return 0
    for store in caller.stores:
        store.refresh()
    kept = []
    unchanged = 0
    for draft in batch.drafts:
        stores = caller.stores if draft.exported else ()
        originals = [store.item(path) for store in stores for path in store.find(draft.id or "")]
        if not originals:
            kept.append(draft)
        elif any(block.as_exported(item).split() == draft.text.split() for item in originals):
            unchanged += 1
        else:
            cause = f"It is an export of {draft.id}, and the brain has another version."
            batch.skipped.append(Skipped(draft.origin, cause))
    batch.drafts = kept
    return unchanged


def _write(
    caller: Caller, store: Store, request: Import, propose: bool
) -> tuple[Outcome, Written | None]:
    """Write the import. Return its outcome, and the write or None if nothing changed."""
    outcomes: list[Outcome] = []
    brain_was_empty: list[bool] = []

    def planner(view: View, request: Import, actor: Actor, now: datetime) -> ChangeSet:
        # A first write is planned twice. If the brain stayed empty, the first plan still holds.
        brain_was_empty.append(not any(store.index.counts().values()))
        if not (outcomes and all(brain_was_empty)):
            outcomes.append(planning.outcome(view, request, actor, now))
        if propose or actor.unattended:
            _refuse_if_waiting(caller, request)
        return outcomes[-1].as_change_set(view, request)

    try:
        written = write(caller, request, store, propose=propose, planner=planner)
    except Refusal as refusal:
        if refusal.code != "no_change":
            raise
        written = None
    return outcomes[-1], written


def _refuse_if_waiting(caller: Caller, request: Import) -> None:
    """Refuse an import that is already waiting as a proposal."""
    texts = [draft.text for draft in request.drafts]
    for other in proposals.in_folder(caller.personal):
        if other.verb == "import" and [draft.text for draft in other.request.drafts] == texts:
            message = f"The proposal {other.id} holds this import, and is already waiting."
            raise Refusal(
                "near_duplicate", message, f"The owner can run `byheart confirm {other.id}`."
            )
