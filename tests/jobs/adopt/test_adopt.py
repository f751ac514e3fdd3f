"""`adopt` loses nothing on either side, and can be taken back."""

import json
import re

import pytest

from tests.rig import Call, ClaudeCode, Gemini, Say
from tests.world import contents, git, put


def memory_of(machine):
    name = re.sub("[^A-Za-z0-9]", "-", str(machine.project))
    return machine.home / ".claude/projects" / name / "memory"


def adopt(world, *flags):
    return world.json("adopt", "claude-code", *flags)["clients"][0]


def test_a_purge_reaches_the_folder_that_was_set_aside(world):
    world.json("remember", "The brain's login.", "--id", "login")
    memory = memory_of(world)
    put(memory / "login.md", "Staging opens with Zq7hunter2Xv.")
    put(memory / "deploys.md", "On Tuesdays.")
    put(memory / "scrap.txt", "Try Zq7hunter2Xv")
    put(memory / "MEMORY.md", "- [Login](login.md)\n- [Deploys](deploys.md)\n")
    adopt(world)
    purged = world.json("purge", "login-claude-code")
    aside = memory.with_name("memory.before-adopt")
    assert contents(aside).keys() == {"MEMORY.md", "deploys.md", "scrap.txt"}
    assert (aside / "MEMORY.md").read_text() == "- [Deploys](deploys.md)\n"
    assert purged["still_in"] == [str(aside / "scrap.txt")]


def test_files_on_both_sides_survive_name_clashes(world):
    world.json("remember", "The brain's deploys.", "--id", "deploys")
    memory, folder = memory_of(world), world.brain / "memory/shop"
    theirs = {
        "MEMORY.md": "- [Deploys](deploys.md) — when\n- [Spot](hub-spot.md) — paging\nA remark.\n",
        "deploys.md": "The client's deploys.",
        "hub-spot.md": "Pages by cursor.",
        "unlisted.md": "In no index.",
        "key.md": "ghp_" + "a1B2" * 9,
        "picture.png": "Not Markdown.",
    }
    for name, text in theirs.items():
        put(memory / name, text)
    ours, had = contents(folder), contents(memory)
    assert adopt(world, "--dry-run")["status"] == "planned"
    assert contents(folder) == ours and not memory.is_symlink()

    done = adopt(world)
    assert {left["file"] for left in done["left"]} == {"key.md", "picture.png"}
    assert contents(memory.with_name("memory.before-adopt")) == had
    now = contents(folder)
    assert now["deploys.md"] == ours["deploys.md"]
    assert now["deploys-claude-code.md"] == had["deploys.md"]
    assert now["the-hub-spot.md"] == had["hub-spot.md"]
    assert now["MEMORY.md"].startswith(ours["MEMORY.md"] + b"- [Deploys](deploys-claude-code.md)")
    assert b"A remark." in now["MEMORY.md"] and world.json("lint")["ok"]
    assert memory.resolve() == folder and git(world.project, "status", "--short") == ""
    assert adopt(world)["status"] == "unchanged"
    assert "deploys" not in world.start().context  # The client loads this index itself.

    adopt(world, "--remove")
    assert not memory.is_symlink() and not (world.project / ".claude").exists()
    assert contents(memory) == now | {name: had[name] for name in ("key.md", "picture.png")}
    assert adopt(world)["moved"] == [] and contents(folder) == now


def test_the_link_outlives_the_last_lesson(world):
    world.json("remember", "The only one.", "--id", "only")
    adopt(world)
    world.json("retire", "only")
    assert memory_of(world).is_dir()


def test_a_memory_folder_that_the_user_chose_is_taken_in_and_given_back(world):
    put(world.home / "notes/tip.md", "A tip.")
    text = '{\n\t"autoMemoryDirectory": "~/notes",\n\t"model": "x"\n}\n'
    setting = put(world.project / ".claude/settings.local.json", text)
    adopt(world)
    assert setting.read_text() == text.replace("~/notes", "~/byheart/memory/shop")
    assert (world.brain / "memory/shop/tip.md").read_text() == "A tip."
    assert "~/notes again" in adopt(world, "--remove")["notes"][0]
    assert setting.read_text() == text and (world.home / "notes/tip.md").exists()


def test_doctor_reports_a_link_that_became_a_folder_and_adopt_mends_it(world):
    def codes():
        return {p["code"] for p in json.loads(world.run("--json", "doctor").out)["problems"]}

    adopt(world)
    assert codes() == set()
    memory_of(world).unlink()
    put(memory_of(world) / "stray.md", "Saved meanwhile.")
    (world.project / ".claude/settings.local.json").unlink()
    assert codes() == {"memory_unlinked", "memory_setting_gone"}
    assert [moved["file"] for moved in adopt(world)["moved"]] == ["stray.md"]
    assert codes() == set()


def test_what_cannot_be_adopted_is_refused_with_nothing_changed(world, monkeypatch):
    put(memory_of(world) / "tip.md", "A tip.")
    assert world.refused("adopt", "codex")["code"] == "unknown_client"
    assert world.refused("adopt", "claude-code", cwd=world.home)["code"] == "no_project"
    put(world.project / ".gemini/settings.json", "{broken")
    assert world.refused("adopt", "claude-code", "gemini")["code"] == "unreadable_config"
    monkeypatch.setenv("CI", "1")
    assert world.refused("adopt", "claude-code")["code"] == "needs_owner"
    assert not memory_of(world).is_symlink()


def succeed(client, *arguments):
    done = client.byheart(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.client
def test_claude_code_saves_into_the_brain_and_keeps_a_memory_after_removal():
    def save(file):
        return [Call("Write", {"file_path": str(file), "content": "Tax rounds up."}), Say("Ok.")]

    with ClaudeCode(home="Sam O'Neil") as client:
        client.extra_env["BYHEART_UNATTENDED"] = "0"
        memory, folder = memory_of(client), client.home / "byheart/memory/shop"
        put(memory / "MEMORY.md", "- [Old](old.md) — an earlier memory\n")
        put(memory / "old.md", "Earlier.")
        succeed(client, "setup", client.name)
        succeed(client, "adopt", client.name)
        run = client.run("Remember it.", save(folder / "tax.md"), approve=False)
        assert "Tax rounds up." in (folder / "tax.md").read_text()
        assert run.model_saw(str(folder)) and run.model_saw("byheart-remember")
        assert run.steps_with("an earlier memory")[0].text.count("an earlier memory") == 1
        assert not run.model_saw("private memory, which")

        succeed(client, "setup", client.name, "--remove")
        run = client.run("Remember it.", save(memory / "later.md"), approve=False)
        assert run.model_saw("an earlier memory")
        assert set(contents(memory)) == {"MEMORY.md", "old.md", "tax.md", "later.md"}
        assert set(contents(folder)) == {"MEMORY.md", "old.md", "tax.md"}


@pytest.mark.client
def test_gemini_saves_into_the_brain():
    with Gemini() as client:
        client.extra_env["BYHEART_UNATTENDED"] = "0"
        memory = client.home / ".gemini/tmp/shop/memory"
        put(memory / "MEMORY.md", "- An earlier memory.\n")
        succeed(client, "setup", client.name)
        succeed(client, "adopt", client.name)
        run = client.run("Save it.", [client.write(str(memory / "tax.md"), "Up."), Say("Ok.")])
        assert run.steps_with("An earlier memory.")[0].text.count("An earlier memory.") == 1
        assert run.model_saw("byheart-remember")
        assert (client.home / "byheart/memory/shop/tax.md").read_text() == "Up."
