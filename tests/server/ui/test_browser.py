"""Every page in real Chromium."""

from playwright.sync_api import expect

from tests.server.hosting import shared
from tests.server.ui import brains
from tests.server.ui.browser import press, sign_in
from tests.world import put

HTML = "<script>alert(1)</script><img src=x onerror=alert(2)>\"'></textarea><b id=injected>"

_SHOWN = """() => document.body.innerText
    + [...document.querySelectorAll("textarea, #project")].map((control) => control.value)"""
_FAULTS = """() => [
    document.documentElement.scrollWidth > innerWidth && "it scrolls sideways",
    !document.querySelector("h1") && "it has no heading",
    document.querySelector("#injected, main img, main script") && "an item's text became markup",
    ...[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
        .filter((control) => !control.labels.length && !control.ariaLabel)
        .map((control) => `${control.name} has no label`),
].filter(Boolean)"""


def test_every_page_shows_html_as_text_and_fits_a_phone(world, tab):
    links = "[a](javascript:alert(3)) ![b](http://127.0.0.1:1/b.png) " + "wide" * 60
    named = ("--title", HTML, "--tag", HTML, "--reason", HTML, "--forbid-command", "make")
    op = world.json("remember", f"{HTML}\n\n{links}", "--rule", "--id", "html", *named)["op"]
    world.json("remember", f"Not {HTML}", "--contradicts", "html")
    world.json("remember", f"Maybe {HTML}", "--id", "maybe", "--propose", "--reason", HTML)
    world.json("revise", "html", f"Changed {HTML}", "--propose")
    world.json("checkin", HTML)
    put(world.brain / "context/slow.md", HTML)
    world.shell(f"make # {HTML}")
    tab.set_viewport_size({"width": 360, "height": 740})
    for path in [
        *("/", "/candidates", "/proposals/maybe", "/rules", f"/preview?command=make&path={HTML}"),
        *("/search", f"/search?q={HTML}", "/items/html", "/edit/html", f"/new?project={HTML}"),
        *("/log", f"/log/{op}", "/blocked", "/checkin"),
    ]:
        assert tab.goto(path).status == 200
        assert "<script>alert(1)</script>" in tab.evaluate(_SHOWN), path
        assert tab.evaluate(_FAULTS) == [], path
        assert tab.locator("a[href^=javascript]").count() == 0


def test_the_inbox_is_worked_by_keyboard(world, local, tab):
    brains.small(world)
    world.json("remember", "Squash before merging.", "--rule", "--id", "squash", "--propose")
    tab.goto(local.address)
    assert "token" not in tab.url
    expect(tab.locator("mark")).to_have_text(" or a string")
    expect(tab.locator("blockquote")).to_contain_text("don't touch 0042")

    press(tab, "j", "y")
    assert "or a string" in world.json("open", "money-in-pence")["text"]
    expect(tab.get_by_role("article", name="squash")).to_be_focused()
    press(tab, "n")
    assert len(world.json("proposals")["proposals"]) == 1
    press(tab, "u")
    assert len(world.json("proposals")["proposals"]) == 2

    press(tab, "k", "e")
    tab.get_by_label("Text", exact=True).fill("Never edit a merged migration.")
    press(tab, "Control+Enter")
    item = world.json("open", "never-edit-a-migration-once-it")
    assert (item["text"], item["confidence"]) == ("Never edit a merged migration.", 0.8)

    tab.goto("/candidates")
    press(tab, "d")
    expect(tab.get_by_text("Nothing to tidy up")).to_be_visible()
    press(tab, "u")
    second = tab.locator(".members code").nth(1).inner_text()
    press(tab, "2")
    assert world.json("open", second)["path"].startswith("archive/")


def test_keys_lead_from_page_to_page_and_can_be_switched_off(world, tab):
    world.rule("pnpm", "Use pnpm.", forbid_command=["npm install"])
    tab.goto("/log")
    press(tab, "g", "p")
    tab.keyboard.type("/npm i")
    press(tab, "Enter")
    expect(tab.locator(".verdict h2")).to_contain_text("Blocked")
    press(tab, "g", "r")
    press(tab, "j", "Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text("pnpm")

    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") != light

    tab.goto("/rules")
    tab.keyboard.press("?")
    tab.get_by_label("Use single-key shortcuts").uncheck()
    tab.keyboard.press("Escape")
    tab.locator("h1").click()
    tab.keyboard.press("j")
    expect(tab.locator("[data-row]")).not_to_be_focused()


def test_a_team_server_is_signed_in_to_and_worked_by_keyboard(chromium):
    tenant = shared().tenant()
    id = tenant.proposer.note(HTML).ok["id"]
    with chromium.new_context() as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        sign_in(tab, tenant, tenant.writer)
        assert HTML in tab.evaluate(_SHOWN) and tab.evaluate(_FAULTS) == []
        press(tab, "y")
        tab.goto(f"{tenant.url}/ui/edit/{id}")
        tab.get_by_label("Text", exact=True).fill("Unsaved.")
        tab.on("dialog", lambda dialog: dialog.accept())
        assert tab.evaluate("sessionStorage.length") == 1
        tab.get_by_role("button", name="Sign out").click()
        tab.get_by_label("Token").wait_for()
        assert tab.evaluate("sessionStorage.length") == 0


def test_a_draft_outlives_a_reload_and_still_yields_to_a_newer_edit(world, tab):
    world.rule("tabs", "Indent with tabs.", moments=["push", "commit"], falsifier="One.\nTwo.")
    tab.goto("/edit/tabs")
    text = tab.get_by_label("Text", exact=True)
    text.fill("Indent by four.")
    world.json("revise", "tabs", "Indent by two.", "--tag", "theirs")
    tab.reload()
    expect(text).to_have_value("Indent by four.")

    press(tab, "Control+Enter")
    expect(tab.get_by_role("alert")).to_contain_text("You both changed the text")
    assert world.json("open", "tabs")["text"] == "Indent by two."
    press(tab, "Control+Enter")
    item = world.json("open", "tabs")
    assert (item["text"], item["tags"]) == ("Indent by four.", ["theirs"])
    assert (item["moments"], item["falsifier"]) == (["push", "commit"], "One.\nTwo.")

    press(tab, "e")
    expect(tab.locator("[data-restored]")).to_be_hidden()
    expect(tab.get_by_text("What it stops", exact=True)).to_be_visible()
    tab.get_by_label("Kind").select_option("note")
    expect(tab.get_by_text("What it stops", exact=True)).to_be_hidden()
