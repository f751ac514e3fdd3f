"""One form, for a new item, an item, or a proposal. A refusal gives it back as it was typed."""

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
from byheart.server.ui.request import Done, Page, PageRequest, address, ref

_FIRST = ("kind", "project", "tags")
_SECTIONS = {
    "What it stops": ("check", "enforcement"),
    "When it is shown": ("delivery", "trigger"),
    "Where it holds": ("scope",),
    "About it": ("about",),
}
_BLANK = drafts.of_item(Item(id="", text=""))


def of_new(visit: PageRequest) -> Page:
    visit.visitor.refuse_if_reader()
    given = {name: visit.asked(name) for name in ("kind", "project") if visit.asked(name)}
    typed = {**_BLANK.typed, "project": visit.caller.project or "", **given}
    return _form(visit, replace(_BLANK, typed=typed), mode="new")


def remember(visit: PageRequest) -> Page | Done:
    draft = drafts.of_form(visit.form)

    def write() -> Written:
        fields = {**drafts.edits(draft).fields}
        if "shelf" not in fields:
            fields.setdefault("project", GLOBAL)
        how = visit.writing("Added on the review page.")
        return items.remember(visit.caller, draft.typed["text"], fields, **how)

    return _saved(visit, draft, write, "Remembered {}", None, mode="new")


def of_item(visit: PageRequest) -> Page:
    visit.visitor.refuse_if_reader()
    item = named_item(visit)[1]
    if not is_writable(visit, item.brain):
        message = f"{item.id} is in a folder that byheart only reads."
        raise Refusal("not_editable", message, "Edit its file where it is.")
    visit.shows([item.id])
    return _form(visit, drafts.of_item(item), mode="item", problems=item.problems)


def revise(visit: PageRequest) -> Page | Done:
    draft = drafts.of_form(visit.form)

    def write() -> Written:
        item, edits = named_item(visit)[1], drafts.edits(draft)
        fields = dict(edits.fields)
        if "kind" in fields and item.brain != REPO and not draft.typed["project"].strip():
            fields["project"] = GLOBAL
        return items.revise(
            visit.caller,
            ref(item.brain, item.path),
            edits.text,
            fields,
            unset=edits.unset,
            version=draft.version,
            **visit.writing("Edited on the review page."),
        )

    def newer() -> tuple[Draft, dict[str, Any]]:
        return drafts.of_item(named_item(visit)[1]), {}

    return _saved(visit, draft, write, "Saved {}", newer, mode="item")


def of_proposal(visit: PageRequest) -> Page:
    visit.visitor.refuse_if_reader()
    draft, shown = _proposed(visit)
    return _form(visit, draft, mode="proposal", **shown)


def _proposed(visit: PageRequest) -> tuple[Draft, dict[str, Any]]:
    proposal = proposals.find(visit.caller, visit.name)
    preview = proposals.preview(visit.caller, proposal)
    if not (item := preview.item or proposal.item):
        message = f"{proposal.id} has no text or field to edit."
        raise Refusal("not_editable", message, "Confirm it as it is, or reject it.")
    shown = {name: preview.entry.get(name) for name in ("quote", "changed", "target_version")}
    return replace(drafts.of_item(item), version=proposal.version), shown


def confirm(visit: PageRequest) -> Page | Done:
    draft, seen = drafts.of_form(visit.form), visit.sent("target_version") or None

    def write() -> Written:
        edits = replace(drafts.edits(draft), version=seen)
        reason = visit.writing("Edited and confirmed on the review page.")["reason"]
        return proposals.confirm(visit.caller, visit.name, reason, edits, draft.version)

    shown = {"mode": "proposal", "target_version": seen}
    return _saved(visit, draft, write, "Confirmed {}", lambda: _proposed(visit), **shown)


def _saved(
    visit: PageRequest,
    draft: Draft,
    write: Callable[[], Written],
    headline: str,
    newer: Callable[[], tuple[Draft, dict[str, Any]]] | None,
    **values: Any,
) -> Page | Done:
    try:
        written = write()
    except ByheartError as error:
        problem = error
    except OSError as error:
        problem = disk_failure(error, "the brain")
    else:
        is_item = written.status == "stored" and not written.path.startswith("proposals/")
        to = address(f"/items/{ref(written.brain, written.path)}") if is_item else "/"
        return Done(visit.back(to), headline, written)
    if problem.code == "stale_version" and newer:
        with suppress(ByheartError):
            now, shown = newer()
            theirs = unified("Their change", *map(drafts.as_text, (draft.was, now.was)))
            draft, clashes = drafts.rebased(draft, now)
            values |= {**shown, "theirs": theirs, "clashes": clashes}
    return _form(visit, draft, problem, **values)


def _form(
    visit: PageRequest, draft: Draft, problem: ByheartError | None = None, **values: Any
) -> Page:
    rest = [field for field in FIELDS.values() if field.name not in _FIRST]
    layout = {
        "draft": draft,
        "name": visit.name,
        "first": [FIELDS[name] for name in _FIRST],
        "sections": {
            heading: [field for field in rest if field.group in groups]
            for heading, groups in _SECTIONS.items()
        },
        "projects": visit.projects(),
        "most_shown": MAX_SHOWN,
        "reason": visit.sent("reason"),
        "back": visit.back(""),
    }
    return Page("editor.html", layout | values, problem)
