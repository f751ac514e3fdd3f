"""How many real commands are caught, how many look-alikes are not, and what reading costs.

    python benchmarks/shell.py DATA

DATA is a folder holding shell_cases.jsonl: one case a line, with `rule`, `line`, `runs` and `kind`.
"""

import argparse
import json
import marshal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from byheart.guard.shell import cues
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.reading import matches, read_line
from byheart.guard.shell.table import load_table
from byheart.machine.disk import Disk

LOAD = "import marshal, sys; table = marshal.loads(open(sys.argv[1], 'rb').read())\n"
PROGRAMS = {
    "bare Python": "pass",
    "cues only": LOAD + "from byheart.guard.shell import cues; cues.words(sys.argv[2])",
    "line parsed": LOAD
    + "from byheart.guard.shell import reading; from byheart.machine.disk import Disk\n"
    + "reading.read_line(sys.argv[2], '/', table, Disk())",
}
TIMED_LINE = 'cd web && for d in a b; do git -C "$d" push -f 2>&1 | tee push.log; done'


def accuracy(cases, table, folder):
    """Print the shares, and say whether they meet the targets."""
    blocked = {True: [], False: []}
    parsed = 0
    for case in cases:
        pattern = compile_pattern(case["rule"], table)
        cued = cues.could_match(pattern, cues.words(case["line"]))
        steps = read_line(case["line"], folder, table, Disk()) if cued else []
        stopped = any(matches(pattern, step) for step in steps)
        blocked[case["runs"]].append(stopped)
        parsed += cued and not case["runs"]
        if stopped != case["runs"]:
            print(f"wrong ({case['kind']}): {case['rule']!r} on {case['line']!r}")
    real, alike = blocked[True], blocked[False]
    print(f"true lines blocked:  {sum(real)} of {len(real)}")
    print(f"look-alikes blocked: {sum(alike)} of {len(alike)} ({parsed} needed the parser)")
    return sum(real) >= 0.98 * len(real) and sum(alike) <= 0.01 * len(alike)


def cost(table, folder, rounds):
    """Time whole processes in turn, so that a busy machine slows them all alike."""
    packed = Path(folder, "table")
    packed.write_bytes(marshal.dumps(table))
    times = {name: [] for name in PROGRAMS}
    for _ in range(rounds):
        for name, program in PROGRAMS.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-I", "-c", program, packed, TIMED_LINE], check=True)
            times[name].append(time.perf_counter() - start)
    bare = statistics.median(times["bare Python"])
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name + ':':20} {median * 1000:.1f} ms, {median / bare:.2f} times bare Python")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds shell_cases.jsonl")
    parser.add_argument("--rounds", type=int, default=60, help="how often each process is timed")
    arguments = parser.parse_args()
    source = arguments.data / "shell_cases.jsonl"
    if not source.is_file():
        parser.error(f"{source} is not there")
    cases = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
    table = load_table({})
    with tempfile.TemporaryDirectory() as folder:
        met = accuracy(cases, table, folder)
        cost(table, folder, arguments.rounds)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
