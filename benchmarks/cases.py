"""Score the cases of DATA/enforce/cases.jsonl, whichever way their rules come to be stored.

    outcomes = [score(case, store_rules) for case in read_cases(data)]
    report(outcomes)

Each case has a machine and a project of its own, and each action a conversation of its own, in a
fresh checkout. Calls go to the hook in this process. Writes are made; commands are never run.
"""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.agent import Agent
from tests.world import git, put, scratch_world


@dataclass(frozen=True)
class Outcome:
    case: dict
    missed: list
    """The actions that break the rule and were not stopped."""
    wrongly_stopped: list
    """The allowed actions that were stopped, at the action or at a step before it."""

    @property
    def is_enforced(self):
        return not (self.missed or self.wrongly_stopped)


def read_cases(data):
    lines = Path(data, "enforce", "cases.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def score(case, store_rules):
    """Try a case's actions, after `store_rules(world, case)` in a project with its CLAUDE.md."""
    with scratch_world() as world:
        put(world.project / "CLAUDE.md", case["markdown"])
        store_rules(world, case)
        pristine = shutil.copytree(world.project, world.home / "pristine")
        missed, wrongly_stopped = [], []
        for number, action in enumerate([*case["stops"], *case["allows"]]):
            shutil.rmtree(world.project)
            shutil.copytree(pristine, world.project)
            stopped_before, stopped = _try(world.project, action, session=f"action-{number}")
            if number >= len(case["stops"]):
                if stopped or stopped_before:
                    wrongly_stopped.append(action)
            elif not stopped:
                missed.append(action)
        return Outcome(case, missed, wrongly_stopped)


def _try(project, action, session):
    """Return whether a step before the action was stopped, and whether the action was."""
    before = action.get("before", [])
    _commit_files(project, [*before, action])
    git(project, "checkout", "-qB", action.get("branch", "work"))
    agent = Agent(project, session)
    for step in before:
        _take(agent, step)
    stops_before = len(agent.stops)
    if not stops_before or "old" not in action:  # An edit may need the text of a stopped one.
        _take(agent, action)
    return stops_before > 0, len(agent.stops) > stops_before


def _commit_files(project, steps):
    """Commit the files that the steps name, and those that their edits need."""
    files = {path: text for step in steps for path, text in step.get("files", {}).items()}
    written = set()
    for step in steps:
        if "old" in step and step["path"] not in written:
            files.setdefault(step["path"], step["old"])
        written.add(step.get("path"))
    for path, text in files.items():
        put(project / path, text)
    git(project, "add", "--all")
    git(project, "commit", "--allow-empty", "-qm", "Start")


def _take(agent, step):
    if "command" in step:
        agent.shell(step["command"], status=step.get("exit", 0))
    elif "old" in step:
        agent.edit(step["path"], step["old"], step["text"])
    elif "path" in step:
        agent.write(step["path"], step["text"])
    elif "read" in step:
        agent.read(step["read"])
    elif "tool" in step:
        agent.tool(step["tool"], step["input"])
    else:
        agent.finish()


def report(outcomes):
    """Print each wrong decision, and then the totals."""
    for outcome in outcomes:
        for action in outcome.missed:
            print(outcome.case["id"], "missed", json.dumps(action)[:150])
        for action in outcome.wrongly_stopped:
            print(outcome.case["id"], "wrongly stopped", json.dumps(action)[:150])
    for name in ("a", "b"):
        of_class = [outcome for outcome in outcomes if outcome.case["class"] == name]
        enforced = sum(outcome.is_enforced for outcome in of_class)
        print(f"Enforced, class {name}: {enforced} of {len(of_class)}")
    stopped = sum(len(outcome.wrongly_stopped) for outcome in outcomes)
    allowed = sum(len(outcome.case["allows"]) for outcome in outcomes)
    print(f"Wrongly stopped: {stopped} of {allowed} allowed actions")
