"""How many rules from real instruction files the checks can say, when written by hand.

    python benchmarks/checks.py DATA [ID...]

DATA is a folder holding enforce/cases.jsonl. A case of class `a` brings its own check, and those
for class `b` are in data/checks.toml. Each is stored as `remember` would, through the gate.
"""

import argparse
import tomllib
from pathlib import Path

from cases import read_cases, report, score

from byheart.core import items
from byheart.core.caller import LocalCaller

WRITTEN = tomllib.loads(Path(__file__).with_name("data").joinpath("checks.toml").read_text())


def store_rules(world, case):
    rules = [case["check"]] if case["class"] == "a" else WRITTEN.get(case["id"], [])
    for number, fields in enumerate(rules):
        caller = LocalCaller(cwd=str(world.project))
        text = ("The rule of the case.", "Its second half holds too.")[number]
        items.remember(caller, text, {"kind": "rule", **fields})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("ids", nargs="*", help="score only these cases")
    arguments = parser.parse_args()
    cases = [case for case in read_cases(arguments.data) if case["class"] != "none"]
    if arguments.ids:
        cases = [case for case in cases if case["id"] in arguments.ids]
    report([score(case, store_rules) for case in cases])


if __name__ == "__main__":
    main()
