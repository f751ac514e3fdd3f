"""The brain of every release opens whole."""

import json
import zipfile

import pytest

from tests.promises.stored import CURRENT, FOLDER, account
from tests.world import contents


@pytest.fixture(params=sorted({*FOLDER.glob("*.zip"), CURRENT}), ids=lambda file: file.stem)
def said_then(world, request):
    with zipfile.ZipFile(request.param) as kept:
        kept.extractall(world.home)
    return json.loads((world.home / "account.json").read_text(encoding="utf-8"))


def within(now, then):
    """What is said now, less the keys that later releases have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(now[key], part) for key, part in then.items() if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now


def test_its_items_history_and_proposals_read_as_they_did(world, said_then):
    files = contents(world.brain)
    assert within(account(world), said_then) == said_then
    assert contents(world.brain) == files


def test_its_rules_bind(world, said_then):
    assert world.shell("cd web && npm i").decision == "deny"
    assert world.refused("remember", "The client is Blue Heron.")["code"] == "never_store"
    findings = json.loads(world.run("--json", "lint").out)["findings"]
    assert [each for each in findings if each["path"].startswith("rules/")] == []


def test_its_proposals_can_be_confirmed_and_its_history_undone(world, said_then):
    for id in said_then["proposals"]:
        world.json("confirm", id)
    assert world.json("why", "yarn")["decision"] == "block"
    world.json("undo", said_then["items"]["staging"]["history"][0]["op"])
    assert "Sundays" in world.json("open", "staging")["text"]
