"""Measure history at size: reading transcripts, searching digests, and the hook's extra cost.

    python benchmarks/history_scale.py [reading] [search] [hook] [--megabytes N]

The conversations are made up from a seed, with words as unevenly common as in real text. Times are
processor times, so other work on the machine matters little. Search is given random vectors and a
stand-in for the model: a real one would add the same time at both sizes.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import numpy as np

from byheart.core import history, models
from byheart.core.caller import LocalCaller
from byheart.history import digest

RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("bcdfghklmnprtaiou", k=6)) for _ in range(20_000)]
CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(WORDS))))
HOOK = ["-I", "-c", "import byheart.hook as h; h.main()"]
NOW = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
PASSAGES_PER_CONVERSATION = 20


def prose(words):
    return " ".join(RANDOM.choices(WORDS, cum_weights=CUMULATIVE_WEIGHTS, k=words))


def turn(session, project):
    """Return one turn in Claude Code's format. As in real ones, most of it is a tool's output."""
    output = "a line of what the command printed\n" * 400
    edit = {"file_path": str(project / "app.py"), "content": "x = 1\n"}
    messages = [
        ("user", prose(20)),
        (
            "assistant",
            [{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "ls"}}],
        ),
        ("user", [{"type": "tool_result", "tool_use_id": "a", "content": output}]),
        ("assistant", [{"type": "tool_use", "id": "b", "name": "Write", "input": edit}]),
        ("assistant", [{"type": "text", "text": prose(90)}]),
    ]
    about = {"parentUuid": None, "sessionId": session, "cwd": str(project), "timestamp": NOW}
    rows = [{"type": kind, **about, "message": {"content": content}} for kind, content in messages]
    rows[2]["toolUseResult"] = {"stdout": output}
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def measured(*arguments, given=""):
    """Run Python, and return its output, its processor seconds and its peak megabytes."""
    command = [sys.executable, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    process.stdin.write(given)
    process.stdin.close()
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, output
    return json.loads(output), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def byheart(*arguments):
    return measured("-m", "byheart", "--json", *arguments)


def transcript(session):
    file = Path.home() / f".claude/projects/shop/{session}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def reading(project, options):
    """Digest many transcripts, of which one holds half the bytes, and then read them again."""
    sizes = [options.megabytes / 2, *[options.megabytes / 200] * 100]
    for number, megabytes in enumerate(sizes):
        with transcript(number).open("w") as file:
            while file.tell() < megabytes * 2**20:
                file.write(turn(str(number), project))
    for label in ("first run", "nothing new", "one more turn"):
        if label == "one more turn":
            with transcript(1).open("a") as file:
                file.write(turn("1", project))
        added, seconds, peak = byheart("history", "add")
        print(f"{label}: read {added['bytes_read']:,} bytes, {seconds:.1f} s, peak {peak:.0f} MB")


class RandomModel:
    name, floor = "random", 0
    generator = np.random.default_rng(1)

    def embed_passages(self, texts):
        return self.generator.standard_normal((len(texts), 384), np.float32) / 384**0.5

    def embed_query(self, text):
        return self.embed_passages([text])[0]


def search(project, options):
    """Time a search of 500 and of 5,000 conversations, in this process and as a command."""
    place = {"project": "shop", "repository": str(project), "checkout": str(project)}
    questions = [prose(8) for _ in range(30)]
    medians = []
    for first, end in ((0, 500), (500, 5000)):
        with digest.lock():
            for number in range(first, end):
                header = digest.Digest(
                    id=str(number), client="codex", branch="", origin="", **place
                )
                kinds = [digest.OWNER, digest.AGENT] * (PASSAGES_PER_CONVERSATION // 2)
                digest.write(header, [digest.Entry(kind, NOW, prose(60)) for kind in kinds])
        caller = LocalCaller()
        seconds = []
        with mock.patch.object(models, "model", return_value=RandomModel()):
            list(history.embed(caller))
            for question in questions:
                start = time.process_time()
                assert history.search(caller, question).mode == "hybrid"
                seconds.append(time.process_time() - start)
        commands = [byheart("history", "search", question)[1] for question in questions[:5]]
        medians.append(np.array([statistics.median(seconds), statistics.median(commands)]))
        print(
            f"{end} conversations: in process, and as a command by words: {medians[-1].round(3)} s"
        )
    print(f"growth: {(medians[1] / medians[0]).round(2)}")


def hook(project, options):
    """Time the hook with history off and no digest, and with it on and a card to show."""
    (project / "app.py").write_text("x = 1\n")
    homes = {"off": Path.home(), "on": Path.home() / "on"}
    for setting, home in homes.items():
        home.mkdir(exist_ok=True)
        os.environ["HOME"] = str(home)
        byheart("remember", "Never use tabs.", "--rule", "--global", "--always")
        byheart("config", "history", setting)
    transcript("one").write_text(turn("one", project))
    byheart("history", "add")
    for event in ("SessionStart", "Stop"):
        payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(project)})
        seconds = {"off": [], "on": []}
        for _, (setting, home) in itertools.product(range(15), homes.items()):
            os.environ["HOME"] = str(home)
            answer, spent, _ = measured(*HOOK, given=payload)
            assert ("<history>" in str(answer)) == (setting == "on" and event == "SessionStart")
            seconds[setting].append(spent)
            while any(home.glob(".local/state/byheart/history/requests/*")):
                time.sleep(0.05)
        off, on = (statistics.median(seconds[setting]) * 1000 for setting in homes)
        print(f"{event}: off {off:.1f} ms, on {on:.1f} ms, ratio {on / off:.2f}")


def main():
    parts = {"reading": reading, "search": search, "hook": hook}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--megabytes", type=int, default=1024)
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ.clear()
            os.environ.update(HOME=home, PATH=os.defpath, BYHEART_MODEL="none")
            os.environ["OPENBLAS_NUM_THREADS"] = "1"
            project = Path(home).resolve() / "shop"
            subprocess.run(["git", "init", "-q", project], check=True)
            os.chdir(project)
            parts[name](project, options)


if __name__ == "__main__":
    main()
