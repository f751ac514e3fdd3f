"""MEMORY.md and its hubs stay short and true, and no lesson is lost to a hub's name."""

import json
import random
import re

import pytest

import byheart
from byheart.stores.folder import Folder
from tests.world import contents, put


def load(world, topics, start=0):
    """A lesson for each topic given, written by hand and then listed."""
    for n, topic in enumerate(topics, start):
        fields = f"tags: [{topic}]\ncreated: 2025-03-04\n"
        put(world.brain / f"memory/shop/n{n}.md", f"---\n{fields}---\nLesson {n}.\n")
    world.json("lint", "--fix")


def links(world, name="MEMORY.md"):
    return re.findall(r"\]\(([^)]+)\)", (world.brain / "memory/shop" / name).read_text())


def recalled(world, query):
    return [hit["id"] for hit in world.json("recall", query)["hits"]]


@pytest.mark.parametrize("weights", [[1] * 20, [25] + [1] * 19], ids=["even", "lopsided"])
def test_300_lessons_on_20_topics_are_two_links_from_a_short_index(world, weights):
    load(world, random.Random(7).choices([f"t{n}" for n in range(20)], weights, k=300))
    assert len((world.brain / "memory/shop/MEMORY.md").read_text().splitlines()) < 40
    reached = [
        name
        for link in links(world)
        for name in (links(world, link) if link.startswith("hub-") else [link])
    ]
    assert sorted(reached) == sorted(f"n{n}.md" for n in range(300))


def test_the_twelfth_lesson_of_a_topic_makes_a_hub_and_the_owners_lines_stay(world):
    own = b"\xef\xbb\xbf# Mine\r\n\r\nRead [this one](n0.md) first.\r\n"
    index = put(world.brain / "memory/shop/MEMORY.md", own)
    load(world, ["db"] * 12)
    before = contents(world.brain)
    world.json("remember", "Vacuum on Sundays.", "--tag", "db", "--id", "vacuum")
    assert index.read_bytes() == own + b"- [db](hub-db.md): the lessons on this topic\r\n"
    assert len(links(world, "hub-db.md")) == 12
    assert "Vacuum on Sundays." in world.json("open", "memory/shop/hub-db")["text"]
    assert recalled(world, "vacuum") == ["vacuum"]
    assert world.refused("retire", "hub-db")["code"] == "not_an_item"
    world.json("undo")
    assert contents(world.brain) == before


def test_untagged_lines_past_the_newest_40_move_behind_their_month(world):
    load(world, [""] * 40)
    world.json("remember", "One more.", "--id", "more")
    assert links(world, "hub-2025-03.md") == ["n0.md"]
    assert len(links(world)) == 41


def test_writes_and_undos_in_any_order_leave_every_lesson_listed_once(world):
    load(world, ["db"] * 10 + ["ui"] * 11)
    chance, done = random.Random(3), []
    for step in range(30):
        id, tag = f"n{chance.randrange(21)}", chance.choice(["db", "ui"])
        steps = [
            ("remember", f"Fresh {step}.", "--tag", tag),
            ("revise", id, "--tag", tag, "--title", f"Title {step}"),
            ("retire", id),
            ("restore", id),
            *(("undo", op) for op in chance.sample(done, min(2, len(done)))),
        ]
        ran = world.run("--json", *chance.choice(steps))
        assert ran.code in (0, 2), ran
        done += [] if ran.code else [json.loads(ran.out)["op"]]
        hubs = [name for name in links(world) if name.startswith("hub-")]
        listed = [name for page in ("MEMORY.md", *hubs) for name in links(world, page)]
        assert sorted([*listed, "MEMORY.md"]) == sorted(contents(world.brain / "memory/shop"))
    assert len(done) > 12


def test_undoing_a_retirement_brings_back_the_owners_line_in_its_place(world):
    put(world.brain / "memory/shop/a.md", "Old words.")
    index = put(world.brain / "memory/shop/MEMORY.md", "# L\n- [a](a.md): my words\nA remark.\n")
    op = world.json("retire", "a")["op"]
    world.json("remember", "Later.")
    world.json("undo", op)
    assert index.read_text().startswith("# L\n- [a](a.md): my words\nA remark.\n")


@pytest.mark.parametrize("line", ["-\u00a0[A](a.md)", "* [[a]] it", "1.\t[A](<./a.md>) — it"])
def test_a_retired_lessons_line_goes_however_it_was_typed(world, line):
    put(world.brain / "memory/shop/a.md", "Old words.")
    index = put(world.brain / "memory/shop/MEMORY.md", f"# L\r\n{line}\r\n".encode("utf-16"))
    world.json("retire", "a")
    assert index.read_bytes() == "# L\r\n".encode("utf-16")


def test_a_retirement_is_not_undone_once_its_file_is_deleted(world):
    world.json("remember", "Old words.", "--id", "a")
    op = world.json("retire", "a")["op"]
    (world.brain / "archive/memory/shop/a.md").unlink()
    assert world.refused("undo", op)["code"] == "undo_conflict"


def test_nothing_that_byheart_writes_is_mistaken_for_a_hub(world):
    assert world.json("remember", "Hub deploys need a ticket.")["path"].startswith(
        "memory/shop/the-hub-"
    )
    world.json("remember", "Zebras graze.", "--id", "hub-x")
    world.json("remember", "Yaks wander.", "--id", "hub-y", "--rule")
    world.json("revise", "hub-y", "--no-rule")
    world.json("retire", "hub-x")
    world.json("restore", "hub-x")
    world.json("import", put(world.home / "n.jsonl", '{"id": "hub-z", "text": "Gnus roam."}\n'))
    for word, id in (("zebras", "hub-x"), ("yaks", "hub-y"), ("gnus", "hub-z")):
        assert recalled(world, word) == [id]
    assert not list(world.brain.glob("memory/**/hub-*"))


def test_a_lesson_that_someone_named_like_a_hub_is_a_lesson(world):
    text = "The HubSpot API pages by cursor.\n\n- [docs](https://example.com)\n"
    file = put(world.brain / "memory/shop/hub-spot-api.md", text)
    assert recalled(world, "cursor") == ["hub-spot-api"]
    assert [found["code"] for found in world.json("lint", code=1)["findings"]] == ["unlisted"]
    load(world, ["spot api"] * 13)
    assert file.read_text() == text
    assert len(links(world, "hub-spot-api--hub.md")) == 13
    for step in (("revise", "hub-spot-api", "--title", "Paging"), ("retire", "hub-spot-api")):
        world.json(*step)
    world.json("undo")
    assert "hub-spot-api.md" in links(world)
    assert world.json("lint")["ok"]


def test_a_hub_in_another_script_is_opened_by_the_name_that_is_shown(world):
    load(world, ["配備"] * 12)
    assert links(world) == ["hub-配備.md"]
    assert "Lesson 11." in byheart.open(world.brain).get("memory/shop/hub-配備.md").text


def test_a_write_reads_no_more_files_in_a_larger_brain(world, monkeypatch):
    read, real = [], Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, path: read.append(path) or real(self, path))
    counts = []
    for start, size in ((0, 39), (60, 90)):
        load(world, ["db", "ui", ""] * (size // 3) + [""] * 40, start * 2)
        read.clear()
        world.json("remember", f"Untagged at {size}.")
        world.json("remember", f"Tagged at {size}.", "--tag", "db")
        counts.append(len(read))
    assert 0 < counts[1] < counts[0] + 5  # The second has one more month's hub to look in.
