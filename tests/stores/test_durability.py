"""Nothing that was acknowledged is lost, whatever the machine does."""

import json
import os
import random
import shutil
from itertools import count
from pathlib import Path

import pytest

import byheart
from byheart.machine import places
from tests.stores import faults
from tests.world import contents, put

WHEN = ("--created", "2026-01-01")
WRITES = {
    "remember": ("remember", "Blog posts are drafted first.", "--project", "blog", *WHEN),
    "revise": ("revise", "lesson", "Deploys go out on Fridays."),
    "move": ("revise", "lesson", "--rule"),
    "retire": ("retire", "lesson"),
    "restore": ("restore", "old"),
    "exclude": ("exclude", "lesson"),
    "undo": ("undo",),
    "propose": ("remember", "Squash first.", "--rule", "--propose", *WHEN),
    "confirm": ("confirm", "waiting"),
}


@pytest.fixture
def stocked(world):
    world.json("remember", "Tabs are wide.", "--id", "waiting", "--propose")
    world.json("remember", "Staging is slow.", "--id", "old")
    world.json("retire", "old")
    world.json("remember", "Deploys go out on Tuesdays.", "--id", "lesson")
    return world


def logged(world):
    return world.json("log", "-n", 1000)["operations"]


def rehearse(world, name):
    """The write's command, and the files before and after it. The write itself is undone."""
    arguments = WRITES[name]
    if name == "undo":
        arguments += (logged(world)[0]["op"],)
    before = contents(world.brain)
    op = world.json(*arguments)["op"]
    after = contents(world.brain)
    world.json("undo", op)
    assert contents(world.brain) == before != after
    return arguments, before, after


def settle(world, before, after, last):
    """Whether the write is there, whole and in the log. If it is, it is undone."""
    newest, *older = world.json("log", "-n", 2)["operations"]
    stored = newest["op"] != last
    assert contents(world.brain) == (after if stored else before)
    if not stored:
        return False, last
    assert newest["by"] == "owner" and older[0]["op"] == last
    return True, world.json("undo", newest["op"])["op"]


@pytest.mark.parametrize("name", WRITES)
def test_a_process_killed_at_any_step_leaves_the_write_whole_or_absent(stocked, name):
    arguments, before, after = rehearse(stocked, name)
    outcomes, last = [], logged(stocked)[0]["op"]
    for step in count(1):
        answer = faults.forked(stocked, arguments, faults.killed_at(stocked.brain, step))
        stored, last = settle(stocked, before, after, last)
        if answer:
            assert answer[0] == 0 and stored
            break
        outcomes.append(stored)
    assert outcomes.count(False) > 8 and outcomes[-1] and outcomes == sorted(outcomes)


@pytest.mark.parametrize("name", ["remember", "revise", "move"])
def test_a_disk_that_fills_at_any_step_gives_a_true_answer(stocked, name):
    arguments, before, after = rehearse(stocked, name)
    failures, last = 0, logged(stocked)[0]["op"]
    for step in count(1):
        reached = stocked.home / f"reached-{step}"
        code, answer = faults.forked(
            stocked, arguments, faults.full_at(stocked.brain, step, reached)
        )
        if code:
            assert (code, answer["error"]["code"]) == (3, "disk_full"), answer
            assert contents(stocked.brain) == before
            failures += 1
        stored, last = settle(stocked, before, after, last)
        assert stored == (code == 0)
        if not reached.exists():
            break
    assert failures > 8


def test_a_kill_during_the_first_write_leaves_a_brain_that_works(world):
    for step in count(1):
        brain = world.home / f"brain-{step}"
        arguments = ("--brain", brain, "remember", "Deploys go out on Tuesdays.", "--id", "first")
        answer = faults.forked(world, arguments, faults.killed_at(brain, step))
        with byheart.open(brain) as opened:
            opened.remember("Staging is slow.", id="second")
            found = {hit.id for hit in opened.recall("deploys staging")}
        index = (brain / "memory/shop/MEMORY.md").read_text()
        assert found == {name for name in ("first", "second") if f"{name}.md" in index}
        if answer:
            break
    assert step > 20 and found == {"first", "second"}


def test_recovery_keeps_an_edit_made_after_the_crash(stocked):
    lesson = stocked.brain / "memory/shop/lesson.md"
    for step in count(1):
        assert not faults.forked(stocked, WRITES["revise"], faults.killed_at(stocked.brain, step))
        if b"Fridays" in lesson.read_bytes():
            break
        logged(stocked)
    put(lesson, "Deploys go out daily.\n")
    assert stocked.json("open", "lesson")["text"] == "Deploys go out daily."
    assert [entry["by"] for entry in logged(stocked) if entry["id"] == "lesson"] == [
        "hand",
        "owner",
    ]


def test_a_ledger_line_that_is_cut_short_is_taken_back(stocked):
    for number in range(12):
        stocked.json("revise", "lesson", "--tag", f"t{number}", "--reason", "why " * 100)
    (ledger,) = (stocked.brain / ".ledger").glob("*.jsonl")
    before, lines = contents(stocked.brain), ledger.read_bytes()
    code, answer = faults.forked(stocked, WRITES["revise"], faults.no_file_over(len(lines) + 40))
    assert (code, answer["error"]["code"]) == (3, "disk_full")
    assert (contents(stocked.brain), ledger.read_bytes()) == (before, lines)
    stocked.json(*WRITES["revise"])


@pytest.mark.parametrize("closed", ["everything", "memory/shop", "archive", ".ledger/local"])
def test_a_read_only_folder_refuses_writes_and_still_answers(stocked, closed):
    top = stocked.home if closed == "everything" else stocked.brain / closed
    paths = [top, *top.rglob("*")]
    modes = {path: path.stat().st_mode for path in paths}
    before = contents(stocked.brain)
    for path in paths:
        path.chmod(modes[path] & 0o555)
    try:
        code, answer = faults.forked(stocked, WRITES["retire"], faults.obey_file_modes)
        assert (code, answer["error"]["code"]) == (3, "read_only")
        for read in (("recall", "deploys"), ("open", "lesson"), ("log",)):
            code, answer = faults.forked(stocked, read, faults.obey_file_modes)
            assert code == 0 and '"lesson"' in json.dumps(answer)
    finally:
        for path in paths:
            if path.exists():
                path.chmod(modes[path])
    assert contents(stocked.brain) == before
    stocked.json(*WRITES["retire"])


@pytest.mark.parametrize("obstacle", ["memory/blog", "memory/blog/post.md/inner"])
def test_something_in_the_way_of_one_write_does_not_stop_the_next(stocked, obstacle):
    put(stocked.brain / obstacle, "In the way.")
    before = contents(stocked.brain)
    error = stocked.json(*WRITES["remember"], "--id", "post", code=3)["error"]
    assert "memory/blog" in error["message"] and contents(stocked.brain) == before
    stocked.json(*WRITES["revise"])


def test_a_damaged_intent_does_not_stop_writes(stocked):
    put(stocked.brain / ".ledger/local/intent", b"\0\0\0\n")
    stocked.json(*WRITES["revise"])


def test_eight_processes_writing_25_items_each_lose_none(world):
    children = []
    for writer in range(8):
        if (child := os.fork()) == 0:
            status = 1
            try:
                with byheart.open() as brain:
                    made = [brain.remember(f"The writer {writer} saw {n}.") for n in range(25)]
                put(world.home / f"made-{writer}", json.dumps([[w.id, w.op, w.seq] for w in made]))
                status = 0
            finally:
                os._exit(status)
        children.append(child)
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 8
    made = [row for file in world.home.glob("made-*") for row in json.loads(file.read_text())]
    assert [len(set(column)) for column in zip(*made, strict=True)] == [200] * 3
    assert sorted(made) == sorted([e["id"], e["op"], e["seq"]] for e in logged(world))
    files = contents(world.brain / "memory/shop")
    indexes = b"".join(data for name, data in files.items() if name.startswith(("MEMORY", "hub-")))
    for id, _, _ in made:
        assert f"{id}.md" in files and indexes.count(f"({id}.md)".encode()) == 1


def scramble(file):
    data = bytearray(file.read_bytes())
    start = len(data) // 3
    data[start:] = random.Random(1).randbytes(len(data) - start)
    file.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        scramble,
        lambda file: file.write_bytes(b""),
        lambda f: f.write_text("junk" * 99),
    ],
    ids=["deleted", "scrambled", "emptied", "replaced"],
)
def test_damage_to_the_index_and_caches_changes_no_answer(stocked, damage):
    stocked.json("remember", "Use pnpm.", "--rule", "--forbid-command", "npm install")
    stocked.json("remember", "https://s.example", "--key", "staging-url")
    questions = [
        ("recall", "deploys staging"),
        ("open", "staging-url"),
        ("rules", "--all"),
        ("why", "npm i"),
        ("log",),
        ("remember", "Deploys go out on Tuesdays."),
        ("remember", "Anything.", "--id", "old"),
    ]
    for question in questions:
        shutil.rmtree(places.state())  # Reads feed ranking.
        wanted = stocked.run("--json", *question)
        shutil.rmtree(places.state(), ignore_errors=True)
        files = [file for file in Path(places.cache()).rglob("*") if file.is_file()]
        assert any(file.name == "index.sqlite" for file in files)
        for file in files:
            damage(file)
        assert stocked.run("--json", *question) == wanted
        stocked.json("recall", "deploys")
    assert stocked.json("undo")["id"] == "shop-staging-url"


def test_edits_by_hand_show_in_the_log_and_can_be_undone(stocked):
    before = contents(stocked.brain)
    rule = stocked.rule("pnpm", "Use pnpm.", forbid_command=["npm install"])
    assert stocked.json("why", "npm i")["decision"] == "block"
    assert logged(stocked)[0].items() >= {"by": "hand", "id": "pnpm", "kind": "rule"}.items()
    put(rule, rule.read_text().replace("npm install", "yarn"))
    assert '+forbid_command: ["yarn"]' in stocked.run("log", logged(stocked)[0]["op"]).out
    (stocked.brain / "memory/shop/lesson.md").unlink()
    edits = [entry for entry in logged(stocked) if entry["by"] == "hand"]
    assert [entry["id"] for entry in edits] == ["lesson", "pnpm", "pnpm"]
    for entry in edits:
        stocked.json("undo", entry["op"])
    assert contents(stocked.brain) == before


def test_the_ledger_only_grows_and_holds_no_text(stocked):
    (ledger,) = (stocked.brain / ".ledger").glob("*.jsonl")
    lines = ledger.read_bytes()
    stocked.json("undo")
    assert ledger.read_bytes().startswith(lines) and b"Tuesdays" not in ledger.read_bytes()


def test_a_linked_file_stays_a_link_and_a_private_one_stays_private(stocked):
    real = put(stocked.home / "dotfiles/pnpm.md", "Use pnpm.\n")
    real.chmod(0o600)
    (stocked.brain / "rules/pnpm.md").symlink_to(real)
    stocked.json("revise", "pnpm", "Use bun.")
    assert (stocked.brain / "rules/pnpm.md").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("Use bun.\n", 0o600)
