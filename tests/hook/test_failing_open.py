"""When byheart itself fails, the action goes ahead and the user is told."""

import json
import random
import shutil
import subprocess
import sys

import pytest

from byheart.machine import places
from tests.world import HOOK, put


def feed(data, command=HOOK):
    done = subprocess.run(command, input=data, capture_output=True, timeout=30)
    assert done.returncode == 0
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"", id="empty"),
        pytest.param(b'{"hook_event_name": "PreTool', id="truncated"),
        pytest.param(b"\xff\xfe\x00", id="binary"),
        pytest.param(b"[1]", id="list"),
        pytest.param(b"{}", id="no-event"),
        pytest.param(b"[" * 200_000, id="deep"),
        pytest.param(b'{"a": "' + b"x" * (16 << 20) + b'"}', id="huge"),
        pytest.param(
            b'{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": 7}}',
            id="wrong-type",
        ),
    ],
)
def test_a_bad_payload_only_warns(world, data):
    assert list(feed(data)) == ["systemMessage"]


def test_an_event_that_byheart_has_no_use_for_passes_in_silence(world):
    assert world.hook("SomethingNew").raw == {}


def test_the_verb_is_the_same_hook_and_no_argument_makes_it_fail(world):
    world.rule("yarn", forbid_command=["yarn"])
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(world.project)}
    data = json.dumps(payload | {"tool_input": {"command": "yarn"}}).encode()
    answer = feed(data, [sys.executable, "-m", "byheart", "hook", "--nonsense", "claude-code"])
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_input_that_never_ends_does_not_hang_the_agent(world):
    with subprocess.Popen(HOOK, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert "ran out of time" in json.loads(process.stdout.read())["systemMessage"]


def test_a_missing_brain_is_named_in_every_answer_and_not_made_anew(world):
    world.json("remember", "No yarn.", "--rule", "--forbid-command", "yarn")
    shutil.rmtree(world.brain)
    for said in (world.start(), world.shell("yarn"), world.shell("ls")):
        assert f"{world.brain} is missing" in said.notice
        assert not said.decision
    assert not world.brain.exists()


def test_a_newer_brain_is_not_misread(world):
    world.rule("yarn", forbid_command=["yarn"])
    put(world.brain / "byheart.toml", "format = 99\n")
    said = world.shell("yarn", unlike_why="`why` refuses such a brain")
    assert (said.decision, "Upgrade byheart" in said.notice) == ("", True)


DAMAGE = [
    "---\nforbid_command: [yarn]\nNo yarn.\n",
    "---\nforbid_command: [yarn\n---\nNo yarn.\n",
    "---\nforbid_comand: [yarn]\n---\nNo yarn.\n",
    "---\nforbid_pattern: ['(']\n---\nNo yarn.\n",
    "<<<<<<< ours\nA.\n=======\nB.\n>>>>>>> theirs\n",
    "",
    "\0\0\1\2",
]


def test_a_broken_rule_keeps_its_last_good_version_and_spares_the_others(world):
    file = world.rule("yarn", forbid_command=["yarn"])
    world.rule("bun", forbid_command=["bun"])
    world.start()
    for number, damage in enumerate(DAMAGE):
        file.write_text(damage)
        said = world.shell("yarn", session=str(number))
        assert said.decision == "deny" and "yarn.md" in said.notice, damage
        again = world.shell("bun", session=str(number))
        assert again.decision == "deny", damage
        assert again.notice.startswith("byheart: To allow") and "\n" not in again.notice, damage
    assert world.json("doctor", code=1)["problems"][0]["code"] == "broken_rule"


def test_broken_settings_keep_their_last_good_values(world):
    world.json("init", world.home / "elsewhere")
    world.rule("yarn", forbid_command=["yarn"], folder=world.home / "elsewhere")
    world.start()
    put(world.home / ".config/byheart/config.toml", "brain = ")
    said = world.shell("yarn")
    assert (said.decision, "config.toml" in said.notice) == ("deny", True)


def test_a_runaway_pattern_is_reported_and_costs_no_other_rule_its_turn(world):
    world.rule("a-runaway", forbid_pattern=[r"(a|aa|a{1,3})+\1$"])
    world.rule("debugger", forbid_text=["debugger"])
    text = "a" * 5000 + "!"
    said = world.write("a.txt", text)
    assert (said.decision, "a-runaway could not be checked" in said.notice) == ("", True)
    assert world.write("a.txt", text + " debugger").decision == "deny"


def test_damaged_or_unwritable_local_files_change_no_decision(world):
    world.rule("yarn", forbid_command=["yarn"], commands=["make"])
    world.start()
    world.shell("yarn")
    noise = random.Random(1)
    for folder in (".cache", ".local"):
        for file in filter(lambda path: path.is_file(), (world.home / folder).rglob("*")):
            data = bytearray(file.read_bytes() or b"x")
            data[noise.randrange(len(data))] ^= 0x55
            file.write_bytes(data)
    assert world.shell("yarn").decision == "deny"
    for folder in (".cache", ".local"):
        shutil.rmtree(world.home / folder)
        put(world.home / folder, "A file, so nothing can be made beneath it.")
    assert world.shell("yarn").decision == "deny"
    assert "[yarn]" in world.shell("make").context


def test_half_a_surrogate_pair_hides_nothing(world):
    world.rule("yarn", forbid_command=["yarn"], forbid_text=["debugger"])
    assert world.shell("cat \ud83d; yarn").decision == "deny"
    assert world.write("\ud83d.js", "debugger").decision == "deny"


def test_an_uninstalled_package_lets_the_action_through_with_a_warning(world):
    world.json("setup", "claude-code")
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    bare = world.home / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    for python in (bare / "bin/python", bare / "gone"):
        answer = feed(b"{}", ["sh", "-c", line.replace(sys.executable, str(python))])
        assert "byheart" in answer["systemMessage"]


@pytest.mark.parametrize("command", ["ls -la", "cd web && git push origin main | tee log"])
def test_a_call_that_matches_nothing_imports_nothing_slow(world, command):
    world.rule("a", forbid_command=["git push --force"], paths=["*.sql"], forbid_pattern=["x+y"])
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(world.project)}
    data = json.dumps(payload | {"tool_input": {"command": command}}).encode()

    listing = "lambda _: print(*set(sys.modules) - before, file=sys.stderr)"
    script = f"import os, sys; before = set(sys.modules); os._exit = {listing}; {HOOK[-1]}"
    for _ in range(3):  # The first may find the file too fresh to cache.
        done = subprocess.run([*HOOK[:-1], script], input=data, capture_output=True)
    assert done.stdout == b"{}\n"
    imported = set(done.stderr.decode().split())
    ours = {name for name in imported if name.startswith("byheart")}
    assert imported - ours <= {"__future__", "_json", "gc"}
    parts = {part for name in ours for part in name.split(".")}
    assert "candidates" in parts
    assert parts.isdisjoint(
        {"core", "jobs", "reminder", "search", "stores", "sync", "syncing", "team"}
    )
    assert ("parser" in parts) == ("tee" in command)


def test_our_folders_are_the_platforms_own(world, monkeypatch):
    import platformdirs

    for moved in (False, True):
        for variable in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME") if moved else ():
            monkeypatch.setenv(variable, str(world.home / variable))
        folders = platformdirs.PlatformDirs("byheart", appauthor=False)
        theirs = (folders.user_config_dir, folders.user_cache_dir, folders.user_state_dir)
        assert (places.config(), places.cache(), places.state()) == theirs


@pytest.mark.parametrize(
    ("tool", "arguments"), [("Bash", {"script": "ls"}), ("Write", {"uri": "a", "content": "b"})]
)
def test_a_call_whose_arguments_have_other_names_is_not_passed_in_silence(world, tool, arguments):
    world.rule("schema", read_only=["a"])
    said = world.hook("PreToolUse", tool_name=tool, tool_input=arguments)
    assert not said.decision and "No command or file was found" in said.notice
