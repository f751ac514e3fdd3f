"""`sync URL`, what it refuses, and what `status` says about it."""

import pytest

from tests.jobs.sync.machines import Machine, bare, history, meet, unplugged
from tests.world import git, put

TOKEN = "ghp_" + "a1B2" * 9


def pushed_by_git(remote, folder, files):
    git(folder.parent, "clone", "-q", remote, folder)
    for path, text in files.items():
        put(folder / path, text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "By hand")
    git(folder, "push", "-q", "origin", "HEAD")


def test_one_command_brings_the_brain_to_a_new_machine(pair):
    laptop, desk = pair
    assert desk.json("why", "npm install")["decision"] == "block"
    assert desk.json("recall", "Tuesdays")["hits"][0]["id"] == "deploys"
    meet(laptop, desk)
    commits = git(laptop.remote, "rev-list", "--all")
    assert "nothing new" in desk.run("sync").out
    assert git(laptop.remote, "rev-list", "--all") == commits


def test_a_machine_with_a_brain_of_its_own_keeps_it_and_gains_the_other(laptop, desk):
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    laptop.json("config", "budget.global", "7")
    desk.note("backups", "Backups run at night.")
    desk.json("config", "gate", "strict")
    laptop.join()
    joined = desk.join()
    assert "memory/shop/backups.md" in joined["sent"]
    assert "memory/shop/deploys.md" in joined["received"]
    assert not joined["conflicts"]
    meet(laptop, desk)
    assert laptop.text("memory/shop/MEMORY.md").count("\n") == 2
    assert "strict" in laptop.text("byheart.toml")
    assert "global = 7" in desk.text("byheart.toml")


def test_it_uses_the_branch_that_a_plain_clone_would(tmp_path):
    machine = Machine(tmp_path / "home", bare(tmp_path / "old.git", "trunk"))
    machine.note("deploys", "Deploys go out on Tuesdays.")
    machine.json("sync", "../../old.git")
    git(tmp_path, "clone", "-q", "old.git", "plain")
    assert (tmp_path / "plain/memory/shop/deploys.md").exists()


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"byheart.toml": "format = 2\n"}, "newer_format"),
        ({"src/app.py": "print()\n"}, "not_a_brain"),
        ({"notes/byheart/byheart.toml": "format = 1\n"}, "not_a_brain"),
    ],
)
def test_a_remote_that_is_refused_leaves_no_brain_behind(desk, tmp_path, files, code):
    pushed_by_git(desk.remote, tmp_path / "plain", files)
    assert desk.refused("sync", desk.remote)["code"] == code
    assert not desk.brain.exists()


def test_a_remote_with_only_a_readme_is_as_good_as_empty(laptop, tmp_path):
    pushed_by_git(laptop.remote, tmp_path / "plain", {"README.md": "# My brain\n"})
    assert laptop.join()["received"] == ["README.md"]


def test_a_newer_format_from_the_remote_changes_nothing_here(pair, tmp_path):
    _, desk = pair
    pushed_by_git(
        desk.remote, tmp_path / "plain", {"byheart.toml": "format = 2\n", "rules/a.md": "A."}
    )
    before = desk.files()
    error = desk.json("sync", code=2)["error"]
    assert (error["code"], desk.files()) == ("newer_format", before)
    assert "Upgrade" in error["fix"]


def test_a_bad_url_is_refused_and_the_old_remote_stays(pair):
    laptop, _ = pair
    with_password = "https://me:hunter2x@127.0.0.1:1/brain.git"
    assert laptop.refused("sync", with_password)["code"] == "credential"
    assert laptop.refused("sync", "--", "--version")["code"] == "invalid_url"
    assert laptop.json("sync", "/no/such.git", code=3)["error"]["code"] == "remote_unreachable"
    assert laptop.sync()["remote"] == str(laptop.remote)


def test_with_no_remote_it_says_how_to_get_one(laptop):
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    assert "byheart sync URL" in laptop.refused("sync")["fix"]


def test_a_credential_is_never_committed_even_as_a_step_on_the_way(pair):
    laptop, desk = pair
    put(laptop.brain / "memory/ci.md", f"CI signs in with {TOKEN}\n")
    ran = laptop.run("sync")
    assert ran.code == 2
    assert "memory/ci.md holds what looks like a GitHub token" in ran.err
    assert TOKEN not in ran.err
    put(laptop.brain / "memory/ci.md", "CI signs in with the token in the vault.\n")
    meet(laptop, desk)
    assert "vault" in desk.text("memory/ci.md")
    assert TOKEN not in history(laptop.brain) + history(laptop.remote)


def test_what_git_ignores_and_symlinks_stay_on_this_machine(pair):
    laptop, _ = pair
    put(laptop.brain / ".gitignore", "library/diary/\n")
    laptop.json("shelve", "A private thought.", "--shelf", "diary")
    (laptop.brain / "rules/linked.md").symlink_to(put(laptop.home / "own.md", "Not for git."))
    assert "rules/linked.md" in laptop.sync()["notes"][0]
    said = laptop.json("status")["sync"]["summary"]
    assert "Git is set to ignore 1" in said
    assert "A private thought" not in history(laptop.remote)
    assert "Not for git" not in history(laptop.remote)


def test_it_will_not_commit_around_a_filter_that_encrypts(pair):
    laptop, _ = pair
    put(laptop.brain / "memory/.gitattributes", "*.md filter=crypt\n")
    laptop.note("backups", "Backups run at night.")
    assert laptop.json("sync", code=2)["error"]["code"] == "git_filter"


def test_conflict_markers_from_git_reach_no_rule_and_no_index(pair, tmp_path):
    laptop, desk = pair
    marked = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> theirs\n"
    files = {
        "rules/use-pnpm.md": marked.format("Use bun.", "Use yarn."),
        "memory/shop/MEMORY.md": marked.format("- [deploys](deploys.md): Tuesdays", "A remark."),
    }
    pushed_by_git(desk.remote, tmp_path / "plain", files)
    assert [conflict["id"] for conflict in desk.sync()["conflicts"]] == ["use-pnpm"]
    meet(laptop, desk)
    assert "Use pnpm" in laptop.text("rules/use-pnpm.md")
    assert laptop.text("memory/shop/MEMORY.md") == "- [deploys](deploys.md): Tuesdays\nA remark.\n"
    assert "Use yarn." in laptop.text("proposals/resolve-use-pnpm.md")

    put(laptop.brain / "rules/use-pnpm.md", files["rules/use-pnpm.md"])
    assert laptop.json("sync", code=2)["error"]["code"] == "conflict_markers"


def test_odd_names_and_binary_files_arrive_byte_for_byte(pair):
    laptop, desk = pair
    for path in ('library/a "b" \\c.md', "library/配備/*.md", "library/:x.png"):
        put(laptop.brain / path, b"\xff\xfe\x00\r\n" if path.endswith("png") else "One.\r\n")
    meet(laptop, desk)
    assert (desk.brain / "library/:x.png").read_bytes() == b"\xff\xfe\x00\r\n"


def test_status_and_doctor_say_what_is_on_this_machine_only(laptop):
    laptop.note("deploys", "Deploys go out on Tuesdays.")
    for verb in ("status", "doctor"):
        assert "1 item is on this machine only. `byheart sync URL`" in laptop.run(verb).out
    laptop.join()
    assert "this machine only" not in laptop.run("status").out

    laptop.note("backups", "Backups run at night.")
    laptop.json("revise", "deploys", "Deploys go out on Fridays.")
    with unplugged(laptop.remote):
        assert laptop.json("sync", code=3)["error"]["code"] == "remote_unreachable"
    standing = laptop.json("status")["sync"]
    assert standing["unsynced"] == 2
    assert "cannot be reached" in standing["problem"]
    laptop.sync()
    standing = laptop.json("status")["sync"]
    assert (standing["unsynced"], standing["problem"]) == (0, None)


def test_a_git_that_is_too_old_is_named(laptop, monkeypatch):
    script = '#!/bin/sh\ncase "$*" in *version) echo git version 2.25.1;; *) exit 129;; esac\n'
    put(laptop.home / "bin/git", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(laptop.home / "bin"))
    error = laptop.json("sync", laptop.remote, code=3)["error"]
    assert "2.25" in error["message"] and "2.31" in error["fix"]
