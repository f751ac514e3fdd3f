"""Read and write JSON Lines with one item on each line."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from byheart.formats.draft import Draft, Reading, Skipped, Source
from byheart.formats.fingerprint import FINGERPRINT_KEY
from byheart.formats.records import Record, records
from byheart.model.frontmatter import Value, fold_key
from byheart.model.item import BINDING, FIELDS, Item, set_fields
from byheart.model.refusal import Refusal, cause_and_fix
from byheart.model.scope import GLOBAL
from byheart.model.values import checked_text, clean_fields, likely_field

_NAMES_BY_FOLDED_KEY = {fold_key(name): name for name in (*FIELDS, "id", "text")}


def claims(source: Source) -> bool:
    """Return whether the file is named as JSON or JSON Lines."""
    return source.name.lower().endswith((".jsonl", ".ndjson", ".json"))


def read(source: Source) -> Reading:
    """Return a draft for each record. A record that is not a valid item is skipped."""
    drafts, skipped = [], []
    for result in records(source):
        if isinstance(result, Skipped):
            skipped.append(result)
            continue
        line, record = result
        try:
            drafts.append(_draft(source, line, record))
        except Refusal as problem:
            skipped.append(Skipped(source.path, cause_and_fix(problem), line))
    return Reading(tuple(drafts), tuple(skipped))


def _draft(source: Source, line: int, record: Record) -> Draft:
    """Turn a record into a draft, keeping unknown keys as extra fields. Refuse an invalid one."""
    values: dict[str, object] = {}
    extra: dict[str, Value] = {}
    for key, value in record.items():
        if name := _NAMES_BY_FOLDED_KEY.get(fold_key(key.strip())):
            values[name] = value
        elif value is not None and key != FINGERPRINT_KEY:
            # Only a plain name is safe as a key of frontmatter.
            extra[re.sub(r"[^\w-]+|^-|^$", "_", key)[:64]] = _flattened(value)
    text = values.pop("text", None)
    record_id = values.pop("id", None)
    if not isinstance(text, str) or not text.strip():
        raise Refusal("no_text", "It has no `text`.", "Give each line one.")
    binds = str(values.get("kind")).strip().lower() in BINDING
    # Other tools use these names in their own way, which is no reason to lose a note.
    for name in ("source", "category"):
        if name in values:
            _, invalid = clean_fields({name: values[name]})
            if invalid:
                extra[f"given_{name}"] = _flattened(values.pop(name))
    fields, problems = clean_fields(values)
    if problems:
        raise problems[0]
    if binds:  # A misspelt field would silently weaken a rule.
        for key in extra:
            if likely := likely_field(key):
                raise Refusal("unknown_field", f"There is no field `{key}`.", f"Use `{likely}`.")
    id_text = "" if record_id is None else str(record_id).strip()
    is_note = fields.get("kind", "note") == "note"
    return Draft(
        checked_text(text, "`text`").strip(),
        fields,
        source.path,
        line,
        id=id_text or None,
        extra=extra,
        collection=source.name.rpartition(".")[0] if is_note else None,
        record=True,
    )


def _flattened(value: object) -> Value:
    """Return a value that fits in flat frontmatter. A nested value becomes its JSON text."""
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return [checked_text(part, "A field") for part in value]
    flat = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return checked_text(flat, "A field")


def write(item: Item, extra: Mapping[str, object]) -> str:
    """Return an item as one line, from which `read` makes the same item in any project."""
    scope = {"project": GLOBAL} if item.kind in BINDING else {}
    record = {"id": item.id, "kind": item.kind, "text": item.text, **scope, **set_fields(item)}
    others = {
        key: value
        for key, value in extra.items()
        if fold_key(key) not in (*_NAMES_BY_FOLDED_KEY, FINGERPRINT_KEY)
    }
    return json.dumps(record | others, ensure_ascii=False) + "\n"
