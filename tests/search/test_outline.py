from byheart.search.outline import PASSAGE_LENGTH, outline


def test_a_note_is_split_by_heading_but_not_inside_code():
    text = "Intro\n\n# Setup\n## Linux\nRun it.\n```sh\n# comment\n```\n\nMac\n---\nBrew it."
    assert [(p.heading, p.text) for p in outline(text).passages] == [
        ("", "Intro"),
        ("Setup > Linux", "Run it.\n```sh\n# comment\n```"),
        ("Setup > Mac", "Brew it."),
    ]


def test_long_text_is_cut_without_losing_a_word():
    text = " ".join(f"word{n}" for n in range(2000))
    passages = [passage.text for passage in outline(text).passages]
    assert max(map(len, passages)) <= PASSAGE_LENGTH
    assert " ".join(passages) == text


def test_links_and_tags_come_from_prose_alone():
    shape = outline(
        "[[One|shown]] ![[Two#Part]] [x](a%20b.md#top) [y](https://e.org/c.md) #work/q1 #12\n"
        "`[[Code]]`\n```\n[[Fenced]] #no\n```"
    )
    assert (shape.wikilinks, shape.links, shape.tags) == (("One", "Two"), ("a b.md",), ("work/q1",))
