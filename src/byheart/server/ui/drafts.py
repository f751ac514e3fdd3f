"""An item as a form holds it: what was typed, beside what stood there when the form was opened.

Only the difference between the two is written, so a save touches nothing else in the file.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from byheart.model import frontmatter
from byheart.model.item import FIELDS, Item, default
from byheart.model.merging import Conflict, merge_item
from byheart.model.scope import GLOBAL
from byheart.model.values import as_list
from byheart.verbs.proposals import Edits

_NAMES = ("text", *FIELDS)
_NO_FIELDS = "---\n---\n"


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
        elif field.shape in ("names", "globs"):
            fields[name] = [part for line in typed.split("\n") for part in as_list(field, line)]
        else:
            fields[name] = typed.split("\n") if field.is_list else typed
    if "project" in unset:
        unset.remove("project")
        fields["project"] = GLOBAL
    text = draft.typed["text"] if "text" in draft.changed else None
    return Edits(text=text, fields=fields, unset=unset)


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
        if name == "text" and (merged := _merge_text(base, ours, theirs)):
            typed[name] = merged
        else:
            clashes.append(name)
    return replace(newer, typed=typed), clashes


def _merge_text(base: str, ours: str, theirs: str) -> str | None:
    """Return the three-way merge of an item's text, or None if the changes conflict."""
    try:
        merged = merge_item(*(f"{_NO_FIELDS}{text}\n".encode() for text in (base, ours, theirs)))
    except Conflict:
        return None
    return frontmatter.parse(merged.decode()).body


def as_text(values: Mapping[str, str]) -> bytes:
    """Return a draft's values as lines of text, from which to make a diff."""
    lines = [f"{name}: {line}" for name in FIELDS for line in values[name].splitlines()]
    return "\n".join([*lines, "", values["text"]]).encode()
