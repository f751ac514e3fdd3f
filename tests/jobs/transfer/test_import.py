import json
import unicodedata

import pytest

import byheart

PAGE = """# Shop

## Style
- Use tabs for indentation
- Never run `npm install`

## Architecture
The café queue holds orders for a day.
"""
RULES = ["Style: Never run `npm install`", "Style: Use tabs for indentation"]
TOKEN = "ghp_" + "a1B2" * 9


def texts(result):
    return [item["text"] for item in result["items"]]


def test_frontmatter_that_is_not_yaml_gives_one_rule_with_its_globs(shop):
    header = "description: Migrations: read before editing\nglobs: *.sql, db/**/*.{py,pyi}"
    body = "Never edit a migration that has been merged."
    shop.write(".cursor/rules/db.mdc", f"---\n{header}\nalwaysApply: false\n---\n{body}\n")
    result = shop("import", ".cursor/rules/db.mdc")
    [rule] = result["items"]
    assert (rule["kind"], rule["paths"], result["skipped"]) == (
        "rule",
        ["*.sql", "db/**/*.{py,pyi}"],
        [],
    )
    assert (rule["source"], rule["category"], rule["origin"]) == (
        "imported",
        "decision",
        ".cursor/rules/db.mdc",
    )
    paths = ("db/v2/a.py", "q.sql", "reports/q.sql", "app.py")
    assert [len(shop("why", "--path", path)["rules"]) for path in paths] == [1, 1, 1, 0]


def test_it_previews_then_imports_as_one_operation_and_leaves_the_file(shop):
    shop.write("CLAUDE.md", PAGE)
    preview = shop("import", "--dry-run")
    assert not (shop.root.parent / "byheart").exists()
    result = shop("import")
    assert texts(result) == texts(preview)
    assert shop.rules() == RULES
    assert "orders for a day" in shop("recall", "queue")["hits"][0]["text"]
    tabs, npm = result["suggestions"]
    assert tabs.startswith("byheart revise use-tabs-for-indentation --forbid-pattern ")
    assert npm == "byheart revise never-run-npm-install --forbid-command 'npm install'"
    assert shop("why", "npm install")["decision"] == "allow"
    shop("undo")
    assert (shop.rules(), shop("recall", "queue")["hits"]) == ([], [])
    assert shop.files() == {"CLAUDE.md": PAGE.encode()}


def test_it_says_in_words_what_came_in(shop):
    shop.write("CLAUDE.md", PAGE + "\n@missing.md\n")
    printed = shop.text("import")
    assert "Imported 2 rules and 1 library item from 1 file." in printed
    assert "Skipped CLAUDE.md: `missing.md` is not followed." in printed
    assert "Nothing new. Known already: 3 parts." in shop.text("import")


def test_a_second_import_brings_only_what_changed(shop):
    shop.write("CLAUDE.md", PAGE)
    shop("import")
    shop("revise", "use-tabs-for-indentation", "--forbid-text", "  x")
    assert shop("import")["status"] == "unchanged"
    changed = PAGE.replace("tabs", "spaces").replace("Never run `npm install`", "Sort the imports")
    shop.write("CLAUDE.md", changed)
    result = shop("import")
    assert texts(result) == ["Style: Use spaces for indentation", "Style: Sort the imports"]
    assert result["items"][0]["forbid_text"] == ["  x"]
    assert (result["revised"], result["gone"]) == (
        ["use-tabs-for-indentation"],
        ["never-run-npm-install"],
    )


def test_what_the_owner_revised_or_retired_stays_so(shop):
    shop.write("CLAUDE.md", PAGE)
    shop("import")
    shop("revise", "use-tabs-for-indentation", "Style: Use hard tabs for indentation")
    shop("retire", "never-run-npm-install")
    assert shop("import")["items"] == []
    shop.write(
        "CLAUDE.md", PAGE.replace("Use tabs for indentation", "Use tabs for all indentation")
    )
    result = shop("import")
    assert (result["items"], shop.rules()) == ([], ["Style: Use hard tabs for indentation"])
    assert "use-tabs-for-indentation" in result["skipped"][0]["cause"]


def test_a_rule_that_two_files_hold_comes_in_once(shop):
    shop.write("CLAUDE.md", "- Use tabs in all the code\n- Never use tabs in YAML")
    shop.write(".cursorrules", "- Always use tabs in all code\n- Use tabs in YAML")
    assert len(shop("import")["skipped"]) == 1
    assert len(shop.rules()) == 3


def test_it_finds_the_projects_files_and_no_one_elses(shop):
    ours = ["web/AGENTS.md", "CLAUDE.local.md", ".kiro/steering/a.md", ".clinerules/b.txt"]
    theirs = [
        "node_modules/x/AGENTS.md",
        "out/CLAUDE.md",
        ".clinerules/hooks/c.md",
        "sub/AGENTS.md",
    ]
    for number, path in enumerate(ours + theirs):
        shop.write(path, f"Use port {number} here.")
    shop.write(".gitignore", "out/\nCLAUDE.local.md\n.kiro/\n")
    shop.write("sub/.git", "gitdir: elsewhere")
    (shop.root / ".kiro/steering/loop").symlink_to(shop.root / ".kiro")
    shop.write("../private.txt", "Never tell.")
    (shop.root / "GEMINI.md").symlink_to("../private.txt")
    result = shop("import")
    assert sorted(result["files"]) == sorted(ours)
    assert [skipped["path"] for skipped in result["skipped"]] == ["GEMINI.md"]


def test_it_follows_imports_inside_the_project_and_names_the_rest(shop):
    shop.write("web/CLAUDE.md", "@docs/a.md\n@../../private.md\n@gone.md\n@.env\nAsk @sam first.")
    shop.write("web/docs/a.md", "Use tabs here.\n\n@../CLAUDE.md\n@../package.json")
    shop.write("web/package.json", '{"name": "web"}')
    shop.write("web/.env", "COLOUR=red")
    shop.write("../private.md", "Never tell.")
    result = shop("import", "web/CLAUDE.md")
    assert result["files"] == ["web/CLAUDE.md", "web/docs/a.md", "web/package.json"]
    assert {tuple(item["paths"]) for item in result["items"]} == {("web/**",)}
    assert [s["cause"].split("`")[1] for s in result["skipped"]] == [
        "../../private.md",
        "gone.md",
        ".env",
    ]


def test_local_instructions_stay_out_of_the_repository(shop):
    shop.write("CLAUDE.local.md", "Use my sandbox.\n\n@mine.md")
    shop.write("mine.md", "Call me Sam.")
    shop.write("AGENTS.md", "Use tabs here.")
    assert texts(shop("import", "--repo")) == ["Use tabs here."]
    assert len(shop("import", "CLAUDE.local.md")["items"]) == 2
    shop("export", "--format", "gemini")
    assert "Use tabs here." in shop.read("GEMINI.md")
    assert [name for name, data in shop.files().items() if b"Sam" in data] == ["mine.md"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: f"\n\n{text}".encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: ("# Shop\n\n" + text.replace("# Shop\n", "")).encode(),
        lambda text: text.replace("globs", "Globs").replace("false", "FALSE").encode(),
    ],
)
def test_a_file_saved_another_way_reads_the_same(shop, save):
    text = f"---\nglobs: *.py\nalwaysApply: false\n---\n{PAGE}"
    shop.write(".cursor/rules/a.mdc", text)
    assert len(shop("import")["items"]) == 3
    shop.write(".cursor/rules/a.mdc", save(text))
    result = shop("import")
    assert (result["unchanged"], result["items"], result["skipped"]) == (3, [], [])


@pytest.mark.parametrize("flags", [(), ("--propose",)])
def test_no_secret_reaches_the_brain(shop, flags):
    shop("remember", "--never-store", "Project Falcon", "--global")
    shop.write("CLAUDE.md", f"- Use {TOKEN} to log in\n- Keep Project Falcon quiet\n- Use tabs")
    shop.write("a.jsonl", json.dumps({"text": "Fine.", "token": TOKEN}))
    result = shop("import", "CLAUDE.md", "a.jsonl", *flags)
    assert texts(result) == ["Use [redacted] to log in", "Use tabs"]
    assert len(result["skipped"]) == 3
    stored = b"".join(
        p.read_bytes() for p in (shop.root.parent / "byheart").rglob("*") if p.is_file()
    )
    assert TOKEN.encode() not in stored
    assert b"Falcon" not in stored


def test_with_nobody_watching_it_is_one_proposal(shop, monkeypatch):
    shop.write("CLAUDE.md", PAGE)
    monkeypatch.setenv("CI", "1")
    result = shop("import")
    assert (result["status"], shop.rules()) == ("proposed", [])
    assert result["id"] in shop.refusal("import")["message"]
    monkeypatch.delenv("CI")
    shop("confirm", result["id"])
    assert shop.rules() == RULES
    assert shop("import")["items"] == []


def test_a_glob_that_cannot_be_used_sends_its_rules_to_the_library(shop):
    shop.write(".cursor/rules/a.mdc", "---\nglobs: ../other/**\n---\nUse tabs here.")
    result = shop("import")
    assert (shop.rules(), len(result["skipped"])) == ([], 1)
    assert all(part in texts(result)[0] for part in ("Use tabs here.", "../other/**"))


def test_what_cannot_be_imported_is_refused_with_its_cause(shop, monkeypatch):
    shop.write("CLAUDE.md", PAGE)
    shop.write("logo.png", b"\x89PNG\0\0\x01\0")
    assert "nope.md" in shop.refusal("import", "CLAUDE.md", "nope.md")["message"]
    assert shop.refusal("import", "logo.png")["code"] == "not_text"
    shop("config", "gate", "strict")
    assert shop.refusal("import")["code"] == "missing_falsifier"
    shop("config", "gate", "lenient")
    monkeypatch.chdir(shop.root.parent)
    assert shop.refusal("import", "shop/CLAUDE.md")["code"] == "missing_scope"
    assert {i["project"] for i in shop("import", "shop/CLAUDE.md", "--global")["items"]} == {None}


def test_a_damaged_memory_server_file_gives_up_what_is_whole(shop):
    def entity(name, fact):
        return json.dumps(
            {"type": "entity", "name": name, "observations": [fact]}, ensure_ascii=False
        )

    whole = f"{entity('Cart', 'Keeps crème')}{entity('Tax', 'Rounds up')}\n"
    whole += entity("Mailer", "Retries three times")
    data = whole.encode() + b'\n{"type":"relation","from":"Cart","to":"T\xc3'
    file = shop.write("memory.json", data)
    result = shop("import", "memory.json")
    assert texts(result)[:2] == ["Cart\n- Keeps crème", "Tax\n- Rounds up"]
    assert [skipped["line"] for skipped in result["skipped"]] == [3]
    assert shop("recall", "retries")["hits"][0]["title"] == "Mailer"
    assert shop("import", "memory.json")["items"] == []
    assert file.read_bytes() == data


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_jsonl_keeps_ids_and_near_duplicates(shop):
    first = {"id": "a", "text": "See you.", "created": "2023-05-08T13:56:00", "origin": "chat-1"}
    rest = [{"id": "D1:3", "text": "See you."}, {"text": "See you!"}, {"text": "See you?"}]
    shop.write("My Chat.jsonl", lines(first, *rest, {"id": "a", "text": "Clash."}))
    brain = byheart.open()
    result = brain.import_files("My Chat.jsonl")
    assert [item.id for item in result.items][:3] == ["a", "d1-3", "see-you"]
    assert (len(result.items), [skipped.line for skipped in result.skipped]) == (4, [5])
    item = brain.get("a")
    assert (item.path, item.created, item.origin) == (
        "library/my-chat/a.md",
        first["created"],
        "chat-1",
    )
    shop.write("My Chat.jsonl", lines(first | {"text": "Goodbye."}, *rest))
    result = brain.import_files(["My Chat.jsonl"])
    assert (result.revised, result.unchanged, brain.get("a").text) == (("a",), 3, "Goodbye.")


def test_jsonl_cannot_take_the_pins_past_their_limit(shop):
    pins = ({"kind": "rule", "always": True, "text": f"Pin {n} " + "x" * 280} for n in range(20))
    shop.write("pins.jsonl", lines(*pins))
    result = shop("import", "pins.jsonl")
    assert (len(result["items"]), len(result["skipped"])) == (13, 7)


def test_an_export_of_jsonl_fills_another_brain_with_the_same_items(shop):
    shop.rule("Use pnpm.", "--forbid-command", "npm install", "--path", "*.{ts,tsx}")
    shop.rule("Be brief.", "--global", "--always")
    shop("remember", "8080", "--key", "port")
    shop("shelve", "The boiler is new.", "--shelf", "home")
    shop.write("a.jsonl", lines({"id": "n", "text": "---\nOne\n\n```\ntwo\n```", "who": "Sam"}))
    shop("import", "a.jsonl")
    dump = shop.text("export", "--format", "jsonl")
    assert "boiler" not in dump
    shop.write("b.jsonl", dump)
    assert shop("import", "b.jsonl")["items"] == []
    other = ("--brain", shop.root.parent / "other")
    shop("import", "b.jsonl", *other)
    before, after = (
        {record["id"]: record for record in map(json.loads, text.splitlines())}
        for text in (dump, shop.text("export", "--format", "jsonl", *other))
    )
    assert len(before) == 4
    assert {id: {key: after[id][key] for key in record} for id, record in before.items()} == before
    assert after["n"]["who"] == "Sam"


def test_two_lines_with_one_id_do_not_take_turns(shop):
    shop.write("notes.jsonl", '{"id": "a", "text": "First."}\n{"id": "a", "text": "Second."}')
    for new in (1, 0):
        result = shop("import", "notes.jsonl")
        assert (len(result["items"]), [s["line"] for s in result["skipped"]]) == (new, [2])
    assert shop("open", "a")["text"] == "First."


def test_a_name_too_long_for_the_disk_stops_nothing_else(shop):
    long = "a" * 300 + ".md"
    shop.write("CLAUDE.md", f"Use tabs.\n\n@{long}")
    result = shop("import")
    assert (len(result["items"]), len(result["skipped"])) == (1, 1)
    assert shop.refusal("import", long)["code"] == "no_such_file"


def test_a_command_under_a_forbidding_heading_gets_its_suggestion(shop):
    banned = "## Don't\n- Run `git stash`\n- Skip reviews\n\n## Git\n**Never** run:\n- `git rebase`"
    shop.write("CLAUDE.md", f"{banned}\n- `git reset`\n\n## Do\n- Run `git fetch`")
    commands = [line.split("'")[1::2] for line in shop("import")["suggestions"]]
    assert commands == [["git stash"], ["git rebase", "git reset"]]
