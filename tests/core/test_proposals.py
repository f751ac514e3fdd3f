import json
import shutil

import pytest

from tests.world import contents, put

LEARNED = """---
kind: rule
project: shop
source: learned
enabled: false
confidence: 0.5
origin: claude-code:abc
forbid_command: [npm install]
proposed_by: learn
cause: it was learnt
reason: Said twice.
quote: no, stop using npm
---
Use pnpm, not npm.
"""


@pytest.fixture
def shop(world):
    world.json("remember", "Keep functions short.", "--rule", "--id", "short")
    return world


def waiting(world):
    return {entry["id"]: entry for entry in world.json("proposals")["proposals"]}


def propose(world, *arguments):
    written = world.json(*arguments, "--propose")
    assert written["status"] == "proposed"
    return written["id"]


def test_a_learned_rule_binds_only_once_it_is_confirmed(shop):
    put(shop.brain / "proposals/pnpm.md", LEARNED)
    listing = shop.run("proposals").out
    assert "no, stop using npm" in listing and "claude-code:abc" in listing
    assert "Blocks `npm install`" in listing
    assert shop.json("why", "npm install")["decision"] == "allow"
    shop.json("confirm", "pnpm")
    assert shop.json("why", "npm install")["decision"] == "block"
    saved = (shop.brain / "rules/pnpm.md").read_text()
    assert "confidence: 0.8" in saved and "enabled" not in saved and "proposed_by" not in saved
    assert not waiting(shop)


def test_confirm_takes_text_and_fields_in_one_operation_that_undo_reverses(shop):
    put(shop.brain / "proposals/pnpm.md", LEARNED)
    before = contents(shop.brain)
    edits = ("--forbid-command", "yarn", "--global", "--unset", "origin")
    shop.json("confirm", "pnpm", "Use pnpm, not yarn.", *edits)
    saved = (shop.brain / "rules/pnpm.md").read_text()
    assert saved.endswith("Use pnpm, not yarn.\n")
    assert "project" not in saved and "origin" not in saved and "npm install" not in saved
    shop.json("undo")
    assert contents(shop.brain) == before


def test_a_proposed_rule_can_be_taken_as_a_note(shop):
    put(shop.brain / "proposals/pnpm.md", LEARNED)
    assert shop.json("confirm", "pnpm", "--no-rule")["path"] == "memory/shop/pnpm.md"


def test_edits_pass_the_gate(shop):
    id = propose(shop, "remember", "Deploy on Tuesdays.")
    assert shop.refused("confirm", id, "--text", "ghp_" + "a1B2" * 9)["code"] == "credential"
    assert shop.refused("confirm", id, "--text", "")["code"] == "missing_text"
    assert shop.refused("confirm", id, "--unset", "tagz")["code"] == "unknown_field"


def test_a_mistyped_field_in_a_proposal_is_not_dropped_in_silence(shop):
    put(shop.brain / "proposals/pnpm.md", LEARNED.replace("forbid_command", "forbid_comand"))
    assert "forbid_command" in shop.refused("confirm", "pnpm")["message"]


WRITES = {
    "rule": ("remember", "Never use yarn.", "--rule", "--forbid-command", "yarn"),
    "note": ("remember", "Staging resets on Monday.", "--global", "--tag", "ops"),
    "lookup": ("remember", "8080", "--key", "port"),
    "report": ("remember", "The cache is cold.", "--kind", "report"),
    "shelve": ("shelve", "The boiler was serviced.", "--shelf", "home"),
    "revise": ("revise", "short", "Keep functions tiny.", "--tag", "style"),
    "demote": ("revise", "short", "--no-rule"),
    "retire": ("retire", "short"),
    "restore": ("restore", "old"),
    "exclude": ("exclude", "short"),
    "import": ("import", "AGENTS.md"),
}


def undated(files):
    return {
        path: [line for line in data.splitlines() if not line.startswith(b"created:")]
        for path, data in files.items()
    }


@pytest.mark.parametrize("arguments", WRITES.values(), ids=WRITES)
def test_a_confirmed_write_does_what_the_write_would_have_done(shop, arguments):
    put(shop.project / "AGENTS.md", "- Always run the linter.\n")
    shop.json("remember", "An old lesson.", "--id", "old")
    shop.json("retire", "old")
    before = contents(shop.brain)
    id = propose(shop, *arguments)
    assert contents(shop.brain, (".ledger", "proposals")) == before
    assert "problem" not in waiting(shop)[id]
    assert shop.refused(*arguments, "--propose")["code"] == "near_duplicate"
    shop.json("confirm", id)
    confirmed = contents(shop.brain)
    shop.json("undo")
    shop.json("reject", id)
    assert "rejected" in shop.refused(*arguments, "--propose")["message"]
    shop.json(*arguments)
    assert undated(confirmed) == undated(contents(shop.brain, (".ledger", "archive/proposals")))


def test_a_proposed_undo_reverses_the_write_that_was_then_the_last(shop):
    id = propose(shop, "undo")
    later = shop.json("remember", "A later lesson.")
    shop.json("confirm", id)
    assert not (shop.brain / "rules/short.md").exists()
    assert (shop.brain / later["path"]).exists()


@pytest.mark.parametrize("kind", ["rule", "note", "report"])
def test_a_proposal_for_a_repo_brain_lands_there_from_any_folder(world, kind):
    id = propose(world, "remember", "Sign every commit.", "--repo", "--kind", kind)
    assert not (world.project / ".byheart").exists()
    assert "problem" not in waiting(world)[id]
    assert not (world.project / ".byheart").exists()
    written = world.json("confirm", id, "Sign all commits.", cwd=world.home)
    saved = (world.project / ".byheart" / written["path"]).read_text()
    assert written["brain"] == "repo" and "Sign all commits." in saved and "project" not in saved
    assert not waiting(world)


def test_a_repo_rule_is_revised_through_a_proposal(world):
    world.json("remember", "Sign every commit.", "--repo", "--rule", "--id", "sign")
    id = propose(world, "revise", "sign", "Sign every tag.")
    assert "+Sign every tag." in waiting(world)[id]["diff"]
    world.json("confirm", id)
    assert "every tag" in (world.project / ".byheart/rules/sign.md").read_text()


def test_a_missing_repository_is_not_made_anew(world, monkeypatch):
    id = propose(world, "remember", "Sign every commit.", "--repo", "--rule")
    monkeypatch.chdir(world.home)
    shutil.rmtree(world.project)
    assert world.refused("confirm", id, cwd=world.home)["code"] == "no_repository"
    assert not world.project.exists()


@pytest.mark.parametrize("write", [("retire", "short"), ("revise", "short", "--tag", "style")])
def test_a_changed_target_is_shown_and_needs_a_second_yes(shop, write):
    id = propose(shop, *write)
    shop.json("revise", "short", "Keep functions under a page.")
    error = shop.refused("confirm", id)
    assert error["code"] == "stale_version"
    assert "-Keep functions short.\n+Keep functions under a page." in error["message"]
    assert "+Keep functions under a page." in shop.run("proposals").out
    assert shop.json("confirm", "--all", code=2)["confirmed"] == []
    assert shop.refused("confirm", id, "--version", "0" * 32)["code"] == "stale_version"
    written = shop.json(*error["fix"].split("`")[1].split()[1:])
    assert "under a page" in (shop.brain / written["path"]).read_text()


def test_confirm_all_orders_references_and_goes_on_past_a_refusal(shop):
    put(shop.brain / "proposals/a.md", "---\nkind: rule\noverrides: [b]\n---\nUse tabs.\n")
    put(shop.brain / "proposals/b.md", "---\nkind: rule\n---\nUse spaces.\n")
    put(shop.brain / "proposals/broken.md", "---\nverb: revise\n---\nNo request.\n")
    put(shop.brain / "proposals/My Idea.md", "Ship on Tuesdays.\n")
    result = shop.json("confirm", "--all", code=2)
    assert [entry["id"] for entry in result["confirmed"]] == ["ship-on-tuesdays", "b", "a"]
    assert [entry["id"] for entry in result["refused"]] == ["broken"]
    shop.json("reject", "--all")
    assert not waiting(shop)


def test_a_request_mangled_by_hand_is_listed_as_damaged(shop):
    held = json.dumps({"path": 3, "fields": []})
    put(shop.brain / "proposals/odd.md", f"---\nverb: revise\n---\nX.\n\n```json\n{held}\n```\n")
    assert "damaged" in waiting(shop)["odd"]["problem"]


def test_unclear_commands_change_nothing(shop):
    id = propose(shop, "retire", "short")
    assert shop.refused("confirm", id, "typo")["code"] == "unknown_proposal"
    assert shop.refused("reject", id, "../rules/short")["code"] == "unknown_proposal"
    assert shop.refused("confirm")["code"] == "usage"
    assert shop.refused("confirm", id, "Some new text.")["code"] == "not_editable"
    assert shop.refused("proposals", "--review")["code"] == "no_terminal"


def test_only_the_owner_confirms(shop, monkeypatch):
    id = propose(shop, "retire", "short")
    assert shop.shell("byheart confirm --all").decision == "ask"
    assert shop.shell("byheart proposals --review").decision == "ask"
    assert shop.shell("byheart proposals").decision == ""
    monkeypatch.setenv("CI", "1")
    assert shop.refused("confirm", id)["code"] == "needs_owner"
    assert shop.refused("confirm", "--all")["code"] == "needs_owner"
