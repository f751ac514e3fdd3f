"""`init`, `link`, `project` and `config`, and brains that are not as they should be."""

import shutil

import pytest

from byheart.machine import places
from tests.world import contents, git, put


def state_of(folder):
    """Every file and folder, with its time and bytes."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (folder, *folder.rglob("*"))
    }


@pytest.fixture
def vault(world):
    put(world.home / "vault/Boiler.md", "---\nproject: house\nkind: rule\n---\nServiced in March.")
    put(world.home / "vault/Diary/today.md", "Serviced nothing. [[Boiler]]")
    return world.home / "vault"


def test_init_makes_the_folders_once(world):
    assert world.json("init")["created"]
    assert {path.name for path in world.brain.iterdir()} == {
        *("rules", "memory", "library", "context", "proposals", "archive"),
        *(".ledger", "byheart.toml", ".gitattributes"),
    }
    before = contents(world.brain)
    assert before[".gitattributes"].startswith(b"* -text")
    assert not world.json("init")["created"] and contents(world.brain) == before


def test_the_brain_is_the_flags_then_the_variables_then_the_chosen_one(world, monkeypatch):
    chosen, variable, flag = (world.home / name for name in ("chosen", "variable", "flag"))
    world.json("init", chosen)
    world.json("remember", "One.", "--global")
    monkeypatch.setenv("BYHEART_HOME", str(variable))
    world.json("remember", "Two.", "--global")
    world.json("remember", "Three.", "--global", "--brain", flag)
    made = {path.relative_to(world.home).as_posix() for path in world.home.glob("*/memory/[a-z]*")}
    assert made == {"chosen/memory/one.md", "variable/memory/two.md", "flag/memory/three.md"}


def test_init_among_notes_nests_the_brain_and_links_the_rest(world, vault):
    world.json("link", vault / "Diary")
    before = contents(vault)
    for _ in range(2):
        assert world.json("init", vault)["path"] == str(vault / "byheart")
    world.json("remember", "Serviced the car.", "--id", "car")
    hits = [(hit["brain"], hit["id"]) for hit in world.json("recall", "serviced")["hits"]]
    assert sorted(hits) == [("personal", "car"), ("vault", "Boiler"), ("vault", "today")]
    assert contents(vault, without=("byheart/",)) == before


def test_the_vault_layout_is_searched_and_never_overwritten(world):
    world.json("init", "--layout", "vault")
    assert len(list(world.brain.glob("[0-9]0_*"))) == 10
    assert len(list((world.brain / "01_BASE").iterdir())) == 5
    assert {entry["verb"] for entry in world.json("log")["operations"]} == {"found"}
    goals = put(world.brain / "01_BASE/goals.md", "Sail to Iceland.")
    world.json("init", "--layout", "vault")
    assert goals.read_text() == "Sail to Iceland."
    assert world.json("recall", "iceland")["hits"][0]["path"] == "01_BASE/goals.md"


def test_no_verb_touches_a_linked_vault_and_nothing_in_it_binds(world, vault):
    put(vault / "rules/npm.md", "---\nforbid_command: npm\n---\nNo npm.")
    put(vault / "Huge.md", "x" * (2**20 + 1))
    before = state_of(vault)
    assert [entry["path"] for entry in world.json("link", vault)["skipped"]] == ["Huge.md"]
    assert world.json("open", "boiler")["backlinks"] == ["today"]
    assert world.json("why", "npm i")["decision"] == "allow"
    for verb in (("revise", "Boiler", "X"), ("retire", "Boiler"), ("restore", "Boiler")):
        assert world.refused(*verb)["code"] == "read_only_brain"
    world.json("exclude", vault / "Diary")
    assert [hit["id"] for hit in world.json("recall", "serviced")["hits"]] == ["Boiler"]
    for verb in ("undo", "reindex", "log", "rules", "status", "proposals"):
        world.json(verb)
    world.json("link", "--remove", "vault")
    assert world.json("recall", "serviced")["hits"] == []
    assert state_of(vault) == before


def test_a_folder_is_linked_once(world, vault):
    world.json("init")
    assert world.json("link", vault)["name"] == world.json("link", vault)["name"] == "vault"
    other = put(world.home / "work/vault/a.md", "Text.").parent
    for arguments, code in [
        ((vault / "Diary",), "already_linked"),
        ((vault, "--name", "notes"), "already_linked"),
        ((other, "--name", "repo"), "name_in_use"),
        ((world.brain / "memory",), "in_brain"),
        ((vault / "Boiler.md",), "not_a_folder"),
        (("--remove", "nothing"), "unknown_link"),
    ]:
        assert world.refused("link", *arguments)["code"] == code
    assert world.json("link", other)["name"] == "vault-2"


READS = [("recall", "x"), ("rules",), ("why", "ls"), ("log",), ("config",), ("project",)]
WRITES = [("remember", "X"), ("revise", "one", "X"), ("undo",), ("config", "gate", "strict")]


@pytest.mark.parametrize("first", [("remember", "One."), ("init",), ("project", "shop")])
def test_a_missing_brain_is_named_and_never_made_anew(world, first):
    world.json(*first)
    shutil.rmtree(world.brain)
    for read in READS:
        assert f"{world.brain} is missing" in world.json(*read)["warnings"][0]
    assert "is missing" in world.refused("open", "one")["message"]
    for write in WRITES:
        assert world.refused(*write)["code"] == "brain_missing"
    assert not world.brain.exists()
    world.json("init")
    assert world.json("remember", "X")["warnings"] == []


def test_a_missing_linked_brain_is_named(world, vault):
    world.json("link", vault)
    shutil.rmtree(vault)
    for command in (*READS, ("remember", "X")):
        assert "linked brain vault" in world.json(*command)["warnings"][0]


def test_a_brain_of_a_newer_format_is_left_alone(world):
    world.json("remember", "One.")
    put(world.brain / "byheart.toml", "format = 2\n")
    for command in (*READS[:4], *WRITES, ("init",), ("open", "one")):
        error = world.refused(*command)
        assert (error["code"], error["fix"]) == ("newer_format", "Upgrade byheart.")


def test_config_shows_each_origin_and_the_machine_wins(world):
    def setting():
        (shown,) = world.json("config", "budget.project")["settings"]
        return shown["value"], shown["origin"]

    assert setting() == (5, "default")
    file = put(world.brain / "byheart.toml", "# Mine.\nformat = 1\n")
    world.json("config", "budget.project", "8")
    assert setting() == (8, str(file)) and file.read_text().startswith("# Mine.\n")
    world.json("config", "set", "budget.project=9", "--local")
    assert setting() == (9, places.config("config.toml"))
    world.json("config", "budget.project", "--unset")
    assert setting() == (8, str(file))
    assert "budget.project" in world.refused("config", "budget.projct", "1")["fix"]
    assert world.refused("config", "budget.project", "many")["code"] == "invalid_setting"


def test_project_names_a_folder_and_can_keep_byheart_out(world):
    world.json("remember", "Use pnpm.", "--rule", "--forbid-command", "npm")
    assert world.json("project", "--off")["off"]
    assert world.json("why", "npm i")["decision"] == "allow"
    assert world.json("project", "SHOP")["project"] == "shop"
    assert world.json("why", "npm i")["decision"] == "block"
    assert "no longer apply" in world.json("project", "store")["notes"][0]
    assert world.refused("project", "global")["code"] == "invalid_scope"


@pytest.mark.parametrize(
    ("file", "nests"), [("archive/old.md", True), ("a/b.MARKDOWN", True), ("rules/x.md", False)]
)
def test_init_tells_notes_from_a_brain_made_by_hand(world, file, nests):
    put(world.home / "mine" / file, "Words.")
    assert world.json("init", world.home / "mine")["path"].endswith("byheart") == nests


def test_a_setting_is_read_back_as_it_was_set_or_refused_with_the_cause(world):
    assert world.json("config", "profiles.Review.memory", "none")["settings"][0]["value"] == "none"
    folder = put(world.project / "mine/tokenizer.json", "{}").parent
    assert world.json("config", "model", "./mine")["settings"][0]["value"] == str(folder)
    put(world.brain / "byheart.toml", "budget = 3\n")
    assert "table" in world.refused("config", "budget.project", "3")["message"]


def test_a_read_makes_no_brain_of_a_folder_of_notes(world):
    folder = put(world.home / "notes/Idea.md", "Mine.").parent
    for arguments in (["log"], ["open", "Idea"], ["recall", "mine"]):
        world.json("--brain", folder, *arguments)
    assert [file.name for file in folder.iterdir()] == ["Idea.md"]


def test_items_that_a_new_name_leaves_behind_are_mentioned(world):
    draft = world.clone("draft")
    world.json("remember", "A lesson.", cwd=draft)
    git(draft, "remote", "add", "origin", "git@example.com:acme/blog.git")
    assert "`byheart project draft`" in world.json("project", cwd=draft)["notes"][0]
    assert not world.json("project", "draft", cwd=draft)["notes"]
    assert "no longer apply" in world.json("project", "site", cwd=draft)["notes"][0]
