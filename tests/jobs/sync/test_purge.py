"""After `purge` and `sync`, the secret is in no file of any machine outside .git."""

import itertools
import shutil

import pytest

from tests.jobs.sync.machines import Machine, history, holding, meet
from tests.stores import faults
from tests.world import git, put

SECRET = "Zq7hunter2Xv"
TEXT = f"Staging opens with {SECRET} as its word."
ID = "staging-opens-with-zq7hunter2xv-as-its"
"""Made from the text, as most are."""


def use(machine):
    """Leave a copy in every index, cache and log."""
    assert machine.json("recall", "staging")["hits"]
    machine.json("open", ID)
    machine.start()
    machine.prompt("What word does staging open with?")


def nowhere(*machines):
    for machine in machines:
        assert holding(machine.home, SECRET) == []


def test_every_copy_goes_from_every_machine_whatever_they_did_meanwhile(pair, tmp_path):
    laptop, desk = pair
    spare = Machine(tmp_path / "spare", laptop.remote)
    laptop.json("config", "sync", "manual")
    assert laptop.json("remember", TEXT, "--reason", f"Told {SECRET}")["id"] == ID
    laptop.note("logins", f"Logins moved. See [[{ID}]].", "--contradicts", ID)
    laptop.json("revise", ID, f"{TEXT} Really.", "--propose")
    laptop.json("revise", "deploys", "--tag", "ops", "--reason", f"Found with {SECRET}")
    meet(laptop, desk)
    spare.join()
    for machine in (laptop, desk, spare):
        use(machine)
    desk.json("revise", ID, f"{TEXT} Until May.")
    desk.json("reject", desk.json("proposals")["proposals"][0]["id"])
    desk.sync()
    spare.json("revise", ID, "--rule", "--forbid-command", "psql")
    assert spare.shell(f"psql {SECRET}").decision == "deny"
    spare.note("backups", "Backups run at night.")

    purged = laptop.json("purge", ID, "--reason", f"{SECRET} leaked")
    nowhere(laptop)
    assert purged["git"]["pushed"] >= 1
    assert "Git still holds it" in purged["notes"][0]
    meet(laptop, desk, spare)
    nowhere(laptop, desk, spare)
    assert {"memory/shop/backups.md", "memory/shop/logins.md"} <= laptop.files().keys()
    assert not desk.json("proposals")["proposals"]
    for entry in desk.json("log", "--limit", "50")["operations"]:
        assert SECRET.lower() not in desk.run("log", entry["op"]).out.lower()
    nowhere(desk)
    assert desk.refused("undo", purged["op"])["code"] == "nothing_to_undo"


def test_a_new_item_may_take_the_id_and_another_machines_namesake_is_spared(pair):
    laptop, desk = pair
    laptop.json("revise", "deploys", TEXT)
    laptop.note("staging", f"Never mind {SECRET}.")
    desk.note("staging", "Staging is reset on Mondays.")
    assert laptop.json("purge", "deploys")["still_in"] == [
        "memory/shop/MEMORY.md",
        "memory/shop/staging.md",
    ]
    laptop.json("purge", "staging")
    laptop.note("deploys", "Deploys go out on Fridays.")
    meet(laptop, desk)
    nowhere(laptop, desk)
    assert "Fridays" in desk.text("memory/shop/deploys.md")
    assert "Mondays" in laptop.text("memory/shop/staging.md")
    assert "Mondays" in laptop.text("memory/shop/MEMORY.md")
    assert not desk.json("proposals")["proposals"]


def test_a_secret_that_was_committed_and_never_pushed_stays_off_the_remote(pair):
    laptop, desk = pair
    laptop.json("remember", TEXT)
    laptop.note("backups", "Backups run at night.")
    refusing = put(laptop.remote / "hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    refusing.chmod(0o755)
    laptop.json("sync", code=3)
    refusing.unlink()
    assert laptop.json("purge", ID)["notes"][0].startswith(
        "Git still holds it in commits that were never"
    )
    meet(laptop, desk)
    assert "memory/shop/backups.md" in desk.files()
    assert SECRET.lower() not in history(laptop.remote).lower()


def test_a_remote_whose_history_was_rewritten_is_not_given_the_old_one_back(pair, tmp_path):
    laptop, desk = pair
    laptop.json("remember", TEXT)
    meet(laptop, desk)
    laptop.json("purge", ID)
    meet(laptop, desk)
    fresh = git(laptop.remote, "commit-tree", "-m", "Start again", "main^{tree}").strip()
    git(laptop.remote, "update-ref", "refs/heads/main", fresh)
    desk.json("revise", "deploys", "Deploys go out on Fridays.")
    meet(laptop, desk)
    assert "Fridays" in laptop.text("memory/shop/deploys.md")
    assert not laptop.json("proposals")["proposals"]
    assert SECRET.lower() not in history(laptop.remote).lower()


@pytest.mark.parametrize("fate", ["retired", "deleted", "renamed", "proposed", "imported"])
def test_it_is_found_wherever_it_has_got_to(world, fate):
    world.json("remember", "Deploys go out on Tuesdays.")
    file, id = world.brain / f"memory/shop/{ID}.md", ID
    if fate == "imported":
        lines = f'{{"id": "{ID}", "text": "{TEXT}"}}\n{{"id": "other", "text": "Other."}}\n'
        world.json("import", source := put(world.project / "notes.jsonl", lines))
        source.unlink()
    else:
        world.json("remember", TEXT, *["--propose"] * (fate == "proposed"))
    if fate == "retired":
        world.json("retire", ID)
    elif fate == "deleted":
        file.unlink()
    elif fate == "renamed":
        file.rename(file.with_stem(id := "staging"))
    assert world.json("purge", id)["still_in"] == []
    assert holding(world.home, SECRET) == []
    assert world.json("recall", "Tuesdays")["hits"]


def test_notes_that_only_share_a_name_or_a_template_are_left_alone(world):
    world.json("remember", "Deploys go out on Tuesdays.")
    for path in ("library/a/notes.md", "library/b/notes.md", "library/template.md"):
        put(world.brain / path, "# Title\n")
    world.json("log")
    put(world.brain / "library/a/notes.md", TEXT)
    put(world.brain / "library/b/notes.md", "Harmless.")
    assert world.refused("purge", "notes")["code"] == "ambiguous_id"
    assert world.json("purge", "library/a/notes")["destroyed"] == ["library/a/notes.md"]
    assert holding(world.home, SECRET) == []


def test_a_repo_brains_tombstone_clears_a_teammates_caches(laptop, desk):
    laptop.json("remember", TEXT, "--repo", "--rule")
    laptop.json("revise", ID, "--tag", "ops", "--propose")
    shutil.copytree(laptop.project / ".byheart", desk.project / ".byheart")
    desk.json("trust")
    use(desk)
    assert laptop.json("purge", ID)["brain"] == "repo"
    shutil.rmtree(desk.project / ".byheart")
    shutil.copytree(laptop.project / ".byheart", desk.project / ".byheart")
    assert holding(desk.home, SECRET)
    desk.json("recall", "anything")
    nowhere(laptop, desk)


def test_its_words_go_from_another_lessons_line_of_an_index(world):
    world.json("remember", TEXT)
    world.json("remember", "Deploys go out on Tuesdays.", "--id=deploys")
    index = world.brain / "memory/shop/MEMORY.md"
    typed = f"- [A](deploys.md) needs {SECRET} too\n- [B](deploys.md): {TEXT}\n"
    put(index, index.read_text() + typed)
    assert world.json("purge", ID)["still_in"] == []
    nowhere(world)
    assert index.read_text().endswith("- [A](deploys.md) needs purged too\n- [B](deploys.md)\n")


def test_lines_that_were_typed_into_an_index_can_be_purged(pair):
    laptop, desk = pair
    (index,) = laptop.brain.glob("memory/**/MEMORY.md")
    kept = index.read_text() + "A remark.\n"
    put(index, f"{kept}{TEXT}\n")
    meet(laptop, desk)
    desk.json("remember", "Refunds take five days.")
    put(index, kept)
    assert laptop.json("purge", index.relative_to(laptop.brain))["git"]["pushed"]
    assert index.read_text() == kept
    meet(laptop, desk)
    nowhere(laptop, desk)


def test_it_needs_an_item_and_the_owner(world, monkeypatch):
    world.json("remember", TEXT)
    assert world.refused("purge", "memory/shop/MEMORY")["code"] == "not_an_item"
    assert world.shell(f"byheart purge {ID}").decision == "ask"
    monkeypatch.setenv("BYHEART_UNATTENDED", "1")
    assert world.refused("purge", ID)["code"] == "needs_owner"


def test_a_purge_killed_at_any_step_is_finished_by_the_next_command(world, tmp_path):
    world.json("remember", "Deploys go out on Tuesdays.")
    world.json("remember", TEXT)
    world.json("revise", ID, "--tag", "ops", "--propose")
    world.json("open", ID)
    shutil.copytree(world.home, tmp_path / "before")
    for step in itertools.count(1, 3):
        answer = faults.forked(world, ["purge", ID], faults.killed_at(world.brain, step))
        if world.json("recall", "staging")["hits"]:
            assert not (world.brain / ".purged").exists()
            continue
        assert holding(world.home, SECRET) == [], step
        if answer:
            break
        for folder in ("byheart", ".local"):
            shutil.rmtree(world.home / folder)
            shutil.copytree(tmp_path / "before" / folder, world.home / folder)
    assert step > 15
