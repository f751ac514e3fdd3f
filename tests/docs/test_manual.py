"""The manual's examples run, and what it names exists."""

import re

import click
import pytest
from markdown_it import MarkdownIt

from byheart.cli.main import JOBS, byheart
from byheart.model.codec import read_item
from tests.docs import reference
from tests.docs.examples import Reader, steps, words
from tests.tools import ROOT

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
SKILLS = sorted(ROOT.glob("src/byheart/skills/*/SKILL.md"))


def tokens(page):
    parsed = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [each for token in parsed for each in (token, *(token.children or ()))]


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def each(pages):
    return pytest.mark.parametrize(
        "page", pages, ids=lambda page: f"{page.parent.name}/{page.stem}"
    )


@each([page for page in PAGES if blocks(page, "console")])
def test_a_transcript_gives_the_output_that_is_shown(world, tmp_path, page):
    reader = Reader(world, tmp_path)
    examples = [step for block in blocks(page, "console") for step in steps(block)]
    if any(step.line.startswith("byheart history add") for step in examples):
        reader.leave_work_unfinished()
    assert examples
    for step in examples:
        output = reader.type(step)
        assert step.shows(output), f"{step.line}\n{output}"


def test_the_readme_shows_lines_of_the_demo_in_their_order(world):
    shown = blocks(ROOT / "README.md", "text")[0].splitlines()
    printed = iter(line.strip() for line in world.run("demo").out.splitlines())
    assert [line for line in shown if line not in ("", "...") and line not in printed] == []


def test_each_common_rule_can_be_stored(world):
    lines = "".join(blocks(ROOT / "docs/reference/recipes.md", "sh")).splitlines()
    assert lines
    for line in lines:
        assert world.json(*words(line)[1:])["status"] == "stored"


@each(PAGES + SKILLS)
def test_each_command_that_is_named_has_those_flags(page):
    known = dict(reference.commands(byheart, [name for job in JOBS.values() for name in job]))
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").split("\n")]
    lines += [token.content for token in tokens(page) if token.type == "code_inline"]
    for line in lines:
        if re.match(r"\s*byheart [a-z]", line):
            said = words(line)
            named = [
                c
                for name, c in known.items()
                if name.split()[: len(said)] == said[:4][: len(name.split())]
            ]
            assert named, line
            options = [
                p for command in named for p in command.params if isinstance(p, click.Option)
            ]
            flags = {flag for p in options for flag in (*p.opts, *p.secondary_opts)} | {"--help"}
            assert {w.partition("=")[0] for w in said if re.match(r"--\w\S*$", w)} <= flags, line


@each(PAGES)
def test_each_rule_that_is_shown_can_be_read(page):
    for block in blocks(page, "markdown"):
        assert read_item("rules/shown.md", block.encode()).problems == ()


@each(PAGES)
def test_each_link_leads_somewhere(page):
    for token in tokens(page):
        target = token.attrs.get("href") or token.attrs.get("src") or "://"
        if "://" not in target:
            path, _, anchor = target.partition("#")
            file = page.parent / path if path else page
            assert file.exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in MANUAL if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_files_that_contributors_are_sent_to_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8").partition("## Adding")[2]
    paths = [path for path in re.findall(r"`(\w+/[\w./]+)`", text) if "NAME" not in path]
    missing = [p for p in paths if not ((ROOT / p).exists() or (ROOT / "src/byheart" / p).exists())]
    assert paths and missing == []


def test_the_command_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page()
