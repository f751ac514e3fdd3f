import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.clients.loaded_text import Page
from byheart.formats import table
from byheart.formats.draft import Source

FILLER = "so that the people who come after us can still follow what the change was for"


def read(text, path="CLAUDE.md"):
    return table.read(Source(path, text)).drafts


def rules(text, path="CLAUDE.md"):
    return [d.text.partition("\n\n")[0] for d in read(text, path) if d.fields["kind"] == "rule"]


def library(text):
    return "\n".join(d.text for d in read(text) if d.fields["kind"] != "rule")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run make lint before a commit.", ["Run make lint before a commit."]),
        (
            "# Shop\n## Python\n- Use tabs\n- Sort\n  the imports",
            ["Python: Use tabs", "Python: Sort the imports"],
        ),
        ("# Shop\n## General rules\n- Use tabs", ["Use tabs"]),
        (
            "## Migrations\n### Never\n- Edit a merged one\n- Drop a column in the same release",
            [
                "Migrations > Never: Edit a merged one",
                "Migrations > Never: Drop a column in the same release",
            ],
        ),
        (
            "## ❌ Patterns\n- Catch every exception here",
            ["❌ Patterns: Catch every exception here"],
        ),
        (
            "Before a release:\n- Update the changelog\n- Tag the commit",
            ["Before a release: Update the changelog", "Before a release: Tag the commit"],
        ),
        ("Before a release:\n\nUpdate the changelog.", ["Before a release: Update the changelog."]),
        (
            "Never do these:\nPush to main\nSkip the hooks",
            ["Never do these: Push to main", "Never do these: Skip the hooks"],
        ),
        ("Never commit:\n- `.env`\n- `dist/`", ["Never commit: `.env`; `dist/`"]),
        (
            "Keep imports in this order:\n1. Standard\n2. Ours",
            ["Keep imports in this order: (1) Standard (2) Ours"],
        ),
        (
            "1. Never push to main.\n2. Use pnpm for scripts.",
            ["Never push to main.", "Use pnpm for scripts."],
        ),
        ("Run the tests with:\n```sh\nmake test\n```", ["Run the tests with: `make test`"]),
        (
            "- Avoid sleeping in tests\n- Exception: tests of timeouts",
            ["Avoid sleeping in tests. Exception: tests of timeouts"],
        ),
        (
            "Naming\n- Use short names\nErrors\n- Log each failure",
            ["Naming: Use short names", "Errors: Log each failure"],
        ),
        ("## Layout\nHydrate the cache first.", ["Layout: Hydrate the cache first."]),
        ("Always check with:\n```\ncd web\nmake\n```", ["Always check with: `cd web`; `make`"]),
        ("Use tabs\nPrefer small functions", ["Use tabs", "Prefer small functions"]),
        ("• Use tabs\n• Prefer small functions", ["Use tabs", "Prefer small functions"]),
        (
            "<testing>\n- Use real files\n</testing>\nAvoid globals.",
            ["testing: Use real files", "Avoid globals."],
        ),
        ("Use tabs here.\n---\nAvoid globals.", ["Use tabs here.", "Avoid globals."]),
        ("    - Use tabs\n    - Avoid globals", ["Use tabs", "Avoid globals"]),
        (
            "# Never push to main\n# Always sign commits",
            ["Never push to main", "Always sign commits"],
        ),
        ("## 規約\n- コミット前に必ずテストを実行する", ["規約: コミット前に必ずテストを実行する"]),
        (
            "## Naming\n| Thing | Case |\n|-|-|\n| Class | Pascal |",
            ["Naming: Thing: Class; Case: Pascal"],
        ),
    ],
)
def test_a_rule_keeps_what_it_depends_on(text, expected):
    assert rules(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "This file provides guidance to agents that work here.",
        "## Architecture\n- `api/` - the handlers\n- The queue holds orders for a day",
        "## Commands\n- `make test` - Run the tests",
        "```\nNever do this in a code block.\n```",
        "<!-- Never use tabs, as we once had it here. -->",
        "const rules = [\n  'Use tabs',\n  'Avoid globals',\n];",
        "## Release steps\n" + "".join(f"{n}. Write note {n} {FILLER}\n" for n in range(1, 6)),
    ],
)
def test_what_describes_or_is_too_long_goes_to_the_library(text):
    assert rules(text) == []
    assert all(word in library(text) for word in re.findall(r"\w+", text))


def test_a_long_paragraph_gives_a_rule_for_each_instruction():
    one, two = f"Keep commits small, {FILLER}.", f"Write the reason down, {FILLER}."
    why = f"This helps in review, {FILLER}."
    assert rules(f"## Git\n{one} {why} {two}") == [f"Git: {one} {why}", f"Git: {two}"]


def test_a_rule_whose_exception_does_not_fit_says_that_there_is_more():
    first = f"Never edit the schema by hand, {FILLER} and {FILLER}."
    text = f"{first} Except during a release, when it is frozen, {FILLER}."
    [draft] = read(text)
    assert draft.text == f"{first} …\n\n{text}"


def test_code_stays_with_the_rule_that_it_illustrates():
    code = "```py\nwith open(p) as f:\n    f.read()\n```"
    assert [d.text for d in read(f"Always close files.\n\n{code}")] == [
        f"Always close files.\n\n{code}"
    ]


def test_instructions_written_as_json_become_rules():
    text = json.dumps({"testing": {"rules": ["Use real files.", {"description": "Avoid mocks."}]}})
    assert rules(text, ".cursorrules") == ["testing: Use real files.", "testing: Avoid mocks."]


def test_a_page_stops_saying_a_rule_that_was_changed():
    [rule] = rules("## Style\n- Use tabs")
    assert Page("## Style\n\n* Use\n  tabs\n* Other").says(rule)
    for changed in ("Never Use tabs", "Use tabs only in Go", "Use tabs, except here", "Use spaces"):
        assert not Page(f"## Style\n- {changed}").says(rule)
    assert not Page("## Style\n<!--\n- Use tabs\n-->").says(rule)


OPENERS = ["", "", "- ", "  - ", "    - ", "1. ", "   2. ", "# ", "## ", "> ", "    ", "| ", "**"]
PHRASES = ["Use W", "Never W W", "The W is W", "W", "When W", "Example: W", "`W`", "<W>", "[W]: W"]
ENDINGS = ["", "", ".", ":", "**", " |", f", {FILLER}; {FILLER} — W {FILLER}. Keep W. It W."]
LINES = st.one_of(
    st.tuples(*map(st.sampled_from, (OPENERS, PHRASES, ENDINGS))).map("".join),
    st.sampled_from(["", "", "```", "---", "|-|", "<!-- W -->", "<!--", "-->", "</W>"]),
    st.sampled_from(["W:", "  W: W", "<example>", "</example>", "<li>Use W</li>", "Except:"]),
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(LINES, max_size=14))
def test_no_word_is_lost_and_no_rule_is_too_long(lines):
    numbers = iter(range(1000))
    text = re.sub(r"\bW\b", lambda _: f"word{next(numbers)}x", "\n".join(lines))
    kept = "\n".join(draft.text for draft in read(text))
    without_closing_tags = re.sub(r"</\w+>", "", text)
    assert [
        word for word in re.findall(r"word\d+x", without_closing_tags) if word not in kept
    ] == []
    assert all(len(rule) <= 300 for rule in rules(text))


def test_very_deep_nesting_loses_nothing():
    text = "".join(f"{'  ' * depth}- Use level{depth}x\n" for depth in range(40))
    kept = "\n".join(draft.text for draft in read(text))
    assert all(f"level{depth}x" in kept for depth in range(40))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Use `pnpm`\n- No `any`\n- `docs/`", ["Use `pnpm`", "No `any`"]),
        ("## Never mock the clock\n```\nclock.tick()\n```", ["Never mock the clock"]),
        ("## Run the tests\n```\nmake test\n```", []),
        ("> [!WARNING]\n> Never empty staging.", ["Warning: Never empty staging."]),
        ("- [ ] Update the changelog", ["Update the changelog"]),
        ("**Errors.** Use these:\n- `a`", ["**Errors.** Use these: `a`"]),
        ("## 命名规范\n- 🐞 修复\n- 🆕 新功能", ["命名规范: 🐞 修复; 🆕 新功能"]),
        ("TESTING\nUse real files", ["TESTING: Use real files"]),
        ("ALWAYS USE TABS\nNEVER PUSH", ["ALWAYS USE TABS", "NEVER PUSH"]),
        ("Which port?\nUse 3001.", ["Which port? Use 3001."]),
        ("- ~~Use yarn~~ (until March)", []),
        ("It was never meant to run on Windows.\n\nIt is old.", []),
        (
            "dont log cards\n\nNames may not be logged",
            ["dont log cards", "Names may not be logged"],
        ),
        (
            "## Commands\n- Run `make` before every push",
            ["Commands: Run `make` before every push"],
        ),
        ("| Instead of | Use |\n|-|-|\n| `a` | `b` |", ["Instead of: `a`; Use: `b`"]),
        ("## Logs\n1. Use JSON\n2. Keep it flat", ["Logs: Use JSON", "Logs: Keep it flat"]),
        (
            "Never commit:\n- `dist/`\n\nExceptions:\n- `dist/keep`",
            ["Never commit: `dist/`. Exceptions: `dist/keep`"],
        ),
        ("Prefer:\n- `map`\n\nOver:\n- `for`", ["Prefer: `map`. Over: `for`"]),
        ("<styling rules>\n- Use Tailwind\n</styling rules>", ["styling rules: Use Tailwind"]),
        ("<rule>Use tabs</rule>\n<rule>Avoid eval</rule>", ["Use tabs", "Avoid eval"]),
        (
            "<details>\n<summary>Radio</summary>\n\nCheck the antenna.\n</details>\n\nUse tabs.",
            ["Radio: Check the antenna.", "Use tabs."],
        ),
        ('<example type="bad">\nUse eval here.\n\nSkip the tests.\n</example>', []),
        ("<rule>\nname: a\nactions:\n  - message: Remove the prints\n</rule>", []),
        (
            'go:\n  version: 1\n  rules:\n    - "Wrap errors"\ntests:\n  - Avoid sleeping',
            ["go: Wrap errors", "tests: Avoid sleeping"],
        ),
    ],
)
def test_each_way_of_writing_gives_the_rules_that_its_author_meant(text, expected):
    assert rules(text) == expected


def test_a_heading_that_is_the_rule_keeps_what_is_under_it_as_detail():
    [draft] = read("### 2. Never catch everything\n```py\nexcept OSError:\n```")
    assert draft.text.startswith("Never catch everything\n\n```py\nexcept OSError:")


def test_white_space_alone_is_no_item():
    assert read("---\n\x85\n", "a.mdc") == ()


@pytest.mark.parametrize(
    "text",
    [
        "## Conventions\n- `get(id)` - Get an order\n- `put(x)` - Save it\n- `drop(id)` - Drop it",
        "## Orders\n- getOrder(id): Fetch one\n- putOrder(x): Save one\n- count(): Return the sum",
        "## API rules\n- **get_one** - Fetch one\n- **put_one** - Save one\n- `n` - Never fails",
        "Important methods:\n- `get()` returns one\n- `put()` saves one\n- `all()` lists them",
        "## Style\n- `GET /a`: List them\n- `POST /a`: Create one\n- `DELETE /a/1`: Remove it",
        "## Rules\n|Call|Does|\n|-|-|\n|`a()`|Get one|\n|`b()`|Set one|\n|`c()`|Drop one|",
    ],
)
def test_a_reference_list_goes_to_the_library(text):
    assert rules(text) == []
    assert text.splitlines()[-1] in library(text)


def test_orders_about_named_code_stay_rules():
    entries = "- `get()` - Get one\n- `put()` - Save one\n- `wipe()` - Never call it in tests"
    assert rules(f"## API\n{entries}") == ["API: `wipe()` - Never call it in tests"]
    assert rules("Never call:\n- `eval()`\n- `exec()`\n- `exit()`")
    assert rules("## Naming\n- `camelCase`: variables\n- `CAPS`: constants\n- `_x`: private ones")


def test_commands_under_a_heading_that_says_when_are_a_rule():
    code = "```sh\nmake fmt  # quick\nmake test\n```"
    assert rules(f"## Before committing\n\n{code}\n")[0].startswith("Before committing: Run:")
    assert rules(f"## Commands\n\n{code}\n") == []


def test_a_command_whose_comment_insists_is_a_rule_and_the_others_stay_reference():
    code = "make dev  # starts the app\nmake lint  # always run before committing\n\n# Never\nrm a"
    text = f"## Commands\n\n```sh\n{code}\n```\n"
    assert rules(text) == ["Commands: `make lint`: always run before committing"]
    assert code in library(text)
