"""A file gives the same rules, in the same scopes, however it is reached."""

import subprocess

import pytest

RULE = "Never use floats for money."


def scopes(shop, *arguments):
    items = shop("import", "--dry-run", *arguments)["items"]
    return sorted((i["text"], *i.get("paths", ())) for i in items if i["kind"] == "rule")


def link(shop, path, target):
    (shop.root / path).parent.mkdir(parents=True, exist_ok=True)
    (shop.root / path).symlink_to(target)


def not_followed(shop, *arguments):
    skipped = shop("import", "--dry-run", *arguments)["skipped"]
    return [entry["cause"].split("`")[1] for entry in skipped]


def test_a_nested_file_and_its_import_keep_their_scope_however_they_are_reached(shop, monkeypatch):
    shop.write("CLAUDE.md", "@web/AGENTS.md")
    shop.write("web/AGENTS.md", "@../docs/money.md")
    shop.write("docs/money.md", RULE)
    link(shop, "web/CLAUDE.md", "AGENTS.md")
    link(shop, "alias", "web")
    link(shop, "../checkout", "shop")
    link(shop, "../shortcut.md", "shop/web/AGENTS.md")
    expected = [(RULE, "web/**")]
    assert scopes(shop) == expected
    inside = ["CLAUDE.md", "web/CLAUDE.md", "web", ".", "docs/money.md", "alias/CLAUDE.md"]
    for path in [*inside, "../checkout/web/CLAUDE.md", "../shortcut.md"]:
        assert scopes(shop, path) == expected, path
    shop("import")
    subprocess.run(["git", "init", "-q", shop.root.parent / "blog"], check=True)
    for folder in ("docs", "..", "../blog"):
        monkeypatch.chdir(shop.root / folder)
        result = shop("import", shop.root / "web/CLAUDE.md", "--project", "shop")
        assert (result["unchanged"], result["items"]) == (1, [])
        assert result["files"] == ["web/AGENTS.md", "docs/money.md"]
    assert scopes(shop, "../shop/web/CLAUDE.md") == expected


def test_a_file_reached_under_two_scopes_loses_neither(shop):
    shop.write("docs/money.md", RULE)
    shop.write("web/CLAUDE.md", "@../docs/money.md")
    shop.write(".claude/rules/sql.md", "---\npaths: [db/**]\n---\n@../../docs/money.md")
    link(shop, "api/AGENTS.md", "../web/CLAUDE.md")
    assert scopes(shop) == [(RULE, "api/**", "db/**", "web/**")]
    shop("import", "web/CLAUDE.md")
    assert shop("import", ".claude/rules/sql.md")["items"] == []
    shop.write("CLAUDE.md", "@docs/money.md")
    [rule] = shop("import")["items"]
    assert (rule.get("paths") or [], rule["standing"], shop.rules()) == ([], True, [RULE])


def test_two_links_to_one_folder_of_rules_give_both_scopes(shop):
    shop.write("shared/money.md", RULE)
    for folder in ("api", "web"):
        link(shop, f"{folder}/.claude/rules", "../../shared")
    assert scopes(shop) == [(RULE, "api/**", "web/**")]


def test_a_rule_left_to_the_model_binds_once_another_file_imports_it(shop):
    shop.write(".cursor/rules/money.mdc", f"---\nalwaysApply: false\n---\n{RULE}")
    assert scopes(shop) == []
    shop.write("CLAUDE.md", "@.cursor/rules/money.mdc")
    assert scopes(shop) == [(RULE,)]


def test_a_narrower_twin_does_not_stand_in_for_a_rule(shop):
    shop.write("CLAUDE.local.md", RULE)
    shop.write("GEMINI.md", RULE)
    shop.write(".cursor/rules/a.mdc", f"---\nglobs: src/**, !src/old/**\n---\n{RULE}")
    shop.write(".cursor/rules/b.mdc", f"---\nglobs: src/**\n---\n{RULE}")
    assert scopes(shop) == [(RULE,), (RULE,), (RULE, "src/**"), (RULE, "src/**")]


@pytest.mark.parametrize(("page", "read"), [("CLAUDE.md", "docs/a.md"), ("GEMINI.md", "a.md")])
def test_an_import_in_a_linked_file_starts_where_the_client_starts_it(shop, page, read):
    shop.write("docs/page.md", "@a.md")
    shop.write("docs/a.md", RULE)
    shop.write("a.md", RULE)
    link(shop, page, "docs/page.md")
    assert shop("import")["files"] == [page, read]


@pytest.mark.parametrize(("page", "hops"), [("CLAUDE.md", 4), ("GEMINI.md", 5)])
def test_a_chain_ends_where_the_client_ends_it_and_a_circle_is_harmless(shop, page, hops):
    shop.write(page, "@1.md")
    for number in range(1, 8):
        shop.write(f"{number}.md", f"@{number + 1}.md\n@{page}\n@1.md")
    assert not_followed(shop) == [f"{hops + 1}.md"]
    shop.write(page, "@1.md\n@4.md")
    shop.write("7.md", RULE)
    assert (scopes(shop), not_followed(shop)) == ([(RULE,)], [])


def test_each_way_to_write_an_import_is_followed(shop):
    ways = {
        "a.md": "A stray ` here.\n\nSee @a.md, then go on.\n\nAnother ` there.",
        "b c.md": r"(see @b\ c.md)",
        "NOTES": "@NOTES",
        "app/(shop)/[id].md": "@app/(shop)/[id].md",
        "d.md": "[@d.md](d.md)",
        "e.md": "<rules>\n@e.md#top\n</rules>",
        "f.md": "<!-- why --> **@./f.md**",
        "g.md": "@~/shop/g.md",
        "h.md": f"@{shop.root}/h.md",
    }
    for path in [*ways, "no.md"]:
        shop.write(path, "")
    in_code = "`@no.md` and ``a ` @no.md``\n\n~~~\n@no.md\n~~~\n\n<!-- @no.md -->\n\nme@no.md"
    shop.write("CLAUDE.md", "\n\n".join([*ways.values(), in_code]))
    result = shop("import")
    assert (result["files"], result["skipped"]) == (["CLAUDE.md", *ways], [])


def test_what_is_not_followed_is_named(shop):
    shop.write("top.md", RULE)
    shop.write("web/docs/a.md", RULE)
    mentions = "Read @docs/ and @docs/gone. Ask @sam about @types/node."
    shop.write("web/CLAUDE.md", f"@top.md\n@GONE\n@~/mine.md\n\n{mentions}")
    assert not_followed(shop) == ["top.md", "GONE", "~/mine.md", "docs/", "docs/gone"]


def test_the_owners_own_file_may_import_from_anywhere(shop):
    shop.write("../dotfiles/claude.md", "@money.md\n@~/.ssh/id_rsa")
    shop.write("../dotfiles/money.md", RULE)
    link(shop, "../.claude/CLAUDE.md", "../dotfiles/claude.md")
    assert not_followed(shop, "~/.claude/CLAUDE.md") == ["~/.ssh/id_rsa"]
    [rule] = shop("import", "~/.claude/CLAUDE.md")["items"]
    assert (rule["text"], rule["project"], rule["tags"]) == (RULE, None, ["personal"])


def test_cursor_imports_from_the_root(shop):
    shop.write(".cursor/rules/a.mdc", "---\nglobs: web/**\n---\n@docs/money.md")
    shop.write("docs/money.md", RULE)
    assert scopes(shop) == [(RULE, "web/**")]


def test_setup_keeps_scopes_and_names_what_it_does_not_follow(shop):
    shop.write("web/CLAUDE.md", f"{RULE}\n\n@gone.md")
    assert "`gone.md` is not followed" in shop.text("setup", "claude-code", "--yes")
    assert [rule["text"] for rule in shop("why", "--path", "web/a.js")["rules"]] == [RULE]
    assert shop("why", "--path", "a.js")["rules"] == []
