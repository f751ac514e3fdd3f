import shutil

import pytest
import rdflib

from byheart.cli.transfer import FORMATS
from byheart.formats import table
from byheart.jobs.transfer.exporting import STREAMS


def export(shop, format, *flags, status=0):
    return shop("export", "--format", format, *flags, status=status)


def test_every_format_is_offered():
    assert (*table.FORMATS, *STREAMS) == FORMATS


@pytest.mark.parametrize("format", table.FORMATS)
def test_an_export_is_stable_and_comes_back_as_the_same_rules(shop, format):
    plain = shop.rule("Use tabs here.\n\nThey are easier to resize.")
    shop.rule("Return a Result.", "--path", "api/**", "--path", "*.py")
    assert export(shop, format, "--check", status=1)["written"]
    assert shop.files() == {}
    export(shop, format)
    files = shop.files()
    assert export(shop, format)["status"] == export(shop, format, "--check")["status"] == "current"
    again = shop("import")
    assert (again["items"], again["skipped"], again["unchanged"], shop.files()) == (
        [],
        [],
        2,
        files,
    )

    fresh = shop("import", "--brain", shop.root.parent / "other")["items"]
    assert sorted((item["text"], item.get("paths")) for item in fresh) == [
        ("Return a Result.", ["api/**", "**/*.py"]),
        ("Use tabs here.\n\nThey are easier to resize.", None),
    ]
    shop("retire", plain)
    assert shop("import")["items"] == []
    export(shop, format, "--check", status=1)
    export(shop, format)
    assert len(shop.files()) == 1
    assert not any(b"tabs" in data for data in shop.files().values())


def test_cursor_gets_globs_that_its_parser_can_read(shop):
    id = shop.rule("Use strict types.", "--path", "**/*.ts", "--path", "**/*.tsx")
    braced = shop.rule("Wrap the lines.", "--path", "*.{md,txt}")
    export(shop, "cursor")
    lines = shop.read(f".cursor/rules/{id}.mdc").splitlines()
    assert lines[2:4] == ["globs: **/*.ts,**/*.tsx", "alwaysApply: false"]
    assert "\nglobs: **/*.md,**/*.txt\n" in shop.read(f".cursor/rules/{braced}.mdc")


@pytest.mark.parametrize(("real", "link"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_one_file_under_two_names_gets_one_block(shop, real, link):
    shop.write(real, "Run make lint before a commit.\n")
    (shop.root / link).symlink_to(real)
    assert [item["origin"] for item in shop("import")["items"]] == [real]
    shop.rule("Return a Result.", "--path", "api/**")
    statuses = [export(shop, format)["status"] for format in ("claude", "agents") * 2]
    assert statuses == ["written", "current", "current", "current"]
    assert export(shop, "claude", "--check")["status"] == "current"
    assert (shop.root / link).is_symlink()
    text = shop.read(real)
    assert [text.count(part) for part in ("byheart:begin", "make lint", "a Result")] == [1, 1, 1]


def test_a_file_that_is_not_ours_is_never_touched(shop):
    own = {".cursor/rules/Testing.mdc": b"---\nalwaysApply: true\n---\nMine.\n"}
    shop.write(*next(iter(own.items())))
    shop.rule("Use real files.", "--id", "testing")
    assert export(shop, "cursor")["written"] == [".cursor/rules/testing-byheart.mdc"]
    assert export(shop, "cursor")["status"] == "current"
    shop("retire", "testing")
    export(shop, "cursor")
    assert shop.files() == own


def test_what_the_owner_added_to_an_exported_file_stays(shop):
    id = shop.rule("Use real files.")
    export(shop, "kiro")
    path = f".kiro/steering/{id}.md"
    shop.write(path, shop.read(path) + "Mine.\n")
    shop("retire", id)
    export(shop, "kiro")
    assert shop.read(path) == "---\ninclusion: always\n---\n\nMine.\n"


@pytest.mark.parametrize(
    ("codec", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")]
)
def test_the_rest_of_a_page_keeps_its_bytes(shop, codec, newline):
    own = f"# Café{newline}Mine.{newline}".encode(codec)
    file = shop.write("AGENTS.md", own)
    id = shop.rule("Use tabs here.")
    export(shop, "agents")
    assert file.read_bytes().startswith(own)
    assert f"{newline}- Use tabs here.{newline}" in file.read_bytes().decode(codec)
    assert export(shop, "agents")["status"] == "current"
    shop("retire", id)
    export(shop, "agents")
    assert file.read_bytes() == own


def test_half_a_block_and_a_link_out_of_the_project_are_refused(shop):
    shop.rule("Use tabs here.")
    shop.write("AGENTS.md", "<!-- byheart:begin -->\nMine.\n")
    outside = shop.write("../profile", "Mine.\n")
    (shop.root / "GEMINI.md").symlink_to(outside)
    before = shop.files()
    assert shop.refusal("export", "--format", "agents")["code"] == "damaged_block"
    assert shop.refusal("export", "--format", "gemini")["code"] == "outside_project"
    assert shop.files() == before


def test_personal_rules_need_asking_for_and_other_items_never_go(shop):
    shop.rule("Use tabs here.")
    shop.rule("Call me Sam.", "--global")
    shop.rule("Use Hugo.", "--project", "blog")
    shop.rule("Use spaces.", "--no-enabled")
    shop("remember", "Staging is slow.")
    assert export(shop, "agents")["rules"] == ["use-tabs-here"]
    assert "Sam" not in shop.read("AGENTS.md")
    assert export(shop, "agents", "--personal")["rules"] == ["use-tabs-here", "call-me-sam"]


def test_a_rule_says_when_it_applies(shop):
    shop.rule("Ask first.", "--command", "git push", "--profile", "review")
    export(shop, "agents")
    expected = "- In the working mode `review`: When running `git push`: Ask first."
    assert expected in shop.read("AGENTS.md")
    assert shop("import")["skipped"] == []


def test_a_new_claude_page_never_switches_off_agents_pages(shop):
    shop.write("AGENTS.md", "Run make lint before a commit.\n")
    shop("import")
    shop.rule("Use tabs here.")
    export(shop, "claude")
    assert shop.read("CLAUDE.md").startswith("@AGENTS.md\n")
    assert "make lint" not in shop.read("CLAUDE.md")
    assert export(shop, "claude")["status"] == "current"

    (shop.root / "CLAUDE.md").unlink()
    shop.write("web/AGENTS.md", "Use pnpm here.\n")
    assert export(shop, "claude")["written"] == [".claude/rules/byheart.md"]
    assert export(shop, "claude")["status"] == "current"


def test_a_rule_is_exported_once_its_own_file_stops_saying_it(shop):
    shop.write(".clinerules", "## Style\n- Use tabs here\n")
    [rule] = shop("import")["items"]
    assert export(shop, "cline")["already_there"] == [rule["id"]]
    shop.write(".clinerules", "Mine.\n")
    assert export(shop, "cline")["written"] == [".clinerules"]


def test_ci_can_check_a_clone_that_it_has_not_trusted(shop):
    shop.rule("Use tabs here.", "--repo")
    shop.rule("Use my sandbox.")
    export(shop, "agents", "--repo")
    for folder in ("byheart", ".config", ".local", ".cache"):
        shutil.rmtree(shop.root.parent / folder, ignore_errors=True)
    assert export(shop, "agents", "--check")["rules"] == ["use-tabs-here"]
    assert shop.refusal("export", "--format", "agents")["code"] == "untrusted"


def test_triples_go_to_standard_output(shop):
    shop.rule('Say "no".\n\nTwice.')
    graph = rdflib.Graph().parse(data=shop.text("export", "--format", "triples"), format="nt")
    assert rdflib.Literal('Say "no".\n\nTwice.') in set(graph.objects())


def test_exported_rules_do_not_fall_under_the_owners_last_heading(shop):
    shop.write("AGENTS.md", "## Never\n- Push to main\n")
    shop.rule("Use pnpm.")
    export(shop, "agents")
    above = shop.read("AGENTS.md").partition("- Use pnpm.")[0]
    assert above.rpartition("## ")[2].strip() == "Project rules"


def test_a_rule_that_export_has_to_escape_is_still_known_on_import(shop):
    shop.rule("Write <!-- byheart:end --> or #[[file:a]] nowhere, nor an open <!-- comment.")
    export(shop, "cursor")
    again = shop("import")
    assert (again["items"], again["skipped"], again["unchanged"]) == ([], [], 1)


def test_a_page_that_is_no_plain_file_is_refused(shop):
    (shop.root / "GEMINI.md").mkdir()
    assert shop.refusal("export", "--format", "gemini")["code"] == "not_a_file"
