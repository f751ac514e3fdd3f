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
    typed: Mapping[str, str]
    was: Mapping[str, str]
    version: str

    @property
    def changed(self) -> list[str]:
        return [name for name in _NAMES if self.typed[name] != self.was[name]]

    @property
    def filled(self) -> list[str]:
        """The fields that are not as a new item has them."""
        return [name for name in FIELDS if self.typed[name] != _as_typed(name, default(name))]


def of_item(item: Item) -> Draft:
    values = {name: _as_typed(name, getattr(item, name)) for name in _NAMES}
    return Draft(values, values, item.version)


def _as_typed(name: str, value: object) -> str:
    """As a browser would send it back untouched."""
    if isinstance(value, bool):
        return "yes" * value
    if isinstance(value, tuple):
        value = "\n".join(sorted(value) if FIELDS[name].choices else value)
    return "" if value is None else str(value).replace("\r\n", "\n").replace("\r", "\n")


def of_form(form: Mapping[str, str]) -> Draft:
    typed = {name: form.get(name, "") for name in _NAMES}
    for name, field in FIELDS.items():
        if field.is_list and field.choices:
            typed[name] = "\n".join(c for c in sorted(field.choices) if f"{name}.{c}" in form)
    was = {name: form.get(f"was.{name}", "") for name in _NAMES}
    return Draft(typed, was, form.get("version", ""))


def edits(draft: Draft) -> Edits:
    """The form hides the fields that its kind cannot have, so those are left out."""
    fields: dict[str, Any] = {}
    unset = []
    for name in draft.changed:
        field, typed = FIELDS.get(name), draft.typed[name]
        if field is None or (name != "kind" and draft.typed["kind"] not in field.kinds):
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
    """What was typed, carried onto a newer version, and the names that both have changed."""
    typed, clashes = dict(newer.was), []
    for name in draft.changed:
        typed[name] = draft.typed[name]
        if newer.was[name] not in (draft.was[name], typed[name]):
            merged = name == "text" and _merged(draft.was[name], typed[name], newer.was[name])
            typed[name] = merged or typed[name]
            clashes += [] if merged else [name]
    return replace(newer, typed=typed), clashes


def _merged(*texts: str) -> str | None:
    try:
        merged = merge_item(*(f"{_NO_FIELDS}{text}\n".encode() for text in texts))
    except Conflict:
        return None
    return frontmatter.parse(merged.decode()).body


def as_text(values: Mapping[str, str]) -> bytes:
    """For showing how two versions differ."""
    lines = [f"{name}: {line}" for name in FIELDS for line in values[name].splitlines()]
    return "\n".join([*lines, "", values["text"]]).encode()
