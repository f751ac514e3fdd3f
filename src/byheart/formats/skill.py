"""SKILL.md: a procedure that the model fetches when it judges it relevant."""

from __future__ import annotations

from byheart.formats.draft import Draft, Reading, Source
from byheart.formats.header import PULLED, split_header


def claims(source: Source) -> bool:
    return source.name.lower() == "skill.md"


def read(source: Source) -> Reading:
    """One item, whole, since half a procedure is no use. Nothing in it is ever run."""
    header, body = split_header(source.text)
    name, about = (header.values.get(key) for key in ("name", "description"))
    title = name if isinstance(name, str) and name else source.path.split("/")[-2:][0]
    others = [s for s in header.unused(PULLED) if s != header.sources.get("name")]
    if isinstance(about, str) and about:
        others.remove(header.sources["description"])
        body = f"{about}\n\n{body.strip()}"
    text = "\n\n".join(filter(None, [body.strip(), "\n".join(others)]))
    fields = {"kind": "chunk", "category": "procedure", "title": title, "tags": ("skill",)}
    return Reading((Draft(text, fields, source.path),) if text else (), pushed=False)
