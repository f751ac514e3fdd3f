"""The knowledge graph of the MCP reference memory server."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice

from byheart.formats import jsonl
from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.formats.records import Record, records
from byheart.model.encoding import tidy
from byheart.model.frontmatter import fold_key


@dataclass
class _Entity:
    line: int
    sort: str = ""
    facts: list[str] = field(default_factory=list)


def claims(source: Source) -> bool:
    if not jsonl.claims(source):
        return False
    first = (found[1] for found in islice(records(source), 20) if not isinstance(found, Skipped))
    return any(_type(r) in ("entity", "relation") and "text" not in r for r in map(_folded, first))


def read(source: Source) -> Reading:
    """One note for each entity, with its observations and its relations as links."""
    entities: dict[str, _Entity] = {}
    skipped = []
    for found in records(source):
        if isinstance(found, Skipped):
            skipped.append(found)
        elif cause := _take(_folded(found[1]), found[0], entities):
            skipped.append(Skipped(source.path, cause, found[0]))
    drafts = (_draft(source, name, entity) for name, entity in entities.items())
    return Reading(tuple(drafts), tuple(skipped))


def _folded(record: Record) -> Record:
    return {fold_key(key): value for key, value in record.items()}


def _type(record: Record) -> str:
    return str(record.get("type")).strip().lower()


def _take(record: Record, line: int, entities: dict[str, _Entity]) -> str | None:
    """Add a record to its entity, or say why not."""
    if _type(record) == "entity" and record.get("name"):
        entity = entities.setdefault(str(record["name"]), _Entity(line))
        entity.sort = str(record.get("entitytype") or entity.sort)
        seen = record.get("observations") or []
        entity.facts += map(str, seen if isinstance(seen, list) else [seen])
    elif _type(record) == "relation" and record.get("from") and record.get("to"):
        verb = record.get("relationtype") or "is related to"
        fact = f"{record['from']} {verb} [[{record['to']}]]"
        entities.setdefault(str(record["from"]), _Entity(line)).facts.append(fact)
    else:
        return "It is neither an entity with a name nor a relation with both ends."
    return None


def _draft(source: Source, name: str, entity: _Entity) -> Draft:
    heading = f"{name} ({entity.sort})" if entity.sort else name
    text = "\n".join([heading, *(f"- {fact}" for fact in dict.fromkeys(entity.facts))])
    fields = {"kind": "note", "category": "fact", "title": tidy(name), "origin": source.path}
    collection = source.name.rpartition(".")[0]
    return Draft(tidy(text), fields, source.path, entity.line, collection=collection)
