"""How many rules are enforced by `import` and then `enforce --yes`, with no language model.

    python benchmarks/enforce.py CASES [ID...]

CASES is a file of cases, or a folder that holds enforce/cases.jsonl.
"""

import argparse
import json
from pathlib import Path

from cases import read_cases, report, score


def import_and_enforce(world, case):
    world.json("import")
    world.json("enforce", "--yes")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("ids", nargs="*", help="score only these cases")
    arguments = parser.parse_args()
    if arguments.cases.is_dir():
        cases = read_cases(arguments.cases)
    else:
        cases = list(map(json.loads, arguments.cases.read_text(encoding="utf-8").splitlines()))
    if arguments.ids:
        cases = [case for case in cases if case["id"] in arguments.ids]
    outcomes = [score(case, import_and_enforce) for case in cases]
    report(outcomes)
    enforceable = [outcome for outcome in outcomes if outcome.case["class"] != "none"]
    enforced = sum(outcome.is_enforced for outcome in enforceable)
    print(f"Enforced: {enforced} of {len(enforceable)} ({enforced / max(len(enforceable), 1):.0%})")


if __name__ == "__main__":
    main()
