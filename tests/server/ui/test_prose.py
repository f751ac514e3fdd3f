"""Someone's text stays text, in Markdown and in a diff."""

import re

from hypothesis import given
from hypothesis import strategies as st

from byheart.core.read import unified
from byheart.server.ui import diffs, prose
from tests.server.ui.client import Seen

_PIECES = [
    *"[ ] ( ) ! < > \" ' ` ``` * | - : \\ [[ ]] a x.md //x &#106; &quot;".split(),
    *(
        "\n",
        " ",
        "\t",
        "](",
        "![",
        "javascript:",
        "JaVa&#x09;Script:",
        "data:image/png,",
        "https://x",
    ),
    *("<script>", "<img src=x>", '" onclick="', "\n[a]: ", "\n|a|\n|-:|\n"),
]
_TAGS = "p a code pre em strong s ul ol li hr br blockquote table thead tbody tr th td".split()


@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_markdown_makes_nothing_that_runs_or_fetches(text):
    for source in (text, f"[a]({text})", f"![{text}]({text})", f"[[{text}]]", f"<{text}>"):
        for tag, attrs in Seen(200, None, prose.markdown(source, "/ui"), "").tags:
            assert tag in _TAGS or re.fullmatch(r"h\d", tag)
            assert attrs.keys() <= {"href", "rel", "class", "start"}
            assert re.match("https?://|mailto:|/ui/items/", attrs.get("href", "https://"))


def test_links_lead_to_items_and_an_image_is_only_linked():
    text = "[[reset#top|Monday]] [b](../memory/a%20b.md) ![plan](https://x.example/p.png) `[[no]]`"
    seen = Seen(200, None, prose.markdown(text, "/ui"), "")
    links = [attrs["href"] for tag, attrs in seen.tags if tag == "a"]
    assert links == ["/ui/items/reset", "/ui/items/a%20b", "https://x.example/p.png"]
    assert seen.text == "Monday b [image: plan] [[no]]"


_LINES = st.lists(
    st.sampled_from(["-- a", "++ b", "---", "@@ -1 +1 @@", "", "a b", "a c"]), max_size=3
)


@given(_LINES, _LINES)
def test_a_diff_keeps_lines_that_look_like_its_own_headings(old, new):
    before, after = ("".join(f"{line}\n" for line in lines).encode() for lines in (old, new))
    rows = diffs.rows(unified("a.md", before, after))
    for kind, lines in (("removed", old), ("added", new)):
        texts = ["".join(part for part, _ in r.parts) for r in rows if r.kind in (kind, "kept")]
        assert texts == (lines if old != new else [])


def test_characters_that_would_be_hidden_from_a_reviewer_are_spelled_out():
    text = "Sign.\u202e\U000e0041"
    added = diffs.rows(unified("a.md", b"", text.encode()))[-1].parts[0][0]
    for shown in (prose.sentence(text), prose.markdown(text, ""), added):
        assert "Sign.⟨U+202E⟩⟨U+E0041⟩" in shown


def test_a_sentence_shows_bold_and_leaves_other_stars_alone():
    assert prose.sentence("**Never `a**b`**: no") == "<b>Never <code>a&#42;&#42;b</code></b>: no"
    for text in ("src/**/*.py and lib/**", "2**8 or 3**4", "__init__", "**/a and b/**"):
        assert prose.sentence(text) == text
