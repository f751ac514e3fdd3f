"""What the pages say, on an empty brain, a small one, a damaged one and a large one."""

from byheart.machine.events import EventLog
from tests.server.ui import brains
from tests.world import put

_LISTS = ("/", "/candidates", "/rules", "/suggestions", "/preview", "/search", "/log", "/blocked")


def test_an_empty_brain_says_what_to_do_and_looking_does_not_make_it(world, client):
    for path in (*_LISTS, "/search?q=anything"):
        seen = client.get(path)
        assert seen.status == 200 and ("section", {"class": "empty"}) in seen.tags, path
    assert client.get("/checkin").status == client.get("/new").status == 200
    assert not world.brain.exists()


def test_rules_are_grouped_by_scope_with_their_health_and_their_use(world, client):
    world.json("remember", "Use pnpm.", "--rule", "--forbid-command", "npm install")
    world.rule("brief", "Be brief.")
    world.rule("typo", "Round half up.", project="shopp")
    world.shell("npm i")
    text = client.get("/rules").text
    order = [
        "1 blocked",
        "Everywhere 1 rule",
        "Be brief.",
        "shop 1 rule",
        "Use pnpm.",
        "shopp 1 rule",
    ]
    assert [text.index(part) for part in order] == sorted(map(text.index, order))
    troubled = client.get("/rules?only=attention")
    assert troubled.rows == 1 and "Did you mean shop?" in troubled.text
    assert [client.get(f"/rules?{q}").rows for q in ("scope=global", "q=PNPM+use", "q=x")] == [
        1,
        1,
        0,
    ]
    assert all(">npm i<" in client.get(path).html for path in ("/blocked", "/items/use-pnpm"))


def test_search_filters_and_looking_is_not_counted_as_use(world, client):
    world.json("remember", "Staging is reset on Monday.", "--id", "reset")
    world.json("remember", "Never seed staging by hand.", "--rule", "--project", "blog")
    world.json("remember", "Staging ran on Heroku.", "--id", "heroku")
    world.json("retire", "heroku")
    queries = ("", "&kind=rule", "&project=shop", "&past=yes")
    assert [client.get(f"/search?q=staging{more}").rows for more in queries] == [2, 1, 1, 3]
    assert [client.get(f"/search{more}").rows for more in ("", "?in=Retired")] == [2, 1]
    assert client.get("/items/reset").status == 200
    assert EventLog(str(world.brain)).use() == {}


def test_a_linked_note_is_read_only_and_an_excluded_one_is_unseen(world, client):
    put(world.home / "vault/Q&A #1? 100%.md", "Answers.")
    put(world.home / "vault/diary.md", "Private.")
    world.json("link", world.home / "vault")
    world.json("exclude", "vault:diary.md")
    listed = client.get("/search")
    [link] = [attrs["href"] for _, attrs in listed.tags if attrs.get("class") == "words"]
    note = client.get(link)
    assert "Answers." in note.text and "read-only" in note.text and not note.has_form("/retire")
    assert client.get(link.replace("/items/", "/edit/")).status == 400
    assert "Private." not in listed.text + client.get("/items/diary").text


def test_damaged_files_and_odd_addresses_break_no_page(world, client):
    world.json("init")
    put(world.brain / "proposals/broken.md", "---\nverb: revise\ncreated: soon\n---\nNo request.")
    put(world.brain / "rules/typo.md", "---\nforbid_comand: [x]\n---\nA rule.")
    put(world.brain / "memory/binary.md", b"\0\xff\xfe\0")
    put(world.brain / "context/today.md", b"\0\xff\xfe\0")
    assert "context/today.md: " in client.get("/checkin").text
    for path in (*_LISTS, "/items/typo", "/edit/typo"):
        assert client.get(f"{path}?page=-1&at=x&only=odd").status == 200, path
    assert "Did you mean forbid_command?" in client.get("/items/typo").text
    assert "Did you mean typo?" in client.get("/items/tpyo").text
    for path in ("/items/..%2F..%2Fx", "/items/%00", "/items/", "/log/%ff", "/proposals/..%5Cx"):
        assert client.get(path).status in (400, 404), path
    for path in (
        "/preview?path=%00",
        "/preview?command=%00'(",
        "/search?q=%00&kind=x",
        "/log?id=%00",
    ):
        assert client.get(path).status in (200, 400), path
    inbox = client.get("/")
    assert (
        not inbox.has_form("/confirm") and "Rejected broken" in client.send(inbox, "/reject").text
    )


def test_a_reviewer_sees_every_field_and_every_hidden_character(world, client):
    hidden = "Be\U000e0041 brief."
    fields = {"title": hidden, "falsifier": hidden, "forbid_text": [hidden], "action": "warn"}
    file = world.rule("brief", hidden, always=True, **fields)
    put(file, file.read_text().replace("\\udb40\\udc41", hidden[2]))
    put(
        world.brain / "proposals/short.md",
        file.read_text().replace("---\n", "---\nkind: rule\n", 1),
    )
    for path in ("/", "/rules", "/preview", "/search", "/items/brief"):
        body = client.get(path).html.partition("<main")[2]
        assert "⟨U+E0041⟩" in body and "\U000e0041" not in body, path
    inbox = client.get("/").text
    assert "Title Be" in inbox and "Action warn" in inbox


def test_two_thousand_items_come_a_sheet_at_a_time(world, client):
    brains.large(world)
    for path, rows, span in [
        ("/?page=2", 15, "16–30 of 40"),
        ("/rules?page=999", 50, "351–400 of 400"),
        ("/search?page=79", 10, "1,951–1,960 of 1,960"),
        ("/search?q=refund&page=2", 25, "26–50 of 100"),
    ]:
        seen = client.get(path)
        assert (seen.rows, span in seen.text) == (rows, True) and len(seen.html) < 60_000
    filtered = client.get("/rules?only=checks")
    assert [a["href"] for _, a in filtered.tags if a.get("rel") == "next"] == [
        "/rules?only=checks&page=2"
    ]
