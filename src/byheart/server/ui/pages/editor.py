"""The form for a new item, an existing one or a proposal. A refusal keeps what was typed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from byheart.core import items, proposals
from byheart.core.read import unified
from byheart.core.results import Written
from byheart.enforce.candidate import EXAMPLES
from byheart.jobs import writing
from byheart.machine.files import disk_failure
from byheart.model.brains import REPO
from byheart.model.item import FIELDS, MAX_SHOWN, Field
from byheart.model.refusal import ByheartError, Refusal
from byheart.model.scope import GLOBAL
from byheart.server.ui import drafts
from byheart.server.ui.drafts import Draft
from byheart.server.ui.pages.inbox import confirmed
from byheart.server.ui.pages.item import is_writable, named_item
from byheart.server.ui.request import Page, PageRequest, Redirect, link_to, ref
from byheart.server.ui.suggested_check import suggestion_for
from byheart.verbs.proposals import Edits

_FIRST_FIELDS = ("kind", "project")
_EDITED = "Edited on the review page."
_SECTIONS = {
    "What it stops": ("check", "enforcement"),
    "When it is shown": ("delivery", "trigger"),
    "Where it holds": ("scope",),
    "About it": ("about",),
}


def show_new(request: PageRequest) -> Page:
    """Show a new form, with the kind, project and text that the URL gives."""
    request.visitor.refuse_if_reader()
    names = ("kind", "project", "text")
    preset = {name: request.param(name) for name in names if request.param(name)}
    typed = {**drafts.BLANK.typed, "project": request.caller.project or "", **preset}
    return _form(request, replace(drafts.BLANK, typed=typed), mode="new")


def remember(request: PageRequest) -> Page | Redirect:
    """Save the form as a new item."""
    draft = drafts.of_form(request.form)

    def write() -> Written:
        fields = {**_edits(request, draft).fields}
        if "shelf" not in fields:
            fields.setdefault("project", GLOBAL)
        verb = partial(
            items.remember,
            request.caller,
            draft.typed["text"],
            fields,
            reason=request.reason("Added on the review page."),
        )
        return request.write(verb)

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
        edits = _edits(request, draft)
        fields = dict(edits.fields)
        if "kind" in fields and item.brain != REPO and not draft.typed["project"].strip():
            fields["project"] = GLOBAL
        verb = partial(
            items.revise,
            request.caller,
            ref(item.brain, item.path),
            edits.text,
            fields,
            unset=edits.unset,
            version=draft.version,
            reason=request.reason(_EDITED),
        )
        return request.write(verb)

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
        caller, seen = request.caller, draft.version
        edits = replace(_edits(request, draft), version=target_version)
        if edits != Edits(version=target_version):
            amended = proposals.amend(caller, request.name, _EDITED, edits, seen)
            edits, seen = proposals.NO_EDITS, amended.version or ""
        reason = request.reason("Confirmed on the review page.")
        return proposals.confirm(caller, request.name, reason, edits, seen)

    values = {"mode": "proposal", "target_version": target_version}
    return _save(request, draft, write, "Confirmed {}", lambda: _proposal_draft(request), **values)


def suggested_check(request: PageRequest) -> Page:
    """Return the part of the form that offers a check, for the words typed so far."""
    return Page("suggested_check.html", _offer(request, drafts.of_form(request.form)))


def _offer(request: PageRequest, draft: Draft) -> dict[str, Any]:
    """Return the values of the template that offers a check."""
    suggestion = suggestion_for(request.caller, draft)
    return {"draft": draft, "suggestion": suggestion, "taken": request.posted("suggestion")}


def _edits(request: PageRequest, draft: Draft) -> Edits:
    """Return what was changed in the form, with the suggested check if that was ticked."""
    edits = drafts.edits(draft)
    if not request.posted("suggestion") or draft.typed["kind"] != "rule":
        return edits
    suggestion = suggestion_for(request.caller, draft)
    if suggestion is None or suggestion.fingerprint != request.posted("suggestion"):
        message = "The check that you ticked no longer follows from the words."
        raise Refusal("conflict", message, "Look at what is suggested now, and save again.")
    added = suggestion.candidate.fields
    unset = [name for name in edits.unset if name not in added]
    return replace(edits, fields={**edits.fields, **added}, unset=unset)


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
    if request.posted("suggest"):  # Without JavaScript, a button asks for the suggestion.
        return _form(request, draft, **values)
    try:
        written = write()
    except ByheartError as error:
        problem = error
    except OSError as error:
        problem = disk_failure(error, "the brain")
    else:
        is_item = written.status == "stored" and not written.path.startswith("proposals/")
        next_page = link_to(f"/items/{ref(written.brain, written.path)}") if is_item else "/"
        if values["mode"] == "proposal":
            return confirmed(request, written, next_page)
        return Redirect(request.back(next_page), headline, writing.advised(request.caller, written))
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
    """Return the editor's page. Fields that make it act are in view, and the rest are folded."""
    rest = [field for field in FIELDS.values() if field.name not in _FIRST_FIELDS]
    in_use = [field for field in rest if _is_in_view(field, draft)]
    rest = [field for field in rest if field not in in_use]
    layout = {
        **_offer(request, draft),
        "name": request.name,
        "first": [FIELDS[name] for name in _FIRST_FIELDS],
        "in_use": sorted(in_use, key=lambda field: field.group != "check"),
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


def _is_in_view(field: Field, draft: Draft) -> bool:
    """Return whether a field has been edited, or is filled in and says how the item acts."""
    if field.name in draft.changed:
        return True
    return field.name in draft.filled and field.group != "about" and field.name not in EXAMPLES
