"""The editor writes only what was changed, and never loses an edit: its own or another's."""

from tests.world import contents, put

_BY_HAND = (
    b"\xef\xbb\xbf---\r\nowner: sam  # keep\r\nmoments: [push, commit]\r\npaths: **/*.ts\r\n"
    b"confidence: 0.5\r\n---\r\nIndent with tabs.\r\n\r\nAlways.\r\n"
)


def test_a_save_keeps_every_byte_that_was_not_edited(world, client):
    file = put(world.brain / "rules/tabs.md", _BY_HAND)
    editor = client.get("/edit/tabs")
    assert "would not change" in client.send(editor, "/edit").text
    saved = client.send(editor, "/edit", {"text": "Indent with spaces.\n\nAlways."})
    assert "Saved tabs" in saved.text
    assert file.read_bytes() == _BY_HAND.replace(b"tabs", b"spaces")


def test_fields_are_set_and_dropped(world, client):
    world.rule("tabs", project="shop", tags=["style"], moments=["push"], always=True)
    changes = {"project": "", "tags": "", "moments.push": None, "moments.commit": "yes"}
    changes |= {"always": None, "forbid_text": "a, b\n\nc", "reason": "Tidying."}
    changes |= {"paths": "*.sql, db/*.{py,pyi}"}
    client.send(client.get("/edit/tabs"), "/edit", changes)
    item = world.json("open", "tabs")
    assert (item["project"], item["moments"], item["forbid_text"]) == (
        None,
        ["commit"],
        ["a, b", "c"],
    )
    assert item["paths"] == ["*.sql", "db/*.{py,pyi}"]
    assert not {"tags", "always"} & item.keys() and item["history"][0]["reason"] == "Tidying."


def test_a_note_becomes_a_rule_and_its_old_address_still_works(world, client):
    world.json("remember", "Indent with tabs.", "--id", "tabs", "--global")
    client.send(client.get("/edit/tabs"), "/edit", {"kind": "rule"})
    assert "personal:rules/tabs.md" in client.get("/items/personal:memory/tabs").text


def test_a_later_edit_to_another_part_is_merged_and_shown_first(world, client):
    world.json("remember", "One.\n\nTwo.\n\nThree.", "--id", "count")
    editor = client.get("/edit/count")
    world.json("revise", "count", "One.\n\nTwo.\n\nDrei.", "--tag", "theirs")
    before = contents(world.brain)
    again = client.send(editor, "/edit", {"text": "Eins.\n\nTwo.\n\nThree."})
    assert again.status == 409 and "holds both" in again.text and contents(world.brain) == before
    client.send(again, "/edit")
    item = world.json("open", "count")
    assert (item["text"], item["tags"]) == ("Eins.\n\nTwo.\n\nDrei.", ["theirs"])


def test_a_clash_keeps_what_was_typed_and_shows_the_other(world, client):
    file = world.rule("tabs", "Indent with tabs.")
    editor = client.get("/edit/tabs")
    put(file, "Indent by two.\n")
    again = client.send(editor, "/edit", {"text": "Indent by four."})
    assert "You both changed the text" in again.text and "Indent by two." in again.text
    assert file.read_text() == "Indent by two.\n"
    client.send(again, "/edit")
    assert file.read_text() == "Indent by four.\n"


def test_a_save_that_names_no_version_is_not_written(world, client):
    file = world.rule("tabs", "Indent with tabs.")
    assert (
        client.send(client.get("/edit/tabs"), "/edit", {"text": "No.", "version": None}).status
        == 409
    )
    assert "tabs" in file.read_text()


def test_what_was_typed_comes_back_with_every_problem(world, client):
    typed = {"text": "\n</textarea>" + "long " * 70, "forbid_pattern": "(", "reason": "Why."}
    refused = client.send(client.get("/new?kind=rule"), "/new", typed)
    assert "limit is 300" in refused.text and "regular expression" in refused.text
    assert refused.status == 400 and typed.items() <= refused.forms[0][1].items()


def test_what_was_typed_outlives_its_item(world, client):
    file = world.rule("tabs")
    editor = client.get("/edit/tabs")
    file.unlink()
    refused = client.send(editor, "/edit", {"text": "Hours of work."})
    assert refused.status == 404 and refused.forms[0][1]["text"] == "Hours of work."


def test_a_new_rule_is_enforced_and_a_blank_project_means_everywhere(world, client):
    new = client.get("/new?kind=rule")
    client.send(new, "/new", {"text": "Use pnpm.", "forbid_command": "npm install"})
    client.send(new, "/new", {"text": "Be brief.", "project": ""})
    assert world.json("why", "npm i")["decision"] == "block"
    assert [world.json("open", id)["project"] for id in ("use-pnpm", "be-brief")] == ["shop", None]


def test_an_item_is_retired_restored_and_taken_back_from_its_history(world, client):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    world.json("revise", "tabs", "Indent with spaces.")
    retired = client.send(client.get("/items/tabs"), "/retire")
    assert world.json("open", "tabs")["path"].startswith("archive/")
    restored = client.send(retired, "/restore")
    undone = client.send(restored, "/undo", number=3)
    assert world.json("open", "tabs")["text"] == "Indent with tabs." and "undone" in undone.text
    assert client.send(restored, "/undo", number=3).status == 400
    assert client.send(restored, "/undo", {"op": ""}).status == 400


def test_a_proposal_is_confirmed_only_as_it_was_shown(world, client):
    world.json("remember", "Indent with tabs.", "--id", "tabs")
    world.json("revise", "tabs", "--tag", "style", "--propose")
    inbox = client.get("/")
    world.json("revise", "tabs", "Indent with spaces.")
    assert client.send(inbox, "/confirm").status == 409
    inbox = client.get("/")
    assert "has changed since this was proposed" in inbox.text
    assert "Confirmed tabs" in client.send(inbox, "/confirm").text

    world.json("remember", "Sign commits.", "--rule", "--id", "sign", "--propose")
    inbox, file = client.get("/"), world.brain / "proposals/sign.md"
    put(file, file.read_text().replace("Sign", "Never sign"))
    assert client.send(inbox, "/confirm").status == 409 and file.exists()


def test_a_checkin_reaches_the_agent_and_does_not_replace_one_unseen(world, client):
    page = client.get("/checkin")
    world.json("checkin", "Dentist at three.")
    refused = client.send(page, "/checkin", {"text": "Ship the refund fix."})
    assert refused.status == 409 and "Dentist at three." in refused.text
    assert "Checked in" in client.send(refused, "/checkin").text
    assert "Ship the refund fix." in world.start().context


def test_an_old_checkin_is_not_offered_as_todays(world, client):
    put(world.brain / "context/today.md", "---\ndate: 2020-02-03\n---\nDentist.\n")
    page = client.get("/checkin")
    assert "3 Feb 2020, no longer given" in page.text and page.forms[0][1]["text"] == ""


def test_a_check_is_suggested_without_a_script_and_stored_only_as_it_was_shown(world, client):
    typed = {"text": "Never run `git gc`.", "suggest": "yes"}
    offered = client.send(client.get("/new?kind=rule"), "/new", typed)
    [ticked] = [attrs["value"] for _, attrs in offered.tags if attrs.get("name") == "suggestion"]
    changed = client.send(offered, "/new", {"text": "Never run `git am`.", "suggestion": ticked})
    assert "no longer follows" in changed.text and not world.brain.exists()
    client.send(offered, "/new", {"suggestion": ticked})
    assert world.json("why", "git gc")["decision"] == "block"


def test_each_write_of_a_rule_names_its_suggested_check_and_its_rival(world, client):
    world.json("remember", "Always run `git gc`.", "--rule", "--id=gc")
    world.json("remember", "Never run `git am`.", "--rule", "--id=am", "--propose")
    advice = "It is only shown, and stops nothing. Edit it to see the suggested check."
    saved = client.send(client.get("/new?kind=rule"), "/new", {"text": "Never run `git gc`."})
    assert advice in saved.text and "It seems to contradict gc" in saved.text
    assert advice in client.send(client.get("/"), "/confirm").text
    assert advice in client.send(client.get("/edit/am"), "/edit", {"tags": "git"}).text
    retired = client.send(client.get("/items/am"), "/retire")
    restored = client.send(retired, "/restore")
    retired_again = client.send(restored, "/undo")
    assert advice in restored.text and advice not in retired_again.text
    assert advice in client.send(retired_again, "/undo").text
