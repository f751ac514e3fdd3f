"""What all verbs share, and `why`."""

import io
import json
import shlex
import sys

import pytest

from byheart.model.item import FIELDS
from tests.world import put

ODD_WORDS = ["", " ", "\udcff", "a\nb", "..", "/", "*", '"', "a:b", "x" * 5000, "\x1b[2J", "%s {}"]
SLOTS = [
    *("remember _", "remember X --id _", "remember X --tag _", "remember X --project _"),
    *("remember X --reason _", "remember X --rule --forbid-command _", "remember _ --key _"),
    *("remember X --rule --path _", "remember X --created _", "remember X --supersedes _"),
    *("shelve X --shelf _", "revise _ X", "revise one --unset _", "revise one X --version _"),
    *("retire _", "exclude _", "undo _", "log _", "open _", "open one --project _", "recall _"),
    *("recall one --realm _", "recall one --collection _", "recall one --project _", "why _"),
    *("why --path _", "rules --path _", "config _", "config model _", "link --remove _"),
]


def test_odd_arguments_are_answered_or_refused_and_never_crash(world):
    world.json("remember", "One.", "--id", "one")
    for number, slot in enumerate(SLOTS):
        for word in ODD_WORDS:
            arguments = [
                {"_": word, "X": f"Text {number}."}.get(part, part) for part in slot.split()
            ]
            ran = world.run(*arguments)
            assert ran.code in (0, 2), (slot, word[:20], ran.err[:300])
            assert "\x1b" not in ran.out + ran.err


def test_every_field_is_a_flag(world):
    for verb in ("remember", "revise"):
        words = world.run(verb, "--help").out.replace(",", " ").split()
        for name, field in FIELDS.items():
            flag = f"--{name.replace('_', '-')}"
            singular = flag.replace("branches", "branch").removesuffix("s")
            assert (singular if field.is_list else flag) in words


def test_a_list_flag_takes_commas_and_json(world):
    world.json("remember", "One.", "--tag", "a, b", "--tag", '["c", "d"]')
    assert world.json("open", "one")["tags"] == ["a", "b", "c", "d"]


def test_a_write_answers_with_its_keys_and_a_person_reads_the_same(world):
    written = world.json("remember", "One.")
    assert written.keys() >= {"id", "kind", "op", "seq", "path", "status", "brain"}
    assert world.json("remember", "Two.")["seq"] == written["seq"] + 1
    for command, shown in {
        "recall one": "personal:memory/shop/one.md",
        "open one": "project  shop",
        "log one": written["op"],
        f"log {written['op']}": "+One.",
        "log --blocked": "Nothing has been stopped",
        "retire one": "Retired one",
    }.items():
        assert shown in world.run(*command.split()).out


def test_a_mistake_in_usage_is_a_refusal_in_json_too(world):
    assert world.refused("remember", "--nonsense")["code"] == "usage"
    assert "remember" in world.refused("remembre")["fix"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_standard_input_is_taken_whole_or_refused(world, monkeypatch, codec):
    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(codec))))
        return json.loads(world.run("remember", "-", "--id", "piped", "--json").out)

    assert piped("x" * 2**20 + "x")["error"]["code"] == "too_large"
    piped("Café.\r\n\r\nMore.\r\n")
    assert world.json("open", "piped")["text"] == "Café.\n\nMore."


def test_why_gives_the_decision_and_each_near_miss(world):
    world.rule("force", forbid_command="git push --force")
    world.rule("blog", forbid_command="git push", project="blog")
    world.rule("off", forbid_command="git push", enabled=False)
    world.rule("shown", moments="push")
    world.rule("clean", forbid_command="rm -rf", except_commands="rm -rf dist", action="ask")
    world.rule("debug", forbid_text="debugger", paths="src/**")
    world.rule("licence", keep_text="MIT", paths="LICENSE")
    world.rule("env", forbid_read=".env")
    put(world.project / "LICENSE", "MIT")

    def why(command):
        answer = world.json("why", *shlex.split(command))
        effects = {rule["id"]: rule["effect"] for rule in answer["rules"]}
        return answer["decision"], effects, {r["id"]: r["cause"] for r in answer["near_misses"]}

    assert why("'git push -f'")[:2] == ("block", {"force": "block", "shown": "show"})
    decision, _, misses = why("'git push'")
    assert (decision, misses["blog"]) == ("allow", "it holds only for project blog")
    assert (misses["off"], misses["force"]) == (
        "it is disabled",
        "the line does not run `git push --force`",
    )
    assert why("'rm -rf src'")[0] == "ask"
    assert why("'rm -rf dist'")[2]["clean"] == "the command is in its except_commands"
    assert why("--path src/a.js --text debugger")[0] == "block"
    assert why("--path a.js --text debugger")[2]["debug"] == "the file is outside its paths"
    assert why("--path LICENSE --old MIT --text GPL")[0] == "block"
    assert why("--path .env --read")[0] == "block"
    assert world.refused("why")["code"] == "invalid_action"


def test_text_that_the_shell_split_or_that_looks_like_a_flag_gets_its_fix(world):
    assert "quotes" in world.refused("remember", "Use", "tabs")["fix"]
    assert "after `--`" in world.refused("remember", "- a bullet")["fix"]
    assert world.json("remember", "--", "- a bullet")["id"] == "a-bullet"
