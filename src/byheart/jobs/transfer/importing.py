"""Import files or a pack, through the brain's one write path."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import Rehearsed, write
from byheart.formats import block
from byheart.formats.draft import Skipped
from byheart.formats.markdown.pieces import with_bans_spelled_out
from byheart.jobs.transfer import packs
from byheart.jobs.transfer.gathering import ImportBatch, gather
from byheart.model import layout
from byheart.model.changes import Actor, ChangeSet
from byheart.model.item import FIELDS, Item
from byheart.model.refusal import Refusal
from byheart.model.values import clean
from byheart.verbs import hints, importing, proposals
from byheart.verbs.importing import Import, Outcome
from byheart.verbs.view import View

if TYPE_CHECKING:
    from byheart.verbs.store import Store


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The outcome of an import, or its preview."""

    status: Literal["stored", "proposed", "queued", "preview", "unchanged"]
    id: str
    """The proposal's, if the whole import has to wait."""
    kind: str = "files"
    op: str | None = None
    seq: int | None = None
    path: str = ""
    brain: str
    files: tuple[str, ...]
    items: tuple[Item, ...]
    """What is new or revised."""
    revised: tuple[str, ...]
    unchanged: int
    gone: tuple[str, ...]
    """Items that stay in the brain, though their file no longer holds them."""
    skipped: tuple[Skipped, ...]
    suggestions: tuple[str, ...]
    """Command lines that would add a check to a rule."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def import_files(
    caller: Caller,
    given: Sequence[str],
    *,
    dry_run: bool = False,
    project: str | None = None,
    repo: bool = False,
    propose: bool = False,
    reason: str = "",
) -> Imported:
    if repo and project:
        message = "What is in a repo brain holds in that repository and nowhere else."
        raise Refusal("conflicting_scope", message, "Drop the scope, or drop --repo.")
    found = (packs.address(each, caller.cwd, caller.place.root) for each in given)
    pack = next(filter(None, found), None)
    is_pack = pack is not None
    if caller.rehearsing and (is_pack or dry_run):  # Neither binds, and a hook never fetches.
        raise Rehearsed([])
    haul = haul_of(caller, given, pack)
    known = _drop_own_exports(caller, haul)
    store = caller.repo_store() if repo and not is_pack else caller.personal
    request = Import(
        name=name_of(given),
        drafts=haul.drafts,
        project=str(clean(FIELDS["project"], project) or "") or None,
        here=caller.project,
        reason=reason,
    )
    if is_pack:
        waiting = {"proposed_by": caller.actor.name, "cause": "it comes from a shared pack"}
        waiting |= {"repo": caller.repo_store().repository or ""} if repo else {}
        request = replace(request, waiting=waiting)
        # It writes nothing but proposals, so it need not be held back as one more.
        caller.actor, propose = replace(caller.actor, unattended=False), False
    result = import_haul(caller, request, haul, store, dry_run=dry_run, propose=propose)
    return replace(result, unchanged=result.unchanged + known)


def import_haul(
    caller: Caller,
    request: Import,
    haul: ImportBatch,
    store: Store | None = None,
    *,
    dry_run: bool = False,
    propose: bool = False,
) -> Imported:
    """Store what has been read already, from files here or from a request to a server."""
    store, is_pack = store or caller.personal, request.waiting is not None
    if propose or caller.actor.unattended:
        drafts, skipped = importing.screened(store, request)
        request, haul.skipped = replace(request, drafts=drafts), haul.skipped + skipped

    if dry_run:
        store.refresh()
        outcome, written = importing.outcome(store, request, caller.actor, datetime.now(UTC)), None
    else:
        outcome, written = _write(caller, store, request, propose)
    waits = is_pack or bool(written and written.status == "proposed")
    rules = (item for item in outcome.items if item.kind == "rule")
    spelled = (replace(rule, text=with_bans_spelled_out(rule.shown)) for rule in rules)
    suggestions = (hints.suggestion(rule, store.shell_table) for rule in spelled)
    result = Imported(
        status="preview" if dry_run else "unchanged",
        id=request.name,
        brain=store.name,
        files=tuple(haul.files),
        items=tuple(outcome.items),
        revised=tuple(outcome.revised),
        unchanged=outcome.unchanged,
        gone=tuple(outcome.gone),
        skipped=(*haul.skipped, *outcome.skipped),
        suggestions=tuple(filter(None, suggestions)),
        warnings=caller.warnings(),
    )
    if written is None:
        return result
    return replace(
        result,
        status="proposed" if waits else "stored",
        id=written.id,
        op=written.op,
        seq=written.seq,
        path=written.path,
        brain=written.brain,
        notes=tuple(filter(None, (written.effect, *written.notes))),
    )


def name_of(given: Sequence[str]) -> str:
    return layout.id_from(Path(given[0].partition("#")[0]).name if given else "instruction files")


def haul_of(caller: Caller, given: Sequence[str], pack: str | None) -> ImportBatch:
    if pack and len(given) > 1:
        raise Refusal("mixed_import", "A pack comes in by itself.", "Import the others apart.")
    if pack:
        return packs.fetch(pack)
    paths = [os.path.normpath(os.path.join(caller.cwd, os.path.expanduser(p))) for p in given]
    if not (paths or caller.place.root):
        fix = "Run it in a repository, or name the files."
        raise Refusal("no_project", "This folder is in no project to search.", fix)
    return gather([Path(path) for path in paths], Path(caller.place.root or caller.cwd))


def _drop_own_exports(caller: Caller, haul: ImportBatch) -> int:
    """An exported rule that any brain has, even retired or since revised, does not come back."""
    if not any(draft.exported for draft in haul.drafts):
        return 0
    for store in caller.stores:
        store.refresh()
    kept, known = [], 0
    for draft in haul.drafts:
        stores = caller.stores if draft.exported else ()
        own = [store.item(path) for store in stores for path in store.find(draft.id or "")]
        if not own:
            kept.append(draft)
        elif any(block.as_exported(item).split() == draft.text.split() for item in own):
            known += 1
        else:
            cause = f"It is an export of {draft.id}, and the brain has another version."
            haul.skipped.append(Skipped(draft.origin, cause))
    haul.drafts = kept
    return known


def _write(
    caller: Caller, store: Store, request: Import, propose: bool
) -> tuple[Outcome, Written | None]:
    outcomes: list[Outcome] = []
    empty: list[bool] = []

    def planner(view: View, request: Import, actor: Actor, now: datetime) -> ChangeSet:
        # A first write is planned twice, and a brain that stays empty has no other answer.
        empty.append(not any(store.index.counts().values()))
        if not (outcomes and all(empty)):
            outcomes.append(importing.outcome(view, request, actor, now))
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
    texts = [draft.text for draft in request.drafts]
    for other in proposals.in_folder(caller.personal):
        if other.verb == "import" and [draft.text for draft in other.request.drafts] == texts:
            message = f"The proposal {other.id} holds this import, and is already waiting."
            raise Refusal(
                "near_duplicate", message, f"The owner can run `byheart confirm {other.id}`."
            )
