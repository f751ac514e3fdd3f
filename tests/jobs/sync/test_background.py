"""The syncs that the hook starts."""

import os
import pty
import subprocess
import sys
import time
from unittest import mock

import pytest

from byheart.jobs.sync import background
from byheart.machine.sync_state import Record
from tests.jobs.sync.machines import history, unplugged
from tests.rig import ClaudeCode, Codex, Say
from tests.world import HOOK, git, put


def eventually(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def synced_after(brain, moment):
    return lambda: (Record(str(brain)).synced_at or 0) > moment


def test_it_syncs_when_a_conversation_ends_and_when_one_starts(pair):
    laptop, desk = pair
    laptop.note("backups", "Backups run at night.")
    now = time.time()
    laptop.hook("SessionEnd")
    eventually(synced_after(laptop.brain, now))
    desk.start()
    eventually(synced_after(desk.brain, now))
    assert "Backups" in desk.text("memory/shop/MEMORY.md")


def test_manual_starts_nothing(pair):
    laptop, _ = pair
    spy = "import os; os.posix_spawn = lambda *a, **k: open('started', 'w'); "
    with mock.patch("tests.world.HOOK", [*HOOK[:-1], spy + HOOK[-1]]):
        laptop.hook("SessionEnd")
        (laptop.home / "started").unlink()
        laptop.json("config", "sync", "manual")
        laptop.start()
        laptop.hook("SessionEnd")
    assert not (laptop.home / "started").exists()


def test_git_gets_no_terminal_and_no_program_to_ask_with(pair):
    laptop, _ = pair
    script = '(: </dev/tty) 2>/dev/null && echo terminal\necho "$SSH_ASKPASS_REQUIRE"\n'
    script += "printf 'url=https://127.0.0.1\\n\\n' | git credential fill\n"
    ssh = put(laptop.home / "ssh", f"#!/bin/sh\n{{ {script} }} >~/seen\nexit 1\n")
    askpass = put(laptop.home / "askpass", "#!/bin/sh\necho typed\n")
    for program in (ssh, askpass):
        program.chmod(0o755)
    git(laptop.brain, "remote", "set-url", "origin", "git@127.0.0.1:brain.git")
    git(laptop.brain, "config", "core.askPass", askpass)
    leader, follower = pty.openpty()
    detached = [sys.executable, "-m", "byheart.machine.detached"]
    subprocess.run(
        [*detached, "byheart.jobs.sync.background", laptop.brain],
        env=os.environ
        | {"HOME": str(laptop.home), "GIT_SSH": str(ssh), "SSH_ASKPASS": str(askpass)},
        preexec_fn=lambda: os.login_tty(follower),
        timeout=120,
    )
    os.close(leader)
    os.close(follower)
    assert (laptop.home / "seen").read_text() == "never\n"
    assert "cannot be reached" in Record(str(laptop.brain)).problem


def test_the_user_hears_of_a_conflict_at_once_and_of_failures_after_a_day(pair):
    laptop, desk = pair
    laptop.json("revise", "deploys", "Deploys go out on Mondays.")
    laptop.sync()
    desk.json("revise", "deploys", "Deploys go out on Fridays.")
    with desk.in_use():
        background.main(str(desk.brain))
        with unplugged(desk.remote), mock.patch("time.time", return_value=time.time() - 90_000):
            background.main(str(desk.brain))
    with mock.patch(
        "tests.world.HOOK", [*HOOK[:-1], f"import sys; sys.executable = 'true'; {HOOK[-1]}"]
    ):
        notice = desk.start().notice
    assert "disagree about deploys" in notice
    assert "Sync has failed for a day" in notice
    assert "sync_failing" in [p["code"] for p in desk.json("doctor", code=1)["problems"]]


@pytest.mark.client
def test_what_claude_code_saves_its_own_way_is_shown_to_codex_on_another_machine(remote):
    lesson = "Staging is rebuilt every Monday at dawn."
    with ClaudeCode() as claude, Codex() as codex:
        for client in (claude, codex):
            client.extra_env["BYHEART_UNATTENDED"] = "0"
            assert client.byheart("setup", client.name).returncode == 0
        assert claude.byheart("adopt", "claude-code").returncode == 0
        assert claude.byheart("sync", str(remote)).returncode == 0

        memory = claude.home / "byheart/memory/shop"
        note = f"---\nname: staging\ndescription: Its rebuilds\ntype: project\n---\n{lesson}\n"
        turns = [
            claude.write(str(memory / "staging.md"), note),
            claude.write(str(memory / "MEMORY.md"), f"- [Staging](staging.md) — {lesson}\n"),
            Say("Saved."),
        ]
        # With no tool approved in advance, only a write to its own memory goes through.
        run = claude.run("Remember when staging is rebuilt.", turns, approve=False)
        assert str(memory) in next(r for r in run.requests if r.offers_tools).text
        eventually(lambda: lesson in history(remote))

        assert codex.byheart("sync", str(remote)).returncode == 0
        assert codex.run("What should I know?", [Say("Plenty.")]).model_saw(lesson)
