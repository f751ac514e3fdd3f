"""Reading and editing frontmatter: what we write reads back, and nothing else moves."""

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from byheart.model import frontmatter
from byheart.model.codec import edit_item, read_item, write_item
from byheart.model.encoding import tidy
from byheart.model.item import Item, set_fields
from byheart.model.refusal import Refusal

AWKWARD = [
    *("no", "null", "~", "12:30", "1e3", "0x1f", "2026-13-45", "2026-01-01", "1_000", "=", "<<"),
    *("a: b", "a #b", "#a", "*a", "&a", "!a", "[a]", "{a}", "- a", "---", "a, b", "it's", '"a"'),
    *("|", ">", "%a", "@a", "`a`", "a\\b", "\x85", "\u2028", "\t", "é", "配備", "😀", "\n", " "),
]
any_text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
texts = st.lists(st.sampled_from(AWKWARD) | any_text, min_size=1, max_size=3).map("".join).map(tidy)
values = texts | st.lists(texts, min_size=1, max_size=3)

OTHERS = [
    "name: deploys\n",
    "# a comment\n",
    "\n",
    "metadata:\n  type: reference  # keep\n  deep: {a: [1, 2]}\n",
    "globs: **/*.ts, *.sql\n",
    "description: Migrations: read first\n",
    "aliases:\n- one\n- two\n",
    "summary: |\n  one\n\n  tags: not a key\n",
    '"quoted key": [a,\n  b]\n',
    "done (really)?:\n  - yes\n",
    "$schema: [a,\nb]\n",
]
TAGS = ["", "tags: old\n", "Tags:\n  - old\n  - older\n", "tags: [old] # why\n"]
SAVINGS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]


@settings(max_examples=400)
@given(values)
@example("2026-13-45")
@example("12:30")
def test_what_is_written_reads_back_here_and_in_any_yaml_reader(value):
    line = frontmatter.line("key", value)
    assert yaml.safe_load(line) == {"key": value}
    (entry,) = frontmatter.parse(f"---\n{line}\n---\nText\n").entries
    assert entry.value == value


@settings(max_examples=300)
@given(
    others=st.lists(st.sampled_from(OTHERS), unique=True, max_size=5),
    at=st.integers(0, 5),
    old=st.sampled_from(TAGS),
    margin=st.sampled_from(["", "  "]),
    saving=st.sampled_from(SAVINGS),
    text=st.sampled_from([None, "New.\n\nMore."]),
)
def test_an_edit_changes_its_own_lines_and_no_other_byte(others, at, old, margin, saving, text):
    codec, newline = saving

    def file(lines, body):
        block = "".join(margin + line for line in "".join(lines).splitlines(keepends=True))
        return f"---\n{block}---\n\n{body}\n".replace("\n", newline).encode(codec)

    first, last = ["id: x\n", *others[:at]], others[at:]
    if at == 0:
        first, last = [], ["id: x\n", *others]
    edited = edit_item(file([*first, old, *last], "Café."), {"tags": ("a", "b")}, text)
    new = "tags: [a, b] # why\n" if "#" in old else "tags: [a, b]\n"
    lines = [*first, new, *last] if old else [*first, *last, new]
    assert edited == file(lines, text or "Café.")
    assert read_item("memory/x.md", edited).tags == ("a", "b")


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*AWKWARD, *OTHERS, *TAGS, "---\n", "title:", "\r"])).map("".join))
def test_any_file_is_read_and_edited_or_refused(soup):
    for data in (soup.encode(), f"---\n{soup}\n---\nText".encode()):
        try:
            before = read_item("rules/x.md", data)
            after = read_item("rules/x.md", edit_item(data, {"severity": "costly"}))
        except Refusal as refusal:
            assert refusal.code in ("damaged_item", "too_deep")
        else:
            assert (after.text, after.tags, after.severity) == (before.text, before.tags, "costly")


@given(texts.map(frontmatter.trim).filter(bool))
@example("Title\n---\nproject: other\n---\nText")
def test_a_text_is_never_taken_for_fields(text):
    for data in (write_item(Item(id="x", text=text)), edit_item(b"Old.", {}, text)):
        item = read_item("memory/x.md", data)
        assert (item.text, item.project) == (text, None)


CLEAN = "---\nproject: café\npaths: ['**/*.ts']\nalways: true\nseverity: house_style\n---\nÉcris.\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("é", "e\u0301").replace("É", "E\u0301").encode(),
        CLEAN.replace("project", "Project").replace("true", "YES").encode(),
        CLEAN.replace("house_style", "House Style").encode(),
        CLEAN.replace("['**/*.ts']", "**/*.ts").encode(),
        CLEAN.replace("['**/*.ts']", "[**/*.ts]").encode(),
        CLEAN.replace(" ['**/*.ts']", "\n  - **/*.ts").encode(),
        f"\n\n{CLEAN}\n\n".encode(),
        CLEAN.replace("always", "profile: null\nagent: ~ # none\nalways").encode(),
    ],
)
def test_a_rule_reads_the_same_however_it_was_saved(data):
    clean, item = read_item("rules/x.md", CLEAN.encode()), read_item("rules/x.md", data)
    assert (item.text, set_fields(item), item.problems) == ("Écris.", set_fields(clean), ())
    assert (item.project, item.paths, item.always) == ("café", ("**/*.ts",), True)


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("forbid_comand: [npm]\n---", "Did you mean `forbid_command`?"),
        ("scope: shop\n---", "Did you mean `project`?"),
        ("severity: fatal\n---", "one of irreversible"),
        ("forbid_pattern: '('\n---", "a regular expression"),
        ("forbid_text: # TODO\n---", "Quote a value"),
        ("forbid_command: [npm\n---", "no closing bracket"),
        ("project: shop", "no closing `---`"),
        ("project: shop\nproject: blog\n---", "given twice"),
        ("forbid_text: color #fff\n---", "Quote the value"),
        ("mentions:\n  - issue #12\n---", "Quote the value"),
        ("project = shop\n---", "`project` is read as text"),
    ],
)
def test_what_cannot_be_read_in_a_rule_is_reported(lines, problem):
    (found,) = read_item("rules/x.md", f"---\n{lines}\nText.\n".encode()).problems
    assert problem in found


@pytest.mark.parametrize(
    ("path", "kind", "project"),
    [
        ("rules/x.md", "rule", None),
        ("archive/rules/x.md", "rule", None),
        ("memory/x.md", "note", None),
        ("memory/shop/x.md", "note", "shop"),
        ("library/shop/x.md", "note", "shop"),
        ("library/home/x.md", "note", None),
    ],
)
def test_the_folder_supplies_kind_and_project(path, kind, project):
    item = read_item(path, b"One sentence.", projects={"shop"})
    assert (item.id, item.kind, item.project) == ("x", kind, project)


def test_only_the_rules_folder_binds():
    assert read_item("memory/x.md", b"---\nkind: rule\n---\nText.").kind == "note"
    assert read_item("rules/x.md", b"---\nkind: note\n---\nText.").kind == "rule"


def test_limits_hold_just_past_their_values():
    def block(size):
        return b"---\na: " + b"x" * (size - 4) + b"\n---\nText."

    def nested(depth):
        return b"---\na: " + b"[" * (depth - 1) + b"]" * (depth - 1) + b"\n---\nText."

    limits = [(lambda n: b"x" * n, 1024 * 1024), (block, 64 * 1024), (nested, 16)]
    for make, limit in limits:
        assert read_item("memory/x.md", make(limit)).text
        with pytest.raises(Refusal, match=r"1 MiB|64 KiB|16 deep"):
            read_item("memory/x.md", make(limit + 1))


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("tags: a  # why", ["b"], "tags: [b]  # why"),
        ("tags: a # why", None, "# why"),
        ("tags: # why\n  # old\n  - a # since May", ["b"], "tags: [b] # why\n# old\n# since May"),
        ("tags: [it's, 'a # b'] # why", ["b"], "tags: [b] # why"),
        ("tags: |\n  # text, no comment", ["b"], "tags: [b]"),
    ],
)
def test_comments_outlive_the_value_that_they_stand_by(old, value, new):
    edited = edit_item(f"---\n{old}\n---\nText.".encode(), {"tags": value})
    assert edited.decode() == f"---\n{new}\n---\nText."


def test_fields_outside_a_block_are_reported_and_prose_is_not():
    assert read_item("rules/x.md", b"forbid_command: npm\nUse pnpm.").problems
    assert read_item("rules/x.md", b'+++\nproject = "shop"\n+++\nUse pnpm.').problems
    assert not read_item("rules/x.md", b"Always: use pnpm.\nExample: pnpm add x").problems


def test_a_file_is_converted_to_utf8_only_if_its_encoding_is_sure():
    western, russian = "„Groß“, déjà.".encode("cp1252"), "Привет, мир.".encode("cp1251")
    assert edit_item(western, {"title": "新"}).decode().endswith("„Groß“, déjà.")
    assert "misread" in read_item("memory/x.md", russian).problems[0]
    assert edit_item(russian, {"title": "Hello"}).endswith(russian)
    with pytest.raises(Refusal, match="Save it as UTF-8"):
        edit_item(russian, {"title": "Привет"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<!-- mine,\n\nnot yours -->\n\n# Lint\nAlways lint.\n\nWhy.", "Always lint."),
        ("Never do these:\n\n- push\n- drop\n\nWhy.", "Never do these:\n- push\n- drop"),
        ("Never push.\n\n- one reason", "Never push."),
        ("Steps:\n\n" + "- a step\n" * 40, "Steps:"),
    ],
)
def test_what_is_shown_says_something(text, shown):
    assert Item(id="x", text=text).shown == shown


def test_a_line_that_cannot_be_read_is_never_taken_out_with_its_neighbour():
    text = "---\nname: x\n{}a stray line\n  and more\n---\nText."
    assert edit_item(text.format("title: a\n").encode(), {"title": None}).decode() == text.format(
        ""
    )
    with pytest.raises(Refusal, match="a stray line"):
        edit_item(text.format("").encode(), {"name": None})
