"""What remember, revise, retire, exclude and undo do to the files."""

import errno
import os
import shlex
import stat

import pytest

from tests.world import contents, git, put


def test_each_sort_of_item_has_its_folder(world):
    for number, (options, folder) in enumerate(
        [
            ("", "memory/shop"),
            ("--global", "memory"),
            ("--project 'My Blog'", "memory/my-blog"),
            ("--category preference", "memory/shop"),
            ("--category fact", "library/shop"),
            ("--category episode --global", "library/global"),
            ("--rule", "rules"),
            ("--kind orientation", "rules"),
            ("--kind report", "library/shop"),
            ("--kind chunk", "library/shop"),
            ("--key port", "library/shop"),
            ("--shelf Home", "library/home"),
        ]
    ):
        id = f"item-{number}"
        written = world.json("remember", f"Text {number}.", "--id", id, *shlex.split(options))
        assert (written["path"], written["status"]) == (f"{folder}/{id}.md", "stored")
        assert world.json("open", id)["text"] == f"Text {number}."


def test_a_title_never_becomes_a_path(world):
    title = "Beta on/off: why?"
    id = world.json("remember", "Flags default to off.", "--title", title)["id"]
    files = contents(world.brain / "memory")
    assert files.keys() == {"shop/beta-on-off-why.md", "shop/MEMORY.md"}
    assert b"(beta-on-off-why.md)" in files["shop/MEMORY.md"]
    assert world.json("open", id)["title"] == title


def test_texts_that_start_alike_get_their_own_ids(world):
    ids = {world.json("remember", f"One two three four five six {n}.")["id"] for n in range(12)}
    assert len(ids) == 12


def test_revising_adds_to_the_one_block_and_keeps_every_other_byte(world):
    text = "---\nname: deploys\nmetadata:\n  type: reference  # keep\n{}---\nDeploys go out.\n"
    before, after = (
        text.format(line).replace("\n", "\r\n").encode("utf-8-sig")
        for line in ("", "tags: [ops]\n")
    )
    file = put(world.brain / "memory/deploys.md", before)
    world.json("reindex")
    assert world.json("recall", "deploys")["hits"][0]["id"] == "deploys"
    assert file.read_bytes() == before
    world.json("revise", "deploys", "--tag", "ops")
    assert file.read_bytes() == after


def test_an_unclosed_block_is_not_buried_under_a_second(world):
    put(world.brain / "rules/pnpm.md", "---\nforbid_command: npm\nUse pnpm.\n")
    assert world.refused("revise", "pnpm", "--tag", "js")["code"] == "damaged_item"
    world.json("retire", "pnpm")


def test_unset_drops_a_key_that_is_mistyped_or_unreadable(world):
    file = world.rule("pnpm", "Use pnpm.", forbid_comand="npm", severity="fatal")
    mend = ("--unset", "forbid_comand", "--unset", "severity", "--forbid-command", "npm")
    assert world.json("revise", "pnpm", *mend)["warnings"] == []
    assert file.read_text() == "---\nforbid_command: [npm]\n---\nUse pnpm.\n"


def test_a_revised_item_moves_when_its_folder_would_mislead(world):
    put(world.brain / "memory/shop/squash.md", "Squash first.\n")
    assert world.json("revise", "squash", "--rule")["path"] == "rules/squash.md"
    assert world.json("open", "squash")["project"] == "shop"
    world.json("revise", "squash", "--forbid-command", "git merge")
    demoted = world.json("revise", "squash", "--no-rule", "--global")
    assert demoted["path"] == "memory/squash.md" and "git merge" in demoted["notes"][0]
    assert world.json("why", "git merge")["decision"] == "allow"
    assert world.refused("revise", "squash", "--rule")["code"] == "missing_scope"


def test_a_note_in_the_owners_own_folder_stays_there(world):
    world.json("init")
    put(world.brain / "40_KNOWLEDGE/tax.md", "Tax rounds half up.\n")
    assert world.json("revise", "tax", "--project", "shop")["path"] == "40_KNOWLEDGE/tax.md"


def test_a_new_heading_is_the_new_title(world):
    world.json("remember", "Tuesdays.", "--id", "deploys")
    world.json("revise", "deploys", "# Release day\n\nFridays.")
    assert "[Release day](deploys.md)" in (world.brain / "memory/shop/MEMORY.md").read_text()


def test_a_write_says_what_it_blocks_or_how_it_could(world):
    written = world.json("remember", "Never run `git push --force`.", "--rule", "--id", "push")
    assert written["effect"] == "Shown in shop, at conversation start. Blocks nothing."
    revised = world.json(*shlex.split(written["notes"][0].partition("byheart ")[2]))
    assert "Blocks `git push --force`" in revised["effect"] and "-f" in revised["effect"]
    assert world.json("why", "git push -f")["decision"] == "block"
    conditional = world.json("remember", "Never run git commit without tests.", "--rule")
    assert "revise" not in str(conditional["notes"])


def test_an_absolute_path_is_taken_from_the_project_root(world):
    world.json("remember", "Generated.", "--rule", "--read-only", world.project / "dist/**")
    assert world.json("why", "--path", "dist/a.js")["decision"] == "block"


def test_undo_takes_back_the_callers_own_writes_in_turn(world, monkeypatch):
    first = world.json("remember", "One.")
    second = world.json("remember", "Two.")
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        world.json("remember", "Three.")
    undone = world.json("undo")
    assert (undone["id"], world.json("undo")["id"]) == (second["id"], first["id"])
    assert world.refused("undo")["code"] == "nothing_to_undo"
    assert undone["op"] in world.refused("undo", second["op"])["fix"]
    world.json("undo", undone["op"])
    assert contents(world.brain / "memory/shop").keys() == {"two.md", "three.md", "MEMORY.md"}


def test_undo_keeps_a_later_edit_or_refuses(world):
    made = world.json("remember", "One.", "--id", "x")
    tagged = world.json("revise", "x", "--tag", "a")
    worded = world.json("revise", "x", "Two.")
    world.json("undo", tagged["op"])
    item = world.json("open", "x")
    assert item["text"] == "Two." and "tags" not in item
    file = world.brain / item["path"]
    put(file, file.read_text().replace("Two.", "Three."))
    for op in (made["op"], worded["op"]):
        assert world.refused("undo", op)["code"] == "undo_conflict"


def test_exclude_hides_without_touching(world):
    rule = world.rule("pnpm", "Use pnpm.", forbid_command="npm")
    seen = rule.stat().st_mtime_ns
    world.json("exclude", rule)
    assert world.json("why", "npm i")["decision"] == "allow"
    assert world.json("recall", "pnpm")["hits"] == []
    world.json(*shlex.split(world.refused("open", "pnpm")["fix"].split("`")[1])[1:])
    assert world.json("why", "npm i")["decision"] == "block" and rule.stat().st_mtime_ns == seen


def test_clashing_stems_are_refused_with_choices_that_work(world):
    put(world.brain / "memory/setup.md", "Everywhere.")
    put(world.brain / "memory/shop/setup.md", "In the shop.")
    error = world.refused("retire", "setup")
    assert error["fix"] == "Name one of personal:memory/setup, personal:memory/shop/setup."
    assert world.json("open", "personal:memory/shop/setup")["text"] == "In the shop."


def test_a_project_is_its_remote_and_not_its_folder(world):
    world.json("remember", "Baskets last a week.")
    git(world.project, "commit", "--allow-empty", "-m", "Start")
    git(world.project, "worktree", "add", world.home / "fix-42")
    (world.project / "packages/web").mkdir(parents=True)
    namesake = world.clone("fork", "https://example.com/other/shop")
    found = {
        world.project / "packages/web": 1,
        world.home / "fix-42": 1,
        world.clone("old/shop", "https://example.com/acme/blog.git"): 0,
        namesake: 0,
    }
    for folder, hits in found.items():
        assert len(world.json("recall", "baskets", cwd=folder)["hits"]) == hits, folder
    status = world.run("status", cwd=namesake).out
    assert "other-shop" in status and "byheart project shop" in status
    world.json("project", "shop", cwd=namesake)
    assert world.json("recall", "baskets", cwd=namesake)["hits"]


@pytest.mark.parametrize("variable", ["CI", "BYHEART_UNATTENDED"])
def test_with_nobody_watching_every_write_is_a_proposal(world, monkeypatch, variable):
    world.json("remember", "Old.", "--id", "old")
    world.json("retire", "old")
    world.json("remember", "Kept.", "--id", "kept", "--rule")
    before = contents(world.brain)
    monkeypatch.setenv(variable, "1")
    writes = ["remember Novel --rule", "remember Shared --repo", "shelve Novel --shelf home"]
    writes += ["revise kept Novel", "retire kept", "restore old", "exclude kept", "undo"]
    ids = []
    for command in writes:
        written = world.json(*command.split())
        assert written["status"] == "proposed", command
        ids.append(written["id"])
    for command in (f"confirm {ids[0]}", "allow kept", "config gate strict", "project --off"):
        assert world.refused(*command.split())["code"] == "needs_owner"
    assert contents(world.brain, without=(".ledger", "proposals")) == before
    assert not (world.project / ".byheart").exists()
    assert world.json("recall", "novel")["hits"] == []
    monkeypatch.setenv("BYHEART_UNATTENDED", "0")
    assert world.json("confirm", ids[0])["path"] == "rules/novel.md"


def test_a_private_file_stays_private_when_it_moves(world):
    put(world.brain / "memory/diary.md", "Private.").chmod(0o600)
    for verb in (["retire"], ["restore"], ["revise", "--project", "shop"]):
        assert (world.brain / world.json(*verb, "diary")["path"]).stat().st_mode & 0o777 == 0o600


def test_a_new_text_that_drops_the_detail_says_so(world):
    world.json("remember", "One.\n\nAn hour's work.", "--id", "one")
    assert not world.json("revise", "one", "Two.\n\nAn hour's work, and more.")["notes"]
    assert "detail" in world.json("revise", "one", "Three.")["notes"][0]


def test_an_item_is_named_by_its_full_path_too(world):
    files = [put(world.brain / path, path) for path in ("a.md", "memory/a.md")]
    assert [world.json("open", file)["text"] for file in files] == ["a.md", "memory/a.md"]


def test_a_disk_that_cannot_sync_a_folder_still_takes_writes(world, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert world.json("remember", "On a shared folder.")["status"] == "stored"


def test_an_item_deleted_by_hand_is_traced_and_brought_back(world):
    file = world.brain / world.json("remember", "One.", "--id", "one")["path"]
    before = file.read_bytes()
    file.unlink()
    assert "byheart log one" in world.refused("restore", "one")["fix"]
    world.json("undo", world.json("log", "one")["operations"][0]["op"])
    assert file.read_bytes() == before


def test_an_index_is_no_item_to_change(world):
    world.json("remember", "One.")
    for arguments in (["retire", "MEMORY"], ["revise", "MEMORY", "Gone."]):
        assert world.refused(*arguments)["code"] == "not_an_item"


def test_a_project_named_like_a_shelf_does_not_take_it_over(world):
    id = world.json("shelve", "The boiler was serviced.", "--shelf", "shed")["id"]
    world.json("project", cwd=world.clone("shed"))
    assert world.json("open", id)["project"] is None
