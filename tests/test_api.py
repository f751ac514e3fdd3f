"""The Python API, and the docs that describe the public names."""

import inspect
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

import byheart
from byheart.brain import Where
from byheart.model import layout
from byheart.model.item import FIELDS
from byheart.model.scope import PRIORITIES
from byheart.server.mcp import schemas
from tests.docs import keywords
from tests.world import contents, put

DOCS = Path(__file__).parent.parent / "docs/reference"


def test_the_typed_keywords_are_the_declared_fields():
    assert keywords.MODULE.read_text() == keywords.source(), "python -m tests.docs.reference"
    assert Where.__annotations__.keys() == PRIORITIES.keys() - {"paths", "subtree"} | {
        "address",
        "branch",
    }


def test_every_public_name_loads_and_importing_the_package_loads_only_its_version():
    assert all(getattr(byheart, name) for name in byheart.__all__)
    script = "import sys, byheart; print([m for m in sys.modules if m.startswith('byheart.')])"
    loaded = subprocess.check_output([sys.executable, "-I", "-c", script], text=True)
    assert loaded == "['byheart.model']\n"


def test_an_item_is_written_read_changed_and_taken_back(world):
    with byheart.open(world.home / "other", cwd=world.project) as brain:
        made = brain.remember("Deploys are on Tuesdays.", tags="ops", created=date(2026, 1, 2))
        item = brain.get(made.id)
        assert (item.tags, item.project, item.created) == (("ops",), "shop", "2026-01-02")
        brain.revise(made.id, "Deploys are on Fridays.", unset="tags", version=item.version)
        with pytest.raises(byheart.Refusal) as raised:
            brain.revise(made.id, "Never.", version=item.version)
        assert raised.value.code == "stale_version"
        assert [hit.text for hit in brain.recall("deploys")] == ["Deploys are on Fridays."]
        brain.retire(made.id)
        assert not brain.recall("deploys")
        brain.undo()
        assert brain.recall("deploys")[0].id == made.id
    assert not world.brain.exists()


def test_an_open_brain_sees_a_file_saved_a_moment_ago(world):
    with byheart.open() as brain:
        brain.remember("Anything.")
        assert brain.why("npm i").decision == "allow"
        world.rule("pnpm", "Use pnpm.", forbid_command="npm")
        assert brain.why("npm i").decision == "block"
        assert (
            [rule.id for rule in brain.rules()] == [h.id for h in brain.recall("pnpm")] == ["pnpm"]
        )


def test_a_mistyped_keyword_is_never_ignored(world):
    with byheart.open() as brain:
        with pytest.raises(byheart.Refusal, match="Use `forbid_command`"):
            brain.remember("Use pnpm.", kind="rule", forbid_comand="npm")
        with pytest.raises(TypeError, match="projet"):
            brain.recall("pnpm", projet="shop")


def test_with_nobody_watching_the_api_only_proposes(world, monkeypatch):
    with byheart.open() as brain:
        id = brain.remember("Kept.").id
        before = contents(world.brain)
        monkeypatch.setenv("CI", "true")
        written = [
            brain.remember("New."),
            brain.revise(id, "Changed."),
            brain.retire(id),
            brain.undo(),
        ]
        brain.import_files(put(world.project / "AGENTS.md", "- Always sign commits.\n"))
    assert {each.status for each in written} == {"proposed"}
    assert contents(world.brain, without=(".ledger", "proposals")) == before


def test_the_python_page_runs_and_names_everything_public(world):
    page = (DOCS / "python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    methods = [name for name, _ in inspect.getmembers(byheart.Brain) if name[0] != "_"]
    assert [name for name in (*byheart.__all__, *methods) if f"`{name}" not in page] == []


def test_the_format_page_has_every_field_choice_and_folder():
    page = (DOCS / "format.md").read_text()
    section = page.partition("\n## Fields")[2].partition("\n## ")[0]
    rows = {
        name: rest
        for names, rest in re.findall(r"^\| (`[^|]+`) \|(.*)$", section, re.MULTILINE)
        for name in re.findall(r"\w+", names)
    }
    assert rows.keys() == FIELDS.keys()
    for name, field in FIELDS.items():
        assert rows[name].startswith(" list") == field.is_list, name
        has_a_meaning_here = rows[name].count("|") > 1
        meaning = rows[name] if has_a_meaning_here else (DOCS / "rules.md").read_text()
        assert has_a_meaning_here or f"`{name}" in meaning, name
        assert all(choice in meaning for choice in field.choices), name
    assert all(f"{folder}/" in page for folder in layout.FOLDERS)
    assert f"format = {layout.FORMAT}" in page


def test_the_mcp_page_has_every_tool():
    page = (DOCS / "mcp.md").read_text()
    assert all(f"| `{name}` |" in page for name in schemas.TOOLS)
