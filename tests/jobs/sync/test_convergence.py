"""Kills, races and an unreachable remote: the clones converge and no write is lost."""

import itertools
import posixpath
import random
import re
from unittest import mock

import pytest

from byheart.jobs.sync.clone import Clone
from tests.jobs.sync.machines import Machine, copy_of, meet, unplugged
from tests.world import put

IDS = ("cache", "queue", "locks", "logs", "builds")
"""Few, so that the machines keep meeting on the same ones."""
MARK = re.compile(r"mark\d+x")


class Owner:
    """Someone at three machines. Each write carries a mark, which only a later write may remove."""

    def __init__(self, machines, seed):
        self.machines, self.random = machines, random.Random(seed)
        self.marks = (f"mark{n}x" for n in itertools.count())
        self.expected = set()

    def marks_on(self, machine):
        kept = (d for p, d in machine.files().items() if not re.search(r"^\.|MEMORY|hub-", p))
        return set(MARK.findall(b"".join(kept).decode()))

    def write(self, machine, action):
        before = self.marks_on(machine)
        action(machine, self.random.choice(IDS), next(self.marks))
        after = self.marks_on(machine)
        self.expected = (self.expected - (before - after)) | (after - before)

    def command(self, machine, *arguments):
        ran = machine.run(*arguments)
        assert ran.code in (0, 2), ran

    def remember(self, machine, id, mark):
        flags = self.random.choice([["--rule"], ["--global"], ["--tag", "ops"], []])
        id = self.random.choice([id, id, mark])
        self.command(machine, "remember", f"About {id}: {mark}.", "--id", id, *flags)

    def revise(self, machine, id, mark):
        text = f"Now {id} is {mark}."
        change = self.random.choice([[text], [text], ["--realm", mark], [text, "--global"]])
        self.command(machine, "revise", id, *change)

    def retire(self, machine, id, mark):
        self.command(machine, self.random.choice(["retire", "retire", "restore"]), id)

    def edit(self, machine, id, mark):
        for file in sorted(machine.brain.glob(f"[mr]*/**/{id}.md"))[:1]:
            put(file, f"{file.read_text()}\nAlso {mark}.\n")
        index = machine.brain / "memory/shop/MEMORY.md"
        put(index, f"A remark, {mark.upper()}.\n{index.read_text() if index.exists() else ''}")
        self.expected.add(mark.upper())

    def act(self):
        machine, luck = self.random.choice(self.machines), self.random.random()
        if luck < 0.7:
            actions = [
                self.remember,
                self.remember,
                self.revise,
                self.revise,
                self.retire,
                self.edit,
            ]
            self.write(machine, self.random.choice(actions))
        elif luck < 0.85:
            machine.sync()
        elif luck < 0.96:
            machine.sync_killed_at(self.random.randrange(5, 45))
        else:
            with unplugged(machine.remote):
                assert machine.json("sync", code=3)["error"]["code"] == "remote_unreachable"


def check_indexes(files):
    """Each lesson is listed once, and nothing else is."""
    pages = {p: d.decode() for p, d in files.items() if re.search(r"/(MEMORY|hub-.*)\.md", p)}
    listed = [
        posixpath.join(posixpath.dirname(path), name)
        for path, text in pages.items()
        for name in re.findall(r"\]\((?!hub-)(.*?)\)", text)
    ]
    assert sorted(listed) == sorted(p for p in files if p.startswith("memory/") and p not in pages)


@pytest.mark.parametrize("seed", [1, 2])
def test_three_clones_in_random_order_converge_and_lose_nothing(pair, tmp_path, seed):
    third = Machine(tmp_path / "third", pair[0].remote)
    third.join()
    owner = Owner([*pair, third], seed)
    for _ in range(70):
        owner.act()
    meet(*owner.machines)
    files = third.files()
    everything = b"".join(d for p, d in files.items() if not p.startswith(".")).decode()
    assert {mark for mark in owner.expected if mark not in everything} == set()
    assert owner.marks_on(third) >= {mark for mark in owner.expected if mark.islower()}
    assert not re.search(r"(?m)^[<=>]{7}", everything)
    assert any(path.startswith("proposals/") for path in files), "The seed makes no conflict."
    check_indexes(files)
    logs = [m.json("log", "--limit", "500")["operations"] for m in owner.machines]
    shared = [{entry["op"] for entry in log if entry["verb"] != "merge"} for log in logs]
    assert shared[0] == shared[1] == shared[2]


def test_a_sync_killed_at_any_step_leaves_whole_files_and_no_false_conflict(pair, tmp_path):
    laptop, desk = pair
    laptop.json("revise", "use-pnpm", "Use pnpm, never yarn.")
    laptop.json("retire", "deploys")
    laptop.sync()
    desk.json("revise", "use-pnpm", "--severity", "costly")
    for step in itertools.count(12, 4):
        [machine] = copy_of([desk], tmp_path / str(step))
        if not machine.sync_killed_at(step):
            break
        machine.json("revise", "use-pnpm", "--severity", "irreversible")
        rule = machine.text("rules/use-pnpm.md")
        assert ("never yarn" in rule) == (not (machine.brain / "memory/shop/deploys.md").exists())
        assert not machine.sync()["conflicts"], step
        rule = machine.text("rules/use-pnpm.md")
        assert "never yarn" in rule and "irreversible" in rule, step
        verbs = [entry["verb"] for entry in machine.json("log")["operations"]]
        assert "retire" in verbs and "edit" not in verbs, step
    assert step > 30


def test_a_write_or_another_push_during_a_sync_is_neither_held_up_nor_lost(pair):
    laptop, desk = pair
    desk.note("backups", "Backups run at night.")
    push, races = Clone.push, iter([True])

    def racing(*arguments):
        if next(races, False):
            desk.note("queues", "Queues drain hourly.")
            laptop.note("locks", "Locks time out.")
            laptop.sync()
        push(*arguments)

    with mock.patch.object(Clone, "push", racing):
        assert "memory/shop/queues.md" in desk.sync()["sent"]
    laptop.sync()
    assert laptop.files() == desk.files()
    check_indexes(files := laptop.files())
    assert {f"memory/shop/{id}.md" for id in ("backups", "queues", "locks")} <= files.keys()
