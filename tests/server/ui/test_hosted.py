"""The same pages on a team server, under its roles and tenants."""

from byheart.server.ui.access import signature
from tests.server.hosting import shared
from tests.server.ui.client import Client
from tests.server.ui.serving import served

_LISTS = ("/", "/candidates", "/rules", "/preview?project=shop", "/search", "/log", "/blocked")


def signed_in(holder):
    client = Client(shared().port, "/ui")
    assert client.send(client.get("/"), "/sign-in", {"token": holder.token}).status == 200
    return client


def test_signing_in_and_out(tenant):
    client = Client(shared().port, "/ui")
    door = client.get("/rules?only=checks")
    assert door.status == client.get(f"/?token={tenant.admin.token}").status == 401
    assert client.send(door, "/sign-in", {"token": "wrong"}).status == 401
    token = {"token": tenant.reader.token}
    assert client.send(door, "/sign-in", token, Origin="https://elsewhere.example").status == 403
    rules = client.send(door, "/sign-in", token)
    assert rules.path == "/ui/rules?only=checks" and tenant.name in rules.text
    for path in _LISTS:
        assert ("section", {"class": "empty"}) in client.get(path).tags, path
    assert client.get("/checkin").status == 404
    assert client.send(rules, "/sign-out").status == 401

    client = signed_in(tenant.writer)
    tenant.revoke(tenant.writer)
    assert client.get("/").status == 401


def test_a_reader_sees_every_page_and_changes_nothing(tenant):
    op = tenant.writer.rule("Use pnpm.", id="pnpm", forbid_command=["npm install"], standing=None)
    assert tenant.writer.note("We deploy the shop on Tuesdays.").ok
    assert tenant.writer.note("Deploys wait for Friday.", contradicts=["pnpm"]).ok
    assert tenant.proposer.note("Squash before merging.").ok
    reader = signed_in(tenant.reader)
    for path, said in {
        "/": "Squash",
        "/candidates": "wait for Friday",
        "/rules": "Use pnpm.",
        "/preview?project=shop&command=npm+i&path=a.js": "Blocked Running",
        "/search": "Tuesdays",
        "/search?q=deploy": "Tuesdays",
        "/items/pnpm": "Use pnpm.",
        "/log": "pnpm",
        f"/log/{op.ok['op']}": "Use pnpm.",
    }.items():
        seen = reader.get(path)
        assert seen.status == 200 and said in seen.text, (path, seen.text)
        assert not any(name == "csrf" for _, form in seen.forms for name in form), path
        assert "tally" not in seen.html and "Never shown" not in seen.text
        links = [attrs.get("href") or attrs.get("action") or "" for _, attrs in seen.tags]
        assert all(link.startswith("/ui/") for link in links if link.startswith("/")), path
    assert reader.get("/edit/pnpm").status == reader.get("/new").status == 403
    own_proof = {"csrf": signature(tenant.reader.token, "form")}
    anothers = signed_in(tenant.writer).get("/items/pnpm")
    assert "only read" in reader.send(anothers, "/retire", own_proof).text


def test_a_proposer_proposes_a_writer_decides_and_only_an_admin_goes_global(tenant):
    assert tenant.writer.rule("Indent with tabs.", id="tabs").ok
    proposer, writer, admin = map(signed_in, (tenant.proposer, tenant.writer, tenant.admin))
    inbox = proposer.send(proposer.get("/edit/tabs"), "/edit", {"text": "Indent by two."})
    assert "Proposed" in inbox.text and not inbox.has_form("/confirm")
    own_proof = {"csrf": signature(tenant.proposer.token, "form")}
    for action in ("/confirm", "/reject"):
        assert proposer.send(writer.get("/"), action, own_proof).status == 403
    confirmed = writer.send(writer.get("/"), "/confirm")
    assert "Confirmed tabs" in confirmed.text and "by two" in writer.get("/rules").text
    assert "Undid" in writer.send(confirmed, "/undo").text
    assert "with tabs" in writer.get("/rules").text
    assert not writer.send(writer.get("/"), "/reject").has_form("/confirm")  # Undo brought it back.

    everywhere = {"text": "Be brief.", "project": ""}
    proposed = writer.send(writer.get("/new?kind=rule"), "/new", everywhere)
    assert "Proposed be-brief" in proposed.text
    assert writer.send(proposed, "/confirm").status == 403
    assert "Confirmed be-brief" in admin.send(admin.get("/"), "/confirm").text
    assert writer.get("/items/be-brief").status == 200

    logged = tenant.admin.get("access", verb="POST /confirm").ok["accesses"]
    assert ("writer", "forbidden") in [(line["name"], line["outcome"]) for line in logged]
    logged = tenant.admin.get("access", id="be-brief").ok["accesses"]
    assert "GET /items/be-brief" in [line["verb"] for line in logged]


def test_nothing_is_seen_or_changed_in_another_tenant_or_project(tenant):
    op = tenant.writer.rule("Hush about the merger.", "deal", id="hush").ok["op"]
    assert tenant.writer.note("Talk up the merger.", "deal", id="talk", contradicts=["hush"]).ok
    assert tenant.proposer.note("The merger closes in May.", "deal", id="may").ok
    owner = signed_in(tenant.admin)
    forms = [("/items/hush", "/retire"), ("/items/hush", "/undo"), ("/edit/hush", "/edit")]
    forms += [("/", "/confirm"), ("/", "/reject"), ("/candidates", "/dismiss")]
    pages = {path: owner.get(path) for path, _ in forms}
    named = ("/items/hush", "/edit/hush", "/proposals/may", f"/log/{op}", "/log?id=hush")
    before = tenant.admin.get("log").ok
    for holder in (shared().tenant().admin, tenant.client("writer", projects=["shop"])):
        stranger = signed_in(holder)
        for path in (*_LISTS, *named, "/preview?project=deal", "/search?q=the+may+up&project=deal"):
            seen = stranger.get(path)
            assert "merger" not in seen.html and seen.status < 500, path
            assert "deal" in path or "deal" not in seen.html, path
        sent = {"csrf": signature(holder.token, "form"), "text": "Shout."}
        for path, action in forms:
            assert stranger.send(pages[path], action, sent).status in (400, 403, 404), action
    assert tenant.admin.get("log").ok == before


def test_a_members_own_pages_write_to_the_team_as_the_command_line_does(world, tenant):
    assert tenant.writer.rule("Indent with tabs.", id="tabs").ok
    world.json("login", tenant.url, "--token", tenant.writer.token)
    world.json("project", "shop", "--team")
    with served() as local:
        own = Client(local.port)
        editor = own.get(f"/edit/team:tabs?{local.address.partition('?')[2]}")
        assert f'href="{tenant.url}/ui/"' in editor.html
        assert "Saved tabs" in own.send(editor, "/edit", {"text": "Indent by two."}).text
        assert own.send(editor, "/edit", {"text": "Indent by four."}).status == 409
        added = own.send(own.get("/new?kind=rule"), "/new", {"text": "Lint first."})
        assert "team:rules/lint-first.md" in added.text
        retired = own.send(added, "/retire")
        assert "Retired lint-first" in retired.text
        assert "Undid" in own.send(retired, "/undo").text
    theirs = signed_in(tenant.reader).get("/rules").text
    assert "Indent by two." in theirs and "Lint first." in theirs


def test_a_proposal_keeps_its_edits_when_its_confirmation_is_undone(tenant):
    assert tenant.proposer.rule("Sign tags.", id="sign").ok
    writer = signed_in(tenant.writer)
    done = writer.send(writer.get("/proposals/sign"), "/proposals", {"text": "Sign every tag."})
    assert "Confirmed sign" in done.text
    writer.send(done, "/undo")
    inbox = writer.get("/").text
    assert "Sign every tag." in inbox and "by proposer" in inbox
