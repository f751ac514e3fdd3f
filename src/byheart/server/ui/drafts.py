"""An item as a form holds it: what was typed, beside what stood there when the form was opened.

Only the difference between the two is written, so a save touches nothing else in the file.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from byheart.model.item import CHECKS, FIELDS, Field, Item, default
from byheart.model.merging import Conflict, merge_text
from byheart.model.scope import GLOBAL
from byheart.model.values import as_list, clean_fields
from byheart.verbs.proposals import Edits

_NAMES = ("text", *FIELDS)


@dataclass(frozen=True)
class Draft:
    """The text and fields of a form, each as a string."""

    typed: Mapping[str, str]
    was: Mapping[str, str]
    """The values when the form was opened."""
    version: str
    """The item's version when the form was opened."""

    @property
    def changed(self) -> list[str]:
        """The names of the values that have been edited."""
        return [name for name in _NAMES if self.typed[name] != self.was[name]]

    @property
    def filled(self) -> list[str]:
        """The names of the fields that differ from their defaults."""
        return [name for name in FIELDS if self.typed[name] != _as_typed(name, default(name))]

    @property
    def has_check(self) -> bool:
        """Whether one of its checks is filled in."""
        return any(self.typed[name].strip() for name in CHECKS)


def of_item(item: Item) -> Draft:
    """Return the draft of an item that has not been edited yet."""
    values = {name: _as_typed(name, getattr(item, name)) for name in _NAMES}
    return Draft(values, values, item.version)


def _as_typed(name: str, value: object) -> str:
    """Return a value as a browser would send it back if nobody touched it."""
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, tuple):
        value = "\n".join(sorted(value) if FIELDS[name].choices else value)
    return "" if value is None else str(value).replace("\r\n", "\n").replace("\r", "\n")


BLANK = of_item(Item(id="", text=""))


def of_form(form: Mapping[str, str]) -> Draft:
    """Return the draft that a posted form holds."""
    typed = {name: form.get(name, "") for name in _NAMES}
    for name, field in FIELDS.items():
        if field.is_list and field.choices:  # Each choice is a checkbox of its own.
            ticked = [choice for choice in field.choices if f"{name}.{choice}" in form]
            typed[name] = "\n".join(sorted(ticked))
    was = {name: form.get(f"was.{name}", "") for name in _NAMES}
    return Draft(typed, was, form.get("version", ""))


def edits(draft: Draft) -> Edits:
    """Return what was changed, except fields that the form hides for this kind of item."""
    fields: dict[str, Any] = {}
    unset = []
    for name in draft.changed:
        if name == "text":
            continue
        field = FIELDS[name]
        typed = draft.typed[name]
        if name != "kind" and draft.typed["kind"] not in field.kinds:
            continue
        if field.shape == "flag":
            fields[name] = bool(typed)
        elif not typed.strip():
            unset.append(name)
        else:
            fields[name] = _entries(field, typed) if field.is_list else typed
    if "project" in unset:
        unset.remove("project")
        fields["project"] = GLOBAL
    text = draft.typed["text"] if "text" in draft.changed else None
    return Edits(text=text, fields=fields, unset=unset)


def _entries(field: Field, typed: str) -> list[str]:
    """Return the entries of a list: its lines, and for names and globs the parts between commas."""
    lines = typed.split("\n")
    if field.shape in ("names", "globs"):
        return [str(part) for line in lines for part in as_list(field, line)]
    return lines


def rebased(draft: Draft, newer: Draft) -> tuple[Draft, list[str]]:
    """Carry what was typed onto a newer version. Also return the names that clash.

    Where both changed a value and the changes cannot be merged, what was typed is kept.
    """
    typed = dict(newer.was)
    clashes = []
    for name in draft.changed:
        base, ours, theirs = draft.was[name], draft.typed[name], newer.was[name]
        typed[name] = ours
        if theirs in (base, ours):
            continue
        try:
            typed[name] = _merged(name, base, ours, theirs)
        except Conflict:
            clashes.append(name)
    return replace(newer, typed=typed), clashes


def _merged(name: str, base: str, ours: str, theirs: str) -> str:
    """Return a value with both changes: a text by sentences, and a list by entries."""
    if name == "text" or FIELDS[name].shape == "text":
        return merge_text(base, ours, theirs)
    field = FIELDS[name]
    if not field.is_list:
        raise Conflict(name)
    old, mine, others = (
        [entry for entry in _entries(field, value) if entry] for value in (base, ours, theirs)
    )
    my_new, their_new = ({*entries} - {*old} for entries in (mine, others))
    both_removed = {*old} - {*mine, *others}
    if both_removed and my_new != their_new:  # Each has changed one entry in their own way.
        raise Conflict(name)
    kept = [entry for entry in others if entry in mine or entry not in old]
    added = [entry for entry in mine if entry in my_new - their_new]
    return _as_typed(name, (*kept, *added))


def as_item(draft: Draft) -> Item:
    """Return the item that a form describes, less any field whose value is wrong."""
    typed = edits(replace(draft, was=BLANK.was)).fields
    fields: dict[str, Any] = clean_fields(typed)[0]
    return Item(id="", text=draft.typed["text"], **fields)


def as_text(values: Mapping[str, str]) -> bytes:
    """Return a draft's values as lines of text, from which to make a diff."""
    lines = [f"{name}: {line}" for name in FIELDS for line in values[name].splitlines()]
    return "\n".join([*lines, "", values["text"]]).encode()
