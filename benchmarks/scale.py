"""What indexing, recall, `remember` and the prompt hook cost as a brain grows.

    python benchmarks/scale.py [--sizes 10000 100000] [--embed] [--models FOLDER]

The notes are made up: words drawn with Zipf's frequencies. Unless `--embed` is given their vectors
are random, which costs a query the same and spares an hour's embedding. Queries use the real model.
Each time is compared with a bare baseline, taken turn about with it.
"""

import argparse
import itertools
import json
import os
import random
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from recall import add_models_option, isolate, write_lines

import byheart
from byheart.search.embedding import DEFAULT_MODEL, Model, fetch_model

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aiou"]
WORDS = "the to a of and in is for with on it that not we when".split()
WORDS += random.Random(0).sample([*map("".join, itertools.product(SYLLABLES, repeat=3))], 30_000)
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
BARE_MODEL = """
import sys, numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
session = onnxruntime.InferenceSession(sys.argv[1] + "/onnx/model_quantized.onnx")
ids = numpy.array([tokenizer.encode(sys.argv[2]).ids], numpy.int64)
session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
"""


def sentences(seed, count, length):
    chance = random.Random(seed)
    return [
        " ".join(chance.choices(WORDS, cum_weights=FREQUENCIES, k=length)) for _ in range(count)
    ]


def notes(size):
    for at, text in enumerate(sentences("notes", size, 35)):
        yield {"id": f"n{at}", "text": text, "origin": f"source-{at // 20}"}


def timed(work, *given):
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def turn_about(cases, *works):
    """The median time of each piece of work over the cases."""
    times = [[timed(work, case) for work in works] for case in cases]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def python(*arguments, given=None):
    command = [sys.executable, "-I", *arguments]
    return subprocess.run(command, input=given, capture_output=True, check=True, text=True).stdout


def apart(work, *given):
    """Run it in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *given).result()


def build(folder, size, embed):
    write_lines(folder / "notes.jsonl", notes(size))
    os.environ["BYHEART_MODEL"] = "none"
    brain = byheart.open(folder / "brain")
    figures = {"import, s": timed(brain.import_files, [folder / "notes.jsonl"])}
    for index in Path.home().rglob("*.sqlite"):
        index.unlink()
    figures["index, s"] = timed(byheart.open(folder / "brain").reindex)
    figures["index, notes a second"] = size / figures["index, s"]
    del os.environ["BYHEART_MODEL"]
    if not embed:
        chance = np.random.default_rng(0)
        Model.embed_passages = lambda _, texts: chance.normal(size=(len(texts), 384))
    seconds = timed(byheart.open(folder / "brain").reindex)
    if embed:
        figures["embed, notes a second"] = size / seconds
    return {**figures, "peak while importing and indexing, MB": peak_megabytes()}


def serve(folder, size):
    brain = byheart.open(folder / "brain")
    for query in sentences("warm-up", 20, 7):
        assert brain.recall(query).mode == "hybrid"
    peak = peak_megabytes()

    db = sqlite3.connect(folder / "bare.db")
    with db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5 (text)")
        db.executemany("INSERT INTO notes VALUES (:text)", notes(size))
    matrix = np.random.default_rng(0).standard_normal((size, 384), np.float32)

    def bare(query):
        ranked = "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        db.execute(ranked, (" OR ".join(query.split()),)).fetchall()
        np.argpartition(matrix @ matrix[0], -10)

    figures = {"peak while answering, MB": peak}
    rare = random.Random(0)
    for name, queries in (
        ("warm query", sentences("queries", 40, 7)),
        ("warm query of rare words", [" ".join(rare.sample(WORDS, 3)) for _ in range(40)]),
    ):
        ours, baseline = turn_about(queries, brain.recall, bare)
        figures |= {f"{name}, ms": ours * 1000, f"{name} / (FTS5 + NumPy)": ours / baseline}
    return figures


def remember(folder):
    brain = byheart.open(folder / "brain")
    return {"remember, ms": turn_about(sentences("lessons", 30, 12), brain.remember)[0] * 1000}


def start_cold(snapshot):
    ours, baseline = turn_about(
        sentences("cold", 25, 7),
        lambda query: python("-m", "byheart", "recall", query),
        lambda query: python("-c", BARE_MODEL, str(snapshot), query),
    )
    return {"cold recall, ms": ours * 1000, "cold recall / bare model": ours / baseline}


def prompt_hook(folder):
    def hook(prompt):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
        payload |= {"cwd": str(folder), "transcript_path": str(folder / ".claude/s.jsonl")}
        return python("-c", "import byheart.hook as h; h.main()", given=json.dumps(payload))

    lesson = sentences("lessons", 1, 12)[0]
    assert lesson in hook(lesson), "the hook brought no lesson"
    ours, baseline = turn_about(sentences("prompts", 30, 15), hook, lambda _: python("-c", "pass"))
    return {"prompt hook / bare Python": ours / baseline}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--embed", action="store_true", help="run the model on every note")
    add_models_option(parser)
    args = parser.parse_args()
    fetch_model(DEFAULT_MODEL, args.models, progress=True)
    snapshot = next(args.models.glob("*all-MiniLM-L6-v2/snapshots/*"))
    results = []
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            isolate(folder, args.models)
            (folder / "brain").mkdir()
            os.environ["BYHEART_HOME"] = str(folder / "brain")
            figures = apart(build, folder, size, args.embed) | apart(serve, folder, size)
            figures |= start_cold(snapshot) | apart(remember, folder) | prompt_hook(folder)
            results.append(figures)
            os.chdir(args.models)
    print(f"{'notes':44}", *(f"{size:10,}" for size in args.sizes), "    growth")
    for name in results[0]:
        row = [figures[name] for figures in results]
        print(f"{name:44}", *(f"{value:10.2f}" for value in (*row, row[-1] / row[0])))


if __name__ == "__main__":
    main()
