import marshal
import tomllib
from pathlib import Path

import pytest
import tomlkit

from byheart.guard.shell import cues
from byheart.guard.shell.patterns import compile_pattern
from byheart.guard.shell.reading import matches, moments, read_line
from byheart.guard.shell.spellings import spellings
from byheart.guard.shell.table import load_table
from byheart.model.refusal import Refusal
from tests.guard.shell.homes import DiskWithHome

MANUAL = (Path(__file__).parents[3] / "docs/reference/shell.md").read_text()


def blocks(rule, line, table):
    pattern = compile_pattern(rule, table)
    steps = read_line(line, "/shop", table, DiskWithHome())
    return cues.could_match(pattern, cues.words(line)) and any(matches(pattern, s) for s in steps)


def test_one_line_adds_a_wrapper(table):
    assert not blocks("git commit", "rtk git commit -m wip", table)
    extended = load_table({"wrappers": ["rtk", "box run"]})
    assert blocks("git commit", "rtk git commit -m wip", extended)
    assert blocks("git commit", "box run -- git commit", extended)
    assert not blocks("git commit", "rtk git status", extended)
    assert not blocks("git commit", "box show git commit", extended)


def test_the_settings_in_the_manual_do_what_it_says():
    settings = tomlkit.parse(MANUAL.split("```toml")[1].split("```")[0])["shell"]
    table = marshal.loads(marshal.dumps(load_table(settings)))
    assert blocks("acme deploy --force", "acmectl -e prod ship -f", table)
    assert not blocks("acme deploy", "acme -e deploy status", table)
    assert blocks("git checkout -f", "git co --force x", table)
    assert blocks("git push --force", "git push -f", table)
    assert moments(read_line("acme ship", "/", table, DiskWithHome())[0], table) == {"deploy"}


def test_the_manual_explains_every_key_of_the_built_in_table():
    source = Path(cues.__file__).with_name("tools.toml").read_text()
    keys = {key for tool in tomllib.loads(source)["tools"].values() for key in tool}
    assert [key for key in keys if f"`{key}`" not in MANUAL] == []


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"wrapers": ["rtk"]}, "Did you mean wrappers?"),
        ({"wrappers": "rtk"}, "a list of strings"),
        ({"wrappers": [""]}, "not the name of a program"),
        ({"tools": {"acme": 1}}, "shell.tools.acme"),
        ({"tools": {"acme": {"options": "force"}}}, "'force'"),
        ({"tools": {"acme": {"commands": {"a": ["-f"]}}}}, "shell.tools.acme.commands.a"),
        ({"tools": {"acme": {"aliases": {"a": ""}}}}, "shell.tools.acme.aliases"),
        ({"moments": {"lunch": ["eat"]}}, "lunch"),
        ({"moments": {"deploy": ["a && b"]}}, "more than one command"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(settings, named):
    with pytest.raises(Refusal) as refusal:
        load_table(settings)
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "  ",
        "# note",
        "--force",
        "a && b",
        "a; b",
        "echo 'x",
        "a > b",
        "A=1",
        "$X y",
        "^rm.*",
        "*",
    ],
)
def test_a_value_that_is_no_command_is_refused(text, table):
    with pytest.raises(Refusal) as refusal:
        compile_pattern(text, table)
    assert refusal.value.code == "bad_command"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("npm install", "also npm i, npm add"),
        ("git push --force", "also git push -f, git push +REF"),
        ("rm -rf", "rm --recursive --force"),
        ("git branch -D", "git branch --delete --force"),
        ("npx tsc", "only under npx"),
        ("pip install", "pip3 install"),
        ("docker compose down", "docker-compose down"),
        ("npx prisma migrate reset", "under any runner"),
        ("acme db reset", "not an alias of a subcommand"),
    ],
)
def test_spellings_are_told_in_one_line(text, said, table):
    assert said in spellings(text, table)
    assert "\n" not in spellings(text, table)
