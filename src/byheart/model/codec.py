"""An item to and from its Markdown file."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from byheart.model import frontmatter, layout
from byheart.model.encoding import decode
from byheart.model.frontmatter import Document, Value, fold_key
from byheart.model.item import BINDING, FIELDS, MAX_BYTES, Item, set_fields
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold
from byheart.model.values import clean, likely_field

_BY_KEY = {fold_key(name): field for name, field in FIELDS.items()}
_LINKED_FIELDS = ("title", "tags", "created", "category", "realm")
_CONFLICT = re.compile(r"^<{7} .*^={7}\s*$.*^>{7} ", re.MULTILINE | re.DOTALL)


def read_item(
    path: str,
    data: bytes,
    brain: str = "personal",
    *,
    linked: bool = False,
    projects: Collection[str] = (),
) -> Item:
    """Read a file as well as it can be read, noting problems; refuse what is no item at all.

    A linked note is someone else's format, so only its descriptive fields count. `projects` are
    the slugs of known projects, which tell a project's collection from a shelf.
    """
    if len(data) > MAX_BYTES:
        raise Refusal("too_large", "It is over 1 MiB, the limit for one item.", "Split it up.")
    document = frontmatter.parse(decode(data).raw)
    folders = [] if linked else layout.live_path(path).split("/")[:-1]
    binds = folders[:1] == ["rules"]
    fields, problems = _fields(document, binds, linked)

    if binds != (fields.get("kind") in BINDING):
        fields["kind"] = "rule" if binds else "note"
    if len(folders) > 1 and (folders[0] == "memory" or layout.collection_of(path) in projects):
        fields.setdefault("project", folders[1])
    if fold(fields.get("project", "")) == GLOBAL:
        del fields["project"]
    text = document.body
    heading = re.match(r"# +(.+)", text)
    if title := document.title or (heading and heading[1].strip()):
        fields.setdefault("title", title)
    if binds and not text:
        problems.append("It has no text.")
    if binds and "<<<<<<< " in document.raw and _CONFLICT.search(document.raw):
        problems.append("It holds merge conflict markers.")
    return Item(
        id=layout.stem(path),
        text=text,
        brain=brain,
        path=path,
        version=layout.digest(data),
        problems=tuple(problems),
        **fields,
    )


def _fields(document: Document, binds: bool, linked: bool) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {}
    problems = [document.damage] if document.damage else []
    for entry in document.entries:
        field = _BY_KEY.get(fold_key(entry.key))
        if field is None:
            if binds and (likely := likely_field(entry.key)):
                problems.append(f"`{entry.key}` is not a field. Did you mean `{likely}`?")
        elif not linked or field.name in _LINKED_FIELDS:
            try:
                value = clean(field, entry.value)
            except Refusal as problem:
                # Other tools use keys such as `source` in their own way, which harms no rule.
                if binds and (field.group != "about" or field.name == "enabled"):
                    problems.append(f"{problem.message} {problem.fix}")
                continue
            if isinstance(value, tuple):
                fields[field.name] = fields.get(field.name, ()) + value
            elif value is not None:
                fields[field.name] = value
            elif binds and field.group == "check" and entry.value == "":
                problems.append(f"`{entry.key}` is empty. Quote a value that starts with #.")
    return fields, problems


def write_item(
    item: Item, extra: Mapping[str, Value] | None = None, *, with_kind: bool = False
) -> bytes:
    """A new file. `extra` holds fields that are not an item's own."""
    fields = set_fields(item)
    if item.kind == "rule" and not with_kind:
        del fields["kind"]  # Its folder says so.
    return frontmatter.render({**fields, **(extra or {})}, item.text).encode()


def edit_item(data: bytes, changes: Mapping[str, Value | None], text: str | None = None) -> bytes:
    """Change some fields or the text, and keep every other byte. None drops a field."""
    saved = decode(data)
    document = frontmatter.parse(saved.raw)
    if document.damage and document.closing is None and text is None:
        # Its fields would become text under a second block.
        raise Refusal("damaged_item", document.damage, "Mend the file, or give it a new text.")
    return saved.encode(frontmatter.edit(document, changes, text, saved.newline))


def written_keys(data: bytes) -> set[str]:
    """The keys that a file's frontmatter has, whether or not they are ours or can be read."""
    return {fold_key(entry.key) for entry in frontmatter.parse(decode(data).raw).entries}
