"""Put files into a tenant's index, and take them out. The caller holds the tenant's lock."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from byheart.model import layout
from byheart.search.entry import Entry, read_entry
from byheart.search.schema import PASSAGE_BITS
from byheart.stores.postgres.database import OURS, Rows

TABLES = ("entries", "passages", "postings", "likeness", "links", "vectors")
LONGEST_KEY = 500
"""In characters, which keeps a row of any index within what PostgreSQL allows."""

_COPIED_COLUMNS = (
    *("name", "problem", "state", "kind", "category", "realm", "collection", "project", "key"),
    *("created", "lapses", "lesson"),
)
_LABEL_WEIGHT = 2
_FILES_AT_ONCE = 2000
# Deletes files from every table of the index, and gives how many passages and terms they had.
_REMOVE = f"""
    WITH gone AS (
        DELETE FROM entries WHERE {OURS} AND path = ANY(%(paths)s::text[])
        RETURNING id, passages, length, likeness
    ), numbers AS (
        SELECT ARRAY(
            SELECT (id << {PASSAGE_BITS}) + generate_series(0, passages - 1) FROM gone) AS ids
    ), dropped AS (
        DELETE FROM passages WHERE {OURS} AND id = ANY((SELECT ids FROM numbers)::bigint[])
        RETURNING id, label_terms || ' ' || terms AS terms
    ), posted AS (
        DELETE FROM postings WHERE {OURS} AND ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM postings
                WHERE {OURS} AND term = word AND passage = dropped.id)
            FROM dropped, string_to_table(terms, ' ') AS word))
    ), alike AS (
        DELETE FROM likeness WHERE {OURS} AND key = ANY(ARRAY(SELECT unnest(likeness) FROM gone))
        AND entry IN (SELECT id FROM gone)
    ), linked AS (
        DELETE FROM links WHERE {OURS} AND entry = ANY(ARRAY(SELECT id FROM gone))
    ), embedded AS (
        DELETE FROM vectors WHERE {OURS} AND passage = ANY((SELECT ids FROM numbers)::bigint[])
    )
    SELECT coalesce(sum(passages), 0), coalesce(sum(length), 0) FROM gone
"""


@dataclass(frozen=True)
class Filed:
    """A file to index, with its id and the projects that it belongs to."""

    id: int
    path: str
    data: bytes
    projects: Sequence[str]


def replace(rows: Rows, old_paths: Sequence[str], files: Sequence[Filed]) -> tuple[int, int]:
    """Drop these paths and add these files. Return the change in passages, and in terms."""
    passages = length = 0
    if old_paths:
        removed_passages, removed_length = rows.one(_REMOVE, paths=list(old_paths))
        passages -= removed_passages
        length -= removed_length
    for start in range(0, len(files), _FILES_AT_ONCE):
        tables: dict[str, list[dict[str, object]]] = defaultdict(list)
        for file in files[start : start + _FILES_AT_ONCE]:
            if file.path.lower().endswith((".md", ".markdown")):
                for table, row in _rows_of(file, read_entry(file.path, file.data, linked=False)):
                    tables[table].append(row)
        for table, added in tables.items():
            rows.insert(table, added)
        passages += len(tables["passages"])
        length += sum(int(str(entry["length"])) for entry in tables["entries"])
    return passages, length


def _rows_of(file: Filed, entry: Entry) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield each row that a file adds to the index, with the name of its table."""
    columns = entry.columns
    thread = columns.get("thread")
    yield (
        "entries",
        {
            **{name: columns.get(name) for name in _COPIED_COLUMNS},
            "id": file.id,
            "path": file.path,
            "projects": file.projects,
            "conditions": str(columns.get("scope") or "").splitlines(),
            "tags": json.loads(str(columns.get("tags") or "[]")),
            "thread": thread and layout.digest(str(thread).encode("utf-8", "replace")),
            "place": thread and str(columns["place"])[:LONGEST_KEY],
            "passages": len(entry.passages),
            "length": columns.get("length", 0),
            "likeness": entry.likeness,
        },
    )
    for number, passage in enumerate(entry.passages, file.id << PASSAGE_BITS):
        yield "passages", {"id": number, **vars(passage)}
        yield "pending", {"passage": number}
        label, text = passage.label_terms.split(), passage.terms.split()
        for term, count in Counter(label * _LABEL_WEIGHT + text).items():
            length = len(label) + len(text)
            yield "postings", {"term": term, "passage": number, "count": count, "length": length}
    for key in entry.likeness:
        yield "likeness", {"key": key, "entry": file.id}
    for (kind, target), name in entry.links.items():
        yield (
            "links",
            {"entry": file.id, "kind": kind, "target": target, "name": name[:LONGEST_KEY]},
        )
