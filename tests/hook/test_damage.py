"""No damage to a state, cache or ledger file turns a block into a silent allow."""

import builtins
import errno
import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from byheart import hook
from byheart.guard.checks import forbid_text
from byheart.hook import actions, deadline
from byheart.hook.call import Call
from byheart.machine import conversation, signals, stash
from tests.world import HookAnswer, git, put

HOLD = """
import os, sys
os.lockf(os.open(sys.argv[1], os.O_RDWR), os.F_LOCK, 0)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def in_process(monkeypatch):
    monkeypatch.setattr(deadline, "set_to", lambda seconds: None)
    monkeypatch.setattr(conversation, "_SECONDS_FOR_LOCK", 0.02)


def shell(world, command):
    """The hook's answer, in this process."""
    payload = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(world.project)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}}
    return HookAnswer(hook._reply(json.dumps(payload).encode(), "claude-code"))


@pytest.fixture
def busy(world):
    """A conversation with an untested edit, under rules that depend on every kind of state."""
    world.json("project", "store")
    world.json("remember", "No force.", "--rule", "--global", "--forbid-command", "git push -f")
    world.rule("yarn", project="store", forbid_command=["yarn"])
    world.rule("tests", moments=["commit"], run_first=["pytest"])
    world.rule("bun", skill="deploy", forbid_command=["bun"])
    world.rule("npm", folder=world.project / ".byheart", forbid_command=["npm"])
    world.json("trust")
    signals.waive(str(world.brain), "personal:another", time.time() + 600)
    world.start()
    world.tool("Skill", {"skill": "deploy"})
    shell(world, "echo 1 > a.py; pytest; echo 2 > a.py")
    said = shell(world, "git commit -m x")
    assert said.decision == "deny"
    assert said.notice.startswith("byheart: To allow") and "\n" not in said.notice
    return world


def conversation_file(world, name):
    (folder,) = (world.home / ".local/state/byheart/conversations").iterdir()
    return folder / name


@contextmanager
def locked(file):
    command = [sys.executable, "-IS", "-c", HOLD, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield


@contextmanager
def failing(prefix, code, modes="rwa"):
    """Opening these files fails, which permissions cannot bring about for root."""
    real_open = builtins.open

    def fake_open(path, mode="r", *arguments, **options):
        if str(path).startswith(str(prefix)) and mode[0] in modes:
            raise OSError(code, os.strerror(code), str(path))
        return real_open(path, mode, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builtins, "open", fake_open)
        yield


@contextmanager
def damaged(file, how, chance):
    data = bytearray(file.read_bytes() or b"x")
    at = chance.randrange(len(data))
    if how == "locked":
        with locked(file):
            yield
        return
    if how == "unreadable":
        with failing(file, errno.EACCES):
            yield
        return
    if how == "cut short":
        file.write_bytes(data[:at])
    elif how == "cut at a line":
        file.write_bytes(data[: data.rfind(b"\n", 0, -1) + 1])
    elif how == "garbage":
        file.write_bytes(chance.randbytes(60) + b"\n")
    elif how == "flipped":
        data[at] ^= 1 << chance.randrange(8)
        file.write_bytes(data)
    elif how == "wrong types" and stash.load(str(file)) is not None:
        stash.save(str(file), chance.choice([7, ["a"], {"": 7}, {"": {"skills": 7}}]))
    elif how == "wrong types":
        file.write_text('[1, null, "a"]\n{"at": null, "what": 1, "refs": 2, "id": null}\n')
    elif how == "empty":
        file.write_bytes(b"")
    else:
        file.unlink()
        file.mkdir()
    yield


@pytest.mark.parametrize(
    "how",
    "cut short,cut at a line,garbage,flipped,wrong types,empty,folder,locked,unreadable".split(","),
)
def test_no_damaged_file_turns_a_block_into_a_silent_allow(busy, how, tmp_path):
    folders = [busy.home / ".cache", busy.home / ".local", busy.brain / ".ledger"]
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())
    for folder in folders:
        shutil.copytree(folder, tmp_path / folder.name)
    assert {"deeds", "windows", "lock", "projects.tsv", "personal.rules"} <= {f.name for f in files}
    chance = random.Random(how)
    for file in files:
        with damaged(file, how, chance):
            notices = ""
            for command in ("bun i", "yarn", "git commit -m x", "npm i", "git commit; git push -f"):
                said = shell(busy, command)
                notices += said.notice
                assert said.decision == "deny" or notices, (file, command)
                needs_no_state = command in ("npm i", "git commit; git push -f")
                assert said.decision == "deny" or not needs_no_state, (file, command)
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / folder.name, folder)


def problems(world):
    return {p["code"]: p["message"] for p in world.json("doctor", code=1)["problems"]}


def test_a_torn_line_is_skipped_and_named_and_spoils_no_later_line(busy):
    shell(busy, "pytest")
    record = conversation_file(busy, "deeds")
    record.write_bytes(record.read_bytes() + b'["edited", "/sh')
    shell(busy, "echo 3 > a.py")
    said = shell(busy, "git commit -m x")
    assert said.decision == "deny" and f"of {record} is damaged" in said.notice
    assert str(record) in problems(busy)["state_damaged"]


def test_state_that_is_deleted_whole_is_announced_once(busy):
    shutil.rmtree(busy.home / ".local/state/byheart")
    assert "was deleted. Checks such as `run_first`" in shell(busy, "git commit -m x").notice
    assert "was deleted" not in shell(busy, "git commit -m x").notice


def test_a_held_lock_is_named_and_not_waited_for(busy):
    lock = conversation_file(busy, "lock")
    with locked(lock):
        said = busy.shell("git commit && git push --force")
        assert said.decision == "deny" and str(lock) in said.notice
        assert str(lock) in problems(busy)["state_damaged"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_state_folder_that_cannot_be_written_is_announced(busy, code):
    with failing(busy.home / ".local", code, modes="wa"):
        assert "`run_first`, are off" in shell(busy, "ls").notice
        assert shell(busy, "yarn").decision == "deny"
        assert "run_first" in problems(busy)["state_unwritable"]
    assert busy.json("doctor")["ok"]


@pytest.mark.parametrize("line", ["acme/shop", "acme/shop\t", "acme/shop\tst"])
def test_a_cut_line_of_the_register_neither_renames_a_project_nor_turns_it_off(busy, line):
    register = busy.brain / ".ledger/projects.tsv"
    put(register, register.read_text() + line)
    said = shell(busy, "yarn")
    assert said.decision == "deny" and "projects.tsv is damaged" in said.notice
    assert "projects.tsv" in problems(busy)["register_damaged"]
    busy.json("project", "store")
    assert busy.json("doctor")["ok"]


@pytest.mark.parametrize(
    "change", [{"id": None}, {"seq": "1"}, {"at": "noon"}, {"files": [[1]]}, {"reason": []}]
)
def test_a_ledger_line_of_the_wrong_shape_is_skipped_and_named(world, change):
    world.json("remember", "The first lesson.")
    (ledger,) = (world.brain / ".ledger").glob("*.jsonl")
    lines = ledger.read_text().splitlines()
    bad = json.loads(lines[-1]) | {"op": "bad"} | change
    put(ledger, "\n".join([*lines, json.dumps(bad), ""]))
    (world.brain / ".ledger/folder.jsonl").mkdir()
    put(world.brain / ".ledger/local/clone", b"\xff/\0")
    world.json("remember", "Another thing altogether.")
    assert world.run("log").out.count("remember") == 2
    messages = [problem["message"] for problem in world.json("doctor", code=1)["problems"]]
    assert f"Line {len(lines) + 1} of {ledger} is damaged, and is skipped." in messages
    assert any("folder.jsonl cannot be read" in message for message in messages)


@pytest.mark.parametrize("error", [RuntimeError("broken"), deadline.Overdue("broken")])
def test_a_verdict_stands_whatever_fails_before_or_after_it(busy, error):
    def fail(*arguments, **options):
        raise error

    for owner, name in [
        (conversation.Conversation, "count_action"),
        (conversation.Conversation, "activity"),
        (conversation.Conversation, "__enter__"),
        (Call, "log"),
        (Call, "take_notices"),
        (actions, "decide"),
    ]:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(owner, name, fail)
            said = shell(busy, "git commit && git push --force")
        assert said.decision == "deny" and "broken" in said.notice, name


def test_a_check_that_raises_costs_no_other_rule_its_turn(world, monkeypatch):
    world.rule("a", forbid_text=["debugger"])
    world.rule("z", read_only=["a.js"])
    monkeypatch.setattr(forbid_text, "breaches", lambda case, values: 1 / 0)
    said = shell(world, "echo debugger > a.js")
    assert said.decision == "deny" and "The rule a could not be checked" in said.notice
    answer = world.json("why", "echo debugger > b.js")
    assert answer["decision"] == "allow"
    assert "The rule a could not be checked" in " ".join(answer["warnings"])
    assert "No rule applies" not in world.run("why", "echo debugger > b.js").out


def test_a_compile_that_runs_out_of_time_does_checks_first_and_keeps_its_work(world, monkeypatch):
    for name in ("a", "b"):
        world.rule(name)
    world.rule("y", read_only=["a.js"])
    world.rule("z", forbid_command=["git push --force"])
    time.sleep(0.05)
    monkeypatch.setattr(deadline, "FOR_ONE_BRAIN", 0)  # Each call has time for one file.
    said = shell(world, "git push -f")
    assert said.decision == "deny" and "not apply yet: 3, of which 1 may have" in said.notice
    said = shell(world, "echo 1 > a.js")
    assert said.decision == "deny" and "not apply yet: 2, of which 0 may have" in said.notice
    assert "not apply yet: 1" in shell(world, "ls").notice
    assert shell(world, "ls").raw == {}


def test_a_remote_that_changes_in_the_middle_of_a_conversation_is_announced(world):
    world.rule("yarn", project="shop", forbid_command=["yarn"])
    assert shell(world, "yarn").decision == "deny"
    git(world.project, "remote", "set-url", "origin", "git@example.com:acme/shop-web.git")
    assert "`byheart project shop`" in shell(world, "yarn").notice
