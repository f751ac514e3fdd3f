"""A digest of every format that was ever released opens whole. Their files never change."""

from pathlib import Path

import pytest

from byheart.history.digest import FORMAT
from tests.history.talk import Talk, digests, found
from tests.world import put

KEPT = Path(__file__).parent / "digests"


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_it_is_shown_found_and_resumed(world, format):
    id = f"format-{format}"
    put(digests(world) / f"{id}.md", (KEPT / f"{id}.md").read_bytes())
    assert [entry["text"] for entry in world.json("history", "show", id)["entries"]] == [
        "Move the invoices to a database.",
        "## Plan\n\nSQLite, since Redis would lose them.",
        "src/db.py",
        "pytest\nKeyError: 'total'",
        "- [x] Write the schema\n- [ ] Port the reports",
    ]
    assert found(world, "redis") == [id]
    [ending] = world.json("resume")["resume"]
    assert (ending["todos"], ending["failing_command"]) == (["Port the reports"], "pytest")


def test_a_newer_one_is_refused_and_left_alone(world):
    newer = (KEPT / "format-1.md").read_text().replace("format: 1", f"format: {FORMAT + 1}")
    file = put(digests(world) / "one.md", newer)
    Talk(world).owner("Move the invoices to a database.")
    assert world.refused("history", "show", "one")["code"] == "newer_format"
    assert "Upgrade byheart." in world.json("history", "add")["notes"][0]
    assert "Upgrade byheart." in world.json("history", "search", "redis")["warnings"][0]
    assert file.read_text() == newer
