"""Score `history search` on questions about real conversations, beside BM25 in the same run.

    python benchmarks/history.py DATA [--model NAME] [--home FOLDER]

DATA holds `questions.jsonl` and `conversations.tar.xz`, an archive of SpecStory files. A question
has `question`, `style`, the `files` that answer it, and `answer`, strings of which any will do.
`--home` keeps the digests, the model and the vectors between runs.
"""

import argparse
import io
import json
import os
import re
import sqlite3
import tarfile
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from byheart.cli.main import run

HITS = 10
SHOWN_CHARACTERS = 4000


def byheart(*arguments):
    with redirect_stdout(io.StringIO()) as out:
        status = run(["--json", *map(str, arguments)])
    assert status == 0, out.getvalue()
    return json.loads(out.getvalue())


def history_search(question):
    """Return the file name and the text of each hit."""
    hits = byheart("history", "search", "--all-projects", "--limit", HITS, "--", question)["hits"]
    return [(Path(re.sub(r":\d+$", "", hit["origin"])).name, hit["text"]) for hit in hits]


def bm25_over(files):
    """Return a search of whole turns by FTS5 with Porter's stemmer, which shows 64 words."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE turns USING fts5 (file UNINDEXED, text, tokenize = porter)")
    for file in files:
        turns = re.split(r"(?m)^_\*\*(?:User|Assistant|Agent).*", file.read_text(errors="replace"))
        db.executemany("INSERT INTO turns VALUES (?, ?)", [(file.name, turn) for turn in turns])

    def search(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        query = "SELECT file, snippet(turns, 1, '', '', '', 64) FROM turns(?) ORDER BY rank LIMIT ?"
        return db.execute(query, [words, HITS]).fetchall()

    return search


def conversation_of(file):
    """Return what the files of one conversation have in common."""
    session = re.search(r"<!-- .*Session ([\w-]+)", file.read_text(errors="replace")[:1000])
    return session[1] if session else file.name


def plain(text):
    return " ".join(re.sub(r"[*`]", "", text).lower().split())


def marks(question, hits, conversations):
    """Return whether a right conversation is first, is in the first five, and shows the answer."""
    right = {conversations[Path(name).name] for name in question["files"]}
    ranked = list(dict.fromkeys(conversations[name] for name, _ in hits))
    shown = plain("\n".join(text for _, text in hits)[:SHOWN_CHARACTERS])
    has_answer = any(plain(answer) in shown for answer in question["answer"])
    return bool(right & set(ranked[:1])), bool(right & set(ranked[:5])), has_answer


def report(name, search, questions, conversations):
    scored = [(q["style"], marks(q, search(q["question"]), conversations)) for q in questions]
    cells = []
    for wanted in ("all", "natural", "paraphrased"):
        rows = [row for style, row in scored if wanted in ("all", style)]
        shares = (f"{sum(column) / len(rows):.2f}" for column in zip(*rows, strict=True))
        cells.append(f"{wanted} {' / '.join(shares)}")
    print(f"{name:<28}{'   '.join(cells)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda name: Path(name).resolve())
    parser.add_argument("--model", default="default")
    parser.add_argument("--home", type=lambda name: Path(name).resolve())
    options = parser.parse_args()
    questions = list(map(json.loads, (options.data / "questions.jsonl").read_text().splitlines()))
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch)
        for name in list(os.environ):
            if not name.startswith(("HF_", "SSL_", "PATH")):
                del os.environ[name]
        os.environ.update(HOME=str(home), BYHEART_MODEL="none")
        if not (home / "data").exists():
            with tarfile.open(options.data / "conversations.tar.xz") as archive:
                archive.extractall(home / "data", filter="data")
        os.chdir(home)
        files = sorted((home / "data").rglob("history/*.md"))
        conversations = {file.name: conversation_of(file) for file in files}
        byheart("history", "add", *files)
        print(f"{len(questions)} questions. Top 1 / top 5 / the answer is shown.")
        report("BM25", bm25_over(files), questions, conversations)
        report("history search, words only", history_search, questions, conversations)
        if options.model != "none":
            os.environ["BYHEART_MODEL"] = options.model
            indexed = byheart("reindex")
            assert indexed["mode"] == "hybrid", indexed["notes"]
            report("history search", history_search, questions, conversations)


if __name__ == "__main__":
    main()
