"""A rule in byheart's own form, as a pack holds it, with its triggers and checks."""

from __future__ import annotations

from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.model import frontmatter
from byheart.model.codec import read_item
from byheart.model.frontmatter import fold_key
from byheart.model.item import FIELDS, set_fields

_OURS = {
    fold_key(name)
    for name, field in FIELDS.items()
    if field.group in ("check", "trigger") or name in ("always", "standing", "falsifier")
} - {"tools"}
_THE_AUTHORS = ("project", "source", "origin", "created")


def claims(source: Source) -> bool:
    if not source.name.lower().endswith(".md"):
        return False
    keys = (fold_key(entry.key) for entry in frontmatter.parse(source.text).entries)
    return ".byheart/rules/" in source.path or not _OURS.isdisjoint(keys)


def read(source: Source) -> Reading:
    item = read_item(f"rules/{source.name}", source.text.encode())
    if item.problems:
        return Reading(skipped=(Skipped(source.path, " ".join(item.problems)),))
    fields = {name: v for name, v in set_fields(item).items() if name not in _THE_AUTHORS}
    return Reading((Draft(item.text, {"category": "decision", **fields}, source.path, id=item.id),))
