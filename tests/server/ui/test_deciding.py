"""In a real browser: the inbox decides only what is seen, and the editor loses nothing."""

import re

from playwright.sync_api import expect

from tests.server.hosting import shared
from tests.server.ui import brains
from tests.server.ui.browser import click, press
from tests.world import put

FLAG_OR_HEADER = re.compile(r"(?<!\S)--(?!force)[a-z]+|Authorization|Idempotency")


def propose(world, number):
    for n in range(number):
        put(world.brain / f"proposals/idea-{n}.md", f"---\nproject: shop\n---\nIdea {n}.\n")


def waiting(world):
    return [proposal["id"] for proposal in world.json("proposals")["proposals"]]


def text_box(tab):
    return tab.get_by_label("Text", exact=True)


def test_a_key_never_decides_on_a_proposal_that_is_off_the_screen(world, tab):
    propose(world, 10)
    tab.goto("/")
    first, focused = tab.get_by_role("article").first, tab.locator("article:focus")
    tab.evaluate("scrollBy(0, innerHeight)")  # A PageDown just after loading is sometimes lost.
    expect(first).not_to_be_in_viewport()
    tab.keyboard.press("y")
    expect(focused).to_be_in_viewport()

    tab.get_by_role("article").last.get_by_role("link", name="Edit").click()
    text_box(tab).wait_for()
    tab.go_back()
    expect(first).not_to_be_in_viewport()
    first.evaluate("card => card.focus({preventScroll: true})")
    tab.keyboard.press("y")
    expect(focused).to_be_in_viewport()
    assert len(waiting(world)) == 10

    seen = focused.get_attribute("aria-label")
    press(tab, "y")
    assert seen != "idea-0" and seen not in waiting(world) and len(waiting(world)) == 9


def test_a_second_u_does_nothing_and_a_redo_is_called_one(world, tab):
    propose(world, 2)
    tab.goto("/")
    click(tab, "Reject", tab.get_by_role("article").last)  # The click also moves the focus.
    press(tab, "u")
    expect(tab.get_by_role("status")).to_contain_text("Undid")
    tab.keyboard.press("u")
    expect(tab.locator("[data-key=u]")).to_have_count(0)
    assert waiting(world) == ["idea-0", "idea-1"]
    click(tab, "Redo")
    expect(tab.get_by_role("status")).to_contain_text("Redid")
    assert waiting(world) == ["idea-0"]
    press(tab, "u")
    tab.goto("/log")
    expect(tab.locator("[data-row]").first.get_by_role("button")).to_have_text("Redo")


def test_undoing_an_edited_confirmation_keeps_the_wording(world, tab):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    world.json("remember", "Sign tags.", "--rule", "--id", "sign", "--propose")
    world.json("revise", "tabs", "Indent by two.", "--propose", "--reason", "The linter.")
    world.json("remember", "Lint first.", "--rule", "--id", "lint", "--repo", "--propose")
    edited = {"sign": "Sign every tag.", "revise-tabs": "Indent by four.", "lint": "Lint last."}
    for id, text in edited.items():
        tab.goto(f"/proposals/{id}?back=/")
        text_box(tab).fill(text)
        press(tab, "Control+Enter")
        assert world.json("open", id.removeprefix("revise-"))["text"] == text
        press(tab, "u")
        expect(tab.get_by_role("article", name=id)).to_contain_text(text)
    expect(tab.get_by_role("article", name="revise-tabs")).to_contain_text("The linter.")
    assert world.json("open", "tabs")["text"] == "Indent with tabs."


def test_on_a_phone_the_notice_covers_no_button(world, tab):
    propose(world, 8)
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.goto("/")
    click(tab, "Confirm", tab.get_by_role("article").nth(4))
    notice = tab.get_by_role("status")
    expect(notice).to_be_in_viewport(ratio=1)
    expect(tab.locator("article:focus").get_by_text("Confirm")).to_be_in_viewport(ratio=1)
    box = notice.bounding_box()
    for card in (card.bounding_box() for card in tab.get_by_role("article").all()):
        assert card["y"] >= box["y"] + box["height"] or card["y"] + card["height"] <= box["y"]


def test_the_editor_leads_with_the_sentence_and_its_suggested_check(world, tab):
    tab.goto("/new?kind=rule")
    expect(tab.locator(".editor :is(input, select, textarea):visible")).to_have_count(4)
    text_box(tab).fill("Never run `git gc`.")
    expect(tab.locator(".suggestion")).to_contain_text("Blocks git gc")
    tab.get_by_label("Enforce it with the suggested check").check()
    text_box(tab).fill("Never run `git stash`.")
    expect(tab.locator(".suggestion")).to_contain_text("Blocks git stash")
    expect(tab.get_by_label("Enforce it with the suggested check")).not_to_be_checked()
    tab.get_by_label("Enforce it with the suggested check").check()
    press(tab, "Control+Enter")
    assert world.json("why", "git stash")["decision"] == "block"
    press(tab, "e")
    expect(tab.get_by_label("Forbid command")).to_be_visible()
    expect(tab.get_by_label("Forbid text")).to_be_hidden()


def test_changes_to_other_sentences_and_entries_do_not_clash(world, tab):
    fields = {"forbid_command": ["npm install", "yarn", "bower"], "paths": ["web/**"]}
    world.rule("pnpm", "Use pnpm. It is quick. Ask Sam.", **fields)
    tab.goto("/edit/pnpm")
    text_box(tab).fill("Use pnpm 9. It is quick. Ask Sam.")
    tab.get_by_label("Forbid command").fill("npm ci\nyarn\nbower")
    fields["forbid_command"] = ["npm install", "yarn", "bun add"]
    world.rule("pnpm", "Use pnpm. It is strict. Ask Sam.", **fields)
    press(tab, "Control+Enter")
    expect(tab.get_by_role("alert")).to_contain_text("holds both changes")
    expect(text_box(tab)).to_have_value("Use pnpm 9. It is strict. Ask Sam.")
    expect(tab.get_by_label("Forbid command")).to_have_value("yarn\nbun add\nnpm ci")

    fields["forbid_command"] = ["npm update", "yarn", "bun add"]
    world.rule("pnpm", "Use pnpm. It is strict. Ask Sam.", **fields)
    press(tab, "Control+Enter")
    expect(tab.get_by_role("alert")).to_contain_text("You both changed the forbid command.")


def test_a_draft_of_a_note_stays_out_of_a_new_rule(world, tab):
    tab.goto("/new")
    text_box(tab).fill("Staging is reset on Monday.")
    tab.goto("/new?kind=rule")
    expect(text_box(tab)).to_have_value("")
    expect(tab.get_by_label("Kind")).to_have_value("rule")
    text_box(tab).fill("A report, after all.")
    tab.get_by_label("Kind").select_option("report")
    tab.reload()
    expect(text_box(tab)).to_have_value("A report, after all.")
    tab.goto("/new?kind=rule")
    expect(text_box(tab)).to_have_value("")
    tab.goto("/new")
    expect(text_box(tab)).to_have_value("Staging is reset on Monday.")


def test_advice_names_no_flag_or_header(world, tab):
    def assert_plain(advice=""):
        text = tab.locator("body").inner_text()
        assert advice in text and not FLAG_OR_HEADER.search(text), text

    tab.goto("/rules")
    assert_plain("Write the first one")
    brains.small(world)
    world.rule("typo", "Round half up.", project="shopp")
    for path, advice in {
        "/rules": "edit its project",
        "/items/typo": "A trigger or a pin",
        "/candidates": "set its Category to decision",
        "/suggestions": "Ask it to enforce",
        "/": "",
    }.items():
        tab.goto(path)
        assert_plain(advice)
    tab.goto("/new?kind=rule&text=Never+run+`git+stash`.")
    click(tab, "Save")
    assert_plain("Remembered")
    tab.goto(shared().url)
    tab.get_by_label("Token").fill("wrong")
    press(tab, "Enter")
    assert_plain("Sign in with a live token")
