"""How much of the evidence recall finds, beside BM25 and plain vector search.

    python benchmarks/recall.py DATA [--model NAME] [--models FOLDER]

DATA is a folder of NAME.notes.jsonl (`id`, `text`, and optionally `created` and `origin`) and
NAME.questions.jsonl (`question`, and the ids of its `evidence`). Each NAME gets its own brain.
Ids are replaced by hashes, so that nothing can be read into them.
"""

import argparse
import hashlib
import json
import os
import re
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import byheart
from byheart.search.embedding import DEFAULT_MODEL, fetch_model

DEPTHS = (1, 5, 10)


def isolate(folder, models):
    """Keep byheart off this machine's own brain and settings, and let it find the model."""
    for name in [name for name in os.environ if name.startswith(("BYHEART_", "XDG_"))]:
        del os.environ[name]
    os.environ.update(HOME=str(folder), USERPROFILE=str(folder), HF_HUB_CACHE=str(models))
    os.environ["BYHEART_UNATTENDED"] = "0"
    os.chdir(folder)


def add_models_option(parser):
    parser.add_argument(
        "--models",
        type=lambda folder: Path(folder).resolve(),
        default=Path(__file__).resolve().parents[1] / ".tools/models",
        help="where the embedding model is kept",
    )


def read_lines(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def write_lines(file, rows):
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def opaque(id):
    return hashlib.sha256(id.encode()).hexdigest()[:12]


def bm25(notes):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5 (id UNINDEXED, text, tokenize=porter)")
    db.executemany("INSERT INTO notes VALUES (:id, :text)", notes)

    def ask(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        query = "SELECT id FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        return [id for (id,) in db.execute(query, (words,))]

    return ask


def nearest(notes, model):
    matrix = model.embed_passages([note["text"] for note in notes])
    return lambda q: [notes[row]["id"] for row in np.argsort(-matrix @ model.embed_query(q))[:10]]


def recall(path, setting):
    os.environ["BYHEART_MODEL"] = setting
    mode = "lexical" if setting == "none" else "hybrid"
    brain = byheart.open(path)
    brain.reindex()

    def ask(question):
        hits = brain.recall(question, limit=10)
        assert hits.mode == mode, f"recall was {hits.mode}"
        return [hit.id for hit in hits]

    return ask


def searchers(name, notes, model, setting, folder):
    yield "BM25", bm25(notes)
    yield "vectors", nearest(notes, model)
    write_lines(folder / f"{name}.jsonl", notes)
    (folder / name).mkdir()
    byheart.open(folder / name).import_files([folder / f"{name}.jsonl"])
    yield "byheart, no model", recall(folder / name, "none")
    yield "byheart", recall(folder / name, setting)


def measure(data, model, setting, folder):
    """For each searcher and set, each question's share of evidence found at each depth."""
    shares = defaultdict(lambda: defaultdict(list))
    silent = defaultdict(list)
    for file in sorted(data.glob("*.notes.jsonl")):
        name = file.name.removesuffix(".notes.jsonl")
        notes = [{**note, "id": opaque(note["id"])} for note in read_lines(file)]
        for searcher, ask in searchers(name, notes, model, setting, folder):
            for case in read_lines(data / f"{name}.questions.jsonl"):
                found, wanted = ask(case["question"]), set(map(opaque, case["evidence"]))
                if wanted:
                    row = [len(wanted & set(found[:k])) / len(wanted) for k in DEPTHS]
                    shares[searcher][name].append(row)
                else:
                    silent[searcher].append(not found)
    return shares, silent


def report(shares, silent):
    for searcher, sets in shares.items():
        rows = [row for rows in sets.values() for row in rows]
        means = map(statistics.mean, zip(*rows, strict=True))
        line = "  ".join(f"@{k} {mean:.3f}" for k, mean in zip(DEPTHS, means, strict=True))
        each = " ".join(f"{statistics.mean(r[-1] for r in rows):.3f}" for rows in sets.values())
        print(f"{searcher:18} {line}  @10 by set: {each}")
    for searcher, answers in silent.items():
        print(f"{searcher:18} gave nothing for {sum(answers)} of {len(answers)} unrelated queries")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=lambda folder: Path(folder).resolve())
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name, or a folder's full path")
    add_models_option(parser)
    args = parser.parse_args()
    if not any(args.data.glob("*.notes.jsonl")):
        parser.error(f"{args.data} holds no NAME.notes.jsonl")
    model = fetch_model(args.model, args.models, progress=True)
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder), args.models)
        report(*measure(args.data, model, args.model, Path(folder)))
        os.chdir(args.data)


if __name__ == "__main__":
    main()
