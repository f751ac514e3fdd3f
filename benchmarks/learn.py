"""How well `learn` tells standing instructions from other messages, beside keyword baselines.

    python benchmarks/learn.py DATA

DATA is a folder holding learn/messages.jsonl, whose rows have `text`, `standing`, `repo` and
`stratum`. Each repository's messages become one history, each in a conversation of its own, and
go through the command line. A message counts as found if a proposal names it as its origin.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from recall import add_models_option, read_lines

SEEN = ("edobry", "daviswhitehead", "ktsu-dev")
"""The owners whose messages were read while the cues were written. The rest are reported apart."""
NARROW = "always|never|from now on|going forward|next time|prefer|remember"
BROAD = f"{NARROW}|in the future|don['’]?t|do not|stop|avoid"


def byheart(home, model, models, *arguments):
    environment = {"HOME": str(home), "BYHEART_MODEL": model, "HF_HUB_CACHE": str(models)}
    command = [sys.executable, "-m", "byheart", *map(str, arguments), "--json"]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, check=True)
    return json.loads(done.stdout)


def found_by_learn(messages, model, models):
    """The numbers of the messages that are proposed, proposed with --all, and shortlisted."""
    sure, proposed, listed = set(), set(), set()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for repo, group in groupby(range(len(messages)), lambda n: messages[n]["repo"]):
            numbers, file = list(group), home / f"{repo.replace('/', '-')}.jsonl"
            rows = (
                {"type": "user", "sessionId": str(n), "message": {"content": messages[n]["text"]}}
                for n in numbers
            )
            file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            for found, key, flags in (
                (sure, "proposals", ()),
                (proposed, "proposals", ("--all",)),
                (listed, "shortlist", ("--shortlist",)),
            ):
                answer = byheart(home, model, models, "learn", file, "--dry-run", *flags)
                if model != "none" and answer["mode"] != "hybrid":
                    sys.exit(f"There is no embedding model in {models}. Give --models.")
                found.update(numbers[int(e["origin"].rpartition(":")[2]) - 1] for e in answer[key])
    return sure, proposed, listed


def row(name, found, among, messages):
    found = found & among
    standing = {n for n in among if messages[n]["standing"]}
    random = {n for n in among if messages[n]["stratum"] == "random"}
    right = len(found & standing)
    print(
        f"  {name:<22} precision {right / max(len(found), 1):.2f}  "
        f"recall {right / len(standing):.2f}  F1 {2 * right / (len(found) + len(standing)):.2f}  "
        f"per 100 random: {100 * len(found & random) / len(random):4.1f} taken, "
        f"{100 * len((found & random) - standing) / len(random):4.1f} false"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    add_models_option(parser)
    options = parser.parse_args()
    messages = sorted(read_lines(options.data / "learn/messages.jsonl"), key=lambda m: m["repo"])
    every = set(range(len(messages)))
    methods = {
        name: {n for n in every if re.search(rf"(?i)\b(?:{words})", messages[n]["text"])}
        for name, words in (("keywords, narrow", NARROW), ("keywords, broad", BROAD))
    }
    for model, suffix in (("default", ""), ("none", ", no model")):
        found = found_by_learn(messages, model, options.models)
        names = (f"{name}{suffix}" for name in ("learn", "learn --all", "shortlist"))
        methods.update(zip(names, found, strict=True))
    others = {n for n in every if messages[n]["repo"].partition("/")[0] not in SEEN}
    for title, among in (("All", every), ("Other owners", others)):
        standing = sum(messages[n]["standing"] for n in among)
        print(f"{title}: {len(among)} messages, {standing} standing")
        for name, found in methods.items() if standing else ():
            row(name, found, among, messages)


if __name__ == "__main__":
    main()
