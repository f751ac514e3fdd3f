"""One item a line, in and out."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.formats.fingerprint import IMPRINT
from byheart.formats.records import Record, records
from byheart.model.frontmatter import Value, fold_key
from byheart.model.item import BINDING, FIELDS, Item, set_fields
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL
from byheart.model.values import checked_text, clean_fields, likely_field

_NAMES = {fold_key(name): name for name in (*FIELDS, "id", "text")}


def claims(source: Source) -> bool:
    return source.name.lower().endswith((".jsonl", ".ndjson", ".json"))


def read(source: Source) -> Reading:
    drafts, skipped = [], []
    for found in records(source):
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        try:
            drafts.append(_draft(source, *found))
        except Refusal as problem:
            skipped.append(Skipped(source.path, f"{problem.message} {problem.fix}", found[0]))
    return Reading(tuple(drafts), tuple(skipped))


def _draft(source: Source, line: int, record: Record) -> Draft:
    given: dict[str, object] = {}
    extra: dict[str, Value] = {}
    for key, value in record.items():
        if name := _NAMES.get(fold_key(key.strip())):
            given[name] = value
        elif value is not None and key != IMPRINT:
            # Only a plain name is safe as a key of frontmatter.
            extra[re.sub(r"[^\w-]+|^-|^$", "_", key)[:64]] = _foreign(value)
    text, chosen = given.pop("text", None), given.pop("id", None)
    if not isinstance(text, str) or not text.strip():
        raise Refusal("no_text", "It has no `text`.", "Give each line one.")
    binds = str(given.get("kind")).strip().lower() in BINDING
    # Other tools use these names in their own way, which is no reason to lose a note.
    for name in ("source", "category"):
        if name in given and clean_fields({name: given[name]})[1]:
            extra[f"given_{name}"] = _foreign(given.pop(name))
    fields, problems = clean_fields(given)
    if problems:
        raise problems[0]
    for key in extra if binds else ():
        if likely := likely_field(key):
            raise Refusal("unknown_field", f"There is no field `{key}`.", f"Use `{likely}`.")
    return Draft(
        checked_text(text, "`text`").strip(),
        fields,
        source.path,
        line,
        id=None if chosen is None else str(chosen).strip() or None,
        extra=extra,
        collection=source.name.rpartition(".")[0] if fields.get("kind", "note") == "note" else None,
        record=True,
    )


def _foreign(value: object) -> Value:
    """Our frontmatter is flat, so what nests is kept as its JSON."""
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return [checked_text(part, "A field") for part in value]
    flat = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return checked_text(flat, "A field")


def write(item: Item, extra: Mapping[str, object]) -> str:
    """One line, which `read` turns back into the item wherever it is imported."""
    scope = {"project": GLOBAL} if item.kind in BINDING else {}
    record = {"id": item.id, "kind": item.kind, "text": item.text, **scope, **set_fields(item)}
    others = {key: value for key, value in extra.items() if fold_key(key) not in (*_NAMES, IMPRINT)}
    return json.dumps(record | others, ensure_ascii=False) + "\n"
