"""Each client's folder, its row in `known.py`, its recordings and the manual agree."""

import ast
import inspect
import json
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from byheart.clients import known, parts
from byheart.clients.wire import read_event
from byheart.decision.custody import could_be_client_config
from tests.rig import DRIVERS
from tests.tools import ROOT

SOURCE = ROOT / "src/byheart"
SHARED_FOLDERS = {"installers", "transcripts"}
OPTIONAL_PARTS = {
    "transcripts": parts.Transcripts,
    "loaded": parts.Loaded,
    "memory": parts.Memory,
    "judge": parts.Judge,
    "output": parts.Output,
    "switches": parts.Switches,
    "plugin": parts.AsPlugin,
}
FOLDERS = {known.module_name(name) for name in (*known.CLIENTS, *known.WITHOUT_HOOKS)}

every_client = pytest.mark.parametrize("name", known.CLIENTS)


def module(name, part=""):
    return import_module(f"byheart.clients.{known.module_name(name)}.{part}".rstrip("."))


def assert_follows(module, protocol):
    for constant in protocol.__annotations__:
        assert hasattr(module, constant), f"{module.__name__} needs {constant}"
    for name, method in vars(protocol).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            assert hasattr(module, name), f"{module.__name__} needs {name}()"
            _self, *wanted = inspect.signature(method).parameters
            assert list(inspect.signature(getattr(module, name)).parameters) == wanted


def test_every_folder_has_a_row_and_every_row_a_folder():
    packages = {file.parent.name for file in SOURCE.glob("clients/*/*.py")}
    assert packages - SHARED_FOLDERS == FOLDERS


@every_client
def test_a_folder_has_what_its_protocols_ask_for(name):
    assert_follows(module(name), parts.Adapter)
    assert_follows(module(name, "setup"), parts.Setup)
    for part, protocol in OPTIONAL_PARTS.items():
        if known.has_part(name, part):
            assert_follows(module(name, part), protocol)


@pytest.mark.parametrize("name", known.WITHOUT_HOOKS)
def test_a_tool_without_hooks_has_a_title_and_transcripts(name):
    assert module(name).TITLE
    assert_follows(module(name, "transcripts"), parts.Transcripts)


@every_client
def test_a_row_recognises_the_payload_that_setup_tries(name):
    payload = dict(known.setup(name).INSTALLER.probe("/shop", "ls"))
    event = read_event(payload, name, {})
    assert (event.client.name, event.kind, event.action.command) == (name, "before_tool", "ls")


@every_client
def test_a_command_in_a_clients_shell_is_known_to_be_its_agents(name, monkeypatch):
    assert known.CLIENTS[name].shell_variables
    for variable in known.CLIENTS[name].shell_variables:
        with monkeypatch.context() as shell:
            shell.setenv(variable, "1")
            assert known.calling_agent() == name


class EveryVariableSet(dict):
    """An environment in which each variable that is looked up names a folder of its own."""

    def get(self, variable, default=None):
        return self.setdefault(variable, f"/moved/{variable}")


@every_client
def test_a_row_lets_the_hook_guard_the_config_wherever_it_is(name, monkeypatch):
    row, adapter, moved = known.CLIENTS[name], known.adapter(name), EveryVariableSet()
    files = [*adapter.config_files(moved, "/shop"), *adapter.config_files({"HOME": "/h"}, "/shop")]
    own_variables = set(moved) - {"HOME", "USERPROFILE", "XDG_CONFIG_HOME"}
    assert own_variables == {row.home_variable} - {""}
    for variable in own_variables:
        monkeypatch.setenv(variable, moved[variable])
    assert [file for file in files if not could_be_client_config(file)] == []
    assert row.uninstaller in ("", *adapter.PROGRAMS)


@every_client
def test_a_row_leads_to_the_clients_private_memory(name):
    if known.CLIENTS[name].memory_folder:
        assert_follows(module(name), parts.PrivateMemory)
    else:
        assert not hasattr(module(name), "is_private_memory"), "its row needs a `memory_folder`"
    if known.has_part(name, "memory"):
        folder = known.memory(name).default_folder("/shop", os.environ)
        assert known.memory_owner(os.path.join(folder, "note.md"), os.environ) == name


def test_the_parts_that_the_hook_imports_import_nothing_slow():
    modules = [module(name).__name__ for name in known.CLIENTS]
    for part in ("loaded", "memory", "output"):
        modules += [module(name, part).__name__ for name in known.names_with(part)]
    code = f"import sys; before = set(sys.modules); import {', '.join(modules)}\n"
    code += "print(*set(sys.modules) - before)"
    imported = subprocess.check_output([sys.executable, "-I", "-c", code], text=True).split()
    assert not {"re", "json", "typing", "dataclasses", "pathlib", "collections"} & set(imported)


def rows_of(title, heading):
    """Return a client's rows in the table under one heading of the manual."""
    manual = (ROOT / "docs/clients.md").read_text()
    section = manual.partition(f"# {heading}\n")[2].partition("\n#")[0]
    return [line for line in section.splitlines() if line.startswith(f"| {title} ")]


@every_client
def test_the_manual_has_the_client_and_says_whether_it_was_run(name):
    manual, title = (ROOT / "docs/clients.md").read_text(), known.title(name)
    assert f"`{name}`" in manual.partition("\n## ")[0]
    assert f"\n| {title} |" in manual.partition("## What setup writes")[2]
    checked = rows_of(title, "How each was checked")
    for table in ("How each was checked", "When rules are shown", "What the hook can do"):
        assert len(rows_of(title, table)) == len(checked) > 0, f"{title} needs a row in {table!r}"
    was_run = any(" | run" in row for row in checked)
    assert was_run == (name in DRIVERS), "a client is run if, and only if, it has a driver"
    if was_run:
        pinned = json.loads((ROOT / "tests/rig/package.json").read_text())["dependencies"]
        assert any(f" | {version} | " in row for row in checked for version in pinned.values())
        assert list(Path(__file__).with_name("payloads").glob(f"{name}/*.json")), "no recordings"


def test_no_code_outside_their_folders_imports_or_lists_the_clients():
    """`formats/` and `model/wording.py` read instruction files, which may name a client."""
    folder_import = re.compile(rf"byheart\.clients(?:\.| import .*\b)(?:{'|'.join(FOLDERS)})\b")
    spellings = [rf"\b(?:{name}|{known.title(name)})\b" for name in known.CLIENTS]
    for file in SOURCE.rglob("*.py"):
        if file.parent.name in FOLDERS or file.is_relative_to(SOURCE / "formats"):
            continue
        source = file.read_text()
        assert not folder_import.search(source), file
        if file == SOURCE / "model/wording.py":
            continue
        if file.is_relative_to(SOURCE / "clients") or not re.search("|".join(spellings), source):
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                named = [spelling for spelling in spellings if re.search(spelling, node.value)]
                assert len(named) < 2, f"{file}:{node.lineno} should take its names from known.py"
