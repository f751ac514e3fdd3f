"""Read the knowledge graph file of the MCP reference memory server."""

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
    type: str = ""
    facts: list[str] = field(default_factory=list)


def claims(source: Source) -> bool:
    """Return whether one of the file's first records is an entity or a relation."""
    if not jsonl.claims(source):
        return False
    for result in islice(records(source), 20):
        if isinstance(result, Skipped):
            continue
        record = _with_folded_keys(result.record)
        if _type(record) in ("entity", "relation") and "text" not in record:
            return True
    return False


def read(source: Source) -> Reading:
    """Return one note for each entity, with its observations, and its relations as links."""
    entities: dict[str, _Entity] = {}
    skipped = []
    for result in records(source):
        if isinstance(result, Skipped):
            skipped.append(result)
        elif cause := _add_record(_with_folded_keys(result.record), result.line, entities):
            skipped.append(Skipped(source.path, cause, result.line))
    drafts = (_draft(source, name, entity) for name, entity in entities.items())
    return Reading(tuple(drafts), tuple(skipped))


def _with_folded_keys(record: Record) -> Record:
    return {fold_key(key): value for key, value in record.items()}


def _type(record: Record) -> str:
    return str(record.get("type")).strip().lower()


def _add_record(record: Record, line: int, entities: dict[str, _Entity]) -> str | None:
    """Add a record to its entity. Return why it cannot be used, or None."""
    if _type(record) == "entity" and record.get("name"):
        entity = entities.setdefault(str(record["name"]), _Entity(line))
        entity.type = str(record.get("entitytype") or entity.type)
        observations = record.get("observations") or []
        entity.facts += map(str, observations if isinstance(observations, list) else [observations])
    elif _type(record) == "relation" and record.get("from") and record.get("to"):
        verb = record.get("relationtype") or "is related to"
        fact = f"{record['from']} {verb} [[{record['to']}]]"
        entities.setdefault(str(record["from"]), _Entity(line)).facts.append(fact)
    else:
        return "It is neither an entity with a name nor a relation with both ends."
    return None


def _draft(source: Source, name: str, entity: _Entity) -> Draft:
    heading = f"{name} ({entity.type})" if entity.type else name
    text = "\n".join([heading, *(f"- {fact}" for fact in dict.fromkeys(entity.facts))])
    fields = {"kind": "note", "category": "fact", "title": tidy(name), "origin": source.path}
    collection = source.name.rpartition(".")[0]
    return Draft(tidy(text), fields, source.path, entity.line, collection=collection)
