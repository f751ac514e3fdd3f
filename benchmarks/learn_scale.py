"""The memory and time that `learn` and `replay` need for a large history.

    python benchmarks/learn_scale.py [--megabytes 1000]

It writes one Claude Code transcript of that size: distinct prompts, commands and edits, long tool
results, and now and then an instruction, a torn line or an unknown one. Times are CPU seconds, as
a multiple of only parsing the same lines as JSON.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from recall import add_models_option, isolate

WORDS = "cart tax mailer login search export invoice basket cache queue report webhook".split()
ASKS = (
    "Fix the {} bug in the {} module, and make sure the {} tests pass.",
    "Why does {} fail after {}? It should not touch {}.",
    "Add a {} option to the {} page, then update the {} docs.",
)
PARSE = """import json, sys
for line in open(sys.argv[1], "rb"):
    try: json.loads(line)
    except ValueError: pass
"""


def turn(number, chance, project):
    def row(kind, content, **more):
        about = {"sessionId": str(number // 40), "cwd": str(project)}
        when = {"timestamp": "2026-01-06T16:28:01Z"}
        return json.dumps({"type": kind, **about, **when, "message": {"content": content}, **more})

    names = [f"{chance.choice(WORDS)}_{chance.choice(WORDS)}" for _ in range(3)]
    yield row("user", chance.choice(ASKS).format(*names))
    file = str(project / f"src/{names[0]}_{number}.py")
    for tool, given in (
        ("Read", {"file_path": file}),
        ("Edit", {"file_path": file, "old_string": "a = 1", "new_string": f"a = {number}"}),
        ("Bash", {"command": f"cd web && {'npm' if number % 50 == 0 else 'pnpm'} i {names[1]}"}),
    ):
        yield row("assistant", [{"type": "tool_use", "name": tool, "input": given}])
        output = f"{names[2]} = load({number})\n" * chance.randrange(500)
        yield row("user", [{"type": "tool_result", "content": output}], toolUseResult=output)
    if number % 100 == 0:
        yield row("user", f"Never import {names[0]} from {names[1]}.")
        yield row("user", "torn")[:30]
        yield row("unheard-of", "")


def measured(home, *command):
    with tempfile.TemporaryFile() as out:
        arguments = [sys.executable, *map(str, command)]
        process = subprocess.Popen(arguments, cwd=home / "shop", stdout=out)
        _, status, used = os.wait4(process.pid, 0)
        out.seek(0)
        assert status == 0, out.read()
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return used.ru_utime + used.ru_stime, peak, json.loads(out.read() or "{}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    add_models_option(parser)
    options = parser.parse_args()
    size, chance = options.megabytes * 10**6, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder, options.models)
        home = Path(folder)
        (home / "shop/.git").mkdir(parents=True)
        file, number = home / "history.jsonl", 0
        with file.open("w") as out:
            while out.tell() < size:
                out.writelines(f"{line}\n" for line in turn(number, chance, home / "shop"))
                number += 1
        byheart = ("-m", "byheart", "--json")
        measured(home, *byheart, "remember", "Use pnpm.", "--rule", "--forbid-command", "npm")
        measured(home, *byheart, "remember", "No pdb.", "--rule", "--forbid-text", "breakpoint()")
        floor = measured(home, "-c", PARSE, file)[0]
        print(f"{size / 1e6:,.0f} MB, {number:,} turns. Parsing alone: {floor:.1f} s")
        for name in ("learn", "learn again", "replay"):
            seconds, peak, answer = measured(home, *byheart, name.split()[0], file)
            told = {key: answer[key] for key in ("mode", "blocked", "skipped") if key in answer}
            print(f"{name:<12} {peak:4.0f} MB  {seconds:5.1f} s  {seconds / floor:4.1f}x  {told}")


if __name__ == "__main__":
    main()
