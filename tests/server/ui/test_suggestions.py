"""The three numbers of the Rules page, and taking suggested checks from their page."""

import pytest

from byheart.enforce.code_patterns import NOT_IN_A_COMMENT
from tests.world import contents, put

INSTRUCTIONS = """\
- Never run `git stash`.
- Never edit `vendor/all.lock`.
- Never run `make clean`.
- Always keep it simple.
"""


@pytest.fixture
def imported(world):
    put(world.project / "CLAUDE.md", INSTRUCTIONS)
    put(world.project / "build.sh", "make clean '<b>'\n")
    world.json("import")


def test_the_sure_checks_are_taken_at_once_counted_and_undone(world, imported, client):
    rules = client.get("/rules")
    assert "of shop alone 0 enforced 0 shown at their moment 4 only listed" in rules.text
    assert rules.text.count("has a suggestion") == 3

    page = client.get("/suggestions")
    assert page.rows == 3 and ("b", {}) not in page.tags
    assert "Unsure: It would stop make clean '<b>', which build.sh prescribes." in page.text
    after = client.send(page, "/suggestions")
    assert "Took 2 suggestions" in after.text
    assert "2 enforced blocks: 2 0 shown at their moment 2 only listed" in after.text
    assert client.get("/rules?only=enforced").rows == 2
    decisions = [world.json("why", line)["decision"] for line in ("git stash", "make clean")]
    assert decisions == ["block", "allow"]

    client.send(after, "/undo")
    assert client.get("/rules?only=listed").rows == 4


def test_only_what_was_on_the_screen_is_stored(world, imported, client):
    page = client.get("/suggestions")
    [form] = [values for action, values in page.forms if action == "/suggestions"]
    boxes = [name for name in form if name.startswith("take:")]
    world.json("revise", boxes[0].removeprefix("take:"), "--text", "Never run `git gc`.")
    before = contents(world.brain)
    assert "has changed since" in client.send(page, "/suggestions").text
    assert "No rule was ticked" in client.send(page, "/suggestions", dict.fromkeys(boxes)).text
    assert contents(world.brain) == before


def test_a_pattern_is_shown_without_the_part_that_skips_comments(world, client):
    world.json("remember", "Never call `eval()`.", "--rule", "--id=no-eval")
    for path in ("/suggestions", "/edit/no-eval"):
        text = client.get(path).text
        assert "Comment lines are passed over." in text and NOT_IN_A_COMMENT not in text
