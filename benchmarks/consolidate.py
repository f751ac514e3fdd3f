"""How well `consolidate` finds contradictions, how often it cries wolf, and how it scales.

    python benchmarks/consolidate.py DATA [--only pairs|alarms|scale] [--sizes 1000 10000]

DATA holds pairs/pairs.jsonl and pairs/rules.jsonl (`a`, `b` and `label` on each line), and
rule-files/ with its SOURCES.tsv. Everything goes through real brains and `consolidate` itself.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from recall import add_models_option, isolate, read_lines

import byheart
from byheart.core.caller import LocalCaller
from byheart.jobs.consolidate.consolidating import consolidate

OWN = Path(__file__).resolve().parent / "data"
READ_WHILE_BUILDING = 500
"""The SICK pairs whose errors were looked at. The rest are reported apart."""


@contextmanager
def scratch(models):
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder, models)
        try:
            yield Path(folder)
        finally:
            os.chdir(start)


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def contradictions(brain):
    os.environ["BYHEART_MODEL"] = "none"
    return consolidate(LocalCaller(str(brain)), limit=100_000, detectors=["contradiction"])


def flagged(rows, models):
    """Each pair as two rules of a project of its own, all in one brain."""
    with scratch(models) as folder:
        for at, row in enumerate(rows):
            for side in "ab":
                rule = f"---\nproject: p{at}\n---\n{row[side]}\n"
                put(folder / f"brain/rules/{side}{at}.md", rule)
        return {int(found.ids[0][1:]) for found in contradictions(folder / "brain").candidates}


def score(name, rows, found, start=0):
    true = {at for at, row in enumerate(rows) if at >= start and row["label"] == "contradiction"}
    found = {at for at in found if at >= start}
    right = len(true & found)
    print(
        f"{name:<28} {len(rows) - start:>5} pairs  precision {right / max(len(found), 1):.2f}"
        f"  recall {right / len(true):.2f}  ({right} of {len(true)}, {len(found) - right} wrong)"
    )


def pairs(options):
    sick = read_lines(options.data / "pairs/pairs.jsonl")
    found = flagged(sick, options.models)
    score("SICK", sick, found)
    score("SICK, held out", sick, found, READ_WHILE_BUILDING)
    files = {
        "coding rules": options.data / "pairs/rules.jsonl",
        "own pairs, held out": OWN / "rule-pairs-held-out.jsonl",
        "own pairs, development": OWN / "rule-pairs.jsonl",
    }
    for name, file in files.items():
        rows = read_lines(file)
        score(name, rows, flagged(rows, options.models))


def alarms(options):
    """These files are in use, so every contradiction that is listed counts as a false alarm."""
    samples, repositories, totals = options.data / "rule-files", {}, Counter()
    with (samples / "SOURCES.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            repositories.setdefault(row["repository"], []).append(row)
    for repository, rows in repositories.items():
        with scratch(options.models) as folder:
            subprocess.run(["git", "init", "-q", "shop"], check=True)
            os.chdir("shop")
            for row in rows:
                put(Path(row["original path"]), (samples / row["file"]).read_text("utf-8-sig"))
            imported = byheart.open(folder / "brain").import_files(
                [row["original path"] for row in rows]
            )
            found = contradictions(folder / "brain").candidates
        totals.update(rules=sum(item.kind == "rule" for item in imported.items), alarms=len(found))
        for candidate in found:
            print(f"{repository}: {candidate.evidence}")
            print(
                "".join(f"    {' '.join(item.text.split())}\n" for item in candidate.items), end=""
            )
    print(
        f"{totals['alarms']} alarms on {totals['rules']} rules in {len(repositories)} brains: "
        f"{100 * totals['alarms'] / totals['rules']:.2f} per 100 rules"
    )


def write_notes(brain, size):
    """Words drawn from real lessons, so that many notes share many of them."""
    words = " ".join(row["text"] for row in read_lines(OWN / "lessons.notes.jsonl")).split()
    chance = random.Random(size)
    for at in range(size):
        text = " ".join(chance.choices(words, k=chance.randint(8, 24)))
        put(brain / f"library/notes/n{at}.md", f"{text}\n")


def timed(brain):
    """Seconds by the clock and of the processor, which other load disturbs less; and the report."""

    def now():
        used = os.times()
        return time.perf_counter(), used.children_user + used.children_system

    command = [sys.executable, "-I", "-m", "byheart", "consolidate", "--json", "--brain", brain]
    start = now()
    done = subprocess.run(command, capture_output=True, check=True)
    return *(end - begun for begun, end in zip(start, now(), strict=True)), json.loads(done.stdout)


def compare(name, rounds):
    for at, measure in enumerate(("clock", "processor")):
        small, large = (statistics.median(each[size][at] for each in rounds) for size in (0, 1))
        print(f"{name:<20} {measure:<9} {small:6.1f} s {large:6.1f} s {large / small:5.1f} times")


def scale(options):
    with scratch(options.models) as folder:
        for size in options.sizes:
            write_notes(folder / f"b{size}", size)
        for mode, model in (("lexical", "none"), ("hybrid", "default")):
            os.environ["BYHEART_MODEL"] = model
            first, *later = ([timed(f"b{size}") for size in options.sizes] for _ in range(4))
            assert all(report["mode"] == mode for *_, report in first)
            compare(f"{mode}, first run", [first])
            compare(f"{mode}, later runs", later)
            print(f"pair budget reached: {[r['pair_budget']['reached'] for *_, r in first]}")


def main():
    parts = {"pairs": pairs, "alarms": alarms, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=lambda folder: Path(folder).resolve())
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    add_models_option(parser)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)


if __name__ == "__main__":
    main()
