"""Read a rule in byheart's own format, with its triggers and checks, as a pack holds it."""

from __future__ import annotations

from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.model import frontmatter
from byheart.model.codec import read_item
from byheart.model.frontmatter import fold_key
from byheart.model.item import FIELDS, set_fields

# Keys that only byheart uses. Clients have a `tools` key of their own.
_BYHEART_KEYS = {
    fold_key(name)
    for name, field in FIELDS.items()
    if field.group in ("check", "trigger") or name in ("always", "standing", "falsifier")
} - {"tools"}
# These describe the author's brain, not the one that imports the rule.
_DROPPED_FIELDS = ("project", "source", "origin", "created")


def claims(source: Source) -> bool:
    """Return whether the file is Markdown in a brain's rules folder, or has one of our keys."""
    if not source.name.lower().endswith(".md"):
        return False
    keys = (fold_key(entry.key) for entry in frontmatter.parse(source.text).entries)
    return ".byheart/rules/" in source.path or not _BYHEART_KEYS.isdisjoint(keys)


def read(source: Source) -> Reading:
    """Return the rule as one draft, or as skipped if anything is wrong with it."""
    item = read_item(f"rules/{source.name}", source.text.encode())
    if item.problems:
        return Reading(skipped=(Skipped(source.path, " ".join(item.problems)),))
    fields = {
        name: value for name, value in set_fields(item).items() if name not in _DROPPED_FIELDS
    }
    return Reading((Draft(item.text, {"category": "decision", **fields}, source.path, id=item.id),))
