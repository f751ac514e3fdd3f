"""What two machines end up with when both have changed things."""

import re
import shutil

from tests.jobs.sync.machines import meet
from tests.world import git, put


def waiting(machine):
    return [proposal["id"] for proposal in machine.json("proposals")["proposals"]]


def index_lines(machine):
    pages = (d for p, d in machine.files().items() if re.search(r"/(MEMORY|hub-.*)\.md", p))
    return [line for data in pages for line in data.decode().splitlines() if line.startswith("-")]


def test_changes_to_different_fields_of_one_rule_are_both_kept(pair):
    laptop, desk = pair
    laptop.json("revise", "use-pnpm", "--severity", "costly")
    desk.json("revise", "use-pnpm", "Use pnpm, never npm or yarn.", "--tag", "tools")
    meet(laptop, desk)
    rule = laptop.json("open", "use-pnpm")
    rule = rule.get("item", rule)
    assert (rule["severity"], rule["tags"]) == ("costly", ["tools"])
    assert rule["text"] == "Use pnpm, never npm or yarn."
    assert not waiting(laptop)


def test_a_true_conflict_waits_as_a_proposal_that_either_machine_can_confirm(pair):
    laptop, desk = pair
    laptop.json("revise", "use-pnpm", "Use bun.")
    mine = desk.text("rules/use-pnpm.md").replace("---\nUse pnpm", "mine: 1  # keep\n---\nUse yarn")
    put(desk.brain / "rules/use-pnpm.md", mine)
    laptop.sync()
    assert "two machines changed use-pnpm differently" in desk.run("sync").out
    meet(laptop, desk)
    assert "Use bun." in desk.text("rules/use-pnpm.md")
    assert desk.json("why", "npm install")["decision"] == "block"
    assert "+Use yarn" in laptop.json("proposals")["proposals"][0]["diff"]

    laptop.json("confirm", "resolve-use-pnpm")
    meet(laptop, desk)
    assert (desk.text("rules/use-pnpm.md"), waiting(desk)) == (mine, [])


def test_one_id_made_twice_keeps_both_even_in_different_folders(pair):
    laptop, desk = pair
    laptop.note("testing", "Run the tests first.", "--rule")
    desk.note("testing", "The tests need Docker.")
    meet(laptop, desk)
    assert not any("testing.md" in line for line in index_lines(desk))
    desk.json("confirm", *waiting(desk))
    assert "Docker" in desk.text("memory/shop/testing-2.md")
    assert "first" in desk.text("rules/testing.md")
    assert any("(testing-2.md)" in line for line in index_lines(desk))


def test_the_same_thing_said_on_both_machines_is_no_conflict(pair):
    laptop, desk = pair
    laptop.note("backups", "Backups run at night.", "--created", "2026-01-01")
    desk.note("backups", "Backups run at night.", "--created", "2026-01-02")
    meet(laptop, desk)
    assert not waiting(desk)
    assert sum("backups" in line for line in index_lines(desk)) == 1


def test_an_item_retired_on_one_machine_and_revised_on_another_stays_until_the_owner_says(pair):
    laptop, desk = pair
    laptop.json("retire", "deploys")
    desk.json("revise", "deploys", "Deploys go out on Fridays.")
    (laptop.brain / "rules/use-pnpm.md").unlink()
    desk.json("revise", "use-pnpm", "--severity", "costly")
    meet(desk, laptop)
    assert index_lines(laptop) == ["- [deploys](deploys.md): Deploys go out on Fridays."]
    assert "costly" in laptop.text("rules/use-pnpm.md")
    assert not (laptop.brain / "archive/memory/shop/deploys.md").exists()
    assert waiting(laptop) == ["retire-deploys", "retire-use-pnpm"]
    laptop.json("confirm", "retire-deploys")
    assert "Fridays" in laptop.text("archive/memory/shop/deploys.md")


def test_an_edit_follows_an_item_that_another_machine_moved(pair):
    laptop, desk = pair
    laptop.json("revise", "deploys", "--global")
    desk.json("revise", "deploys", "Deploys go out on Fridays.")
    meet(laptop, desk)
    assert "Fridays" in laptop.text("memory/deploys.md")
    assert index_lines(laptop) == ["- [deploys](deploys.md): Deploys go out on Fridays."]
    assert not waiting(laptop)


def test_lines_that_one_machine_moved_to_a_hub_take_the_others_changes(pair):
    laptop, desk = pair
    for n in range(11):
        laptop.note(f"db-{n}", f"Table {n} is vacuumed at {n} o'clock.", "--tag", "db")
    meet(laptop, desk)
    laptop.note("db-11", "Indexes are built concurrently.", "--tag", "db")
    desk.json("revise", "db-1", "Table 1 is never vacuumed.")
    desk.json("retire", "db-2")
    put(desk.brain / "memory/shop/MEMORY.md", "# Mine\n" + desk.text("memory/shop/MEMORY.md"))
    meet(laptop, desk)
    hub, index = laptop.text("memory/shop/hub-db.md"), laptop.text("memory/shop/MEMORY.md")
    assert sorted(map(int, re.findall(r"\(db-(\d+)\.md", hub))) == [0, 1, *range(3, 12)]
    assert "never vacuumed" in hub
    assert index.startswith("# Mine\n")
    assert re.findall(r"\((.*)\.md\)", index) == ["deploys", "hub-db"]


def test_a_setting_changed_both_ways_waits_and_the_rest_merge(pair):
    laptop, desk = pair
    laptop.json("config", "budget.global", "7")
    desk.json("config", "budget.global", "9")
    desk.json("config", "budget.project", "3")
    meet(laptop, desk)
    assert "global = 7\nproject = 3" in laptop.text("byheart.toml")
    laptop.json("confirm", *waiting(laptop))
    assert "global = 9\nproject = 3" in laptop.text("byheart.toml")


def test_the_later_days_check_in_wins_and_a_picture_is_kept_twice(pair):
    laptop, desk = pair
    for machine, day in ((laptop, "2026-03-01"), (desk, "2026-03-02")):
        put(machine.brain / "context/today.md", f"---\ndate: {day}\n---\nPlans of {day}.\n")
        put(machine.brain / "library/plan.png", b"\0" + day.encode())
    meet(laptop, desk)
    assert "2026-03-02" in laptop.text("context/today.md")
    assert laptop.text("library/plan.png") != laptop.text("library/plan-2.png")
    assert not waiting(laptop)


def test_another_machines_history_is_shown_and_can_be_undone_by_name(pair):
    laptop, desk = pair
    laptop.json("revise", "deploys", "Deploys go out on Mondays.")
    second = laptop.json("revise", "deploys", "Deploys go out on Fridays.", "--reason", "Support")
    laptop.note("backups", "Backups run at night.")
    meet(laptop, desk)
    log = desk.json("log", "deploys")["operations"]
    assert [entry["verb"] for entry in log] == ["revise", "revise", "remember"]
    assert log[0]["reason"] == "Support"
    diff = desk.json("log", second["op"])["operations"][0]["diff"]
    assert "-Deploys go out on Mondays.\n+Deploys go out on Fridays." in diff

    assert desk.json("undo", code=2)["error"]["code"] == "nothing_to_undo"
    desk.json("undo", second["op"])
    meet(desk, laptop)
    assert "Mondays" in laptop.text("memory/shop/deploys.md")
    assert "edit" not in {entry["verb"] for entry in laptop.json("log")["operations"]}


def test_a_file_and_a_folder_of_one_name_are_both_kept(pair):
    laptop, desk = pair
    put(laptop.brain / "library/trips", "A file.")
    put(desk.brain / "library/trips/rome.md", "A note.")
    laptop.sync()
    assert desk.json("sync", code=2)["error"]["code"] == "in_the_way"
    (desk.brain / "library/trips").rename(desk.brain / "library/travel")
    assert desk.sync()["received"] == ["library/trips"]


def test_a_change_of_letter_case_loses_nothing_on_a_disk_that_ignores_case(pair):
    laptop, desk = pair
    put(laptop.brain / "library/Trips/rome.md", "A note.")
    meet(laptop, desk)
    (laptop.brain / "library/Trips").rename(laptop.brain / "library/trips")
    laptop.sync()
    if not (other_name := desk.brain / "library/trips").exists():
        other_name.symlink_to("Trips")
    desk.sync()
    assert desk.text("library/trips/rome.md") == "A note."


def test_a_brain_that_was_emptied_does_not_empty_the_others(pair):
    laptop, _ = pair
    for folder in ("rules", "memory"):
        shutil.rmtree(laptop.brain / folder)
    (laptop.brain / "byheart.toml").unlink()
    assert laptop.json("sync", code=2)["error"]["code"] == "brain_missing"
    git(laptop.brain, "restore", ".")
    assert laptop.sync()["sent"] == []
