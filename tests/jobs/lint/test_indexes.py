from tests.world import contents, put


def test_a_brain_that_byheart_wrote_is_clean_and_hints_do_not_fail(world):
    world.json("remember", "Flags default to off.", "--title", "Beta [on/off]: why?")
    world.json("remember", "Use pnpm.", "--rule")
    world.json("checkin", "Ship refunds.")
    report = world.json("lint")
    assert report["ok"] and "missing_falsifier" in {hint["code"] for hint in report["hints"]}


def test_each_fault_is_named_with_its_file_and_line_and_nothing_changes(world):
    token = "ghp_" + "a1B2" * 9
    files = {
        "memory/MEMORY.md": f"- [gone](gone.md)\n{'word ' * 70}\n`[a](code.md)`\n" + "- x\n" * 200,
        "memory/hub-old.md": "- [[lonely]]\n",
        "memory/lonely.md": "---\nproject: blog\n---\nWords.",
        "rules/typo.md": "---\nforbid_comand: npm\n---\nUse pnpm.",
        "rules/tabs.txt": "Never use tabs.",
        "library/x/typo.md": f"Words.\n{token}",
        "library/x/merge.md": "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n",
        "context/today.md": "Ship refunds.",
    }
    for path, text in files.items():
        put(world.brain / path, text)
    before = contents(world.brain)
    report = world.json("lint", code=1)
    assert {(found["path"], found["code"], found["line"]) for found in report["findings"]} == {
        ("memory/MEMORY.md", "dead_link", 1),
        ("memory/MEMORY.md", "long_line", 2),
        ("memory/MEMORY.md", "long_index", None),
        ("memory/MEMORY.md", "long_section", 1),
        ("memory/hub-old.md", "unlisted_hub", None),
        ("memory/lonely.md", "unlisted", None),
        ("memory/lonely.md", "wrong_folder", 2),
        ("rules/typo.md", "unknown_field", 2),
        ("rules/typo.md", "id_clash", None),
        ("rules/tabs.txt", "not_markdown", None),
        ("library/x/typo.md", "credential", 2),
        ("library/x/merge.md", "conflict", 1),
        ("context/today.md", "undated", None),
    }
    assert token not in str(report) and contents(world.brain) == before


def test_what_an_import_writes_passes(world):
    put(world.project / "AGENTS.md", "- Always sign tags.\n- Never rebase main.\n")
    world.json("import")
    assert any(b"position:" in data for data in contents(world.brain / "rules").values())
    assert "unknown_field" not in world.run("--json", "lint").out
