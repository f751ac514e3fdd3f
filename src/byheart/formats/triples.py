"""Write items as RDF statements, in N-Triples."""

from __future__ import annotations

import json
from collections.abc import Iterator
from urllib.parse import quote

from byheart.model.frontmatter import Scalar
from byheart.model.item import FIELDS, Item, instant, set_fields

_RDF_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_XSD_TYPES = {"flag": "boolean", "integer": "integer", "share": "double"}
_LINK_FIELDS = ("supersedes", "contradicts", "overrides")


def write(item: Item) -> Iterator[str]:
    """Yield a line for the item's kind, one for its text, and one for each value of each field."""
    subject = _item_uri(item.brain, item.id)
    yield f"{subject} {_RDF_TYPE} <urn:byheart:kind:{item.kind}> .\n"
    yield f"{subject} <urn:byheart:field:text> {_quoted(item.text)} .\n"
    for name, value in set_fields(item).items():
        if name == "kind":
            continue
        parts = [value] if isinstance(value, Scalar) else value
        for part in parts:
            term = (
                _item_uri(item.brain, str(part)) if name in _LINK_FIELDS else _literal(name, part)
            )
            yield f"{subject} <urn:byheart:field:{name}> {term} .\n"


def _item_uri(brain: str, name: str) -> str:
    return f"<urn:byheart:item:{quote(brain, safe='')}:{quote(name, safe='')}>"


def _literal(name: str, value: Scalar) -> str:
    """Return a field's value as an RDF literal of the field's type."""
    shape = FIELDS[name].shape
    if shape == "time":
        return f'"{instant(str(value)).isoformat()}"^^<{_XSD}dateTime>'
    if shape in _XSD_TYPES:
        return f'"{json.dumps(value)}"^^<{_XSD}{_XSD_TYPES[shape]}>'
    return _quoted(str(value))


def _quoted(text: str) -> str:
    # Every escape that JSON writes is also one of N-Triples.
    return json.dumps(text, ensure_ascii=False)
