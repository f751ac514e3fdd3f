import os
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from byheart.search import database
from byheart.search.query import Query
from byheart.search.recall import search


def set_version(file):
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 999")


def overwrite(file, at, data):
    with file.open("r+b") as opened:
        opened.seek(at)
        opened.write(data)


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "folder deleted": lambda file: shutil.rmtree(file.parent),
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:20_000]),
    "garbage": lambda file: file.write_bytes(b"garbage" * 5000),
    "zeroed": lambda file: overwrite(file, 8192, bytes(60_000)),
    "one word changed": lambda f: f.write_bytes(f.read_bytes().replace(b" topic3", b" topic9")),
    "another version": set_version,
}


@pytest.mark.parametrize("held_open", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_no_answer(brain, model, damage, held_open):
    brain.fill(15)
    before = brain.ranking("topic3 filler", model)
    if not held_open:
        brain.index.close()
        brain.index = brain.another_index()
    DAMAGE[damage](brain.file)
    assert search([brain.index], Query("topic3 filler"), model, {}) == before
    assert brain.file.read_bytes().startswith(b"SQLite")


def test_garbage_anywhere_changes_no_answer(brain):
    brain.fill(60)
    before = brain.ranking("topic3 filler")
    chance = random.Random(1)
    for _ in range(25):
        overwrite(brain.file, chance.randrange(brain.file.stat().st_size), chance.randbytes(600))
        assert brain.ranking("topic3 filler") == before


def test_a_sound_index_that_was_touched_keeps_its_vectors(brain, model):
    brain.fill(3)
    brain.index.embed(model)
    os.utime(brain.file, ns=(1, 1))
    assert brain.index.pending(model) == (0, 0)


def test_an_index_that_grew_answers_like_a_new_one(brain, model):
    chance = random.Random(2)
    for step in range(60):
        text = " ".join(chance.choices(["red", "green", "blue", "sky", "sea"], k=2))
        brain.write(f"library/x/{chance.randrange(70)}.md", text, origin=f"talk {step % 3}")
        if step % 4 == 0:
            brain.ranking("sky", model)
    grown = brain.ranking("blue sky", model)
    brain.file.unlink()
    assert brain.ranking("blue sky", model) == grown


def test_a_read_only_cache_still_gives_fresh_answers(brain, monkeypatch):
    brain.write("memory/a.md", "apples")
    brain.index.refresh()
    brain.index.close()
    before, opener = brain.file.read_bytes(), database._open

    def read_only(file, patience):  # Permissions would not stop root.
        if file == ":memory:":
            return opener(file, patience)
        return sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, isolation_level=None)

    monkeypatch.setattr(database, "_open", read_only)
    brain.write("memory/b.md", "apples")
    assert brain.found("apples") == ["a", "b"]
    assert brain.file.read_bytes() == before


def test_a_cache_that_cannot_be_made_is_done_without(brain):
    brain.file.parent.write_text("a file where the folder should be")
    brain.write("memory/a.md", "apples")
    assert brain.found("apples") == ["a"]


def test_a_lock_that_is_never_released_is_worked_around(brain):
    brain.write("memory/a.md", "apples")
    brain.index.refresh()
    with closing(sqlite3.connect(brain.file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert brain.another_index(patience=0.01).paths() == ["memory/a.md"]


def test_threads_share_an_index(brain, model):
    def write_and_find(n):
        brain.write(f"memory/{n}.md", f"word{n}")
        return brain.found(f"word{n}", model)[0]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write_and_find, range(18))) == [str(n) for n in range(18)]


WRITER = """
import sys
from pathlib import Path
from byheart.search.index import Index
root, file, name = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
index = Index(root, file, brain="personal")
for n in range(15):
    (root / f"{name}{n}.md").write_text(f"{name} {n}")
    index.refresh()
    assert index.find(f"{name}{n}")
"""


def test_processes_share_a_file(brain):
    brain.fill(50)
    command = [sys.executable, "-c", WRITER, brain.root, brain.file]
    writers = [subprocess.Popen([*command, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert brain.index.counts() == {"note": 110}
