"""How much of the evidence recall finds on PostgreSQL, beside a folder with the same notes.

    python benchmarks/server_recall.py DATA [--models FOLDER]

DATA is as for recall.py. Each set is one tenant, and all of them share one database.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from recall import DEPTHS, add_models_option, isolate, opaque, read_lines, report, write_lines

import byheart
from byheart.search.embedding import DEFAULT_MODEL, fetch_model

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.server.hosting import Server
from tests.server.postgres import Cluster


def measure(data, server, folder):
    shares = defaultdict(lambda: defaultdict(list))
    for file in sorted(data.glob("*.notes.jsonl")):
        name = file.name.removesuffix(".notes.jsonl")
        notes = folder / f"{name}.jsonl"
        write_lines(notes, [{**note, "id": opaque(note["id"])} for note in read_lines(file)])
        (folder / name).mkdir()
        brains = {
            "folder": byheart.open(folder / name),
            "PostgreSQL": byheart.open(server.url, token=server.tenant().admin.token),
        }
        for store, brain in brains.items():
            brain.import_files([notes], reason="A benchmark.")
            brain.reindex()
            for case in read_lines(data / f"{name}.questions.jsonl"):
                if wanted := set(map(opaque, case["evidence"])):
                    hits = brain.recall(case["question"], limit=10)
                    assert hits.mode == "hybrid", f"recall was {hits.mode}"
                    found = [hit.id for hit in hits]
                    row = [len(wanted & set(found[:k])) / len(wanted) for k in DEPTHS]
                    shares[store][name].append(row)
    return shares


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=lambda folder: Path(folder).resolve())
    add_models_option(parser)
    args = parser.parse_args()
    if not any(args.data.glob("*.notes.jsonl")):
        parser.error(f"{args.data} holds no NAME.notes.jsonl")
    fetch_model(DEFAULT_MODEL, args.models, progress=True)
    with tempfile.TemporaryDirectory() as folder, closing(Cluster()) as cluster:
        isolate(Path(folder), args.models)
        found = {"HF_HUB_CACHE": str(args.models)}
        server = Server(cluster.new_database(), "--rate-limit=0", model=True, env=found)
        with closing(server):
            report(measure(args.data, server, Path(folder)), {})
        os.chdir(args.data)


if __name__ == "__main__":
    main()
