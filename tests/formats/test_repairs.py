import pytest

from byheart.formats import table
from byheart.formats.draft import Source

AFTER = "\n\n## Git\n\n- Never commit to main.\n- Always sign commits.\n"
RULES = ["Git: Never commit to main.", "Git: Always sign commits."]
LATER_BLOCKS = "\n## Layout\n\n```text\nsrc/\n```\n\n<!-- a note -->\n"


def read(text):
    reading = table.read(Source("CLAUDE.md", text))
    rules = [d.text for d in reading.drafts if d.fields["kind"] == "rule"]
    return rules, [skipped.line for skipped in reading.skipped]


@pytest.mark.parametrize("later", ["", LATER_BLOCKS])
@pytest.mark.parametrize(
    "sample",
    [
        "```markdown\n# Title\n```ts\nconst a = 1\n```\n```",
        "~~~markdown\n# Title\n~~~ts\nconst a = 1\n~~~\n- Never copy this.\n~~~",
        "```\n```md\n```ts\na\n```\n- Never copy this.\n```\n```sh\nb\n```\n```",
        "````md\n```ts\n- Never copy this.\n````",
        "- A sample\n  ```md\n  ```ts\n  a\n  ```\n  ```",
        "1. A sample\n   ```sh\nls\n```",
        "- ```sh\n  ls\n  ```",
        "<?php\necho 1;",
        "<script setup>\nlet a",
        "```html\n<!-- open\n```",
        "<!--\n```\n- Never copy this.\n-->",
    ],
)
def test_a_block_ends_where_its_author_closed_it(sample, later):
    assert read(f"A file looks like this:\n\n{sample}{AFTER}{later}") == (RULES, [])


@pytest.mark.parametrize("later", ["", LATER_BLOCKS])
@pytest.mark.parametrize(
    "sample",
    [
        "```ts\nconst a = 1",
        "~~~sh\n# A comment\nls\n```",
        "````\nls\n```",
        "```sh\nls```",
        "```md\n- Never copy this.\n```ts\n```",
        "- ```sh\n  ls",
        "```",
        "<!-- to do",
        "<!--\nto do",
    ],
)
def test_a_block_that_never_closes_is_named_and_hides_no_later_section(sample, later):
    assert read(f"---\ndescription: A page\n---\n\n{sample}{AFTER}{later}")[1] == [5]
    rules, _ = read(f"{sample}{AFTER}{later}")
    assert [rule.partition("\n")[0] for rule in rules] == RULES


def test_a_section_of_a_prompt_named_style_is_not_taken_for_css():
    assert read("<style>\n- Never use tabs.\n</style>") == (["style: Never use tabs."], [])
