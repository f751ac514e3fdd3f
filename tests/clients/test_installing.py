import json
import os
import re
import subprocess
import tomllib

import pytest

from byheart.clients import installing
from byheart.clients.known import config_files
from byheart.model.refusal import Failure, Refusal
from tests.rig.stand_in import StandIn

every_client = pytest.mark.parametrize("name", installing.NAMES)
SETTINGS = ".claude/settings.json"
THEIRS = {"type": "command", "command": "lint"}


class Home:
    def __init__(self, folder):
        self.path = folder / "Sam O'Neil"
        self.path.mkdir()
        self.hook = StandIn(folder)
        self.hook.answer("before_tool", "npm install", decision="block", reason="Use pnpm.")
        self.python = str(self.hook.python)
        self.environ = {"HOME": str(self.path), "PATH": ""}

    def put(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    def load(self, name):
        return json.loads((self.path / name).read_text())

    def plan(self, name, remove=False):
        return installing.plan(name, self.environ, self.python, remove)

    def setup(self, name, remove=False):
        installing.apply(self.plan(name, remove))

    def prove(self, name, command="true"):
        return installing.prove(name, self.environ, str(self.path), command)

    def problems(self, name):
        return [p.code for p in installing.inspect(name, self.environ, self.python).problems]

    def snapshot(self):
        return {
            path: (path.is_symlink(), path.stat().st_mode, path.is_file() and path.read_bytes())
            for path in self.path.rglob("*")
        }


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@every_client
def test_setup_works_is_idempotent_and_leaves_no_trace(home, name):
    assert home.python.rpartition("/")[0] in home.plan(name).diff
    assert home.snapshot() == {}

    home.setup(name)

    assert "Use pnpm." in json.dumps(home.prove(name, "npm install"))
    assert home.prove(name) == {}
    event = home.hook.events("before_tool")[-1]
    assert (event["client"]["name"], event["session"]) == (name, "byheart-setup")
    assert home.problems(name) == (["hooks_untrusted"] if name == "codex" else [])
    assert installing.found(home.environ) == [name]
    assert any(map(os.path.exists, config_files(home.environ, "/project")))
    assert (home.plan(name).changes, home.plan(name).notes) == ((), ())

    home.setup(name, remove=True)

    assert home.snapshot() == {}
    assert not installing.inspect(name, home.environ, home.python).installed


@every_client
@pytest.mark.parametrize(
    "text", [b"", b"{}", b"// later", b'\xef\xbb\xbf{\r\n\t"hooks": { }, // mine\r\n}\r\n']
)
def test_removal_restores_bytes_modes_and_links(home, name, text):
    for number, change in enumerate(home.plan(name).changes):
        if change.path.stem != "byheart":
            content = b"# mine" if change.path.suffix == ".toml" else text
            target = home.put(f"dotfiles/{number}", content)
            target.chmod(0o640)
            change.path.parent.mkdir(parents=True, exist_ok=True)
            change.path.symlink_to(target)
    before = home.snapshot()

    home.setup(name)
    assert all(home.snapshot()[path][:2] == state[:2] for path, state in before.items())
    assert home.prove(name) == {}
    home.setup(name, remove=True)

    assert home.snapshot() == before


def test_removal_keeps_what_was_added_since(home):
    home.setup("claude-code")
    settings = home.load(SETTINGS)
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    settings["permissions"]["allow"].append("Bash")
    home.put(SETTINGS, settings)

    home.setup("claude-code", remove=True)

    kept = {"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "permissions": {"allow": ["Bash"]}}
    assert home.load(SETTINGS) == kept


def test_removal_keeps_tables_that_codex_added_since(home):
    config = home.put(".codex/config.toml", b'model = "x"')
    home.setup("codex")
    added = '\n[projects."/p"]\ntrust_level = "trusted"\n'
    config.write_text(config.read_text() + added)

    home.setup("codex", remove=True)

    assert tomllib.loads(config.read_text()) == tomllib.loads(f'model = "x"{added}')


@every_client
def test_removal_without_the_receipt_still_takes_byheart_out(home, name):
    home.setup(name)
    next(home.path.rglob(".byheart-setup")).unlink()

    home.setup(name, remove=True)

    assert [p for p in home.path.rglob("*") if p.is_file() and "byheart" in p.read_text()] == []


def test_an_old_entry_is_repaired_where_it_stands_and_repeats_go(home):
    old = {"hooks": [{"type": "command", "command": "'/old bin/byheart' hook"}]}
    theirs = {"hooks": [{**THEIRS, "command": "not-byheart hook"}]}
    home.put(SETTINGS, {"hooks": {"Stop": [old, theirs, old], "PreCompact": [old]}})
    home.put(".claude.json", {"mcpServers": {"byheart": {"command": "x", "env": {"A": "1"}}}})

    home.setup("claude-code")

    hooks = home.load(SETTINGS)["hooks"]
    assert hooks["Stop"] == [hooks["PreToolUse"][0], theirs]
    assert "PreCompact" not in hooks
    assert home.load(".claude.json")["mcpServers"]["byheart"]["env"] == {"A": "1"}
    assert home.problems("claude-code") == []


@pytest.mark.parametrize(
    ("name", "file", "content", "cause"),
    [
        ("claude-code", ".claude.json", b'{\n"a": 1\n"b": 2}', "on line 3"),
        ("claude-code", SETTINGS, b"[]", "top level should be an object"),
        ("claude-code", SETTINGS, b'{"hooks": null}', "`hooks` should be an object"),
        ("claude-code", SETTINGS, b'{"hooks": {"Stop": {}}}', "`hooks.Stop` should be a list"),
        ("claude-code", SETTINGS, b"{} /* open", "end of the file"),
        ("claude-code", SETTINGS, b"[" * 5000, "nested too deeply"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", b"[open", "line 1"),
        ("codex", ".codex/config.toml", b"mcp_servers = 3", "table of tables"),
        ("opencode", ".config/opencode/plugins/byheart.js", b"// mine", "not the plugin"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_config_that_cannot_be_parsed_is_refused(home, name, file, content, cause):
    path = home.put(file, content)
    with pytest.raises(Refusal) as refusal:
        home.plan(name)
    assert str(path) in refusal.value.message
    assert cause in refusal.value.message


def test_a_file_that_changed_since_the_plan_is_not_overwritten(home):
    plan = home.plan("claude-code")
    home.put(".claude.json", {"new": 1})
    before = home.snapshot()
    with pytest.raises(Refusal, match="changed while"):
        installing.apply(plan)
    assert home.snapshot() == before


def test_a_read_only_file_fails_the_whole_setup(home):
    home.put(SETTINGS, {"model": "x"})
    home.put(".claude.json", {}).chmod(0o444)
    before = home.snapshot()
    with pytest.raises(Failure, match="read-only"):
        home.setup("claude-code")
    assert home.snapshot() == before


def test_an_unknown_client_is_refused_with_the_names(home):
    with pytest.raises(Refusal, match="claude-code, codex"):
        home.plan("claude")


def test_a_client_is_found_by_its_program(home):
    home.put("bin/gemini", b"").chmod(0o755)
    assert installing.found({**home.environ, "PATH": str(home.path / "bin")}) == ["gemini"]


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("gemini", "GEMINI_CLI_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("copilot", "COPILOT_HOME"),
        ("qwen", "QWEN_HOME"),
        ("kilo", "XDG_CONFIG_HOME"),
        ("pi", "PI_CODING_AGENT_DIR"),
    ],
)
def test_a_clients_own_variable_moves_its_config(home, tmp_path, name, variable):
    home.environ[variable] = str(tmp_path / "elsewhere")
    home.setup(name)
    assert home.snapshot() == {}
    assert home.prove(name) == {}


def test_an_existing_jsonc_or_editor_config_is_used(home):
    home.put(".config/opencode/opencode.jsonc", {})
    home.put(".config/Code/User/mcp.json", {})
    home.setup("opencode")
    home.setup("copilot")
    assert "byheart" in home.load(".config/opencode/opencode.jsonc")["mcp"]
    assert "byheart" in home.load(".config/Code/User/mcp.json")["servers"]


@every_client
def test_a_moved_interpreter_is_reported_and_repaired(home, name):
    home.setup(name)
    home.python = str(home.hook.python.rename(home.path / "python"))

    assert "interpreter_gone" in home.problems(name)
    with pytest.raises(Failure, match=r"not found|No such file"):
        home.prove(name)
    home.setup(name)
    assert home.prove(name) == {}


@pytest.mark.parametrize("status", [1, 2, 127])
def test_a_hook_that_fails_warns_and_exits_zero(home, status):
    home.setup("claude-code")
    home.hook.python.write_text(f"#!/bin/sh\necho No module named byheart >&2; exit {status}")
    line = home.load(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]

    answer = json.loads(subprocess.check_output(["/bin/sh", "-c", line]))

    assert list(answer) == ["systemMessage"]
    with pytest.raises(Failure, match="No module named byheart"):
        home.prove("claude-code")


def test_each_fault_in_a_config_is_reported(home):
    home.setup("claude-code")
    settings = home.load(SETTINGS)
    del settings["hooks"]["Stop"]
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Edit"
    home.put(SETTINGS, {**settings, "disableAllHooks": True})
    home.put(".claude.json", {})
    expected = ["hooks_missing", "entry_outdated", "server_missing", "hooks_disabled"]
    assert home.problems("claude-code") == expected

    home.put(SETTINGS, b"{")
    assert home.problems("claude-code") == ["unreadable_config"]


def test_hooks_that_are_switched_off_are_reported(home):
    home.put(".codex/config.toml", b"[features]\nhooks = false\n")
    home.put(".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    for name in ("codex", "gemini"):
        home.setup(name)
        assert home.problems(name).count("hooks_disabled") == 1


def test_codex_is_made_to_wait_for_the_server_unless_the_user_has_said_how_long(home):
    config = home.put(".codex/config.toml", b"#:schema ./schema.json\n[features]\n")
    home.setup("codex")
    assert config.read_text().startswith("#:schema ./schema.json\n")
    written = tomllib.loads(config.read_text())
    assert written["mcp_optional_startup_grace_ms"] == 15_000
    assert "BYHEART_MODEL" in written["mcp_servers"]["byheart"]["env_vars"]

    for value, low in (("= 0", False), ("= 500", True)):
        config.write_text(re.sub(r"(?<=grace_ms )= \d+", value, config.read_text()))
        assert home.plan("codex").changes == ()
        assert ("server_not_awaited" in home.problems("codex")) == low
    home.setup("codex", remove=True)
    assert tomllib.loads(config.read_text()) == {
        "mcp_optional_startup_grace_ms": 500,
        "features": {},
    }


def test_the_newest_transcript_is_dated(home):
    for number in (100, 300, 200):
        os.utime(home.put(f".claude/projects/p{number}/s.jsonl", b""), (number, number))
    assert installing.inspect("claude-code", home.environ, "").newest_transcript == 300
    assert installing.inspect("codex", home.environ, "").newest_transcript is None


def test_the_snippet_starts_the_server():
    server = json.loads(installing.snippet("/py"))["mcpServers"]["byheart"]
    assert server == {"command": "/py", "args": ["-I", "-m", "byheart", "mcp"]}
