"""Change an item's text or fields, and move its file if they now call for another folder."""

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
from byheart.verbs.remember import phrase_repeated, sealed
from byheart.verbs.retire import live_item, vacant
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Revise:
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
    old, before = live_item(view, request.path, request.version)
    text = gate.stored_text(request.text) if request.text else None
    fields, problems = clean_fields(request.fields)
    phrases = sealed(fields, problems)
    problems += _unclear(request, before)
    edits = _edits(view, old, request, fields)
    if project := edits.get("project"):
        problems += collections.of_project(view, project, request.here, actor, request.opens)
    if shelf := edits.get("shelf"):
        problems += collections.of_shelf(view, shelf, request.here, actor, request.opens)
    values: dict[str, Any] = {n: default(n) if v is None else v for n, v in edits.items()}
    new = replace(old, text=text or old.text, **values)
    new = replace(new, path=_path(old, new))
    if new.kind in BINDING and old.kind not in BINDING and not new.project:
        problems += _unscoped(request, view)

    # What is unset goes from the file even where it could not be read, as with a mistyped key.
    changed: dict[str, Any] = dict.fromkeys(request.unset)
    changed |= {
        n: None if v == default(n) else v for n, v in values.items() if v != getattr(old, n)
    }
    after = edit_item(before, changed, new.text if new.text != old.text else None)
    problems += gate.of_size(after)
    if not problems:
        if new.project and read_item(new.path, after).project != new.project:
            after = edit_item(after, {"project": new.project})  # Its old folder used to say so.
        new = replace(new, title=read_item(new.path, after).title)  # It may be a heading.
    had = {(p.code, p.message) for p in gate.problems(view, old, actor)}
    problems += [p for p in gate.problems(view, new, actor) if (p.code, p.message) not in had]
    problems += gate.of_references(view, old.id, fields)
    given = {"text": text, "reason": request.reason, **request.fields, "never_store": None}
    secret = [*gate.secrets_in(view, given, (new.project, request.here))]
    secret += phrase_repeated(phrases, {**given, "text": new.text})
    refuse_if_any(gate.with_secrets_first(secret, problems))
    if after == before and new.path == old.path:
        raise Refusal("no_change", f"That would not change {old.id}.", "Give new text or a field.")

    changes = [Change(old.path, before, after)]
    if new.path != old.path:
        changes = [Change(vacant(view, new.path), None, after), Change(old.path, before, None)]
    return ChangeSet(
        verb="revise",
        id=new.id,
        kind=new.kind,
        path=new.path,
        changes=(*changes, *index_changes(view, old, new)),
        reason=request.reason,
        notes=tuple(_dropped(old, new)),
    )


def _edits(view: View, old: Item, request: Revise, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Each field that changes; None for one that goes. A new kind drops what it cannot have."""
    edits: dict[str, Any] = {name: None for name in request.unset if name in FIELDS} | {**fields}
    if edits.get("project"):
        edits["project"] = collections.project_name(view, edits["project"], request.here)
    kind = edits.get("kind", old.kind) or "note"
    if kind != old.kind:
        edits = {n: None for n in set_fields(old) if kind not in FIELDS[n].kinds} | edits
        if kind == "rule" and old.category not in ("decision", "preference"):
            edits.setdefault("category", "decision")
    return edits


def _path(old: Item, new: Item) -> str:
    """A file stays where its owner put it, unless its folder would now say the wrong thing."""
    if old.brain == REPO:
        old, new = replace(old, project=None), replace(new, project=None)
    is_ours = old.path.startswith(("rules/", "memory/", "library/"))
    if layout.home(old) == layout.home(new) or not (is_ours or new.kind in BINDING):
        return old.path
    return layout.home(new)


def _unclear(request: Revise, data: bytes) -> Iterator[Refusal]:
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


def _unscoped(request: Revise, view: View) -> Iterator[Refusal]:
    if "project" not in request.fields and view.name != REPO:
        fix = "Name a project, or `global` if it holds everywhere."
        yield Refusal("missing_scope", "A rule needs a scope.", fix)


def _dropped(old: Item, new: Item) -> Iterator[str]:
    """A text or a list that is given replaces all of the old one, which is easy to miss."""
    detail = old.text.partition(old.shown)[2].strip() if old.shown in old.text else ""
    if detail and new.text.endswith(new.shown) and detail not in new.text:
        yield "The detail after its first paragraph went with the old text. `undo` brings it back."
    for name, declared in FIELDS.items():
        before = getattr(old, name) if declared.is_list and name != "never_store" else ()
        if gone := [value for value in before if value not in getattr(new, name)]:
            yield f"No longer in `{name}`: {', '.join(gone)}."
