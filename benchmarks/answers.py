"""How well a model writes checks, having seen the `byheart-enforce` skill and no action.

    python benchmarks/answers.py brief DATA            what the model may see
    python benchmarks/answers.py gate DATA ANSWERS     the gate's objections, for a second try
    python benchmarks/answers.py score DATA ANSWERS

DATA is a folder holding enforce/cases.jsonl. ANSWERS has a line of JSON for each case:
{"id": ID, "rules": [FIELDS, ...]}. A later line for an id replaces an earlier one. Each set of
fields is stored as a rule through the MCP tool `remember`, and one that is refused stops nothing.
"""

import argparse
import hashlib
import json
from pathlib import Path

from cases import read_cases, report, score

from byheart.clients.skills import BUNDLED
from byheart.core.caller import LocalCaller
from byheart.model.refusal import Refusal
from byheart.server.mcp import schemas, tools
from tests.world import scratch_world

TASK = """\
# The task

Each line below is one project's instruction file, which holds one rule. Decide on each as the skill
says. In place of calling the tools, write one line of JSON for each, with the fields that you would
send, less `id` and `reason`: {"id": "...", "rules": [{...}]}. Give an empty list for a rule that
you would leave alone, and a second object for a second rule. You cannot see the projects' files.
"""


def blind_id(case):
    """Return the id that the model sees. The cases' own ids are in the order of their classes."""
    return hashlib.sha256(case["id"].encode()).hexdigest()[:6]


def print_brief(cases):
    print((BUNDLED / "byheart-enforce/SKILL.md").read_text(encoding="utf-8"))
    print(f"# The MCP tools\n\n{json.dumps(schemas.definitions())}\n\n{TASK}")
    for case in sorted(cases, key=blind_id):
        print(json.dumps({"id": blind_id(case), "markdown": case["markdown"]}, ensure_ascii=False))


def read_answers(path):
    lines = filter(str.strip, path.read_text(encoding="utf-8").splitlines())
    return {answer["id"]: answer["rules"] for answer in map(json.loads, lines)}


def store(world, rules):
    """Store each set of fields as an agent would, and return what the gate said of them."""
    remarks = []
    for number, fields in enumerate(rules):
        text = hashlib.sha256(f"{number} {fields}".encode()).hexdigest()[:12]
        arguments = {name: value for name, value in fields.items() if name != "unset"}
        arguments |= {"kind": "rule", "scope": "shop", "text": f"Rule {text}."}
        arguments |= {"reason": "To enforce it.", "falsifier": "The file no longer says so."}
        try:
            answer = tools.call(LocalCaller(cwd=str(world.project)), "remember", arguments)
        except Refusal as refusal:
            remarks += (f"Refused: {each.message} {each.fix}" for each in refusal.problems)
        else:
            remarks += (f"Stored, with a note: {note}" for note in answer["notes"])
    return remarks


def print_objections(cases, answers):
    for id in sorted(map(blind_id, cases)):
        if id not in answers:
            print(id, "has no answer.")
        elif answers[id]:
            with scratch_world() as world:
                for remark in store(world, answers[id]):
                    print(id, remark)


def print_score(cases, answers):
    def store_rules(world, case):
        store(world, answers.get(blind_id(case), []))

    outcomes = [score(case, store_rules) for case in cases]
    report(outcomes)
    enforceable = [outcome for outcome in outcomes if outcome.case["class"] != "none"]
    enforced = sum(outcome.is_enforced for outcome in enforceable)
    print(f"Enforced: {enforced} of {len(enforceable)} ({enforced / len(enforceable):.0%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["brief", "gate", "score"])
    parser.add_argument("data", type=Path)
    parser.add_argument("answers", type=Path, nargs="?")
    arguments = parser.parse_args()
    cases = read_cases(arguments.data)
    if arguments.step == "brief":
        print_brief(cases)
    elif arguments.answers is None:
        parser.error(f"{arguments.step} needs ANSWERS")
    elif arguments.step == "gate":
        print_objections(cases, read_answers(arguments.answers))
    else:
        print_score(cases, read_answers(arguments.answers))


if __name__ == "__main__":
    main()
