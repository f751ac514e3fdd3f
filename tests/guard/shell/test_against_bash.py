"""Composes lines, runs them in real bash against stub programs, and compares what ran."""

import random
import shlex
import shutil
import subprocess

import pytest

from byheart.guard.shell import cues
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.reading import matches, read_line
from tests.guard.shell.homes import DiskWithHome

STUBS = ("git", "npm", "rm")
REAL = ("bash", "sh", "env", "timeout", "nice", "xargs", "cat", "find")
# Each command, with the one rule that it breaks.
COMMANDS = {
    ("git", "push", "--force"): "git push --force",
    ("git", "-C", ".", "push", "-uf", "origin", "a b"): "git push --force",
    ("git", "push", "--force-with-lease"): None,
    ("git", "commit", "-m", "don't git push --force; npm i"): None,
    ("npm", "i", "-D", "x"): "npm install",
    ("npm", "run", "install"): None,
    ("rm", "-r", "x", "-f"): "rm -rf",
    ("rm", "-f", "--", "-r"): None,
}
RULES = sorted({rule for rule in COMMANDS.values() if rule})
PREFIXES = ["", "", "", "A=1 ", "env B=2 ", "timeout 9 ", "nice -n 1 ", "command ", "2>&1 "]
# {a} and {b} are lines, {q} is {a} in quotes, and {n} is a fresh name. Every branch is taken in
# one of the two runs, in which the stub `maybe` succeeds and then fails.
SHAPES = [
    "{a}; {b}",
    "{a}\n{b}",
    "{{ {a}; }} | {{ cat; {b}; }}",
    "true | cat | cat\n{a}",
    "( {a} )",
    "{{ {a}; }} > /dev/null",
    "{{ {a}; true; }} &&\n{{ {b}; }}",
    "{{ {a}; false; }} || {{ {b}; }}",
    "if {a}; true; then {b}; fi",
    "for {n} in 1 2; do {a}; done",
    "while true; do {a}; break; done",
    "case x in y|x) {a};; esac",
    "{n}() {{ {a}; }}; {n}",
    "function {n} {{ {a}; }}",
    "{n}=$( {a} )",
    'echo "it\'s $( {a} ) $(( 1 << 2 ))"',
    "cat <( {a} )",
    "! {{ {a}; }}",
    "true; time ( {a} )",
    "( {a} ) & wait",
    "bash -c {q}",
    "eval {q}",
    "( trap {q} EXIT )",
    'printf "%s\\n" {q} | bash',
    "bash <<< {q}",
    '{n}={q}; eval "${n}"',
    "{n}={q}",
    "echo x | xargs -n 1 bash -c {q}",
    "find . -maxdepth 0 -exec bash -c {q} \\;",
    "echo {q}",
    ": {q} # ; git push -f\ntrue",
    "cat <<'{n}' && true\n{a}\n{n}\ntrue",
    "bash <<'{n}'\n{a}\n{n}\ntrue",
    "[[ -n {q} && 1 < 2 ]]",
]
TOP_SHAPES = ["{a}", "if maybe; then {a}; else {b}; fi", "maybe && {{ {a}; }}; maybe || {{ {b}; }}"]


def spelled(word, rng):
    ways = [shlex.quote(word)] * 4 + [f'"{word}"', "".join("\\" + char for char in word)]
    return rng.choice([*ways, shlex.quote(word[:1]) + '""' + shlex.quote(word[1:])])


def compose(rng, depth, shapes=SHAPES):
    if depth == 0:
        words = [spelled(word, rng) for word in rng.choice(list(COMMANDS))]
        if rng.random() < 0.15:
            return f"v={words[0]}; $v " + " ".join(words[1:])
        return rng.choice(PREFIXES) + rng.choice([" ", " ", " \\\n "]).join(words)
    a, b = compose(rng, depth - 1), compose(rng, rng.randrange(depth))
    return rng.choice(shapes).format(a=a, b=b, q=shlex.quote(a), n=f"n{rng.randrange(10**6)}")


@pytest.fixture
def stubs(tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    scripts = dict.fromkeys(STUBS, 'IFS="|"; echo "${0##*/}|$*" >> "$LOG"')
    for name, script in (scripts | {"maybe": "exit $STATUS"}).items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    for name in REAL:
        (folder / name).symlink_to(shutil.which(name))
    return folder


def really_run(line, stubs):
    log = stubs.parent / "log"
    log.write_text("")
    for status in "01" if "maybe" in line else "0":
        done = subprocess.run(
            [stubs / "bash", "-c", line],
            cwd=stubs.parent,
            env={"PATH": str(stubs), "LOG": str(log), "STATUS": status},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        assert b"syntax error" not in done.stderr, line
    return {tuple(row.split("|")) for row in log.read_text().splitlines()}


@pytest.mark.parametrize("seed", range(4))
def test_the_decision_is_what_bash_runs(seed, stubs, table):
    rng = random.Random(seed)
    patterns = {rule: compile_pattern(rule, table) for rule in RULES}
    for _ in range(80):
        line = compose(rng, rng.randint(1, 4), TOP_SHAPES)
        ran = really_run(line, stubs)
        steps = read_line(line, str(stubs.parent), table, DiskWithHome())
        assert {tuple(step.argv) for step in steps if step.program in STUBS} == ran, line
        for rule, pattern in patterns.items():
            broken = rule in {COMMANDS[argv] for argv in ran}
            assert any(matches(pattern, step) for step in steps) == broken, line
            assert not broken or cues.could_match(pattern, cues.words(line)), line
