"""A larger project or a longer line never turns a block into a silent allow."""

import json
import random

import pytest

from tests.world import put

LINES = [
    "for f in data/*; do rm $f; done",
    "rm data/*",
    "rm -rf data",
    "ls data/* | xargs rm",
    "ls data/* | while read f; do rm $f; done",
    "find data -type f -exec rm {} \\;",
    "find . -name '*.lock' -delete",
    "find . -name '*.lock' | grep -v vendor | sort | xargs -I{} rm {}",
    "rm -rf pkg",
    "rm -r pkg/*",
    "sed -i s/a/b/ pkg/*/*",
    "grep -rl pinned . | xargs sed -i s/a/b/",
    "cat keys/*",
    "for f in keys/*; do head $f; done",
    "find . -name '*.pem' -exec base64 {} +",
]
HARMLESS = ["rm data/a*", "cat keys/a*", "find . -name '*.pyc' -delete", "rm -rf node_modules"]


@pytest.fixture
def shop(world):
    world.rule("keep", keep_path=["data/prod.db"])
    world.rule("locks", read_only=["**/*.lock"])
    world.rule("keys", forbid_read=["keys/z.pem"])
    world.rule("push", forbid_command=["git push --force"])
    for name in ("data/prod.db", "pkg/zz/z.lock", "keys/z.pem"):
        put(world.project / name, "pinned\n")
    return world


def why(world, line):
    return world.run("--json", "why", line).out


def decision(world, line):
    answer = json.loads(why(world, line))
    return answer["decision"], bool(answer["warnings"])


def grow(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"a{number}").touch()


def test_a_rules_own_files_are_found_among_any_number_of_others(shop):
    for folder in ("data", "keys", "node_modules/x", "pkg/aa"):
        grow(shop.project / folder, 1_100)
    assert [line for line in LINES if decision(shop, line)[0] != "block"] == []
    assert [line for line in HARMLESS if decision(shop, line) != ("allow", False)] == []
    assert shop.shell(LINES[0]).decision == "deny"


def test_growth_never_turns_a_block_into_a_silent_allow(shop, monkeypatch):
    monkeypatch.setattr("byheart.guard.listings._MAX_LISTED_NAMES", 20)
    monkeypatch.setattr("byheart.guard.shell.interpreter._MAX_NODES", 40)
    monkeypatch.setattr("byheart.guard.shell.loose._MAX_COMMANDS", 30)
    rng = random.Random(35)
    padding = ["echo {n}", "x{n}=1", "ls data/*", "for i in 1 2 3; do true; done", "cat f{n} | wc"]
    for _ in range(80):
        folder = rng.choice(["data", "keys", "pkg", "pkg/aa", "node_modules", "."])
        grow(shop.project / folder, rng.randrange(40))
        commands = [rng.choice(padding).format(n=n) for n in range(rng.choice([0, 5, 80]))]
        commands.insert(rng.randint(0, len(commands)), rng.choice([*LINES, "git push -f"]))
        line = rng.choice(["\n", "; ", " && "]).join(commands)
        assert decision(shop, line) != ("allow", False), line


@pytest.mark.parametrize("count", [3_000, 30_000])
def test_a_command_is_found_among_thousands(shop, count):
    padding = "".join(f"echo line {number}\n" for number in range(count))
    assert decision(shop, f"{padding}git push -f\n{padding}")[0] == "block"


@pytest.mark.parametrize(
    "line",
    [
        "for n in " + " ".join(f"x{n}" for n in range(300)) + " prod.db; do rm data/$n; done",
        "printf '%s\\n' "
        + " ".join(f"x{n}" for n in range(300))
        + " prod.db | xargs -I% rm data/%",
        "f=data/prod.db; " + "".join(f"test a && f=x{n}; " for n in range(9)) + "rm $f",
        "f=data/prod.db; test a && f=x; rm 1 2 3 4 5 6 7 8 9 $f",
        f"git push -{'v' * 100}f",
    ],
    ids=["loop", "xargs", "branches", "late word", "bundle"],
)
def test_a_long_list_hides_nothing(shop, line):
    assert decision(shop, line)[0] == "block"


@pytest.mark.parametrize(
    "line",
    [
        "rm data/x{1..5000}",
        "f() { f; rm x; }; f",
        "rm x; " + "$(" * 100 + "x" + ")" * 100,
        "a=aaaaaaaa; " + "a=$a$a; " * 80 + "rm $a",
        f"a={'a' * 600}; rm ${{a%b}}",
        "rm x; if",
        "git push --x{1..2000}",
        "cat > x <<E\n" + "$a " * 30_000 + "\nE",
    ],
    ids=["braces", "recursion", "depth", "doubling", "trimming", "not bash", "uncued", "heredoc"],
)
def test_a_limit_that_is_reached_is_told_to_the_owner(shop, line):
    said = shop.shell(line)
    assert not said.decision
    assert "may not have been checked" in said.notice


def test_a_file_too_large_to_read_is_told_to_the_owner(shop, monkeypatch):
    monkeypatch.setattr("byheart.guard.texts._LARGEST", 10)
    shop.rule("text", forbid_text=["debugger"])
    put(shop.project / "large.js", "a line\n" * 3 + "debugger\n")
    assert "large.js" in why(shop, "cp large.js new.js")
    assert decision(shop, "cp large.js new.js") == ("allow", True)
