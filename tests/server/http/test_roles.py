"""What each role, and each limit on a token, lets it do."""

from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from byheart.model import layout
from byheart.model.changes import Operation, Touch
from byheart.stores import bundle
from tests.server.calls import DOORS, sample_brain
from tests.server.hosting import Client

ROLES = ("reader", "proposer", "writer", "admin")
OUTCOMES = {
    ("ok", "ok", "ok", "ok"): "me recall why rules open lookup items log proposals consolidate"
    " lint changes",
    ("forbidden", "proposed", "stored", "stored"): "remember revise retire restore undo import",
    ("forbidden", "forbidden", "stored", "stored"): "confirm reject",
    ("forbidden", "forbidden", "ok", "ok"): "reindex",
    ("forbidden", "forbidden", "forbidden", "stored"): "purge",
    ("forbidden", "forbidden", "forbidden", "ok"): "access bundle",
    ("forbidden", "invalid_shelf", "invalid_shelf", "invalid_shelf"): "shelve",
}
"""For each of `ROLES`. Written out, so that a slip in the route table fails here."""
EXPECTED = {name: outcomes for outcomes, names in OUTCOMES.items() for name in names.split()}
WRITES = [door for door in DOORS if "stored" in EXPECTED[door.split()[1]]]


@cache
def unchanging(project="shop"):
    return sample_brain("apple", project).tenant()


def outcome(project, client, door):
    code, answer, _ = sample_brain("apple", project).call(client, door)
    return code or answer.get("status", "ok")


def live(tenant):
    return {path: data for path, data in tenant.files().items() if "proposals/" not in path}


@pytest.mark.parametrize("door", DOORS)
def test_each_role_against_each_verb(tenant, door):
    for role, expected in zip(ROLES, EXPECTED[door.split()[1]], strict=True):
        tried = (
            sample_brain("apple").tenant() if expected in ("stored", "proposed") else unchanging()
        )
        if door == "POST bundle":
            tried = sample_brain("apple").upload(tenant)
        before, items = tried.files(), live(tried)
        assert outcome("shop", getattr(tried, role), door) == expected, role
        if expected in ("stored", "proposed"):
            assert tried.files() != before and (expected == "stored" or live(tried) == items)
        elif (door, role) != ("POST bundle", "admin"):
            assert tried.files() == before


def test_no_door_opens_without_a_live_token(tenant):
    revoked = tenant.client("admin")
    tenant.revoke(revoked)
    expired = tenant.client("admin", expires=datetime.now(UTC) - timedelta(seconds=1))
    secret = tenant.admin.token
    guessed = Client(tenant.url, secret[:-1] + "01"[secret.endswith("0")])
    for client in (Client(tenant.url), Client(tenant.url, "x"), guessed, revoked, expired):
        for door in DOORS:
            method, name = door.split()
            if method == "MCP":
                answer = client.mcp("tools/call", {"name": name, "arguments": {}})
            else:
                answer = client.call(method, f"/v1/{name}")
            assert (answer.status, answer.headers["www-authenticate"]) == (401, "Bearer"), door
    assert secret.rpartition("_")[2] not in str(tenant.rows(without=()))


@pytest.mark.parametrize("door", WRITES)
def test_only_an_admin_changes_global_items_by_any_door(tenant, door):
    tried = sample_brain("apple", "global").tenant()
    before = tried.files()
    for client in (tried.writer, tried.client("admin", projects=["shop"])):
        assert outcome("global", client, door) == "forbidden"
    assert tried.files() == before
    assert outcome("global", tried.admin, door) == "stored"


def test_nor_does_a_writer_change_them_sideways(tenant):
    admin, writer = tenant.admin, tenant.writer
    assert admin.rule("Never force a push.", "global", id="all", forbid_command="git push -f").ok
    assert admin.note("The office is in Leeds.", "global", id="office").ok
    page = {"text": "Holidays are booked ahead.", "collection": "handbook"}
    assert admin.write("import", items=[page | {"id": "holidays"}]).ok
    assert writer.note("Deploys are on Tuesdays.", id="own").ok
    assert admin.note("Once a project's.", id="moved").ok
    widened = admin.write("revise", id="moved", scope="global").ok["op"]
    assert admin.note("Once everyone's.", "global", id="narrowed").ok
    narrowed = admin.write("revise", id="narrowed", scope="shop").ok["op"]
    idea = tenant.proposer.note("An idea.").ok["id"]
    removal = writer.write("retire", id="all", propose=True).ok["id"]
    before = tenant.files()
    attempts = [
        writer.write("remember", text="A note with no scope at all."),
        writer.write("revise", id="own", scope="global"),
        writer.write("revise", id="own", unset=["project"]),
        writer.write("revise", id="office", scope="shop"),
        writer.write("revise", id="own", supersedes="office"),
        writer.rule("Force is fine here.", overrides="all"),
        writer.rule("Force is fine here.", overrides="team:ALL"),
        writer.write("import", items=[page | {"text": "Moved.", "id": "holidays"}]),
        writer.write("import", items=[{"text": "X.", "fields": {"supersedes": "office"}}]),
        writer.write("undo", op=widened),
        writer.write("undo", op=narrowed),
        writer.write("confirm", id=idea, scope="global"),
        writer.write("confirm", id=idea, supersedes="office"),
        writer.write("confirm", id=removal),
        writer.note("This would make the collection a project's.", "handbook"),
    ]
    assert [answer.code for answer in attempts] == ["forbidden"] * len(attempts)
    assert tenant.files() == before
    assert writer.write("revise", id="own", text="On Fridays.", here="handbook").ok
    assert writer.get("open", id="holidays").ok["project"] is None


def test_the_index_of_global_lessons_is_global_too(tenant):
    path, old, new = "memory/MEMORY.md", b"Old advice.\n", b"New advice.\n"
    touch = Touch(path, layout.digest(old), layout.digest(new))
    at = "2026-01-01T00:00:00Z"
    edit = Operation(op="e", seq=1, at=at, by="a", verb="edit", id="", kind="file", files=(touch,))
    packed = bundle.pack(bundle.Bundle({path: new}, [edit], {touch.before: old}))
    assert tenant.admin.call("PUT", "/v1/bundle?upload=a&part=0", packed).status == 200
    assert tenant.admin.post("bundle", upload="a", parts=1).ok
    assert tenant.writer.write("undo", op="e").code == "forbidden"
    assert tenant.admin.write("undo", op="e").ok
    assert tenant.files() == {path: old}


@pytest.mark.parametrize("door", DOORS)
def test_a_token_for_one_project_neither_sees_nor_changes_another(tenant, door):
    tried = unchanging()
    before = tried.files()
    _, _, said = sample_brain("apple").call(tried.client("admin", projects=["blog"]), door)
    assert "apple" not in said.lower() and tried.files() == before


def test_a_token_for_one_project_writes_there_and_reads_what_is_global(tenant):
    assert tenant.admin.note("Deploys need a ticket.", "global", id="ticket").ok
    assert tenant.admin.note("Deploys of the shop are weekly.", id="weekly").ok
    own = tenant.client("writer", projects=["Blog"])
    assert own.write("remember", text="Deploys are daily.", id="daily").ok["path"] == (
        "memory/blog/daily.md"
    )
    hits = own.post("recall", query="deploys", all_projects=True).ok["hits"]
    assert {hit["id"] for hit in hits} == {"ticket", "daily"}
    assert own.note("Mine now.", "blog", id="weekly").code == "id_in_use"
    assert own.note("It is over.", "blog", supersedes="weekly").status >= 400
    assert own.write("revise", id="daily", scope="shop").code == "forbidden"
