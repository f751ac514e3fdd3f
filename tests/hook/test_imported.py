"""What an agent is shown of imported rules, and what happens when their file changes."""

import re

import pytest

from tests.world import put

FILLER = "so that the people who come after us can still follow what the change was for"


def imported(world, text, name="NOTES.md"):
    put(world.project / name, text)
    return world.json("import", name)


def shown(context):
    return re.findall(r"^- (.*) \[[^\]]+\]$", context, re.MULTILINE)


def test_firm_orders_come_first_and_then_the_files_order(world):
    facts = [f"The depot{n} is far." for n in range(6)]
    orders = [f"Use crate{n} here." for n in range(12)]
    ban = "Never stack the crates."

    def first_ten(lines):
        imported(world, "## Conventions\n" + "".join(f"- {line}\n" for line in lines))
        return [text.rpartition(": ")[2] for text in shown(world.start().context)]

    assert first_ten([*facts, *orders, ban]) == [ban, *orders[:9]]
    moved = [orders[11], "Wipe the floor daily.", *orders[:11]]
    assert first_ten([*facts, *moved, ban]) == [ban, *moved[:9]]
    assert first_ten([*facts, *moved[::-1], ban]) == [ban, *moved[::-1][:9]]


def test_rules_that_bear_on_what_is_written_come_first(world):
    world.rule("retry", "Give each retry a limit.", paths=["*.py"], created="2020-01-01")
    for n in range(12):
        world.rule(f"other-{n}", f"Keep widget{n} tidy.", paths=["*.py"])
    assert "[retry," in world.write("a.py", "maxRetries = 3\n").context


def rules_for_python(world, count, name="PYTHON.md", words="tidy"):
    lines = [f"- Keep widget{n} {words}.\n" for n in range(count)]
    imported(world, '---\npaths: ["**/*.py"]\n---\n' + "".join(lines), name)


def test_the_rules_imported_for_a_file_arrive_together_and_once(world):
    rules_for_python(world, 30)
    world.json("config", "budget.repeat_after", "2")
    assert not shown(world.prompt("Tidy the widgets in a.py.").context)[4:]
    assert world.read("a.js", session="two").raw == {}
    counts = [len(shown(world.read("a.py", session="two").context)) for _ in range(4)]
    assert counts == [30, 0, 0, 4]


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"action_rules": 2}, 2),
        ({"action_characters": 2000}, 4),
        ({"file_characters": 0}, 4),
        ({"action_rules": 2, "file_characters": 60}, 5),
    ],
)
def test_the_owners_budgets_limit_the_rules_of_a_file(world, settings, count):
    rules_for_python(world, 9)
    for name, value in settings.items():
        world.json("config", f"budget.{name}", str(value))
    assert len(shown(world.read("a.py").context)) == count


def test_a_file_that_the_client_loads_is_not_sent_whole_again(world):
    rules_for_python(world, 9, ".claude/rules/python.md")
    assert len(shown(world.read("a.py").context)) == 4
    (world.project / ".claude/rules/python.md").unlink()
    assert len(shown(world.read("a.py", session="two").context)) == 9


def test_rules_past_the_clients_limit_come_next_and_leave_room_for_a_warning(world):
    rules_for_python(world, 60, words="整頓" * 35)
    world.rule("no-print", f"No printing, {FILLER * 8}.", forbid_text=["print"], action="warn")
    first, second = (world.write("a.py", text).context for text in ("print", "pass"))
    assert "This goes against" in first and len(first.encode()) <= 10_000
    assert len(shown(first)) < 60
    assert len([text for text in shown(first) + shown(second) if "widget" in text]) == 60


def test_a_shown_rule_holds_its_answer(world):
    statement = f"Never edit the schema by hand, {FILLER} and {FILLER}."
    exception = f"Except during a release, when it is frozen, {FILLER}."
    code = "```sh\n# in this order\nmake a\nmake b\n```"
    imported(world, f"{statement} {exception}\n\nAlways build with these commands:\n\n{code}\n")
    older = "Always ship like this: (open this rule for the rest)\n\n```\nship a\nship b\n```"
    world.rule("older", older, source="imported", origin="OLD.md")
    assert set(shown(world.start().context)) == {
        f"{statement} {exception}",
        "Always build with these commands: `# in this order ⏎ make a ⏎ make b`",
        "Always ship like this: `ship a ⏎ ship b`",
    }


def test_a_list_item_is_shown_with_the_unindented_code_that_it_leads_into(world):
    code = "```sh\n# in order\nmake a\n```\n"
    shipping = f"Before you ship:\n- Sign it\n- For example:\n{code}"
    imported(world, f"- Use tabs here.\n- Always build like this:\n{code}\n{shipping}")
    assert set(shown(world.start().context)) == {
        "Use tabs here.",
        "Always build like this: `# in order ⏎ make a`",
        "Before you ship: Sign it; For example: `# in order ⏎ make a`",
    }


def test_the_owner_is_told_once_that_a_file_has_changed(world):
    imported(world, "- Use tabs here.\n", "AGENTS.md")
    world.rule("other", "Sort the imports.", project="shop")
    world.json("export", "--format", "agents")
    assert not world.start().notice
    put(world.project / "AGENTS.md", "- Use tabs here.\n- Keep lines short.\n")
    assert "`byheart import AGENTS.md --prune` brings" in world.start().notice
    assert not world.start().notice
    imported(world, "- Use tabs here.\n- Keep lines very short.\n", "AGENTS.md")
    assert not world.start().notice


def test_pruning_retires_dropped_rules_but_not_those_that_the_owner_changed(world):
    imported(world, "- Use tabs here.\n- Keep lines short.\n- Sort the imports.\n")
    world.json("revise", "keep-lines-short", "Keep lines under 80 columns.")
    put(world.project / "NOTES.md", "- Sort the imports.\n")
    result = world.json("import", "NOTES.md", "--prune")
    assert (result["retired"], result["gone"]) == (["use-tabs-here"], ["keep-lines-short"])
    assert "tabs" not in world.start().context
    world.json("undo")
    assert "tabs" in world.start().context


def enforced(world):
    [rule] = imported(world, "## Tools\n- Never run `npm install` here.\n")["items"]
    world.json("revise", rule["id"], "--forbid-command", "npm install")
    return rule["id"]


@pytest.mark.parametrize(
    "page",
    [
        "## Tools\n- Do not ever run `npm install` here.\n",
        "## Packages and how they reach this machine\n- Never run `npm install` here.\n",
        "## Tools\n- Never run `gem install` here.\n- Never run `npm install` in here.\n",
        "---\npaths: [web/**]\n---\n## Tools\n- Never run `npm install` here.\n",
    ],
)
def test_a_check_follows_its_sentence(world, page):
    id = enforced(world)
    result = imported(world, page)
    [rule] = [item for item in result["items"] if item["id"] == id]
    assert "npm install" in rule["text"] and not rule.get("paths")
    assert (rule["forbid_command"], result["gone"]) == (["npm install"], [])


@pytest.mark.parametrize(
    "sentence",
    ["Always run `npm install` here.", "Never run `npm publish` here.", "Keep lines short."],
)
def test_the_owner_decides_on_a_check_whose_sentence_is_reversed_or_gone(world, sentence):
    id = enforced(world)
    put(world.project / "NOTES.md", f"## Tools\n- {sentence}\n")
    assert f"`byheart retire {id}`" in world.run("import", "NOTES.md", "--prune").out
    assert "Never run `npm install`" in world.shell("npm install").reason
    world.json("retire", id)
    world.json("import", "NOTES.md")
    assert [rule["text"] for rule in world.json("rules")["rules"]] == [f"Tools: {sentence}"]
