"""Sync under the settings of a careful git user."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from byheart.jobs.sync import background, signing
from byheart.machine.sync_state import Record
from tests.jobs.sync.machines import Machine, bare, meet
from tests.world import git, put


def configure(machine, settings):
    for name, value in settings.items():
        git(machine.home, "config", "--file", machine.home / ".gitconfig", name, value)


def program(file, script):
    put(file, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return file


def sync_in_background(machine):
    """Return the problem that it met, if any."""
    with machine.in_use():
        background.main(str(machine.brain))
        return Record(str(machine.brain)).problem


def sign_with_ssh(machine, passphrase=""):
    key = machine.home / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", key], check=True)
    configure(machine, {"commit.gpgsign": "yes", "gpg.format": "ssh", "user.signingkey": key})
    return key.with_suffix(".pub").read_text()


def test_the_first_sync_works_where_bare_repositories_must_be_named(tmp_path):
    laptop = Machine(tmp_path / "laptop", bare(tmp_path / "remote.git", branch="trunk"))
    configure(laptop, {"safe.bareRepository": "explicit"})
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    assert laptop.join()["sent"]
    assert git(laptop.remote, "branch", "--format=%(refname:short)") == "trunk\n"


def test_a_brain_of_another_users_gets_the_fix_that_works(world, monkeypatch):
    world.json("remember", "Deploys go out on Tuesdays.")
    git(world.brain, "init", "-q")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    fix = world.json("sync", code=3)["error"]["fix"]
    git(world.home, *shlex.split(fix.split("`")[1])[1:])
    assert world.json("sync")["status"] == "committed"


def test_every_commit_and_merge_is_signed_when_git_is_set_to(laptop, desk, tmp_path):
    keys = "".join(f"* {sign_with_ssh(machine)}" for machine in (laptop, desk))
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    laptop.note("backups", "Backups run at night.")
    desk.note("refunds", "Refunds take a week.")
    laptop.join()
    desk.join()
    laptop.note("invoices", "Invoices are quarterly.")
    assert not sync_in_background(laptop)
    meet(laptop, desk)
    trusting = f"gpg.ssh.allowedSignersFile={put(tmp_path / 'signers', keys)}"
    assert set(git(laptop.remote, "-c", trusting, "log", "--format=%G?").split()) == {"G"}
    assert git(laptop.remote, "rev-list", "--merges", "HEAD")


def test_a_locked_ssh_key_stops_the_sync_and_the_fix_works(pair, monkeypatch):
    laptop, desk = pair
    sign_with_ssh(laptop, "a passphrase")
    asked = laptop.home / "asked"
    monkeypatch.setenv("SSH_ASKPASS", str(program(laptop.home / "askpass", f"touch '{asked}'")))
    monkeypatch.setenv("DISPLAY", "none")
    before = git(laptop.remote, "rev-parse", "HEAD")
    laptop.note("backups", "Backups run at night.")
    assert "git config commit.gpgsign false" in sync_in_background(laptop)
    assert git(laptop.remote, "rev-parse", "HEAD") == before and not asked.exists()
    git(laptop.brain, "config", "commit.gpgsign", "false")
    meet(laptop, desk)
    assert desk.json("open", "backups")


def test_a_signing_program_that_waits_is_given_up_on(pair, monkeypatch):
    laptop, _ = pair
    monkeypatch.setattr(signing, "_SECONDS", 1)
    waiting = program(laptop.home / "signer", "sleep 600")
    configure(laptop, {"commit.gpgsign": "true", "gpg.program": waiting})
    laptop.note("backups", "Backups run at night.")
    assert "gave no answer" in sync_in_background(laptop)


@pytest.fixture
def gnupg(monkeypatch):
    """A scratch GnuPG home, with a path short enough for its agent's socket."""
    assert shutil.which("gpg"), "Signing is tested with a real GnuPG. Install it."
    home = Path(tempfile.mkdtemp(prefix="gpg-"))
    monkeypatch.setenv("GNUPGHOME", str(home))
    yield home
    subprocess.run(["gpgconf", "--kill", "gpg-agent"], env=os.environ | {"GNUPGHOME": str(home)})
    shutil.rmtree(home, ignore_errors=True)


def test_gnupg_opens_no_window_in_the_background_and_signs_once_it_is_unlocked(pair, gnupg):
    laptop, _ = pair
    pinentry = program(gnupg / "pinentry", f"touch '{gnupg}/asked'")
    put(gnupg / "gpg-agent.conf", f"pinentry-program {pinentry}\ns2k-count 65536\n")
    unlocked = ["gpg", "--batch", "--pinentry-mode=loopback", "--passphrase=a passphrase"]
    subprocess.run([*unlocked, "--quick-gen-key", "test@example.com", "ed25519"], check=True)
    configure(laptop, {"commit.gpgsign": "true", "user.signingkey": "test@example.com"})
    laptop.note("backups", "Backups run at night.")
    assert "set to sign commits" in sync_in_background(laptop)
    assert not (gnupg / "asked").exists()

    subprocess.run([*unlocked, "--sign"], input=b"", capture_output=True, check=True)
    assert not sync_in_background(laptop)
    assert git(laptop.remote, "log", "-1", "--format=%G?") == "G\n"
