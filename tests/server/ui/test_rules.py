"""In a real browser: Rules says what agents get, and acts on several rules at once."""

import re

from playwright.sync_api import expect

from tests.server.hosting import shared
from tests.server.ui.browser import click, press, sign_in
from tests.world import contents, put


def row(tab, id):
    return tab.locator("[data-row]").filter(has=tab.get_by_label(f"Tick {id}", exact=True))


def tick(tab, *ids):
    for id in ids:
        tab.get_by_label(f"Tick {id}", exact=True).check()


def test_each_rule_is_marked_with_what_it_does(world, tab):
    lines = (f"- Always keep **widget {number}** in `src/**/w{number}`." for number in range(24))
    put(world.project / "AGENTS.md", "\n".join(lines))
    world.json("import")
    marks = {
        "blocks": {"forbid_command": ["make a"]},
        "asks first": {"forbid_command": ["make b"], "action": "ask"},
        "only warns": {"forbid_command": ["make c"], "action": "warn"},
        "let off until": {"forbid_command": ["make d"]},
        "blocks once": {"commands": ["make e"], "severity": "irreversible"},
        "checked only in commits": {"forbid_text": ["TODO"], "checked_by": ["check"]},
        "check is broken": {"forbid_command": ["make a && make b"]},
        "shown at its moment": {"moments": ["push"]},
        "disabled": {"forbid_command": ["make f"], "enabled": False},
    }
    for label, fields in marks.items():
        world.rule(label.replace(" ", "-"), project="shop", **fields)
    world.json("allow", "let-off-until")

    tab.goto("/rules")
    for label in marks:
        tag = row(tab, label.replace(" ", "-")).locator(".tag").first
        expect(tag).to_have_text(re.compile(f"^{label}( .*:.*)?$"))
    expect(tab.locator(".words b")).to_have_count(24)
    expect(tab.locator(".words code").last).to_contain_text("src/**/w")
    counts = world.json("status")["coverage"]
    numbers = [str(counts[group]) for group in ("enforced", "shown", "listed")]
    assert tab.locator(".coverage b").all_inner_texts() == numbers
    expect(tab.locator(".coverage > div").first).not_to_contain_text("check is broken")

    withheld = {rule["id"] for rule in world.json("rules", "--all")["withheld"]}
    tab.get_by_role("link", name=f"withheld: {len(withheld)}").click()
    expect(tab.locator("[data-row]")).to_have_count(len(withheld))
    assert set(tab.locator("[data-row] .meta > code").all_inner_texts()) == withheld
    press(tab, "j", "o")
    expect(tab.locator(".facts")).to_contain_text("no room for it at a conversation's start")
    tab.goto("/items/let-off-until")
    expect(tab.locator(".facts")).to_contain_text("You have let it off until")


def test_several_are_retired_or_enforced_at_once_and_one_undo_takes_it_back(world, tab):
    put(world.project / "all.lock", "")
    world.json("remember", "Never run `git stash`.", "--rule", "--id", "stash")
    world.json("remember", "Never edit `all.lock`.", "--rule", "--id", "lock", "--global")
    world.json("remember", "Be brief.", "--rule", "--id", "brief")
    world.json("remember", "No tags.", "--rule", "--repo", "--forbid-command", "git tag")

    def files():
        return contents(world.brain), contents(world.project / ".byheart")

    before, operations = files(), len(world.json("log")["operations"])
    tab.goto("/rules")
    expect(tab.get_by_role("button", name="Retire")).to_be_hidden()
    tab.keyboard.type("jx")
    tab.get_by_role("button", name="All 4").click()
    click(tab, "Retire")
    expect(tab.get_by_role("status")).to_contain_text("Retired 4 rules This ends the check of no-")
    assert world.json("rules", "--all")["rules"] == []
    assert len(world.json("log")["operations"]) == operations + 2  # One in each brain.
    press(tab, "u")
    assert files() == before

    tick(tab, "stash", "lock", "brief")
    click(tab, "Enforce…")
    expect(tab.locator(".offers li")).to_have_count(2)
    expect(tab.get_by_text("No check follows from its words")).to_be_visible()
    for box in tab.get_by_role("checkbox").all():
        box.check()
    click(tab, "Enforce the ticked rules")
    assert {world.json("why", line)["decision"] for line in ("git stash", "echo a > all.lock")} == {
        "block"
    }
    press(tab, "u")
    assert files() == before

    tick(tab, "stash", "brief")
    world.json("retire", "brief")
    click(tab, "Retire")
    expect(tab.get_by_role("alert")).to_contain_text("Nothing was written")
    assert world.json("open", "stash")["path"] == "rules/stash.md"


def test_tidying_marks_the_duplicate_that_has_the_check(world, tab):
    world.rule("checked", "Use pnpm here, not npm.", forbid_command=["npm install"])
    world.rule("plain", "Use pnpm here and not npm.", supersedes=["checked"])
    tab.goto("/candidates")
    checked, plain = (
        tab.locator(".members li").filter(has=tab.get_by_text(id, exact=True)).first
        for id in ("checked", "plain")
    )
    expect(checked.locator(".tag")).to_have_text("blocks")
    expect(plain).not_to_contain_text("check")
    expect(tab.locator("article").first).to_contain_text("Suggested: Retire checked.")
    click(tab, "Retire, and end its check", checked)
    expect(tab.get_by_role("status")).to_contain_text("This ends the check of checked.")


def test_a_writers_retiring_of_a_global_rule_is_a_proposal(world, tab):
    tenant = shared().tenant()
    for id, text in {"brief": "Be brief.", "tabs": "Use tabs.", "sign": "Sign tags."}.items():
        assert tenant.admin.rule(text, "global", id=id).ok
    for id, text in {"lint": "Lint first.", "squash": "Squash merges."}.items():
        assert tenant.writer.rule(text, id=id).ok
    sign_in(tab, tenant, tenant.writer)
    tab.goto(f"{tenant.url}/ui/items/brief")
    click(tab, "Retire")
    expect(tab.get_by_role("status")).to_contain_text("waits for an admin to confirm it")

    tab.goto(f"{tenant.url}/ui/rules")
    tick(tab, "tabs", "lint", "squash")
    click(tab, "Retire")
    expect(tab.get_by_role("status")).to_contain_text("Retired 2 rules Waiting for approval: 1")
    expect(tab.locator("[data-row]")).to_have_count(3)
    press(tab, "u")
    expect(tab.locator("[data-row]")).to_have_count(5)

    world.json("login", tenant.url, "--token", tenant.writer.token)
    tab.goto("/items/team:sign")
    click(tab, "Retire")
    expect(tab.get_by_role("status")).to_contain_text("Proposed retire-sign")
    waiting = {proposal["id"] for proposal in world.json("proposals")["proposals"]}
    assert waiting == {"retire-brief", "retire-tabs", "retire-sign"}

    assert tenant.writer.rule("Never run `git stash`.", id="stash").ok
    tab.goto("/rules")
    tick(tab, "stash")
    click(tab, "Enforce…")
    click(tab, "Enforce the ticked rules")
    assert world.json("why", "git stash")["decision"] == "block"
