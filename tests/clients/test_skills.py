import shutil

from byheart.clients import skills
from tests.world import contents, put


def test_setup_installs_upgrades_and_removes_its_skills_and_leaves_the_users(world, monkeypatch):
    folder = world.home / ".claude/skills"
    put(folder / "mine/SKILL.md", "Mine.")
    said = world.run("setup", "claude-code").out
    assert said.count(str(folder)) == 1 and "SKILL.md" not in said
    assert contents(skills.BUNDLED).items() <= contents(folder).items()

    put(folder / "byheart-checkin/SKILL.md", "Edited.")
    newer = shutil.copytree(skills.BUNDLED, world.home / "newer")
    put(newer / "byheart-recall/SKILL.md", "Newer.")
    shutil.rmtree(newer / "byheart-remember")
    monkeypatch.setattr(skills, "BUNDLED", newer)
    assert "has your edits" in str(world.json("setup", "claude-code")["clients"][0]["notes"])
    assert (folder / "byheart-recall/SKILL.md").read_text() == "Newer."
    assert not (folder / "byheart-remember").exists()

    world.json("setup", "claude-code", "--remove")
    assert contents(folder) == {"mine/SKILL.md": b"Mine.", "byheart-checkin/SKILL.md": b"Edited."}


def test_skills_that_a_later_release_installed_are_left_alone(world):
    folder = world.home / ".claude/skills"
    put(folder / ".byheart-skills", '{"format": 2}')
    assert "Upgrade byheart" in world.run("setup", "claude-code").out
    assert list(contents(folder)) == [".byheart-skills"]


def test_an_empty_folder_of_skills_that_was_there_stays(world):
    folder = world.home / ".claude/skills"
    folder.mkdir(parents=True)
    for flags in ((), (), ("--remove",)):
        world.json("setup", "claude-code", *flags)
    assert list(folder.iterdir()) == []
