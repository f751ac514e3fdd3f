"""SKILL.md: a procedure that the model fetches when it judges it relevant."""

from __future__ import annotations

from byheart.formats.draft import Draft, Reading, Source
from byheart.formats.header import PULLED, split_header


def claims(source: Source) -> bool:
    """Return whether the file is a SKILL.md."""
    return source.name.lower() == "skill.md"


def read(source: Source) -> Reading:
    """Return the whole skill as one draft, since half a procedure is no use. Nothing is run."""
    header, body = split_header(source.text)
    name = header.values.get("name")
    description = header.values.get("description")
    folder_name = source.path.split("/")[-2:][0]
    title = name if isinstance(name, str) and name else folder_name
    other_entries = [
        entry for entry in header.unused(PULLED) if entry != header.sources.get("name")
    ]
    if isinstance(description, str) and description:
        other_entries.remove(header.sources["description"])
        body = f"{description}\n\n{body.strip()}"
    text = "\n\n".join(filter(None, [body.strip(), "\n".join(other_entries)]))
    if not text:
        return Reading(pushed=False)
    fields = {"kind": "chunk", "category": "procedure", "title": title, "tags": ("skill",)}
    return Reading((Draft(text, fields, source.path),), pushed=False)
