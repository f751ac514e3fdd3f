"""Put one file's entry into the tables, or take it out. The caller holds the transaction."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from zlib import crc32

from byheart.search.database import set_meta
from byheart.search.entry import Entry, embedded_text
from byheart.search.schema import PASSAGE_BITS
from byheart.search.triggered import PATH

PATHS_CHANGED = "paths_changed"
"""The entry of `meta` which says that the summary of lessons' `paths` must be saved again."""

# Adds files to the running totals (sign 1), or subtracts them (sign -1).
_UPDATE_TALLIES = """
INSERT INTO tallies
SELECT coalesce(state, ''), coalesce(kind, ''), coalesce(project, ''), coalesce(shelf, ''),
    coalesce(scope, ''), EXISTS (SELECT 1 FROM lessons WHERE lessons.id = files.id),
    :sign, :sign * coalesce(passages, 0), :sign * coalesce(length, 0)
FROM files WHERE id IN (SELECT value FROM json_each(:files))
ON CONFLICT DO UPDATE SET files = files + excluded.files,
    passages = passages + excluded.passages, length = length + excluded.length
"""


def replace(
    db: sqlite3.Connection, old_ids: list[int], new_files: list[tuple[str, int, Entry]]
) -> None:
    """Drop the files with these ids, and add each path with its stamp and entry."""
    old_json = json.dumps(old_ids)
    db.execute(_UPDATE_TALLIES, {"files": old_json, "sign": -1})
    old_cues = _path_cues(db, old_ids)
    db.execute("DELETE FROM files WHERE id IN (SELECT value FROM json_each(?))", (old_json,))
    new_ids = [_add(db, path, stamp, entry) for path, stamp, entry in new_files]
    db.execute(_UPDATE_TALLIES, {"files": json.dumps(new_ids), "sign": 1})
    if _path_cues(db, new_ids) != old_cues:
        set_meta(db, PATHS_CHANGED, 1)
    db.execute("DELETE FROM tallies WHERE files = 0")
    for file in old_ids:
        _remove(db, file)


def _path_cues(db: sqlite3.Connection, ids: list[int]) -> set[tuple[str, str]]:
    """Return the project and the text of each cue from the `paths` of these files."""
    query = (
        "SELECT project, cue FROM json_each(?) CROSS JOIN files ON files.id = value"
        " CROSS JOIN lesson_cues INDEXED BY lesson_cues_by_file ON file = files.id WHERE sort = ?"
    )
    return set(db.execute(query, (json.dumps(ids), PATH)))


def text_digest(text: str) -> int:
    """Return a 64-bit hash of a passage's text, by which its vector can be found again."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def add_vector(db: sqlite3.Connection, passage: int, digest: int, vector: bytes) -> None:
    """Store a passage's vector, with the digest of its text and a checksum."""
    row = (passage, digest, vector, crc32(vector))
    db.execute("INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?)", row)


def _add(db: sqlite3.Connection, path: str, stamp: int, entry: Entry) -> int:
    """Insert all the rows of one file, and return the file's id."""
    columns = {**entry.columns, "path": path, "folder": path.rpartition("/")[0], "stamp": stamp}
    file = db.execute(
        f"INSERT INTO files ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        tuple(columns.values()),
    ).lastrowid
    assert file is not None
    for passage_id, passage in enumerate(entry.passages, file << PASSAGE_BITS):
        word_row = (passage_id, passage.label_terms, passage.terms)
        db.execute(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                *word_row,
                passage.label,
                passage.heading,
                passage.text,
                crc32((passage.heading + passage.text).encode()),
            ),
        )
        db.execute("INSERT INTO words (rowid, label_terms, terms) VALUES (?, ?, ?)", word_row)
        # A moved file, or the untouched part of an edited one, keeps its vectors.
        digest = text_digest(embedded_text(passage.label, passage.text))
        existing = db.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()
        if existing:
            add_vector(db, passage_id, digest, existing[0])
        else:
            db.execute("INSERT INTO pending VALUES (?)", (passage_id,))
    if entry.lesson:
        db.execute("INSERT INTO lessons VALUES (?, ?, ?)", (file, *entry.lesson))
        db.execute(
            "INSERT INTO lesson_words (rowid, terms) VALUES (?, ?)", (file, entry.lesson.terms)
        )
    db.executemany("INSERT INTO lesson_cues VALUES (?, ?, ?)", ((*c, file) for c in entry.cues))
    db.executemany("INSERT INTO likeness VALUES (?, ?)", ((file, key) for key in entry.likeness))
    db.executemany(
        "INSERT INTO links VALUES (?, ?, ?, ?)",
        ((file, *link, name) for link, name in entry.links.items()),
    )
    return file


def _remove(db: sqlite3.Connection, file: int) -> None:
    """Delete a file's passages, vectors and links, but not its row in `files`."""
    span = (file << PASSAGE_BITS, ((file + 1) << PASSAGE_BITS) - 1)
    for row in db.execute("SELECT id FROM passages WHERE id BETWEEN ? AND ?", span).fetchall():
        db.execute("DELETE FROM words WHERE rowid = ?", row)
    db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
    db.execute("DELETE FROM pending WHERE passage BETWEEN ? AND ?", span)
    db.execute("DELETE FROM vectors WHERE passage BETWEEN ? AND ?", span)
    db.execute("DELETE FROM lesson_words WHERE rowid = ?", (file,))
    db.execute("DELETE FROM lessons WHERE id = ?", (file,))
    db.execute("DELETE FROM lesson_cues WHERE file = ?", (file,))
    db.execute("DELETE FROM likeness WHERE file = ?", (file,))
    db.execute("DELETE FROM links WHERE file = ?", (file,))
