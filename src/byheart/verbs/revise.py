"""The `revise` verb: change an item's text or fields, and move its file if they call for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from byheart.model import layout
from byheart.model.brains import REPO
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import edit_item, read_item, written_keys
from byheart.model.frontmatter import fold_key
from byheart.model.item import BINDING, FIELDS, Item, default, set_fields
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.values import clean_fields, did_you_mean
from byheart.verbs import collections, gate
from byheart.verbs.lesson_index import index_changes
from byheart.verbs.remember import hash_never_store_phrases, repeated_phrase_problems
from byheart.verbs.retire import live_item, require_vacant
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Revise:
    """A request to change an item. `fields` are set, and those named in `unset` are removed."""

    path: str
    text: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    unset: Sequence[str] = ()
    version: str | None = None
    """The version that the caller saw, if a later edit should stop this one."""
    here: str | None = None
    opens: str | None = None
    reason: str = ""


def revise(view: View, request: Revise, actor: Actor, now: datetime) -> ChangeSet:
    """Plan the edit to an item. Problems that the item already had do not stop it."""
    old, before = live_item(view, request.path, request.version)
    text = gate.stored_text(request.text) if request.text else None
    fields, problems = clean_fields(request.fields)
    phrase_hashes = hash_never_store_phrases(fields, problems)
    problems += _request_problems(request, before)
    edits = _field_edits(view, old, request, fields)
    if project := edits.get("project"):
        problems += collections.of_project(view, project, request.here, actor, request.opens)
    if shelf := edits.get("shelf"):
        problems += collections.of_shelf(view, shelf, request.here, actor, request.opens)
    values: dict[str, Any] = {
        name: default(name) if value is None else value for name, value in edits.items()
    }
    new = replace(old, text=text or old.text, **values)
    new = replace(new, path=_revised_path(old, new))
    if new.kind in BINDING and old.kind not in BINDING and not new.project:
        problems += _missing_scope(request, view)

    # What is unset goes from the file even where it could not be read, as with a mistyped key.
    file_edits: dict[str, Any] = dict.fromkeys(request.unset)
    for name, value in values.items():
        if value != getattr(old, name):
            file_edits[name] = None if value == default(name) else value
    after = edit_item(before, file_edits, new.text if new.text != old.text else None)
    problems += gate.of_size(after)
    if not problems:
        if new.project and read_item(new.path, after).project != new.project:
            # The old folder implied the project, and the new one does not.
            after = edit_item(after, {"project": new.project})
        new = replace(new, title=read_item(new.path, after).title)  # It may be a heading.
    old_problems = {(p.code, p.message) for p in gate.problems(view, old, actor)}
    problems += [
        p for p in gate.problems(view, new, actor) if (p.code, p.message) not in old_problems
    ]
    problems += gate.of_references(view, old.id, fields)
    inputs = {"text": text, "reason": request.reason, **request.fields, "never_store": None}
    secret_problems = [*gate.secrets_in(view, inputs, (new.project, request.here))]
    secret_problems += repeated_phrase_problems(phrase_hashes, {**inputs, "text": new.text})
    refuse_if_any(gate.with_secrets_first(secret_problems, problems))
    if after == before and new.path == old.path:
        raise Refusal("no_change", f"That would not change {old.id}.", "Give new text or a field.")

    changes = [Change(old.path, before, after)]
    if new.path != old.path:
        changes = [
            Change(require_vacant(view, new.path), None, after),
            Change(old.path, before, None),
        ]
    return ChangeSet(
        verb="revise",
        id=new.id,
        kind=new.kind,
        path=new.path,
        changes=(*changes, *index_changes(view, old, new)),
        reason=request.reason,
        notes=tuple(_notes_on_losses(old, new)),
    )


def _field_edits(
    view: View, old: Item, request: Revise, fields: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the new value of each field that changes, or None for one that is removed.

    A change of kind also removes the fields that the new kind cannot have.
    """
    edits: dict[str, Any] = {name: None for name in request.unset if name in FIELDS} | {**fields}
    if edits.get("project"):
        edits["project"] = collections.project_name(view, edits["project"], request.here)
    kind = edits.get("kind", old.kind) or "note"
    if kind != old.kind:
        not_allowed = [name for name in set_fields(old) if kind not in FIELDS[name].kinds]
        edits = dict.fromkeys(not_allowed) | edits
        if kind == "rule" and old.category not in ("decision", "preference"):
            edits.setdefault("category", "decision")
    return edits


def _revised_path(old: Item, new: Item) -> str:
    """Return the item's path after the edit.

    A file stays where its owner put it, unless its folder would now imply the wrong kind or scope.
    """
    if old.brain == REPO:
        old, new = replace(old, project=None), replace(new, project=None)
    in_standard_folder = old.path.startswith(("rules/", "memory/", "library/"))
    folder_matters = in_standard_folder or new.kind in BINDING
    if folder_matters and layout.home(old) != layout.home(new):
        return layout.home(new)
    return old.path


def _request_problems(request: Revise, data: bytes) -> Iterator[Refusal]:
    """Yield a refusal for each empty value, and each field that cannot be unset."""
    if request.text is not None and not request.text.strip():
        yield Refusal("empty_value", "`text` is empty.", "Retire the item instead.")
    for name, value in request.fields.items():
        if value is not None and clean_fields({name: value}) == ({}, []):
            yield Refusal("empty_value", f"`{name}` is empty.", "To drop it, name it in `unset`.")
    for name in request.unset:
        if name in request.fields:
            yield Refusal("invalid_field", f"`{name}` is both set and unset.", "Keep one of them.")
        elif name not in FIELDS and fold_key(name) not in written_keys(data):
            fix = f"{did_you_mean(name, FIELDS)}Name a field of the item."
            yield Refusal("unknown_field", f"There is no field `{name}` to unset.", fix)


def _missing_scope(request: Revise, view: View) -> Iterator[Refusal]:
    """Yield a refusal if an item becomes a rule and the request gives it no scope."""
    if "project" not in request.fields and view.name != REPO:
        fix = "Name a project, or `global` if it holds everywhere."
        yield Refusal("missing_scope", "A rule needs a scope.", fix)


def _notes_on_losses(old: Item, new: Item) -> Iterator[str]:
    """Yield a note for each part of the old item that the edit drops.

    A new text or list replaces all of the old one, which is easy to miss.
    """
    detail = old.text.partition(old.shown)[2].strip() if old.shown in old.text else ""
    if detail and new.text.endswith(new.shown) and detail not in new.text:
        yield "The detail after its first paragraph was removed too. `undo` brings it back."
    for name, declared in FIELDS.items():
        if not declared.is_list or name == "never_store":
            continue
        if gone := [value for value in getattr(old, name) if value not in getattr(new, name)]:
            yield f"No longer in `{name}`: {', '.join(gone)}."
