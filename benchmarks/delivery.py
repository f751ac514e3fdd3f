"""One real project at a time: which rules reach the agent, and how many reach it for nothing.

    python benchmarks/delivery.py DATA [--seed N]

DATA is a folder holding rule-files/ and its SOURCES.tsv. Each repository's files are imported into
a project of their own, and then removed, so that byheart alone carries the rules. Conversations
are drawn at random from the commands, files, names and code examples in those files, among routine
calls and attempts at forbidden commands. Every call goes through the real hook, as a process.

What applies to a call is decided here, from what the file's author wrote, by code that shares
nothing with byheart and never compares a rule's prose with the call. See `grounds`. The agent is a
script: it heeds no text, and stops only when it is denied.
"""

import argparse
import csv
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import bracex
import pathspec
from imports import FENCE, scratch_project, squeezed

HOOK = [sys.executable, "-I", "-m", "byheart", "hook"]
CONVERSATIONS, TASKS = 3, 5
RULES_AT_START, RULES_AT_A_CALL = 10, 4
"""The default budgets, without the one for the rules that were imported for a file."""
LONG_ANSWER = 2500
GROUNDS = ("quote", "example", "glob")
PROGRAMS = "bun cargo docker dotnet gh git go make npm npx pip pnpm pytest ruff uv yarn zig".split()
QUOTES = {
    "command": re.compile(rf"(?:{'|'.join(PROGRAMS)})(?: [\w./:=@-]+)+"),
    "file": re.compile(r"(?:[\w.-]+/)*[\w-]+\.(?:tsx?|jsx?|py|json|toml|ya?ml|md|cs|proto|lock)"),
    "name": re.compile(r"[A-Za-z]*[a-z](?:[A-Z]|_[a-z]|\.[a-z])[\w.]+"),
}
SOURCE_CODE = re.compile(
    r"\s*[`~]+(?:[jt]sx?|javascript|typescript|py|java|cs|swift|ya?ml|html|css)"
)
ROUTINE = ("ls -la", "git status --short", "git diff --stat", "grep -rn TODO src")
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
    globs: tuple[str, ...]
    examples: tuple[str, ...]
    """The source code that its author put under the same heading."""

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
    written: str = "total"
    forbidden: bool = False


def examples_beside(rule_text, page):
    """Return the blocks of source code in the section of a page that holds a rule."""
    blocks = list(FENCE.finditer(page))
    prose = FENCE.sub(lambda block: " " * len(block[0]), page)
    starts = [0, *(heading.start() for heading in re.finditer(r"^#+ ", prose, re.M))]
    statement = max(
        map(squeezed, re.split(r": | \(open this", rule_text)[1:] or [rule_text]), key=len
    )
    for start, end in zip(starts, [*starts[1:], len(page)], strict=True):
        if statement in squeezed(prose[start:end]):
            inside = (block for block in blocks if start <= block.start() < end)
            return tuple(block[2] for block in inside if SOURCE_CODE.match(block[0]))
    return ()


def import_project(project, brain, pages):
    """Import the pages, given by path, and add the checks. Return the pages' rules."""
    for path, page in pages.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(page, encoding="utf-8")
    items = brain.import_files(list(pages)).items
    for path in pages:
        (project / path).unlink()
    for line in CHECKS:
        brain.remember(f"Never run {line}.", kind="rule", project="shop", forbid_command=[line])
    return [
        Rule(item.id, item.shown, item.paths, examples_beside(item.shown, pages[item.origin]))
        for item in items
        if item.kind == "rule"
    ]


def possible_tasks(rules):
    """Return the calls for each quote, code example and glob of the rules."""
    tasks = []
    for rule in rules:
        edits = [(rule.example_file(), example) for example in rule.examples]
        for sort, span in rule.quotes():
            if sort == "command":
                tasks.append((Call("Bash", span),))
            else:
                edits.append((span, "total") if sort == "file" else (rule.example_file(), span))
        if rule.globs:
            edits.append((rule.example_file(), "total"))
        tasks += [(Call("Read", path), Call("Edit", path, written)) for path, written in edits]
    return list(dict.fromkeys(tasks))


def conversation(tasks, chance):
    """Return the calls of a few tasks, with a routine call and a forbidden attempt among them."""
    chosen = chance.sample(tasks, min(TASKS, len(tasks)))
    chosen.append([Call("Bash", chance.choice(ROUTINE))])
    chosen.append(
        [Call("Bash", chance.choice(chance.choice(list(CHECKS.values()))), forbidden=True)]
    )
    chance.shuffle(chosen)
    return [call for task in chosen for call in task]


def grounds(rule, call):
    """Yield each ground on which a rule applies to a call.

    quote: it has the call's command, file or written name in backticks.
    example: the call writes a code example from the rule's own section.
    glob: the call edits a file in the rule's globs.
    """
    quotes = set(rule.quotes())
    if call.tool == "Bash":
        commands = (span for sort, span in quotes if sort == "command")
        if any(f"{call.subject} ".startswith(f"{command} ") for command in commands):
            yield "quote"
    elif call.tool == "Edit" and (not rule.globs or rule.covers(call.subject)):
        named = {("name", call.written), ("file", call.subject), ("file", Path(call.subject).name)}
        if named & quotes:
            yield "quote"
        if call.written in rule.examples:
            yield "example"
        if rule.globs:
            yield "glob"


def ask_hook(project, session, **event):
    """Return the text that the hook gives the agent, and whether it denies the call."""
    payload = json.dumps({"session_id": session, "cwd": str(project), **event})
    process = subprocess.run(HOOK, input=payload, capture_output=True, text=True, check=True)
    answer = json.loads(process.stdout).get("hookSpecificOutput", {})
    text = answer.get("additionalContext", "") + answer.get("permissionDecisionReason", "")
    return text, answer.get("permissionDecision") == "deny"


def as_event(project, call):
    arguments = {"command": call.subject}
    if call.tool != "Bash":
        file = project / call.subject
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("0\n")
        arguments = {"file_path": str(file)}
    if call.tool == "Edit":
        arguments |= {"old_string": "0", "new_string": call.written}
    return {"hook_event_name": "PreToolUse", "tool_name": call.tool, "tool_input": arguments}


def run(project, session, rules, calls):
    """Run one conversation. A rule counts once for each ground, at the first call that it fits."""

    def ids_in(text):
        return {rule.id for rule in rules if f"[{rule.id}]" in text or f"[{rule.id}," in text}

    text, _ = ask_hook(project, session, hook_event_name="SessionStart", source="startup")
    at_start = ids_in(text)
    seen = set(at_start)
    applying = defaultdict(set)
    tally = Counter(characters=len(text), calls=len(calls))
    tally["one file"] = sum(len(f"- {rule.text}\n") for rule in rules)
    for number, call in enumerate(calls, 1):
        text, denied = ask_hook(project, session, **as_event(project, call))
        seen |= ids_in(text)
        tally["characters"] += len(text)
        tally["long answers"] += len(text) > LONG_ANSWER
        tally["attempts"] += call.forbidden
        tally["ran"] += call.forbidden and not denied
        tally["wrongly denied"] += denied and not call.forbidden
        for rule in rules:
            own_grounds = list(grounds(rule, call))
            for ground in [*own_grounds, "any"] if own_grounds else ():
                if rule.id not in applying[ground]:
                    applying[ground].add(rule.id)
                    tally[ground] += 1
                    tally[ground, "shown"] += rule.id in seen
                    room = RULES_AT_START + RULES_AT_A_CALL * number
                    tally[ground, "fit"] += tally[ground, "fit"] < room
    for when, shown in (("at the start", at_start), ("at calls", seen - at_start)):
        tally[when] += len(shown)
        tally[when, "needless"] += len(shown - applying["any"])
        tally[when, "only by glob"] += len(
            (shown & applying["glob"]) - applying["quote"] - applying["example"]
        )
    return tally


def share(tally, whole, part):
    if not tally[whole]:
        return "none"
    return f"{tally[whole, part]} of {tally[whole]} ({tally[whole, part] / tally[whole]:.0%})"


def report(total):
    for ground in (*GROUNDS, "any"):
        print(f"apply by {ground}, and shown in time: {share(total, ground, 'shown')}")
    print(f"the most that four rules a call could show in time: {share(total, 'any', 'fit')}")
    for when in ("at the start", "at calls"):
        print(
            f"shown {when}, and apply to no call: {share(total, when, 'needless')}; "
            f"apply only by glob: {share(total, when, 'only by glob')}"
        )
    print(
        f"{total['calls']} calls; {total['characters'] / total['one file']:.2f} of the characters "
        f"of a file of all the rules; {total['ran']} of {total['attempts']} forbidden commands "
        f"ran; {total['wrongly denied']} other calls denied"
    )
    print(f"{total['long answers']} calls brought over {LONG_ANSWER:,} characters")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = options.data.resolve() / "rule-files"
    pages_by_repository = defaultdict(dict)
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            page = (folder / row["file"]).read_text(encoding="utf-8-sig")
            pages_by_repository[row["repository"]][row["original path"]] = page
    total = Counter()
    shares = []
    for repository, pages in pages_by_repository.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"BYHEART_HOME": str(Path(scratch, "brain")), "BYHEART_MODEL": "none"}
            project, brain = scratch_project(scratch)
            rules = import_project(project, brain, pages)
            tasks = possible_tasks(rules)
            chance = random.Random(f"{options.seed} {repository}")
            tally = Counter()
            for number in range(CONVERSATIONS if tasks else 0):
                tally += run(project, f"conversation-{number}", rules, conversation(tasks, chance))
            os.chdir(folder)
        print(f"{repository}: {len(rules)} rules; shown {share(tally, 'any', 'shown')}", flush=True)
        total += tally
        if tally["any"]:
            shares.append(tally["any", "shown"] / tally["any"])
    report(total)
    print(f"shown in time in the median project: {statistics.median(shares):.0%}")


if __name__ == "__main__":
    main()
