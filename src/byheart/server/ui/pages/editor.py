"""The form for a new item, an existing one or a proposal. A refusal keeps what was typed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from byheart.core import items, proposals
from byheart.core.read import unified
from byheart.core.results import Written
from byheart.machine.files import disk_failure
from byheart.model.brains import REPO
from byheart.model.item import FIELDS, MAX_SHOWN, Item
from byheart.model.refusal import ByheartError, Refusal
from byheart.model.scope import GLOBAL
from byheart.server.ui import drafts
from byheart.server.ui.drafts import Draft
from byheart.server.ui.pages.item import is_writable, named_item
from byheart.server.ui.request import Page, PageRequest, Redirect, link_to, ref

_FIRST_FIELDS = ("kind", "project", "tags")
_SECTIONS = {
    "What it stops": ("check", "enforcement"),
    "When it is shown": ("delivery", "trigger"),
    "Where it holds": ("scope",),
    "About it": ("about",),
}
_BLANK = drafts.of_item(Item(id="", text=""))


def show_new(request: PageRequest) -> Page:
    """Show a new form, with the kind, project and text that the URL gives."""
    request.visitor.refuse_if_reader()
    names = ("kind", "project", "text")
    preset = {name: request.param(name) for name in names if request.param(name)}
    typed = {**_BLANK.typed, "project": request.caller.project or "", **preset}
    return _form(request, replace(_BLANK, typed=typed), mode="new")


def remember(request: PageRequest) -> Page | Redirect:
    """Save the form as a new item."""
    draft = drafts.of_form(request.form)

    def write() -> Written:
        fields = {**drafts.edits(draft).fields}
        if "shelf" not in fields:
            fields.setdefault("project", GLOBAL)
        return items.remember(
            request.caller,
            draft.typed["text"],
            fields,
            reason=request.reason("Added on the review page."),
            propose=request.proposes,
        )

    return _save(request, draft, write, "Remembered {}", None, mode="new")


def show_item(request: PageRequest) -> Page:
    """Show the form for an existing item."""
    request.visitor.refuse_if_reader()
    item = named_item(request)
    if not is_writable(request, item.brain):
        message = f"{item.id} is in a folder that byheart only reads."
        raise Refusal("not_editable", message, "Edit its file where it is.")
    request.log_shown([item.id])
    return _form(request, drafts.of_item(item), mode="item", problems=item.problems)


def revise(request: PageRequest) -> Page | Redirect:
    """Save what was changed in an existing item."""
    draft = drafts.of_form(request.form)

    def write() -> Written:
        item = named_item(request)
        edits = drafts.edits(draft)
        fields = dict(edits.fields)
        if "kind" in fields and item.brain != REPO and not draft.typed["project"].strip():
            fields["project"] = GLOBAL
        return items.revise(
            request.caller,
            ref(item.brain, item.path),
            edits.text,
            fields,
            unset=edits.unset,
            version=draft.version,
            reason=request.reason("Edited on the review page."),
            propose=request.proposes,
        )

    def reload() -> tuple[Draft, dict[str, Any]]:
        return drafts.of_item(named_item(request)), {}

    return _save(request, draft, write, "Saved {}", reload, mode="item")


def show_proposal(request: PageRequest) -> Page:
    """Show the form for the item that a proposal would write."""
    request.visitor.refuse_if_reader()
    draft, values = _proposal_draft(request)
    return _form(request, draft, mode="proposal", **values)


def _proposal_draft(request: PageRequest) -> tuple[Draft, dict[str, Any]]:
    """Return the proposal as a draft, and the template's other values for it."""
    proposal = proposals.find(request.caller, request.name)
    preview = proposals.preview(request.caller, proposal)
    if not (item := preview.item or proposal.item):
        message = f"{proposal.id} has no text or field to edit."
        raise Refusal("not_editable", message, "Confirm it as it is, or reject it.")
    values = {name: preview.entry.get(name) for name in ("quote", "changed", "target_version")}
    return replace(drafts.of_item(item), version=proposal.version), values


def confirm(request: PageRequest) -> Page | Redirect:
    """Confirm a proposal with the form's edits."""
    draft = drafts.of_form(request.form)
    target_version = request.posted("target_version") or None

    def write() -> Written:
        edits = replace(drafts.edits(draft), version=target_version)
        reason = request.reason("Edited and confirmed on the review page.")
        return proposals.confirm(request.caller, request.name, reason, edits, draft.version)

    values = {"mode": "proposal", "target_version": target_version}
    return _save(request, draft, write, "Confirmed {}", lambda: _proposal_draft(request), **values)


def _save(
    request: PageRequest,
    draft: Draft,
    write: Callable[[], Written],
    headline: str,
    reload: Callable[[], tuple[Draft, dict[str, Any]]] | None,
    **values: Any,
) -> Page | Redirect:
    """Call `write`, and show the form again if that fails.

    If someone else saved first, `reload` gives their version, and the draft is carried onto it.
    """
    try:
        written = write()
    except ByheartError as error:
        problem = error
    except OSError as error:
        problem = disk_failure(error, "the brain")
    else:
        is_item = written.status == "stored" and not written.path.startswith("proposals/")
        next_page = link_to(f"/items/{ref(written.brain, written.path)}") if is_item else "/"
        return Redirect(request.back(next_page), headline, written)
    if problem.code == "stale_version" and reload:
        with suppress(ByheartError):
            latest, latest_values = reload()
            theirs = unified("Their change", drafts.as_text(draft.was), drafts.as_text(latest.was))
            draft, clashes = drafts.rebased(draft, latest)
            values |= {**latest_values, "theirs": theirs, "clashes": clashes}
    return _form(request, draft, problem, **values)


def _form(
    request: PageRequest, draft: Draft, problem: ByheartError | None = None, **values: Any
) -> Page:
    """Return the editor's page, with the fields sorted into sections."""
    rest = [field for field in FIELDS.values() if field.name not in _FIRST_FIELDS]
    layout = {
        "draft": draft,
        "name": request.name,
        "first": [FIELDS[name] for name in _FIRST_FIELDS],
        "sections": {
            heading: [field for field in rest if field.group in groups]
            for heading, groups in _SECTIONS.items()
        },
        "projects": request.projects(),
        "most_shown": MAX_SHOWN,
        "reason": request.posted("reason"),
        "back": request.back(""),
    }
    return Page("editor.html", layout | values, problem)
