import pytest

from byheart.model.item import Item
from byheart.search.budget import at_detail, fit, tokens
from byheart.search.query import Match

MATCH = Match("personal", "a.md", 1, "Guide > Backups", "They run nightly.")


def test_a_long_note_shows_its_title_its_matching_section_or_everything():
    text = f"# Guide\n{'Words. ' * 200}\n## Backups\nThey run nightly."
    item = Item(id="a", title="Guide", text=text)
    shown = [at_detail(item, MATCH, detail) for detail in ("title", "card", "full")]
    assert shown == ["Guide", "Guide > Backups\nThey run nightly.", text]


def test_a_rule_is_whole_on_its_card():
    rule = "Never do this. " * 60 + "Except on Mondays."
    assert at_detail(Item(id="a", kind="rule", text=f"{rule}\n\nWhy."), MATCH, "card") == rule


def test_hits_are_dropped_from_the_end():
    texts = ["a" * 100, "b" * 100, "c" * 100]
    assert (fit(texts, 80), fit(texts, None), fit(texts, 1)) == (texts[:2], texts, [])


@pytest.mark.parametrize("text", ["word " * 500, "配備" * 500])
def test_a_first_hit_that_is_too_long_is_cut(text):
    [cut] = fit([text, "next"], 50)
    assert cut.endswith("…") and 20 < tokens(cut) <= 50
