"""`byheart enforce`, and its offers in other commands."""

import io
import shlex

import click
import pytest

from byheart.cli.command import Run
from tests.jobs.learn.histories import Ran, say
from tests.world import put

PAGE = """\
# Rules

- Never run `git stash`.
- Never run `find` from `/`.
- Commit messages must say why.
- Always keep functions small.
"""


def ids(report, name):
    return [entry["id"] for entry in report[name]]


def decision(world, line):
    return world.json("why", line)["decision"]


@pytest.fixture
def imported(world):
    put(world.project / "CLAUDE.md", PAGE)
    world.json("import")
    return world


@pytest.fixture
def type_in(monkeypatch):
    def type_in(*answers):
        monkeypatch.setattr(Run, "is_interactive", property(lambda run: not run.json))
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in answers)))

    return type_in


def test_yes_takes_the_sure_ones_in_one_operation(imported):
    world = imported
    for preview in (world.json("enforce", "--dry-run", "--yes"), world.json("enforce")):
        assert (preview["status"], preview["coverage"]["listed"]) == ("preview", 4)
    report = world.json("enforce", "--yes")
    fields = [
        [entry["fields"] for entry in report[n]] for n in ("enforced", "unsure", "shown_only")
    ]
    assert fields == [
        [{"forbid_command": ["git stash"]}],
        [{"forbid_command": ["find"]}],
        [{"moments": ["commit"], "standing": False}],
    ]
    assert world.json("status")["coverage"] == {"enforced": 1, "shown": 1, "listed": 2}
    assert (world.shell("git stash").decision, decision(world, "find .")) == ("deny", "allow")
    assert world.json("enforce", "--yes")["status"] == "unchanged"
    world.json("import")
    assert decision(world, "git stash") == "block"
    world.json("undo")
    assert world.json("status")["coverage"] == {"enforced": 0, "shown": 0, "listed": 4}


def test_a_no_is_remembered_until_the_rule_is_named(imported, type_in):
    type_in("n", "s", "y")
    assert imported.run("enforce").code == 0
    report = imported.json("enforce")
    assert (ids(report, "enforced"), len(report["unsure"])) == ([], 1)
    assert report["coverage"]["shown"] == 1
    assert len(imported.json("enforce", "never-run-git-stash")["enforced"]) == 1


@pytest.mark.parametrize("answers", [("y", "q"), ("y",)], ids=["quit", "end of input"])
def test_stopping_part_way_keeps_the_answers_given(imported, type_in, answers):
    type_in(*answers)
    out = imported.run("enforce").out
    assert "Added 1 check and 0 triggers" in out and "asks about 1 more check" in out
    assert decision(imported, "git stash") == "block"


def test_the_command_to_try_is_one_that_the_rule_names(world):
    world.rule("a", "Always use `uv` instead of `pip`.", project="shop")
    assert "`byheart why 'pip install'`" in world.run("enforce", "--yes").out
    assert decision(world, "pip install") == "block"


def test_undoing_a_run_speaks_of_no_single_rule(imported):
    imported.json("enforce", "--yes")
    undone = imported.json("undo")
    assert (undone["path"], undone["effect"]) == ("", "")


def test_an_edit_is_tried_before_it_is_taken(imported, type_in, monkeypatch):
    edits = iter(["[", "forbid_comand: x", "forbid_command: [find /]\nmust_allow: [find .]"])
    opened = []
    monkeypatch.setattr(click, "edit", lambda text, **_: opened.append(text) or next(edits))
    type_in("s", "e", "e", "e", "y", "s")
    out = imported.run("enforce").out
    assert "not valid YAML" in out and "no field `forbid_comand`" in out
    assert opened == ["forbid_command:\n- find\n", "[", "forbid_comand: x"]
    assert (decision(imported, "find / -name x"), decision(imported, "find .")) == (
        "block",
        "allow",
    )


def test_an_agent_only_proposes_and_only_once(imported, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert imported.json("enforce", "--yes")["status"] == "proposed"
    imported.json("enforce", "--yes")
    monkeypatch.delenv("CLAUDECODE")
    assert decision(imported, "git stash") == "allow"
    waiting = imported.json("proposals")["proposals"]
    assert len(waiting) == 2
    for proposal in waiting:
        imported.json("confirm", proposal["id"])
    assert decision(imported, "git stash") == "block"


def test_the_owners_answer_settles_an_agents_proposal(imported, monkeypatch):
    def as_agent():
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDECODE", "1")
            return imported.json("enforce")

    as_agent()
    imported.json("reject", "revise-never-run-git-stash")
    report = as_agent()
    assert (ids(report, "enforced"), len(report["shown_only"])) == ([], 1)
    imported.json("enforce", "--yes")
    assert imported.json("proposals")["proposals"] == []
    imported.json("undo")
    assert len(imported.json("proposals")["proposals"]) == 1


def test_import_tells_of_a_reworded_rule_that_has_outgrown_its_check(imported):
    imported.json("enforce", "--yes")

    def notes(words):
        put(imported.project / "CLAUDE.md", PAGE.replace("`git stash`", words))
        return imported.json("import")["notes"]

    assert notes("`git stash`, ever") == []
    [note] = notes("`git stash` or `git gc`")
    imported.json(*shlex.split(note.partition(": byheart ")[2]))
    assert [decision(imported, line) for line in ("git stash", "git gc")] == ["block", "block"]


@pytest.mark.parametrize(
    ("file", "text", "is_sure"),
    [
        ("AGENTS.md", "To update:\n\n```sh\ngit stash && git pull\n```", False),
        ("AGENTS.md", "Run `git stash -u` before you switch.", False),
        ("Makefile", "update:\n\t@git stash\n", False),
        (".github/workflows/ci.yml", "steps:\n  - run: git stash\n", False),
        ("package.json", '{"scripts": {"up": "git stash"}}', False),
        ("AGENTS.md", "```sh\n# Wrong\ngit stash\n# Right\ngit commit\n```", True),
        ("AGENTS.md", "## Don't\n\n- Run `git stash`", True),
        ("package.json", "[", True),
    ],
)
def test_a_check_that_stops_what_the_project_prescribes_is_unsure(imported, file, text, is_sure):
    put(imported.project / file, text)
    report = imported.json("enforce", "never-run-git-stash")
    [entry] = report["enforced" if is_sure else "unsure"]
    assert is_sure or file in entry["doubts"][0]


def test_the_tree_and_past_conversations_are_evidence(world):
    for number in range(6):
        put(world.project / f"web/gen/{number}.ts", "oldFetch(1)")
    say(world, "Update it.", Ran("git stash"))
    world.rule("a", "Never call `oldFetch()`.", project="shop")
    world.rule("b", "Do not edit `gen/`.", project="shop")
    world.rule("c", "Never run `git stash`.", project="shop")
    report = world.json("enforce")
    assert "Already in 6 files" in report["unsure"][0]["doubts"][0]
    generated, stash = report["enforced"]
    assert generated["fields"]["read_only"] == ["**/gen/**"]
    assert "Would have fired at 1 of 1 past action, such as `git stash`." in stash["evidence"]


def test_a_recipe_fills_itself_in_from_the_project(world):
    put(world.project / "go.mod", "module shop")
    world.rule("a", "Always run the tests before committing.", project="shop")
    [entry] = world.json("enforce")["enforced"]
    assert (entry["source"], entry["fields"]["pass_first"]) == ("tests-pass-first", ["go test"])


def test_only_a_rule_without_a_check_can_be_named(world):
    world.rule("a", forbid_command=["yarn"])
    world.json("remember", "The sky is blue.", "--id", "sky")
    codes = [world.refused("enforce", id)["code"] for id in ("a", "sky", "none")]
    assert codes == ["has_check", "not_a_rule", "unknown_item"]


def test_import_ends_by_offering_it_and_with_the_three_numbers(world, type_in):
    put(world.project / "CLAUDE.md", PAGE)
    *_, offer, numbers = world.run("import").out.splitlines()
    assert "`byheart enforce`" in offer and "0 enforced, 0 shown at their moment, 4" in numbers
    type_in("y", "y", "s", "y")
    assert world.run("import").out.endswith("1 enforced, 1 shown at their moment, 2 only listed.\n")


def test_setup_with_yes_names_it_and_does_not_run_it(world):
    put(world.project / "CLAUDE.md", PAGE)
    *_, offer, numbers = world.json("setup", "claude-code", "--yes")["notes"]
    assert "`byheart enforce`" in offer and "0 enforced" in numbers


def test_remember_with_enforce_is_one_operation(world):
    world.json("remember", "Kept.")
    written = world.json("remember", "Never run `git stash`.", "--enforce")
    assert decision(world, "git stash") == "block"
    assert [entry["op"] for entry in world.json("log", written["id"])["operations"]] == [
        written["op"]
    ]
    world.json("undo")
    assert world.json("rules", "--all")["rules"] == []

    waiting = world.json("remember", "Never run `git stash`.", "--enforce", "--repo", "--propose")
    world.json("confirm", waiting["id"])
    assert decision(world, "git stash") == "block"
    assert "no check" in world.json("remember", "Be kind.", "--enforce")["notes"][0]


def test_remember_offers_a_sure_check_and_takes_it_when_told(world, type_in):
    notes = world.json("remember", "Never run `git stash`.", "--rule")["notes"]
    assert "--forbid-command 'git stash'" in notes[0]
    assert decision(world, "git stash") == "allow"
    assert "Blocks `yarn`" in world.json("remember", "Don't use yarn.", "--enforce")["effect"]
    world.json("remember", "Never run `find` from `/`.", "--rule", "--enforce")
    type_in("y")
    world.run("remember", "Avoid mistakes: never run `make clean`.", "--rule")
    lines = ("yarn", "find .", "make clean")
    assert [decision(world, line) for line in lines] == ["block", "allow", "block"]
