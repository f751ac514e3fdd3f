"""Whether import loses anything from real instruction files, and how a bulk import scales.

    python benchmarks/imports.py DATA [--lines N]

DATA is a folder holding rule-files/, with a SOURCES.tsv whose columns `file` and `original path`
say where each sample belongs. Each is imported into an empty brain, through the public API, and
what the brain then holds is compared with the file by code that shares nothing with the importer.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path

import byheart

FENCE = re.compile(r"^[ \t>]*(`{3,}|~{3,})[^\n`]*\n(.*?)^[ \t>]*\1[ \t]*$", re.M | re.S)
HEADER = re.compile(r"\A\s*---\n(.*?)\n---\n", re.S)
GLOB_ENTRY = re.compile(r"^(?:globs|paths|applyTo|fileMatchPattern):(.*(?:\n\s*- .*)*)", re.M)
MARKER = re.compile(r"^[\s>]*(?:(?:[-*+]|\d+[.)]|#+)\s+|\*\*\d+\.\s)*", re.M)


def squeezed(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text)))


def strings(value):
    if isinstance(value, dict):
        return [s for key, part in value.items() if key != "type" for s in strings(part)]
    if isinstance(value, list):
        return [s for part in value for s in strings(part)]
    return [value] if isinstance(value, str) else []


def expected(name, text):
    """A file's sentences, code blocks and globs."""
    if name.endswith(".jsonl"):
        records = [json.loads(line) for line in text.splitlines() if line.strip()]
        return strings([r for r in records if r["type"] in ("entity", "relation")]), [], []
    if text.lstrip().startswith("{"):
        return strings(json.loads(text)), [], []
    header = found[1] if (found := HEADER.match(text)) else ""
    listed = "\n".join(GLOB_ENTRY.findall(header)).replace("- ", " ")
    globs = re.findall(r"""(?:\{[^}]*\}|[^\s,"'\[\]])+""", listed)
    body = text[found.end() :] if found else text
    code = [block for _, block in FENCE.findall(body) if block.strip()]
    about = re.findall(r"^description:(.*)", header, re.M)
    lines = [*about, *MARKER.sub("", FENCE.sub("", body)).splitlines()]
    said = [s for line in lines if line[:1] != "@" for s in re.split(r"(?<=[.!?。])\s+", line)]
    return [s for s in said if squeezed(s)], code, [g for g in globs if g not in ("**", "**/*")]


def scratch_project(folder):
    os.environ.update(HOME=folder, BYHEART_UNATTENDED="0")
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        del os.environ[name]
    project = Path(folder, "shop")
    subprocess.run(["git", "init", "-q", project], check=True)
    os.chdir(project)
    return project, byheart.open(Path(folder, "brain"))


def losses(sample, original, totals):
    text = sample.read_text(encoding="utf-8-sig")
    with tempfile.TemporaryDirectory() as folder:
        project, brain = scratch_project(folder)
        (project / original).parent.mkdir(parents=True, exist_ok=True)
        (project / original).write_bytes(sample.read_bytes())
        result = brain.import_files([original])
        items = [brain.get(item.id) for item in result.items]
        again = brain.import_files([original]).items
        os.chdir(sample.parent)
    prose = [squeezed(f"{item.title or ''}\n{item.text}") for item in items]
    verbatim = ["".join(item.text.split()) for item in items]
    paths = " ".join(glob for item in items for glob in item.paths)
    for skipped in result.skipped:
        print(f"{sample.name}: named as skipped: {skipped.cause}")
    sentences, code, globs = expected(original, text)
    rules = [item for item in items if item.kind == "rule"]
    totals.update(sentences=len(sentences), rules=len(rules), globs=len(globs), files=1)
    totals.update({"code blocks": len(code), "library items": len(items) - len(rules)})
    return [
        *(f"sentence: {s}" for s in sentences if not any(squeezed(s) in p for p in prose)),
        *(f"code: {c}" for c in code if not any("".join(c.split()) in v for v in verbatim)),
        *(f"glob: {g}" for g in globs if g not in paths and not any(g in v for v in verbatim)),
        *(f"too long: {rule.shown}" for rule in rules if len(rule.shown) > 300),
        *(f"imported twice: {item.text}" for item in again),
    ]


def bulk_seconds(count):
    with tempfile.TemporaryDirectory() as folder:
        project, brain = scratch_project(folder)
        lines = (
            {"id": f"n{n}", "text": f"Job {n} waits for queue {n % 97}."} for n in range(count)
        )
        (project / "notes.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        start = time.perf_counter()
        assert len(brain.import_files(["notes.jsonl"]).items) == count
        seconds = time.perf_counter() - start
        os.chdir(project.anchor)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--lines", type=int, help="also time N lines of JSONL against a tenth")
    arguments = parser.parse_args()
    folder = arguments.data.resolve() / "rule-files"
    totals, faults = Counter(), 0
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            for loss in losses(folder / row["file"], row["original path"], totals):
                faults += 1
                print(f"{row['file']}: {loss[:120]!r}")
    print(", ".join(f"{count} {what}" for what, count in totals.items()))
    print(f"lost, too long or imported twice: {faults}")
    if arguments.lines:
        small, large = bulk_seconds(arguments.lines // 10), bulk_seconds(arguments.lines)
        print(
            f"{arguments.lines} lines in {large:.1f} s: {large / small:.1f} times a tenth of them"
        )
        faults += large > 12 * small
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
