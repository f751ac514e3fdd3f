"""A brain that is one folder of someone's vault or dotfiles."""

import pytest

from byheart.jobs.sync import background
from tests.jobs.sync.machines import history
from tests.world import git, put


def use_vault(machine):
    git(machine.home, "clone", "-q", machine.remote, vault := machine.home / "vault")
    machine.brain = vault / "byheart"
    return vault


@pytest.fixture
def vault(laptop):
    vault = use_vault(laptop)
    put(vault / "diary.md", "Day one.\n")
    git(vault, "add", "-A")
    git(vault, "commit", "-qm", "Start")
    git(vault, "push", "-qu", "origin", "HEAD")
    laptop.json("init", vault)
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    return vault


def test_it_commits_only_its_own_folder_and_pushes_only_when_asked(laptop, vault):
    put(vault / "diary.md", "Staged, and private.\n")
    git(vault, "add", "diary.md")
    put(vault / "draft.md", "Untracked.\n")
    with laptop.in_use():
        background.main(str(laptop.brain))
    assert git(vault, "status", "--porcelain") == "M  diary.md\n?? draft.md\n"
    assert "Tuesdays" in history(vault)
    assert "Tuesdays" not in history(laptop.remote)

    assert laptop.sync()["status"] == "synced"
    assert "Tuesdays" in history(laptop.remote)
    assert laptop.refused("sync", "/another.git")["code"] == "inside_repository"

    git(vault, "commit", "-qm", "Not ready")
    laptop.note("backups", "Backups run at night.")
    assert laptop.sync()["status"] == "committed"
    assert "private" not in history(laptop.remote)


def test_the_brain_merges_and_the_rest_is_left_for_a_pull_that_cannot_conflict(laptop, desk, vault):
    laptop.sync()
    other = use_vault(desk)
    desk.json("init", other)
    put(vault / "diary.md", "Day two.\n")
    git(vault, "commit", "-qm", "Write", "diary.md")
    git(vault, "push", "-q")
    laptop.note("backups", "Backups run at night.")
    laptop.sync()
    desk.note("locks", "Locks time out.")
    assert desk.sync()["received"] == ["memory/shop/backups.md"]
    assert (other / "diary.md").read_text() == "Day one.\n"
    desk.json("revise", "backups", "Backups run at noon.")
    assert not desk.sync()["conflicts"]
    git(other, "pull", "-q", "--ff-only")
    assert (other / "diary.md").read_text() == "Day two.\n"
    laptop.sync()
    assert laptop.files() == desk.files()


def test_the_owners_commits_are_not_pushed_though_one_undoes_another(laptop, vault):
    for text in ("Private.\n", "Day one.\n"):
        put(vault / "diary.md", text)
        git(vault, "commit", "-qm", "Write", "diary.md")
    assert laptop.sync()["status"] == "committed"
    assert "Private" not in history(laptop.remote)
    assert "Drop them before you push" in laptop.json("purge", "deploys")["notes"][0]
