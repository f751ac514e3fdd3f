"""What sets Kilo apart from OpenCode, from recorded payloads and files."""

import json
import os
import subprocess
import sys

import pytest

from byheart.clients import installing, known
from byheart.clients.transcripts import table
from tests.jobs.learn import histories
from tests.tools import node_folder
from tests.world import put

CONFIG = ".config/kilo/kilo.json"


def set_up(remove=False):
    installing.apply(installing.plan("kilo", os.environ, "/bin/sh", remove))


def test_setup_before_kilos_first_start_does_not_get_every_command_allowed(world):
    for _ in range(2):
        set_up()
        assert json.loads((world.home / CONFIG).read_text())["permission"] == {"bash": {}}
    mark = put(world.home / ".config/kilo/.bash-permission-migrated", "")
    set_up(remove=True)
    assert list(mark.parent.iterdir()) == [mark]


@pytest.mark.parametrize(
    ("name", "text"),
    [(".bash-permission-migrated", ""), ("opencode.jsonc", '{"permission": "ask"} // Mine.')],
)
def test_setup_leaves_the_permissions_of_a_kilo_in_use_alone(world, name, text):
    put((world.home / CONFIG).with_name(name), text)
    set_up()
    assert "permission" not in json.loads((world.home / CONFIG).read_text())


def test_its_own_variable_switches_its_plugins_off(world):
    set_up()
    for variable, codes in (("OPENCODE_PURE", []), ("KILO_PURE", ["hooks_disabled"])):
        report = installing.inspect("kilo", os.environ | {variable: "1"}, "/bin/sh")
        assert [problem.code for problem in report.problems] == codes


def test_the_plugin_that_it_shares_with_opencode_shows_why_the_hook_failed(world):
    installing.apply(installing.plan("kilo", os.environ, sys.executable))
    script = (world.home / ".config/kilo/plugins/byheart.js").rename(world.home / "byheart.mjs")
    call = f"""
        const {{ Byheart }} = await import({json.dumps(script.as_uri())});
        const client = {{ tui: {{ showToast: ({{ body }}) => console.log(body.message) }} }};
        const plugin = await Byheart({{ client, directory: "/" }});
        await plugin["tool.execute.before"]({{ tool: 3, sessionID: "one" }}, {{}});
    """
    node = [node_folder() / "node", "--input-type=module", "-e", call]
    assert "could not check this" in subprocess.check_output(node, text=True)


def test_deleting_its_plugin_needs_the_owner(world):
    set_up()
    assert "needs the owner's approval" in world.shell("rm -r ~/.config/kilo/plugins").reason


def test_its_shell_is_not_taken_for_opencodes(monkeypatch):
    monkeypatch.setenv("OPENCODE", "1")
    monkeypatch.setenv("KILO_PID", "1")
    assert known.calling_agent() == "kilo"


def test_a_database_that_is_named_is_told_from_opencodes(world):
    for writer in (histories.kilo, histories.opencode):
        file = writer(world.home, world.project, "Hello.")
        assert table.transcript(file).format.name == writer.__name__


def test_the_instruction_files_that_it_loads(world):
    loaded = ["AGENTS.md", ".kilo/rules/a.md", ".kilocode/rules/a.md"]
    loaded += ["../.kilo/rules/a.md", "../.config/kilo/AGENTS.md"]
    for name in (*loaded, "CLAUDE.md", ".kilo/rules/deep/a.md", "../.claude/CLAUDE.md"):
        put(world.project / name, name)
    root = str(world.project)
    assert set(known.instruction_texts("kilo", root, root, os.environ)) == set(loaded)
