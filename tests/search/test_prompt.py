import subprocess
import sys
import time

import pytest

from byheart.model.scope import Situation
from byheart.search import prompt, schema
from byheart.search.prompt import relevant_lessons

WEBHOOKS = "Stripe webhooks arrive twice."
ABOUT = "write a handler for the Stripe webhook"


def brought(brain, text=ABOUT, **options):
    here = Situation(project="shop")
    found = relevant_lessons(text, str(brain.root), str(brain.file), "personal", here, **options)
    return [id for id, *_ in found]


def settle(brain):
    time.sleep(0.03)
    brought(brain)


def test_a_lesson_comes_with_its_first_paragraph(brain):
    brain.write("memory/twice.md", f"{WEBHOOKS}\n\nDetail.")
    found = relevant_lessons(ABOUT, str(brain.root), str(brain.file), "personal", None)
    assert found == [("twice", WEBHOOKS, None)]


@pytest.mark.parametrize(
    "text", ["", "thanks", "add a test and run the code", "draw a stripe on the flag", '" OR *']
)
def test_a_small_brain_is_silent_about_other_things(brain, text):
    brain.write("memory/twice.md", WEBHOOKS)
    brain.write("memory/tests.md", "Run the code formatter before you add a migration.")
    assert brought(brain, text) == []


def test_at_most_three_come_and_skipped_ones_make_room(brain):
    for name in "abcd":
        brain.write(f"memory/{name}.md", f"{WEBHOOKS} Fix the handler.")
    assert brought(brain) == ["a", "b", "c"]
    assert brought(brain, skip={"a", "b"}) == ["c", "d"]


def test_only_lessons_that_hold_here_come(brain):
    brain.fill(40, "memory")
    text = f"{WEBHOOKS} Fix the handler."
    for path in ("memory/shop/ours", "memory/blog/theirs", "memory/old", "memory/hidden"):
        brain.write(f"{path}.md", text)
    for path in ("library/x/fact", "rules/rule", "archive/memory/retired", "memory/MEMORY"):
        brain.write(f"{path}.md", text)
    brain.write("memory/off.md", text, enabled=False)
    brain.write("memory/new.md", text, supersedes=["old"])
    brain.index.refresh()
    assert brought(brain, excluded=["memory/hidden.md"]) == ["new", "ours"]
    assert brought(brain, global_lessons=False) == ["ours"]


def test_changes_by_hand_are_noticed(brain):
    file = brain.write("memory/a.md", "Something else.")
    settle(brain)
    file.write_text(WEBHOOKS)
    assert brought(brain) == ["a"]
    settle(brain)
    brain.write("memory/shop/b.md", WEBHOOKS)
    assert brought(brain) == ["a", "b"]
    settle(brain)
    file.unlink()
    assert brought(brain) == ["b"]


def test_an_outdated_lesson_never_comes_from_a_brain_too_large_to_check(brain, monkeypatch):
    file = brain.write("memory/a.md", WEBHOOKS)
    settle(brain)
    monkeypatch.setattr(schema, "are_lessons_current", lambda *_: True)
    file.write_text("Something else.")
    assert brought(brain) == []


def test_a_broken_index_is_mended_and_recall_still_sees_everything(brain):
    brain.write("memory/a.md", WEBHOOKS)
    brain.write("library/x/b.md", WEBHOOKS)
    brain.file.parent.mkdir()
    brain.file.write_bytes(b"garbage" * 1000)
    assert brought(brain) == ["a"]
    assert brain.index.paths() == ["library/x/b.md", "memory/a.md"]


def test_catching_up_stops_in_time_and_carries_on_later(brain, monkeypatch):
    brain.write("memory/a.md", WEBHOOKS)
    with monkeypatch.context() as patched:
        patched.setattr(prompt, "_INDEXING_SECONDS", 0)
        assert brought(brain) == []
    assert brought(brain) == ["a"]


def test_nothing_heavy_is_imported_while_nothing_has_changed(brain):
    brain.write("memory/a.md", WEBHOOKS)
    settle(brain)
    script = (
        "import sys; before = set(sys.modules)\n"
        "from byheart.search.prompt import relevant_lessons\n"
        "assert relevant_lessons(*sys.argv[1:], 'personal', None)\n"
        "print(*set(sys.modules) - before)"
    )
    command = [sys.executable, "-I", "-c", script, ABOUT, brain.root, brain.file]
    imported = set(subprocess.check_output(command, text=True).split())
    assert not imported & {"re", "yaml", "dataclasses", "numpy", "typing", "datetime", "json"}
