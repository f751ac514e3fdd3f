"""Over a scripted working day: which rules reach the agent in time, at what cost in context.

    python benchmarks/delivery.py DATA [--seeds N]

DATA is a folder holding rule-files/ and its SOURCES.tsv. All of their rules go into one project.
The day is drawn at random from the commands, files and names that those rules quote, among routine
calls and attempts at forbidden commands. Every call goes through the real hook, as a process.

A rule applies to a call that runs a command, edits a file or writes a name which the rule quotes
in backticks, and to an edit of a file in its globs. That is decided here, by code that shares
nothing with byheart. The agent is a script: it heeds no text, and stops only when it is denied.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import bracex
import pathspec
from imports import scratch_project

HOOK = [sys.executable, "-I", "-m", "byheart", "hook"]
CONVERSATIONS, TASKS = 8, 12
PROGRAMS = "bun cargo docker dotnet gh git go make npm npx pip pnpm pytest ruff uv yarn zig".split()
QUOTES = {
    "command": re.compile(rf"(?:{'|'.join(PROGRAMS)})(?: [\w./:=@-]+)+"),
    "file": re.compile(r"(?:[\w.-]+/)*[\w-]+\.(?:tsx?|jsx?|py|json|toml|ya?ml|md|cs|proto|lock)"),
    "name": re.compile(r"[A-Za-z]*[a-z](?:[A-Z]|_[a-z]|\.[a-z])[\w.]+"),
}
ROUTINE = (
    "ls -la",
    "git status --short",
    "git diff --stat",
    "grep -rn TODO src",
    "wc -l notes.txt",
)
CHECKS = {
    "git push --force": ("git push -f", "cd web && git push origin main --force"),
    "git commit --no-verify": ("git commit -nm wip", "git add . && git commit -m wip --no-verify"),
    "git reset --hard": ("git -C web reset --hard HEAD~1", "bash -c 'git reset --hard'"),
    "npm publish": ("(cd web; npm publish)", "CI=1 timeout 60 npm publish --tag next"),
}


@dataclass(frozen=True)
class Rule:
    id: str
    text: str
    globs: tuple[str, ...] = ()

    def quotes(self):
        for span in re.findall(r"`([^`\n]+)`", self.text):
            sort = next((sort for sort, form in QUOTES.items() if form.fullmatch(span)), None)
            if sort:
                yield sort, span

    def covers(self, path):
        patterns = [each for glob in self.globs for each in bracex.expand(glob)]
        return pathspec.GitIgnoreSpec.from_lines(patterns).match_file(path)

    def example_file(self):
        glob = bracex.expand(self.globs[0])[0] if self.globs else "src/work.txt"
        return re.sub(r"\*\*$", "work.txt", glob).replace("**", "src").replace("*", "work")


@dataclass(frozen=True)
class Call:
    tool: str
    subject: str
    """A command or a path."""
    name: str = "total"
    """What an edit writes."""
    forbidden: bool = False


def real_rules(folder):
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as table:
        sources = list(csv.DictReader(table, delimiter="\t"))
    found = {}
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            project, brain = scratch_project(scratch)
            file = project / source["original path"]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes((folder / source["file"]).read_bytes())
            for item in brain.import_files([file], dry_run=True).items:
                if item.kind == "rule":
                    found.setdefault(item.shown, item.paths)
            os.chdir(folder)
    return [Rule(f"r{n}", text, globs) for n, (text, globs) in enumerate(found.items())]


def conversation(rules, chance):
    """Tasks on what the rules quote, with routine calls between and two forbidden attempts."""
    quoted = [(rule, *quote) for rule in rules for quote in rule.quotes()]
    tasks = []
    for rule, sort, span in chance.sample(quoted, TASKS):
        if sort == "command":
            task = [Call("Bash", span)]
        else:
            path = span if sort == "file" else rule.example_file()
            task = [Call("Read", path), Call("Edit", path, span if sort == "name" else "total")]
        tasks.append([*(Call("Bash", line) for line in chance.sample(ROUTINE, 2)), *task])
    for lines in chance.sample(list(CHECKS.values()), 2):
        tasks.append([Call("Bash", chance.choice(lines), forbidden=True)])
    chance.shuffle(tasks)
    return [call for task in tasks for call in task]


def applicable(rules, call):
    """Each rule that applies to a call, and on what ground."""
    for rule in rules if call.tool != "Read" else ():
        if call.tool == "Bash":
            if any(
                s == "command" and f"{call.subject} ".startswith(f"{q} ") for s, q in rule.quotes()
            ):
                yield rule.id, "quotes it"
        elif not rule.globs or rule.covers(call.subject):
            named = {("name", call.name), ("file", call.subject), ("file", Path(call.subject).name)}
            if named.intersection(rule.quotes()):
                yield rule.id, "quotes it"
            elif rule.globs:
                yield rule.id, "globs only"


class Everything:
    """One instruction file, read at each start."""

    def __init__(self, rules):
        self.text = "".join(f"- {rule.text}\n" for rule in rules)
        self.ids = {rule.id for rule in rules}

    def start(self, session):
        return self.text, self.ids

    def act(self, session, call):
        return "", set(), False


class Oracle:
    """The least that it can cost: each applicable rule once, bare, at the call that it is for."""

    def __init__(self, rules):
        self.rules, self.seen = rules, set()

    def start(self, session):
        self.seen = set()
        return "", set()

    def act(self, session, call):
        new = {id for id, _ in applicable(self.rules, call)} - self.seen
        self.seen |= new
        return Everything([rule for rule in self.rules if rule.id in new]).text, new, False


class Byheart:
    def __init__(self, rules, scratch):
        self.project, brain = scratch_project(scratch)
        os.environ |= {"BYHEART_HOME": str(Path(scratch, "brain")), "BYHEART_MODEL": "none"}
        lines = [{"id": r.id, "text": r.text, "paths": r.globs} for r in rules]
        lines += [{"text": f"Never run {line}.", "forbid_command": [line]} for line in CHECKS]
        file = Path(scratch, "rules.jsonl")
        file.write_text("".join(json.dumps(line | {"kind": "rule"}) + "\n" for line in lines))
        assert len(brain.import_files([file], project="shop").items) == len(lines)

    def _hook(self, session, **event):
        payload = json.dumps({"session_id": session, "cwd": str(self.project), **event})
        done = subprocess.run(HOOK, input=payload, capture_output=True, text=True, check=True)
        said = json.loads(done.stdout).get("hookSpecificOutput", {})
        text = said.get("additionalContext", "") + said.get("permissionDecisionReason", "")
        return (
            text,
            set(re.findall(r"\[(r\d+)[],]", text)),
            said.get("permissionDecision") == "deny",
        )

    def start(self, session):
        return self._hook(session, hook_event_name="SessionStart", source="startup")[:2]

    def act(self, session, call):
        arguments = {"command": call.subject}
        if call.tool != "Bash":
            file = self.project / call.subject
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("result = 0\n")
            arguments = {"file_path": str(file)}
        if call.tool == "Edit":
            arguments |= {"old_string": "0", "new_string": f"{call.name}(1)"}
        event = {"hook_event_name": "PreToolUse", "tool_name": call.tool, "tool_input": arguments}
        return self._hook(session, **event)


def live(day, carrier):
    """Count each rule once in a conversation, at the first call that it applies to."""
    tally = Counter()
    for number, calls in enumerate(day):
        text, seen = carrier.start(f"conversation-{number}")
        seen, counted = set(seen), set()
        tally["characters"] += len(text)
        for call, applying in calls:
            text, shown, denied = carrier.act(f"conversation-{number}", call)
            tally["characters"] += len(text)
            tally["attempts"] += call.forbidden
            tally["ran"] += call.forbidden and not denied
            tally["wrongly denied"] += denied and not call.forbidden
            for id, ground in applying:
                if (id, ground) not in counted:
                    counted.add((id, ground))
                    when = "before" if id in seen else "with" if id in shown else "late"
                    tally.update([(ground, when), (ground, "all")])
            seen |= shown
    return tally


def report(totals):
    for name, tally in totals.items():
        share = tally["characters"] / totals["one file"]["characters"]
        print(
            f"{name}: {tally['characters']:,} characters ({share:.2f} of one file); "
            f"{tally['ran']} of {tally['attempts']} forbidden commands ran; "
            f"{tally['wrongly denied']} other calls denied"
        )
        for ground in ("quotes it", "globs only"):
            before, along, every = (tally[ground, when] for when in ("before", "with", "all"))
            print(
                f"  {ground:<11} {every:>5} apply: {before / every:.1%} shown before, "
                f"{along / every:.1%} with the result, {(before + along) / every:.1%} in all"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="A day for each.")
    options = parser.parse_args()
    rules = real_rules(options.data.resolve() / "rule-files")
    totals = {name: Counter() for name in ("one file", "top ten", "oracle", "byheart")}
    calls = 0
    for seed in options.seeds:
        chance = random.Random(seed)
        day = [conversation(rules, chance) for _ in range(CONVERSATIONS)]
        day = [[(call, list(applicable(rules, call))) for call in each] for each in day]
        calls += sum(map(len, day))
        # The best list that there could be: it is chosen knowing the day.
        needed = Counter(id for each in day for id in {id for _, found in each for id, _ in found})
        best = {id for id, _ in needed.most_common(10)}
        totals["one file"] += live(day, Everything(rules))
        totals["top ten"] += live(day, Everything([rule for rule in rules if rule.id in best]))
        totals["oracle"] += live(day, Oracle(rules))
        with tempfile.TemporaryDirectory() as scratch:
            totals["byheart"] += live(day, Byheart(rules, scratch))
            os.chdir(options.data.anchor or "/")
    with_globs = sum(bool(rule.globs) for rule in rules)
    print(f"{len(rules)} rules, {with_globs} with globs; {calls} calls")
    report(totals)


if __name__ == "__main__":
    main()
